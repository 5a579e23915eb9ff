#!/usr/bin/env python3
"""The checks notice each kind of break in 1.0.0's outputs, and allow what a release may change."""

import re
import unittest
from pathlib import Path

from exact import changes
from pins import HERE, Checker, untried_flags
from runs import Case, WrongStatus, read_cases, run

RELEASE = HERE / "1.0.0"
CASES = {case.name: case for case in read_cases(RELEASE)}
CHECKER = Checker(Path("unused"), RELEASE, "1.0.0", exact=False)

# An output, a pattern and its replacement.
BREAKS = [
    ("size.json", r'"min_limit"', '"least"'),
    ("size.json", r'"min_limit": ', r"\g<0>1"),
    ("replay.json", r'"trips": (\d+)', r'"trips": \1.0'),
    ("replay.json", r'"name": "mbuf"', '"name": "buffer"'),
    ("replay.json", r'"warnings": \[[^]]*\]', '"warnings": ""'),
    ("compare.json", r'"verdict": ".*"', '"verdict": null'),
    ("compare-timed.json", r'"median_ns": [\d.]+', '"median_ns": "1"'),
    ("compare-timed.json", r'"median_ns": [\d.]+', '"median_ns": null'),
    ("compare-timed.csv", r"timing.low_ns", "timing.low"),
    ("study-one-slot.json", r'"mb_per_s"', '"rate"'),
    ("study-one-slot.json", r'"distinct_items": ', r"\g<0>1"),
    ("study-half-flush.csv", r",gain,", r"\g<0>1"),
    ("replay.csv", r",256,", ",257,"),
    ("replay-empty.csv", r"slot_hits", "hits"),
    ("sweep.csv", r"reuse_distance", "reuse"),
    ("replay.scenario", r"cpus = 4\n", ""),
]
ADDITIONS = [
    ("size.json", r'"min_limit"', r'"new": 1, \g<0>'),
    ("compare.json", r'"verdict": "', r"\g<0>In short: "),
    ("compare.json", r'"version": "1.0.0"', '"version": "1.1.0"'),
    ("replay.csv", r"\r\n", ",new\r\n"),
    ("replay.text", r"Assumptions", "Settings"),
    ("replay.scenario", r"cpus = 4\n", r"\g<0>new = 1\n"),
]
NO_CHANGES = [
    ("compare-timed.json", r'"median_ns": ', r"\g<0>1"),
    ("sweep.csv", r"reuse_distance", "reuse_distance.p50"),
]


def noticed(name: str, pattern: str, replacement: str) -> tuple[bool, bool]:
    """Whether the default check and the exact one object to the edit."""
    case_name, form = name.split(".")
    case = CASES[case_name]
    old = CHECKER.recorded(case, form)
    new = re.sub(pattern, replacement, old.decode()).encode()
    assert new != old, f"{name} has no {pattern}"
    corrected = CHECKER.corrected(case, form)
    return any(CHECKER.lost(case, form, new)), any(changes(old, new, case, form, corrected))


class PinsTest(unittest.TestCase):
    def test_a_break_fails(self) -> None:
        for edit in BREAKS:
            self.assertTrue(noticed(*edit)[0], edit)

    def test_an_addition_fails_only_the_exact_check(self) -> None:
        for edit in ADDITIONS:
            self.assertEqual(noticed(*edit), (False, True), edit)

    def test_times_and_corrections_pass(self) -> None:
        for edit in NO_CHANGES:
            self.assertEqual(noticed(*edit), (False, False), edit)

    def test_another_exit_status_fails(self) -> None:
        with self.assertRaises(WrongStatus):
            run(Path("/bin/true"), RELEASE, Case("usage", [], [], status=2), [])

    def test_a_flag_without_a_case_fails(self) -> None:
        cases = [case for name, case in CASES.items() if name != "sweep-flags"]
        self.assertIn("no case of sweep uses --jobs", untried_flags(RELEASE, cases))


if __name__ == "__main__":
    unittest.main()
