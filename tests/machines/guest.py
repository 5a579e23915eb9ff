"""An emulated machine with five CPUs on four NUMA nodes and no network, and what it must print."""

import re
import subprocess
from enum import Enum
from pathlib import Path

# Each node's CPUs and megabytes. init starts only the even CPUs. That leaves holes in the numbers,
# and avoids a flaw of QEMU 7.2's instruction clock: the CPU after a busy one gets no turn.
NODES = [("0-3", 1024), ("4-7", 1024), ("8-9", 0), ("", 512)]
DISTANCES = {(0, 1): 21, (0, 2): 26, (0, 3): 17, (1, 2): 12, (1, 3): 28, (2, 3): 32}
SHAPE = "guest: CPUs 0,2,4,6,8; nodes with CPUs 0-2, with memory 0-1,3"
LONGEST_RUN = 900  # in the host's seconds; init gives each test a limit in the guest's


class Speed(Enum):
    """An instruction takes 2 ** value nanoseconds of the guest's time."""

    FAST = 1  # enough to take a signal every 0.1 ms on each CPU, and still get work done
    SLOW = 3  # a test that runs for a set time ends sooner


def node_options() -> list[str]:
    options = ["-smp", "10,sockets=10", "-m", str(sum(megabytes for _, megabytes in NODES))]
    for number, (cpus, megabytes) in enumerate(NODES):
        node = f"node,nodeid={number}" + (f",cpus={cpus}" if cpus else "")
        if megabytes:
            options += ["-object", f"memory-backend-ram,id=memory{number},size={megabytes}M"]
            node += f",memdev=memory{number}"
        options += ["-numa", node]
    for (one, other), distance in DISTANCES.items():
        options += ["-numa", f"dist,src={one},dst={other},val={distance}"]
    return options


def boot(qemu: list[str], terminal: str, kernel: Path, image: Path, speed: Speed) -> str:
    """Returns the console, once the guest has ended or has been killed for taking too long."""
    # A panic reboots at once, which ends QEMU. The last three save time: with fixed addresses,
    # QEMU translates the libraries once, and not for each test.
    line = f"console={terminal} quiet maxcpus=1 panic=-1 mitigations=off cryptomgr.notests norandmaps"
    command = [*qemu, *node_options(), "-nodefaults", "-no-reboot", "-nic", "none"]
    # The guest's clock counts instructions, and its CPUs take turns on one thread. So the
    # host's load cannot time a test out, and an interrupt can arrive at any instruction.
    command += ["-accel", "tcg,thread=single", "-icount", f"shift={speed.value},sleep=off"]
    console = image.with_name("console")
    console.touch()
    command += ["-display", "none", "-serial", f"file:{console}"]
    command += ["-kernel", str(kernel), "-initrd", str(image), "-append", line]
    try:
        ending = f"QEMU ended with status {subprocess.call(command, timeout=LONGEST_RUN)}"
    except subprocess.TimeoutExpired:
        ending = f"QEMU was killed after {LONGEST_RUN} s"
    without_colours = re.sub(r"\x1b\[[\d;]*m", "", console.read_text(errors="replace"))
    return f"{without_colours}{ending}\n"


def faults(console: str, labels: list[str], aborting: list[str]) -> list[str]:
    """What the console fails to show. The tests in `aborting` must have counted aborts."""
    found = [] if SHAPE in console else [f"the guest did not print '{SHAPE}'"]
    for label in labels:
        name = re.escape(label)
        pattern = rf"guest: running {name}\n(.*)guest: {name} ended with status (\d+)"
        run = re.search(pattern, console, re.DOTALL)
        if not run:
            found.append(f"{label} did not end: the guest hung or died")
        elif run[2] != "0":
            found.append(f"{label} failed with status {run[2]}")
        elif "Tested: 0 " in run[1]:
            found.append(f"{label} ran no test")
        elif label in aborting and not re.search(r"^[1-9]\d* aborts", run[1], re.MULTILINE):
            found.append(f"{label} saw no sequence abort")
    return found
