#!/usr/bin/env python3
"""Plug-ins, and policies for one zone, through the zonesim program."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

ZONESIM = str(Path(sys.argv.pop(1)).resolve())
HERE = Path("tests/plugins").absolute()
STREAK = str(Path("docs/examples/streak.so").absolute())
GOOD = str(HERE / "none.so")
ODD_ZONE = 'a/b,c="d"@e'
ODD_WRITTEN = '"a/b,c=""d""@e"'


def run(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [ZONESIM, *words], capture_output=True, text=True, check=False, timeout=60
    )


def results(*words: str) -> Any:
    done = run(*words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["results"]


def zones(command: str, source: str, policy: str, *more: str) -> dict[str, Any]:
    (result,) = results(command, source, "--policy", policy, *more)
    return {zone["name"]: zone for zone in result["zones"]}


class Case(unittest.TestCase):
    def refuses(self, status: int, parts: list[str], *words: str) -> None:
        done = run(*words)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        for part in parts:
            self.assertIn(part, done.stderr)


class Plugins(Case):
    def test_counts_as_the_same_levels_do(self) -> None:
        for keys in ["size=64", "size=64,slot=cpu"]:
            self.assertEqual(
                zones("replay", "c.pcap", f"quarters:{keys}", "--plugin", GOOD, "--plugin", GOOD),
                zones("replay", "c.pcap", f"levels:{keys},refill=16,flush=48"),
            )

    def test_the_example_keeps_its_state(self) -> None:
        # 200 allocations: the first miss serves 1 + 5, and each later one 1 + 10. 200 frees then
        # find 4 cached: 7 fit or miss and leave 5, 6 more leave 0, and each 11 after that a trip.
        zone = zones("replay", "t.csv", "streak:size=10", "--plugin", STREAK)["plain"]
        self.assertEqual(zone["trips"], (1 + 18) + (2 + 17))

    def test_a_fault_names_the_file_and_the_cause(self) -> None:
        Path("text.so").write_text("int x;\n" * 20)
        Path("cut.so").write_bytes(Path(GOOD).read_bytes()[:2000])
        os.mkfifo("pipe.so")
        for file, cause in [
            ("absent.so", "No such file"),
            ("text.so", "not a shared object"),
            ("cut.so", "cut short"),
            ("pipe.so", "not a regular file"),
            (f"{HERE}/symbol.so", "no symbol uzone_plugin"),
            (f"{HERE}/function.so", "not a struct uzone_policy"),
            (f"{HERE}/small.so", "not a struct uzone_policy"),
            (f"{HERE}/version.so", "version is 2"),
            (f"{HERE}/unresolved.so", "not_defined_anywhere"),
            (f"{HERE}/level.so", "refill returned 513: expected 0 to the capacity, 512"),
            (f"{HERE}/overrun.so", "beyond its state_size of 8"),
            (f"{HERE}/crash.so", "crashed on a bad address"),
        ]:
            with self.subTest(file):
                words = ["replay", "c.pcap", "--plugin", file, "--policy", "quarters"]
                self.refuses(1, [file, cause], *words)

    def test_two_may_not_share_a_name(self) -> None:
        words = ["replay", "c.pcap", "--plugin", GOOD, "--plugin", f"{HERE}/level.so"]
        self.refuses(1, ["level.so", "already taken by", GOOD], *words)

    def test_a_stored_scenario_loads_no_code(self) -> None:
        words = ["replay", "c.pcap", "--plugin", GOOD, "--policy", "quarters", "--json"]
        words += ["--policy", "uma", "--policy", "uma/item=quarters"]
        first = run(*words, "--save-scenario", "saved").stdout
        Path("result.json").write_text(first)
        for file in ["saved", "result.json"]:
            done = run("replay", "--scenario", file, "--json")
            self.assertIn(f"{file}: passed over --plugin {GOOD}", done.stderr)
            without = json.loads(done.stdout)
            self.assertEqual([result["policy"] for result in without["results"]], ["uma"])
            self.assertIn("--policy quarters", without["doubts"][0])
            again = results("replay", "--scenario", file, "--plugin", GOOD)
            self.assertEqual(again, json.loads(first)["results"])

    def test_a_crash_leaves_no_file_behind(self) -> None:
        before = set(os.listdir())
        words = ["--plugin", f"{HERE}/crash.so", "--policy", "quarters", "--html", "page.html"]
        self.refuses(1, ["crashed"], "replay", "c.pcap", *words)
        self.assertEqual(set(os.listdir()), before)


class OneZone(Case):
    def test_each_zone_counts_as_under_its_policy_alone(self) -> None:
        for command in ["replay", "size"]:
            usual = zones(command, "c.pcap", "uma")
            for text, own in [
                ("uma:slot=cpu@item", "uma:slot=cpu"),
                ("uma/MAXDATA=adaptive:size=64", "adaptive:size=64"),
                ("uma/item=freebsd-14", "freebsd-14"),
            ]:
                with self.subTest(f"{command} {text}"):
                    mixed = zones(command, "c.pcap", text)
                    alone = zones(command, "c.pcap", own)
                    self.assertNotEqual(alone["item"], usual["item"])
                    self.assertEqual(mixed["item"], alone["item"])
                    self.assertEqual(mixed["mbuf"], usual["mbuf"])

    def test_any_name_reads_back(self) -> None:
        text = f"uma:size=7@{ODD_WRITTEN},slot=cpu/plain=levels:refill=10%"
        (first,) = results("replay", "t.csv", "--policy", text)
        capacities = {zone["name"]: zone["capacity"] for zone in first["zones"]}
        self.assertEqual(capacities, {"plain": 512, ODD_ZONE: 15})
        resolved = first["resolved_policy"]
        (again,) = results("replay", "t.csv", "--policy", resolved, "--capacity", "9")
        self.assertEqual((again["resolved_policy"], again["zones"]), (resolved, first["zones"]))

    def test_a_wrong_zone_is_a_usage_error(self) -> None:
        for source, policy, part in [
            ("c.pcap", "uma:slot=cpu@itme", "mbuf, cluster or item"),
            ("t.csv", "uma/item=none", "plain"),
            ("c.pcap", "uma/item=none/maxdata=uma", "the same zone"),
            ("c.pcap", "uma/item", "ZONE=POLICY"),
            ("c.pcap", 'uma/"item=none', "closing quote"),
            ("c.pcap", "uma:size=0@item", "for zone 'item'"),
        ]:
            with self.subTest(policy):
                self.refuses(2, [part], "replay", source, "--policy", policy)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        run("generate", "pppoe", "--packets", "2000", "--snap-length", "64", "--output", "c.pcap")
        rows = [
            f"0,0,{op},{zone},{number}\n"
            for zone in ["plain", ODD_WRITTEN]
            for op in ["alloc", "free"]
            for number in range(1, 201)
        ]
        Path("t.csv").write_text("".join(["time,cpu,op,zone,id\n", *rows]))
        unittest.main()


if __name__ == "__main__":
    main()
