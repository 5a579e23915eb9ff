#!/usr/bin/env python3
"""Each output form of the program, read back by Python's own parsers."""

import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ZONESIM = Path("sim/cli/zonesim").resolve()
ZONE = '=SUM(1,"2")|<b>'
TRACE = 'op,zone\nalloc,"=SUM(1,""2"")|<b>"\nalloc,plain\nalloc,plain\n'


class Outputs(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "t.csv").write_text(TRACE)

    def zonesim(self, line: str, status: int = 0, **streams: Any) -> tuple[str, str]:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        done = subprocess.run([ZONESIM, *line.split()], cwd=self.folder, check=False, **streams)
        self.assertEqual(done.returncode, status, done.stderr)
        return (done.stdout or b"").decode(), done.stderr.decode()

    def rows(self, line: str) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.zonesim(line + " --csv")[0]), strict=True))

    def test_csv_has_every_number_of_each_zone(self) -> None:
        line = "compare t.csv --counts-only --policy uma --policy dpdk-22.11:size=8,slot=cpu"
        results = json.loads(self.zonesim(line + " --json")[0])["results"]
        zones = [(result["policy"], zone) for result in results for zone in result["zones"]]
        rows = self.rows(line)
        self.assertEqual([row["zone"] for row in rows], ["'" + ZONE, "plain"] * 2)
        self.assertEqual([row["allocs"] for row in rows], ["1", "2"] * 2)
        for row, (policy, zone) in zip(rows, zones, strict=True):
            self.assertEqual((row["policy"], row["limit"]), (policy, ""))
            for key, value in zone.items():
                if isinstance(value, (int, float)):
                    self.assertEqual(json.loads(row[key]), value, key)

    def test_each_command_has_each_form(self) -> None:
        for command in ("inspect", "replay", "compare --counts-only"):
            with self.subTest(command):
                self.assertTrue(self.rows(command + " t.csv"))
                text, _ = self.zonesim(f"{command} t.csv --markdown --html page.html")
                self.assertIn("t.csv", text)
                self.assertNotIn("<b>", text)
                page = (self.folder / "page.html").read_text()
                self.assertIn("zonesim " + command.split()[0], page)
                self.assertNotIn("<b>", page)

    def test_a_page_changes_no_result(self) -> None:
        line = "compare t.csv --counts-only --json"
        self.assertEqual(self.zonesim(line), self.zonesim(line + " --html page.html"))

    def test_a_page_on_standard_output_stands_alone(self) -> None:
        for name in ("-", "/dev/stdout"):
            self.assertTrue(self.zonesim(f"replay t.csv --html {name}")[0].endswith("</html>\n"))

    def test_refusals_leave_the_folder_as_it_was(self) -> None:
        for line, status, reason in (
            ("replay t.csv --csv --json", 2, "at most one"),
            ("replay t.csv --html --json", 2, "--html"),
            ("replay t.csv --html - --json", 2, "standard output"),
            ("replay t.csv --html ./t.csv", 2, "over the input"),
            ("replay missing.csv --html no/page.html", 1, "no/page.html"),
            ("replay missing.csv --html page.html", 1, "missing.csv"),
        ):
            with self.subTest(line):
                out, error = self.zonesim(line, status)
                self.assertIn(reason, error)
                self.assertEqual((out, os.listdir(self.folder)), ("", ["t.csv"]))
                self.assertEqual((self.folder / "t.csv").read_text(), TRACE)

    def test_a_full_disk_for_the_page_does_not_lose_the_table(self) -> None:
        out, error = self.zonesim("replay t.csv --html /dev/full", 1)
        self.assertIn("plain", out)
        self.assertIn("No space", error)

    def test_a_closed_pipe_is_quiet_and_keeps_the_page(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        # Python ignores SIGPIPE, and a child that inherits that sees EPIPE.
        for restore, status in ((True, -13), (False, 141)):
            _, error = self.zonesim(
                "inspect t.csv --html page.html", status, stdout=writer, restore_signals=restore
            )
            self.assertEqual(error, "")
            (self.folder / "page.html").unlink()
        os.close(writer)

    def test_version(self) -> None:
        self.assertRegex(self.zonesim("--version")[0], r"\Azonesim \d+\.\d+\.\d+\n\Z")


if __name__ == "__main__":
    unittest.main()
