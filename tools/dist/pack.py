"""Writes uzone.tar.gz. The same inputs give the same bytes: no time, owner or order leaks in."""

import argparse
import gzip
import io
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

INCLUDE = re.compile(rb"^\s*#\s*include <(uzone/[^>]+)>", re.MULTILINE)
# Not 0, which makes some versions of tar warn.
MTIME = 946684800

# A path's contents, or the name that it links to.
Tree = dict[str, bytes | PurePosixPath]


def needed_headers(public: list[str], headers: list[Path]) -> Tree:
    """The public headers and all that they include."""
    found: Tree = {}
    wanted = list(public)
    while wanted:
        name = wanted.pop()
        if f"include/{name}" in found:
            continue
        matches = [path for path in headers if path.as_posix().endswith(f"/{name}")]
        if not matches:
            raise SystemExit(f"pack: no target of the library has the header <{name}>")
        text = matches[0].read_bytes()
        found[f"include/{name}"] = text
        wanted += [included.decode() for included in INCLUDE.findall(text)]
    return found


def merged(archives: list[Path]) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        objects: list[Path] = []
        # A folder each, since two layers may have an object of the same name.
        for number, archive in enumerate(archives):
            folder = Path(scratch, str(number))
            folder.mkdir()
            subprocess.run(["ar", "x", archive.resolve()], cwd=folder, check=True)
            objects += sorted(folder.iterdir())
        out = Path(scratch, "merged.a")
        subprocess.run(["ar", "qcsD", out, *objects], check=True)
        return out.read_bytes()


def package(template: str, **fields: str) -> Tree:
    for key, value in fields.items():
        template = template.replace(f"@{key.upper()}@", value)
    return {f"lib/pkgconfig/{fields['name']}.pc": template.encode()}


def libraries(name: str, cxx: list[Path], c: list[Path]) -> Tree:
    """`c` includes `cxx`. The linker takes libNAME.a, a script, only for a static program."""
    return {
        f"lib/lib{name}-cxx.a": merged(cxx),
        f"lib/lib{name}-c.a": merged([archive for archive in c if archive not in cxx]),
        f"lib/lib{name}.a": f"GROUP(-l{name}-c -l{name}-cxx -lstdc++ -lm)\n".encode(),
        f"lib/lib{name}.so": PurePosixPath(f"lib{name}.so.1"),
    }


def shared_for_c(name: str) -> str:
    """C++ calls resolve in the archive and C calls in the shared library, which may be dropped."""
    return (
        f"-Wl,-rpath,${{libdir}} -l{name}-cxx -Wl,--push-state,--as-needed -l{name} -Wl,--pop-state"
    )


def write(tree: Tree, out: Path) -> None:
    folders = {str(folder) for path in tree for folder in PurePosixPath(path).parents} - {"."}
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for path in sorted(folders | tree.keys()):
            entry = tarfile.TarInfo(path)
            entry.mtime = MTIME
            entry.mode = 0o755
            contents = tree.get(path)
            if contents is None:
                entry.type = tarfile.DIRTYPE
                tar.addfile(entry)
            elif isinstance(contents, PurePosixPath):
                entry.type = tarfile.SYMTYPE
                entry.linkname = str(contents)
                tar.addfile(entry)
            else:
                entry.size = len(contents)
                if not contents.startswith(b"\x7fELF"):
                    entry.mode = 0o644
                tar.addfile(entry, io.BytesIO(contents))
    out.write_bytes(gzip.compress(plain.getvalue(), compresslevel=6, mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--pc", type=Path, required=True)
    parser.add_argument("--cmake-version", type=Path, required=True)
    parser.add_argument("--version", required=True)
    parser.add_argument("--public-headers", nargs="+", required=True)
    for paths in ["--headers", "--fast", "--checked", "--c-fast", "--c-checked"]:
        parser.add_argument(paths, type=Path, nargs="+", required=True)
    parser.add_argument("--file", nargs=2, action="append", metavar=("PLACE", "FILE"), default=[])
    args = parser.parse_args()

    template = args.pc.read_text().replace("@VERSION@", args.version)
    about = "A slab and zone allocator with per-CPU caches"
    tree = needed_headers(args.public_headers, args.headers)
    tree |= libraries("uzone", args.fast, args.c_fast)
    tree |= libraries("uzone-checked", args.checked, args.c_checked)
    static = "-luzone-c -luzone-cxx -lstdc++ -lm"
    for name, more, defines, libs in [
        ("uzone", "", "", shared_for_c("uzone")),
        ("uzone-checked", ", checking every call", " -DUZONE_CHECKED", shared_for_c("uzone-checked")),
        ("uzone-inline", ", with hits inlined in C too", " -DUZONE_INLINE", static),
    ]:
        tree |= package(template, name=name, description=about + more, defines=defines, libs=libs)
    cmake_version = args.cmake_version.read_text().replace("@VERSION@", args.version)
    tree["lib/cmake/uzone/uzone-config-version.cmake"] = cmake_version.encode()
    tree |= {place: Path(file).read_bytes() for place, file in args.file}
    write(tree, args.out)


if __name__ == "__main__":
    main()
