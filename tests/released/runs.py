"""Reads a release's cases, and runs zonesim on them."""

import configparser
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ALL_FORMS = "text json csv markdown html scenario"
PRINTED_FORMS: dict[str, list[str]] = {
    "json": ["--json"],
    "csv": ["--csv"],
    "markdown": ["--markdown"],
    "text": [],
    "bytes": [],
}
WRITTEN_FORMS = {"html": "--html", "chart": "--chart", "scenario": "--save-scenario"}


@dataclass(frozen=True)
class Case:
    name: str
    args: list[str]
    forms: list[str]
    status: int = 0
    stdin: str | None = None

    @property
    def command(self) -> str:
        return self.args[0] if self.args else ""


class WrongStatus(Exception):
    pass


def read_cases(release: Path) -> list[Case]:
    """The cases in cases.ini, then the help of the program and of each command."""
    file = configparser.ConfigParser(interpolation=configparser.ExtendedInterpolation())
    file.read_string((release / "cases.ini").read_text())
    cases = [
        Case(
            name,
            shlex.split(section["run"]),
            section.get("forms", "").replace("all", ALL_FORMS).split(),
            int(section.get("status", "0")),
            section.get("stdin"),
        )
        for name, section in file.items()
        if "run" in section
    ]
    commands = sorted({case.command for case in cases if case.forms})
    helps = [Case(f"help-{command}", [command, "--help"], ["text"]) for command in commands]
    return [*cases, Case("help", ["--help"], ["text"]), *helps]


def run(zonesim: Path, release: Path, case: Case, forms: list[str]) -> dict[str, bytes]:
    """The output in each form, and as `stderr` what goes with the text, or with no form.

    There is one run for each printed form, and the first also writes the files.
    """
    written = [form for form in forms if form in WRITTEN_FORMS]
    extra = [word for form in written for word in (WRITTEN_FORMS[form], f"out.{form}")]
    outputs = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(release / "inputs", Path(scratch, "inputs")))
        folder.chmod(0o700)
        for form in [form for form in PRINTED_FORMS if form in forms] or [""]:
            args = [*case.args, *PRINTED_FORMS.get(form, []), *extra]
            extra = []
            piped = (folder / case.stdin).read_bytes() if case.stdin else b""
            done = subprocess.run([zonesim, *args], cwd=folder, input=piped, capture_output=True)
            if done.returncode != case.status:
                raise WrongStatus(
                    f"`zonesim {shlex.join(args)}` exits with {done.returncode}, not "
                    f"{case.status}: {done.stderr.decode(errors='replace')}"
                )
            if form:
                outputs[form] = done.stdout
            if form in ("text", "") and done.stderr:
                outputs["stderr"] = done.stderr
        outputs.update({form: (folder / f"out.{form}").read_bytes() for form in written})
    return outputs
