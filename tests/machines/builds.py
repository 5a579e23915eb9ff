"""Bazel's builds of the tests: the ordinary one, and one for arm64 from the same BUILD files."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

TOP = Path(__file__).resolve().parents[2]
BAZEL = str(TOP / "tools/bazel")
CROSS = Path("/usr/aarch64-linux-gnu")
QUIET = ["--noshow_progress", "--ui_event_filters=-info"]


@dataclass(frozen=True)
class Test:
    label: str
    environment: dict[str, str]
    arguments: list[str]

    @property
    def program(self) -> str:
        return self.label.removeprefix("//").replace(":", "/")


@dataclass(frozen=True)
class Build:
    startup: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()

    def bazel(self, command: str, *arguments: str) -> str:
        line = [BAZEL, *self.startup, command, *QUIET, *arguments]
        return subprocess.check_output(line, cwd=TOP, text=True)

    def make(self, labels: list[str]) -> Path:
        """Returns the folder that holds the outputs."""
        self.bazel("build", *self.flags, "--show_result=0", *labels)
        return Path(self.bazel("info", *self.flags, "bazel-bin").strip())

    def tests(self, labels: list[str]) -> list[Test]:
        """Each with the environment and the arguments that its BUILD file gives it."""
        rules = ElementTree.fromstring(self.bazel("query", "--output=xml", " + ".join(labels)))
        found = {}
        for rule in rules.iter("rule"):
            pairs = rule.findall("dict[@name='env']/pair")
            environment = {key.attrib["value"]: value.attrib["value"] for key, value in pairs}
            arguments = [word.attrib["value"] for word in rule.findall("list[@name='args']/string")]
            found[rule.attrib["name"]] = Test(rule.attrib["name"], environment, arguments)
        if missing := [label for label in labels if label not in found]:
            raise SystemExit(f"machines: name each test as //PACKAGE:TEST, not as {missing[0]}")
        return [found[label] for label in labels]


def install(*packages: str) -> None:
    subprocess.run([TOP / "tools/install-packages", *packages], check=True)


def arm64_libraries(root: Path) -> list[Path]:
    """The C and C++ libraries are the cross compiler's, and the rest are Debian's in `root`."""
    folders = ["usr/lib/aarch64-linux-gnu", "lib/aarch64-linux-gnu"]
    return [CROSS / "lib", *(root / folder for folder in folders)]


def for_arm64(root: Path) -> Build:
    """Bazel takes the cross compiler for the host's, in an output base of its own beside `root`."""
    words = ["aarch64-linux-gnu-gcc", "-idirafter", str(root / "usr/include/aarch64-linux-gnu")]
    for folder in arm64_libraries(root):
        words += [f"-L{folder}", f"-Wl,-rpath-link,{folder}"]
    compiler = root.with_name("arm64-gcc")
    compiler.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    compiler.chmod(0o755)
    output_base = root.with_name("bazel") / str(TOP).strip("/").replace("/", "-")
    return Build(
        startup=(f"--output_base={output_base}", "--max_idle_secs=10"),
        flags=(
            f"--repo_env=CC={compiler}",
            "--config=strict",
            # To compile sooner. The library, and the tests of its inlined hits, stay optimised.
            "--per_file_copt=^//sim/,^//tests/(slab|zone/(numa|races|record|runtime))@-O0",
            "--experimental_convenience_symlinks=ignore",
        ),
    )
