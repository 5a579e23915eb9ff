"""A guest's file system: the tests, the files that they read, their libraries, and a shell."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

from builds import Test


def copy(source: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    if not place.exists():
        shutil.copy(source, place)


def add_test(tree: Path, outputs: Path, test: Test) -> None:
    """All the tests share one tree of runfiles, in which each starts as it does under Bazel."""
    runfiles = outputs / f"{test.program}.runfiles"
    top = next(folder for folder in runfiles.iterdir() if (folder / test.program).exists())
    for file in filter(Path.is_file, top.rglob("*")):
        copy(file, tree / "tests" / file.relative_to(top))


def add_libraries(tree: Path, folders: list[Path]) -> None:
    """Adds the loader and the shared libraries that the tree lacks. ldd cannot read arm64 files."""
    unread = [file for file in tree.rglob("*") if file.is_file()]
    present = {file.name for file in unread}
    while unread:
        command = ["readelf", "--dynamic", "--program-headers", str(unread.pop())]
        headers = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        for name in re.findall(r"(?:Shared library: \[|program interpreter: )(.+)\]", headers):
            place = tree / (name[1:] if name.startswith("/") else f"lib/{name}")
            if name in present or place.exists():
                continue
            found = [folder / place.name for folder in folders if (folder / place.name).exists()]
            if not found:
                raise SystemExit(f"machines: {name} is in none of {', '.join(map(str, folders))}")
            copy(found[0], place)
            unread.append(place)


def plan(tests: list[Test]) -> str:
    lines = []
    for test in tests:
        settings = [f"{name}={value}" for name, value in test.environment.items()]
        words = ["check", test.label, "env", *settings, test.program, *test.arguments]
        lines.append(shlex.join(words) + "\n")
    return "".join(lines)


def pack(scratch: Path, root: Path, libraries: list[Path], outputs: Path, tests: list[Test]) -> Path:
    """Returns an initramfs. `root` has busybox, and `outputs` is Bazel's folder."""
    tree = scratch / "tree"
    for test in tests:
        add_test(tree, outputs, test)
    add_libraries(tree, libraries)
    copy(root / "bin/busybox", tree / "bin/busybox")
    copy(Path(__file__).with_name("init"), tree / "init")
    (tree / "plan").write_text(plan(tests))
    names = "".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*")))
    image = scratch / "initramfs"
    command = ["cpio", "--create", "--format=newc", "--owner=0:0", "--quiet", f"--file={image}"]
    subprocess.run(command, cwd=tree, input=names, text=True, check=True)
    return image
