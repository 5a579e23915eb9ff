#!/usr/bin/env python3
"""Fails if a hit has a call, a locked instruction, or more instructions than its budget.

Usage: check.py LIBRARY... A hit is any way through a function that reaches `ret` without calling the
allocator's slow path. A copy loop counts once. The budgets are for GCC 12 at -O2 on x86-64.
"""

import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from typing import Iterator

# The instructions of the shortest hit and of the longest. A zone's longest single calls are those
# that try the slot first.
BUDGETS = {
    "zone_alloc": (13, 29),
    "zone_free": (15, 31),
    "zone_free_rcu": (17, 17),
    "zone_alloc_bulk": (19, 29),
    "zone_free_bulk": (19, 29),
    "cache_alloc": (6, 12),
    "cache_free": (6, 11),
    "cache_alloc_bulk": (16, 26),
    "cache_free_bulk": (12, 22),
    "burst_poll": (57, 91),
}
SPOILT = {
    "spoilt_by_a_call": "calls",
    "spoilt_by_a_lock": "locks",
    "spoilt_by_length": "instructions",
    "spoilt_by_never_hitting": "never hits",
}
SLOW_PATH = re.compile(
    r"uzone::fast::(Zone|Cache)::(\w+_slow|free|alloc)\(|uzone::internal::Lender::"
    r"|uzone_(cache_|burst_)?(alloc|free|begin)|uzone_internal_repaid"
)
LOCKS = re.compile(r"lock |xchg .*\(|[lms]fence|syscall|cpuid")


@dataclass
class Instruction:
    text: str
    symbol: str = ""  # that the linker will put in


Function = dict[int, Instruction]  # by address, in order


def disassemble(libraries: list[str]) -> dict[str, Function]:
    command = ["objdump", "-drC", "--no-show-raw-insn", *libraries]
    functions: dict[str, Function] = {}
    for line in subprocess.check_output(command, text=True).splitlines():
        if label := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            function = functions[label[1]] = {}
        elif relocation := re.fullmatch(r"\s+[0-9a-f]+: R_\w+\s+(.*)", line):
            last.symbol = relocation[1]
        elif code := re.fullmatch(r"\s*([0-9a-f]+):\t(.*)", line):
            last: Instruction = Instruction(" ".join(code[2].split()))
            function[int(code[1], 16)] = last
    return functions


def hits(function: Function, path: list[int]) -> Iterator[list[Instruction]]:
    """Every hit that starts with `path` and visits no instruction twice."""
    here = function[path[-1]]
    operation, _, operand = here.text.partition(" ")
    if SLOW_PATH.match(here.symbol):
        return
    if operation == "ret" or (operation == "jmp" and (here.symbol or "*" in operand)):
        yield [function[address] for address in path]
        return
    after = [address for address in function if address > path[-1]][:1]
    if operation.startswith("j"):
        # A jump to another section leads to code that the compiler holds to be cold.
        target = [] if here.symbol else [int(operand.split()[0], 16)]
        after = target if operation == "jmp" else target + after
    for address in after:
        if address not in path:
            yield from hits(function, [*path, address])


def fault(function: Function, budget: tuple[int, int]) -> str:
    """Empty if there is none."""
    found = list(hits(function, [min(function)]))
    if not found:
        return "never hits"
    for step in (step for hit in found for step in hit):
        if step.text.startswith("call") or (step.text.startswith("jmp") and step.symbol):
            return f"calls {step.symbol or step.text}"
        if LOCKS.match(step.text):
            return f"locks: {step.text}"
    lengths = [sum(not re.search("nop|endbr", step.text) for step in hit) for hit in found]
    # The way that ignores a null item is no hit.
    lengths = [length for length in lengths if length > 4]
    measured = (min(lengths), max(lengths))
    within = all(length <= most for length, most in zip(measured, budget))
    return "" if within else f"has {measured} instructions, over {budget}"


def main() -> int:
    if platform.machine() != "x86_64":
        print("skipped: the budgets are for x86-64")
        return 0
    functions = disassemble(sys.argv[1:])
    complaints = [
        f"{name} {found}"
        for call, budget in BUDGETS.items()
        for name in (call, f"c_{call}")
        if (found := fault(functions[name], budget))
    ]
    for name, expected in SPOILT.items():
        if expected not in fault(functions[name], BUDGETS["zone_alloc"]):
            complaints.append(f"the check does not see that {name} {expected}")
    print("\n".join(complaints))
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
