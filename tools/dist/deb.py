"""Writes uzone.deb: the tarball's tree under /usr, arranged as Debian expects."""

import argparse
import gzip
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

# The tarball's time, so that the same inputs give the same bytes.
from pack import MTIME

MAINTAINER = "The uzone authors <maintainers@uzone.invalid>"
CONTROL = """Package: uzone
Version: {version}
Architecture: {architecture}
Maintainer: {maintainer}
Installed-Size: {kibibytes}
Depends: {libraries}, liburcu-dev
Section: devel
Priority: optional
Description: zone allocator with per-CPU caches, and its simulator
 uzone is a slab and zone allocator for packet paths, in the manner of FreeBSD's
 UMA, for C++20 and C. zonesim replays router traffic and allocation traces
 through it, to compare cache policies and to size buffer pools.
 .
 This package has zonesim, the libraries and their headers.
"""
CHANGELOG = """uzone ({version}) unstable; urgency=medium

  * Release {version}. CHANGELOG.md, in the source, lists what it changes.

 -- {maintainer}  Tue, 29 Dec 2026 00:00:00 +0000
"""


def output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True).strip()


def arrange(usr: Path, version: str) -> None:
    share = usr / "share"
    (share / "doc/uzone/LICENSE").rename(share / "doc/uzone/copyright")
    (share / "zsh/site-functions").rename(share / "zsh/vendor-completions")
    changelog = share / "doc/uzone/changelog"
    changelog.write_text(CHANGELOG.format(version=version, maintainer=MAINTAINER))
    for file in [changelog, share / "man/man1/zonesim.1"]:
        Path(f"{file}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
        file.unlink()
    # The loader searches /usr/lib, so programs need no run path.
    for file in usr.glob("lib/pkgconfig/*.pc"):
        text = file.read_text().replace("${pcfiledir}/../..", "/usr")
        file.write_text(text.replace("-Wl,-rpath,${libdir} ", ""))


def needed_packages(binaries: list[Path], scratch: Path) -> str:
    # dpkg-shlibdeps insists on a source package's control file.
    (scratch / "debian/control").write_text("Source: uzone\n\nPackage: uzone\nArchitecture: any\n")
    # Of its warnings, only that of a symbol which no library has.
    found = output("dpkg-shlibdeps", "-O", "--warnings=1", *binaries, cwd=scratch)
    return found.removeprefix("shlibs:Depends=")


def build(tarball: Path, version: str, out: Path, scratch: Path) -> None:
    root = scratch / "debian/uzone"
    usr, meta = root / "usr", root / "DEBIAN"
    usr.mkdir(parents=True)
    meta.mkdir()
    output("tar", "--no-same-owner", "-xzf", tarball, "-C", usr)
    arrange(usr, version)

    libraries = sorted(usr.glob("lib/*.so.*"))
    binaries = [usr / "bin/zonesim", *libraries]
    output("strip", "--strip-unneeded", "--remove-section=.comment", *binaries)
    for library in libraries:
        library.chmod(0o644)
    sonames = (library.name.replace(".so.", " ") for library in libraries)
    (meta / "shlibs").write_text("".join(f"{name} uzone (>= {version})\n" for name in sonames))
    (meta / "triggers").write_text("activate-noawait ldconfig\n")

    files = [file for file in sorted(usr.rglob("*")) if file.is_file() and not file.is_symlink()]
    sums = (f"{hashlib.md5(f.read_bytes()).hexdigest()}  {f.relative_to(root)}\n" for f in files)
    (meta / "md5sums").write_text("".join(sums))
    control = CONTROL.format(
        version=version,
        architecture=output("dpkg", "--print-architecture"),
        maintainer=MAINTAINER,
        kibibytes=sum(-(-file.stat().st_size // 1024) for file in files),
        libraries=needed_packages(binaries, scratch),
    )
    (meta / "control").write_text(control)
    output("dpkg-deb", "--root-owner-group", "-Zxz", "-z1", "--build", root, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tarball", type=Path)
    parser.add_argument("version")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    os.umask(0o022)
    os.environ["SOURCE_DATE_EPOCH"] = str(MTIME)
    with tempfile.TemporaryDirectory() as scratch:
        build(args.tarball, args.version, args.out, Path(scratch))


if __name__ == "__main__":
    main()
