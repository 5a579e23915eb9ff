"""Drives DPDK's testpmd through its prompt. It needs no devices or huge pages."""

import os
import pty
import re
import select
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

EAL = ["--no-huge", "--no-pci", "--no-telemetry", "--no-shconf", "-m", "256"]
PROMPT = "testpmd> "
TIMEOUT = 60


def pkg_config(*options: str) -> list[str]:
    return subprocess.check_output(["pkg-config", *options, "libdpdk"], text=True).split()


def dpdk_program(name: str) -> str:
    """Of the DPDK that pkg-config finds, which the driver was built for."""
    return f"{pkg_config('--variable=prefix')[0]}/bin/{name}"


def compile_c(source: Path, output: Path, *flags: str, is_static: bool = False) -> Path:
    warnings = ["-Wall", "-Wextra", "-Werror", "-Wno-deprecated-declarations"]
    folders = [f"-Wl,-rpath,{folder}" for folder in pkg_config("--variable=libdir")]
    command = ["cc", "-O2", *warnings, *flags, str(source), "-o", str(output), *folders]
    dpdk = pkg_config("--cflags", "--libs", *(["--static"] if is_static else []))
    subprocess.run([*command, "-Wl,--disable-new-dtags", *dpdk], check=True)
    return output


@contextmanager
def private_folder() -> Iterator[Path]:
    """DPDK loads no driver from below a folder that all may write to, such as /tmp."""
    with tempfile.TemporaryDirectory(prefix=".uzone-", dir=Path.home()) as folder:
        yield Path(folder)


def load(driver: Path, folder: Path, ops: str) -> list[str]:
    """The EAL arguments that make mbuf pools use these ops."""
    copy = folder / driver.name
    if not copy.exists():
        shutil.copy(driver, copy)
    return ["-d", str(copy), "--mbuf-pool-ops-name", ops]


def lcores(workers: int) -> list[str]:
    """The main lcore mostly sleeps, so it may share a core."""
    cores = sorted(os.sched_getaffinity(0))
    places = [f"{lcore}@{cores[-lcore % len(cores)]}" for lcore in range(workers + 1)]
    return ["--lcores", ",".join(places)]


class Testpmd:
    def __init__(
        self, eal: Sequence[str], options: Sequence[str], environment: Mapping[str, str] = {}
    ) -> None:
        self.transcript = ""
        # On a pipe its output would wait in a buffer.
        self._terminal, its_end = pty.openpty()
        self._process = subprocess.Popen(
            [dpdk_program("dpdk-testpmd"), *EAL, *eal, "--", "-i", "--no-flush-rx", *options],
            stdin=its_end,
            stdout=its_end,
            stderr=its_end,
            env={**os.environ, **environment},
        )
        os.close(its_end)
        try:
            self._read_to_prompt()
        except RuntimeError:
            self.__exit__()
            raise

    def __enter__(self) -> "Testpmd":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._terminal)

    def _read(self) -> str:
        """Empty once it has ended."""
        if not select.select([self._terminal], [], [], TIMEOUT)[0]:
            raise RuntimeError(f"testpmd hangs:\n{self.transcript}")
        try:
            text = os.read(self._terminal, 1 << 16).decode(errors="replace")
        except OSError:
            return ""
        self.transcript += text
        return text

    def _read_to_prompt(self) -> str:
        start = len(self.transcript)
        while PROMPT not in self.transcript[start:]:
            if not self._read():
                raise RuntimeError(f"testpmd ended:\n{self.transcript}")
        return self.transcript[start:]

    def run(self, command: str) -> str:
        os.write(self._terminal, f"{command}\n".encode())
        return self._read_to_prompt()

    def port_counter(self, port: int, name: str) -> int:
        """Such as TX-packets, or Tx-pps since the last look."""
        return int(re.findall(rf"{name}: +(\d+)", self.run(f"show port stats {port}"))[0])

    def wait_until_sent(self, port: int, packets: int) -> None:
        deadline = time.monotonic() + TIMEOUT
        while (sent := self.port_counter(port, "TX-packets")) < packets:
            if time.monotonic() > deadline:
                raise RuntimeError(f"port {port} sent {sent} of {packets} packets")
            time.sleep(0.02)

    def quit(self) -> int:
        os.write(self._terminal, b"quit\n")
        while self._read():
            pass
        return self._process.wait()
