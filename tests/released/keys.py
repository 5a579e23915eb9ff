"""Which keys of a result are measured or prose. Every other key is counted, and keeps its value.

A key is named by its path with no indices, such as `results.zones.trips`, and a CSV column by its
title. A pattern also covers all that lies within the key.
"""

import fnmatch
import re
from functools import cache

from runs import Case

# A later release may word or choose these differently.
PROSE = """warnings notes verdict direction input.direction suggested_options scenario.version
    settings.note settings.where results.zones.worst_case_terms.formula
    claim source setup conclusion outcome findings""".split()

_TIMED = """verdict warnings timing.*_ns timing.*fastest timing.notes timing.rseq timing.cores
    timing.modelled_cpus timing.window_* timing.samples timing.sample_ms timing.confidence"""
_JUDGED = "machine setup findings conclusion outcome verdict warnings"
_MEASURED_IN_STUDY = {
    "half-flush": "machine",
    "one-slot": f"{_JUDGED} tables.throughput *_two_cores",
    "bulk-inline": f"{_JUDGED} *_ns *_ns_low *_ns_high *gain_percent *tie",
    "aligned-heap": f"{_JUDGED} *_clocks *_low *_high *faults_per_thousand",
}

# Whether these are null depends on the times, or on having two cores.
NULLABLE = ["findings*.condition", "*_two_cores"]

# These tell the rows of a list apart.
IDENTITY = """policy name zone cpu platform place from capacity cpus steering topology speed
    traffic slot records subject tunnels bulk rx_refill tx_free size defeat through""".split()


def is_timed(case: Case) -> bool:
    if "--help" in case.args or not case.forms:
        return False
    if case.command == "study":
        return "half-flush" not in case.args
    return case.command == "compare" and "--counts-only" not in case.args


def measured(case: Case) -> list[str]:
    """The keys that vary from run to run, or with the machine."""
    if case.command == "study":
        return _MEASURED_IN_STUDY[case.args[1]].split()
    return _TIMED.split() if is_timed(case) else []


@cache
def _matcher(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(p + end) for p in patterns for end in ("", ".*")))


def covers(patterns: list[str], key: str) -> bool:
    return bool(patterns and _matcher(*patterns).match(key))
