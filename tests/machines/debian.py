"""Debian's packages for any architecture, unpacked into a folder and never installed.

apt runs with the host's sources and a state of its own, so the host's dpkg learns of nothing and no
package's scripts are run.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "uzone/machines")
FOR_ARM64_TESTS = ["busybox-static", "libcriterion-dev", "librapidcheck-dev", "liburcu-dev", "zlib1g-dev"]
KERNEL = "linux-image-cloud-{}"


def apt(state: Path, architecture: str, program: str, *arguments: str, check: bool = True) -> str:
    settings = {
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
        "APT::Install-Recommends": "false",
        "APT::Sandbox::User": "root",  # or else root's apt warns that _apt cannot write here
        "Acquire::Languages": "none",
        "Debug::NoLocking": "true",
        "Dir::Cache": state,
        "Dir::Cache::pkgcache": "pkgcache.bin",
        "Dir::State": state,
        "Dir::State::status": "/dev/null",
    }
    command = [program, *(f"-o{key}={value}" for key, value in settings.items()), *arguments]
    done = subprocess.run(command, cwd=state / "archives", check=check, stdout=subprocess.PIPE)
    return done.stdout.decode()


def download(state: Path, architecture: str, packages: list[str]) -> list[Path]:
    """The packages with all that they depend on, and the kernel's package alone."""
    for folder in ("archives", "lists"):
        (state / folder / "partial").mkdir(parents=True)
    # One unreachable source must not stop a download that the others can serve.
    apt(state, architecture, "apt-get", "-qq", "update", check=False)
    apt(state, architecture, "apt-get", "-qq", "install", "--download-only", *packages)
    depends = apt(state, architecture, "apt-cache", "depends", KERNEL.format(architecture))
    kernels = re.findall(r"Depends: (linux-image-\S+)", depends)
    apt(state, architecture, "apt-get", "-qq", "download", kernels[0])
    return sorted((state / "archives").glob("*.deb"))


def unpack(architecture: str, packages: list[str]) -> Path:
    """Returns the root of a tree with `packages`, and a kernel as boot/vmlinuz-VERSION."""
    root = CACHE / architecture
    contents = root / "packages.txt"
    if contents.exists() and set(packages) <= set(contents.read_text().split()):
        return root
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as state:
        for file in download(Path(state), architecture, packages):
            subprocess.run(["dpkg-deb", "--extract", file, root], check=True)
    shutil.rmtree(root / "lib/modules", ignore_errors=True)
    # A link to an absolute path must lead into the tree, and not to the host's file.
    for link in (path for path in root.rglob("*") if path.is_symlink()):
        if (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(root / target.relative_to("/"))
    contents.write_text("\n".join(packages))
    return root
