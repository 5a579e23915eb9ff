#!/usr/bin/env python3
"""Checks a zonesim against what a release printed, or records a new release's outputs."""

import argparse
import csv
import gzip
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from exact import changes
from keys import PROSE, measured
from runs import PRINTED_FORMS, WRITTEN_FORMS, Case, WrongStatus, read_cases, run
from values import Rules, losses, parse

HERE = Path(__file__).absolute().parent
VALUE_FORMS = ("json", "csv", "scenario")
PACKED_FORMS = ("html", "chart")


def fixture(release: Path, case: Case, form: str) -> Path:
    return release / "outputs" / f"{case.name}.{form}{'.gz' if form in PACKED_FORMS else ''}"


@dataclass(frozen=True)
class Checker:
    zonesim: Path
    release: Path
    version: str
    exact: bool

    def recorded(self, case: Case, form: str) -> bytes:
        file = fixture(self.release, case, form)
        if form == "stderr" and not file.exists():
            return b""
        return gzip.decompress(file.read_bytes()) if form in PACKED_FORMS else file.read_bytes()

    def corrections(self, case: Case, form: str) -> list[dict[str, str]]:
        name = f"{self.release.name}/{case.name}.{form}"
        with (HERE / "corrections.csv").open(newline="") as table:
            return [row for row in csv.DictReader(table) if fnmatchcase(name, row["case"])]

    def corrected(self, case: Case, form: str) -> list[str]:
        return [row["key"] for row in self.corrections(case, form)]

    def lost(self, case: Case, form: str, output: bytes) -> Iterator[str]:
        old = self.recorded(case, form)
        if form in VALUE_FORMS:
            rows = self.corrections(case, form)
            for_all = {row["key"] for row in rows if not row["policy"]}
            policies = {row["key"]: row["policy"] for row in rows if row["key"] not in for_all}
            rules = Rules(PROSE + measured(case), self.corrected(case, form), policies)
            try:
                yield from losses(parse(form, old), parse(form, output), rules)
            except ValueError as error:
                yield f"cannot be read: {error}"
        elif form == "bytes":
            if output != old and not self.corrected(case, form):
                yield "differs"
        elif not output.strip():
            yield "is empty"

    def check_outputs(self, case: Case, forms: list[str]) -> Iterator[str]:
        outputs = run(self.zonesim, self.release, case, forms)
        if case.status != 0 and "stderr" not in outputs:
            yield "fails with no message"
        for form in forms:
            yield from (f"{form}: {loss}" for loss in self.lost(case, form, outputs[form]))
        for form in [*forms, "stderr"] if self.exact else []:
            old = self.recorded(case, form)
            new = outputs.get(form, b"").replace(self.version.encode(), self.release.name.encode())
            found = changes(old, new, case, form, self.corrected(case, form))
            yield from (f"{form}: {change}" for change in found)

    def check_saved(self, case: Case) -> Iterator[str]:
        """The release's own result and scenario file give its counts again."""
        for form in ("json", "scenario"):
            args = [case.command, "--scenario", str(fixture(self.release, case, form))]
            if "--output" in case.args:  # where the output goes is not saved
                args += case.args[case.args.index("--output") :][:2]
            output = run(self.zonesim, self.release, Case(case.name, args, []), ["json"])["json"]
            yield from (f"saved {form}: {loss}" for loss in self.lost(case, "json", output))

    def check(self, case: Case, is_first_of_command: bool) -> Iterator[str]:
        # Prose may change, so one case a command shows that it prints. Studies are slow.
        brief = ("json",) if case.command == "study" else (*VALUE_FORMS, "bytes")
        in_full = self.exact or is_first_of_command
        try:
            yield from self.check_outputs(case, [f for f in case.forms if in_full or f in brief])
            if "scenario" in case.forms:
                yield from self.check_saved(case)
        except WrongStatus as error:
            yield str(error)


def untried_flags(release: Path, cases: list[Case]) -> Iterator[str]:
    """The flags in the release's help that no successful case of that command uses."""
    for file in sorted((release / "outputs").glob("help-*.text")):
        command = file.stem.removeprefix("help-")
        tried: set[str] = set()
        for case in (case for case in cases if case.command == command and case.status == 0):
            tried.update(case.args, *(PRINTED_FORMS.get(form, []) for form in case.forms))
            tried.update(WRITTEN_FORMS.get(form, "") for form in case.forms)
            if "scenario" in case.forms:
                tried.add("--scenario")
        for flag in re.findall(r"^  (?:-\w,)?(--[\w-]+)", file.read_text(), re.M):
            if flag not in tried:
                yield f"no case of {command} uses {flag}"


def check(checker: Checker) -> list[str]:
    cases = read_cases(checker.release)
    problems = list(untried_flags(checker.release, cases))
    seen: set[str] = set()
    for case in cases:
        found = list(checker.check(case, case.command not in seen))
        problems += [f"{case.name}: {problem}" for problem in found[:8]]
        seen.add(case.command)
    print(f"{len(cases)} cases of {checker.release.name}, {len(problems)} problems")
    return problems


def record(zonesim: Path, release: Path) -> list[str]:
    outputs = {
        fixture(release, case, form): output
        for case in read_cases(release)
        for form, output in run(zonesim, release, case, case.forms).items()
    }
    shutil.rmtree(release / "outputs", ignore_errors=True)
    (release / "outputs").mkdir()
    for file, output in outputs.items():
        file.write_bytes(gzip.compress(output, mtime=0) if file.suffix == ".gz" else output)
    return list(untried_flags(release, read_cases(release)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "record"])
    parser.add_argument("zonesim", type=Path)
    parser.add_argument("release", help="a folder beside this script, such as 1.0.0")
    parser.add_argument("--exact", action="store_true", help="allow no addition or rewording")
    args = parser.parse_args()
    zonesim, release = args.zonesim.absolute(), HERE / args.release
    for file in (zonesim, release / "cases.ini"):
        if not file.is_file():
            parser.error(f"{file} is not a file")
    version = subprocess.check_output([zonesim, "--version"], text=True).split()[-1]

    if args.action == "check":
        problems = check(Checker(zonesim, release, version, args.exact))
    elif version == release.name:
        problems = record(zonesim, release)
    else:
        parser.error(f"{zonesim} is version {version}, so it cannot record {release.name}")
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
