#!/usr/bin/env python3
"""Every command's default report fits one screen, whatever it is given."""

import re
import unicodedata
import unittest

from sandbox import Sandbox

LINES = 45
COLUMNS = 100
LONG = "n" * 200
POLICIES = " ".join(f"--policy uma:size={size},slot=cpu,depot=fifo" for size in range(2, 62))


def width(line: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)


class Screen(Sandbox):
    def setUp(self) -> None:
        super().setUp()
        self.zones = [f"{LONG}{n}" if n % 2 else f"{'池' * 70}{n}" for n in range(60)]
        calls = "".join(f"alloc,900,{zone}\nfree,900,{zone}\n" for zone in self.zones)
        self.write(f"{LONG}.csv", "op,count,zone\n" + calls)
        rows = "".join(f"{zone}: 256, 1000, 1000, 0, 5000, 7, 0, 0\n" for zone in self.zones)
        self.write("vmstat.txt", "ITEM SIZE LIMIT USED FREE REQ FAIL SLEEP XDOMAIN\n" + rows)
        self.shell("zonesim generate pppoe --packets 2000 --snap-length 96 -o small.pcap")

    def fits(self, arguments: str) -> str:
        report = self.shell(f"zonesim {arguments}")[0]
        with self.subTest(arguments[:60]):
            self.assertIn(report.count("\n"), range(1, LINES + 1), report)
            self.assertLessEqual(max(map(width, report.splitlines())), COLUMNS, report)
        return report

    def test_every_command(self) -> None:
        trace = f"{LONG}.csv"
        runs = {
            "compare": [
                "small.pcap --max-time 100ms",
                f"small.pcap --counts-only {POLICIES} --limit mbuf=8300 --domains 2",
                f"{trace} --counts-only",
            ],
            "replay": [
                f"small.pcap --cpus 256 --rx-ring 64 --limit mbuf=100 {POLICIES}",
                f"{trace} --cache-model --limit {LONG}1=5",
            ],
            "inspect": ["small.pcap --cpus 256 --loop 2", trace],
            "size": ["small.pcap", "small.pcap --stack dpdk --pools queue --cpus 16", trace],
            "diagnose": ["vmstat.txt"],
            "sweep": ["small.pcap", f"{trace} --policy uma --vary size@{LONG}1=2,4"],
            "record": [f"-o {LONG}.uzt -- ./app"],
            "convert": [f"{trace} -o {LONG}2.uzt"],
            "generate": [f"bng --packets 100 -o {LONG}.pcap"],
            "study": ["half-flush --quick"],
        }
        listed = self.shell("zonesim --help")[0].split("Subcommands:")[1]
        self.assertCountEqual(runs, re.findall(r"^  (\w+) ", listed, re.M))
        for command, lines in runs.items():
            for line in lines:
                self.fits(f"{command} {line}")
            usual = re.findall(r"^  -", self.shell(f"zonesim {command} -h")[0], re.M)
            self.assertLessEqual(len(usual), 14, command)

    def test_with_a_baseline(self) -> None:
        self.shell(f"zonesim replay {LONG}.csv --json > base.json")
        report = self.fits(f"replay {LONG}.csv --policy none --baseline base.json")
        self.assertIn("policy was adaptive, is none", report)

    def test_verbose_has_what_is_left_out(self) -> None:
        self.assertIn("more rows, which --verbose shows", self.fits(f"replay {LONG}.csv"))
        report = self.shell(f"zonesim replay {LONG}.csv --verbose")[0]
        for zone in self.zones:
            self.assertIn(zone + " ", report)

    def test_the_zone_that_failed_is_on_the_screen(self) -> None:
        self.write("t.csv", "op,count,zone\n" + "".join(f"alloc,9,z{n}\n" for n in range(99)))
        self.assertRegex(self.fits("replay t.csv --limit z98=5"), r"\n  z98 ")


if __name__ == "__main__":
    unittest.main()
