#!/usr/bin/env python3
"""Runs the guides as a reader would, and fails if a command or a quoted count has gone stale.

A page's `sh` blocks run in order in one shell, in a stand-in for a clone, with a home of its own.
Every other block is checked as follows.

- `text` is output of the `sh` block before it. Spacing is ignored, and a line `...` skips ahead.
  So a guide quotes counts, and no measured times.
- `c` is a run of lines from a file in docs/examples.

A number in the prose that has a thousands separator must also stand in one of the page's blocks.
"""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

TOP = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PATIENCE_S = 600


class Block(NamedTuple):
    line: int
    language: str
    text: str


class Fault(NamedTuple):
    line: int
    message: str


def line_of(page: str, match: re.Match[str]) -> int:
    return page.count("\n", 0, match.start()) + 1


def make_clone(home: Path, bazel: str) -> Path:
    """Its tools/bazel builds in the real clone, where Bazel has its results already."""
    clone = home / "clone"
    (clone / "tools").mkdir(parents=True)
    for name in ("docs", "bazel-bin"):
        (clone / name).symlink_to(TOP / name)
    real = shlex.join(["env", "-C", str(TOP), f"HOME={Path.home()}", bazel])
    wrapper = clone / "tools/bazel"
    wrapper.write_text(f'#!/bin/sh\nexec {real} "$@"\n')
    wrapper.chmod(0o755)
    return clone


def run(commands: list[Block], bazel: str) -> tuple[int, dict[int, str]]:
    """Returns the shell's exit status, and the output of each block that began, by its line."""
    # DPDK loads no driver from below a folder that all may write to, such as /tmp.
    with tempfile.TemporaryDirectory(prefix=".uzone-", dir=Path.home()) as folder:
        home = Path(folder)
        script = "ulimit -c 0\n" + "".join(
            f"exec >~/{block.line}.out 2>&1\n{block.text}" for block in commands
        )
        with subprocess.Popen(
            ["bash", "-eu", "-o", "pipefail", "-c", script],
            cwd=make_clone(home, bazel),
            env=os.environ | {"HOME": folder},
            stdin=subprocess.DEVNULL,
            process_group=0,
        ) as shell:
            try:
                shell.wait(PATIENCE_S)
            except subprocess.TimeoutExpired:
                os.killpg(shell.pid, signal.SIGKILL)
        outputs = {int(file.stem): file.read_text(errors="replace") for file in home.glob("*.out")}
        return shell.returncode, outputs


def first_missing(quote: str, output: str) -> str | None:
    at = 0
    for passage in re.split(r"^\.\.\.$", quote, flags=re.MULTILINE):
        # Whole words only, but JSON may put a comma after the last.
        words = r"\s+".join(map(re.escape, passage.split()))
        found = re.compile(rf"(?<!\S){words}(?=,?(?!\S))").search(output, at)
        if not words or not found:
            return passage
        at = found.end()
    return None


def is_in_an_example(code: str) -> bool:
    length = code.count("\n")
    examples = (file.read_text().splitlines(True) for file in TOP.glob("docs/examples/*.c"))
    runs = (lines[at : at + length] for lines in examples for at in range(len(lines)))
    return any(textwrap.dedent("".join(lines)) == code for lines in runs)


def faults_in_blocks(blocks: list[Block], bazel: str) -> Iterator[Fault]:
    status, outputs = run([block for block in blocks if block.language == "sh"], bazel)
    failed_line = max(outputs, default=1) if status != 0 else None
    output = ""
    for block in blocks:
        if block.language == "sh":
            output = outputs.get(block.line, "")
            if block.line == failed_line:
                break
            if block.line not in outputs:
                yield Fault(block.line, "these commands never ran")
        elif block.language == "text":
            if (missing := first_missing(block.text, output)) is not None:
                yield Fault(block.line, f"the page quotes\n{missing}\nbut the output is\n{output}")
        elif block.language != "c":
            yield Fault(block.line, "a block must be marked sh, text or c")
        elif not is_in_an_example(block.text):
            yield Fault(block.line, "no file in docs/examples has these lines")
    if failed_line is not None:
        yield Fault(failed_line, f"exit status {status}, after\n{outputs.get(failed_line, '')}")


def faults(page: str, bazel: str) -> Iterator[Fault]:
    blocks = [Block(line_of(page, match), match[1], match[2]) for match in BLOCK.finditer(page)]
    if not any(block.language == "text" for block in blocks):
        yield Fault(1, "the page quotes no output to check")
    numbers = {n for block in blocks for n in re.findall(r"\d+", block.text.replace(",", ""))}
    prose = BLOCK.sub(lambda match: "\n" * match[0].count("\n"), page)
    for number in re.finditer(r"\d+(,\d{3})+", prose):
        if number[0].replace(",", "") not in numbers:
            yield Fault(line_of(prose, number), f"{number[0]} is in no command or quoted output")
    yield from faults_in_blocks(blocks, bazel)


def passes(page: Path, bazel: str) -> bool:
    start = time.monotonic()
    found = [f"{page}:{line}: {message}\n" for line, message in faults(page.read_text(), bazel)]
    result = "FAILED" if found else "passed"
    print(f"{''.join(found)}{page.name}: {result} in {time.monotonic() - start:.0f} s", flush=True)
    return not found


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", nargs="*", type=Path, help="all of docs/guides if none is given")
    parser.add_argument(
        "--bazel", default="tools/bazel", help="`true` uses bazel-bin as it is, and builds nothing"
    )
    arguments = parser.parse_args()
    pages: list[Path] = arguments.pages or sorted(TOP.glob("docs/guides/*.md"))
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda page: passes(page, arguments.bazel), pages))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
