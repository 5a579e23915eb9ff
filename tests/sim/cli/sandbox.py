"""A folder of files worth keeping, and a shell in it that has zonesim on its path."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ZONESIM = Path("sim/cli/zonesim").resolve()
PROGRAM = Path("tests/sim/recorded_program").resolve()
TRACE = "op,zone\n" + "alloc,a\nfree,a\n" * 3


class Sandbox(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = os.environ | {"PATH": f"{ZONESIM.parent}:{os.environ['PATH']}"}
        self.write("t.csv", TRACE)
        (self.folder / "app").symlink_to(PROGRAM)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def files(self) -> dict[str, bytes | None]:
        """Every name in the folder, hidden ones too, and what each plain file holds."""
        return {
            str(path): path.read_bytes() if path.is_file() and not path.is_symlink() else None
            for path in self.folder.rglob("*")
        }

    def shell(self, line: str, status: int = 0) -> tuple[str, str]:
        done = subprocess.run(
            ["bash", "-c", line],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=120,
            check=False,
        )
        self.assertEqual(done.returncode, status, f"{line}\n{done.stderr}")
        return done.stdout, done.stderr

    def changes_nothing(self, line: str, status: int, *said: str) -> str:
        """Runs the line, finds each of `said` on standard error, and returns standard output."""
        before = self.files()
        out, error = self.shell(line, status)
        self.assertTrue(self.files() == before, f"{line} changed the folder")
        for words in said:
            self.assertIn(words, error, line)
        return out
