"""Runs the allocator benchmark, and turns its estimates into tables and ratios."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import chart
from report import Estimate, Measure, Part, table

FIVE = ["pair", "burst", "bulk", "shaper", "pipeline"]
TIMED = [
    *FIVE,
    "burst-2048B",
    "shaper-2048B",
    *(f"bulk-{length}" for length in [8, 16, 64, 128, 256, "random"]),
    "router-netgraph",
    "router-dpdk",
    "2-threads",
    "64-threads",
    "p99.99",
]
CASES = [*TIMED, "rcu", "memory"]
OURS = ["Zone", "Cache", "C ABI"]
MEMPOOLS = ["rte ring", "rte stack"]
MALLOCS = ["mimalloc", "jemalloc", "gperftools", "glibc"]
FLOOR = "empty loop"


class Sampling(NamedTuple):
    samples: int  # or 0, to stop at the precision or the time
    precision: float  # a share
    seconds: float  # for each case


Results = dict[str, dict[str, Estimate]]  # by case, then subject
Row = tuple[str, str]  # a case and a subject
Ratios = dict[tuple[Row, Row], Estimate]  # the first's time over the second's, paired


def figure(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def with_interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    if not estimate.sure:
        return estimate.text()
    spread = max(estimate.high - estimate.median, estimate.median - estimate.low)
    places = estimate.decimals()
    return f"{estimate.median:.{places}f} ±{spread / estimate.median:.0%}"


def combined(how: Callable[[Iterable[float]], float], parts: list[Estimate]) -> Estimate:
    """`how` rises with each part, so its interval holds whenever all of theirs do."""
    return Estimate(
        how(part.median for part in parts),
        how(part.low for part in parts),
        how(part.high for part in parts),
        all(part.sure for part in parts),
    )


def speedup(ratios: Ratios, case: str, ours: str, peers: list[str]) -> Estimate:
    """How many times faster than the best of the peers."""
    return combined(min, [ratios[(case, peer), (case, ours)] for peer in peers])


def timing_tables(results: Results, ratios: Ratios) -> str:
    cases = [case for case in TIMED if case in results]
    subjects = [*OURS, *MEMPOOLS, *MALLOCS, FLOOR]
    times = [[case, *(with_interval(results[case].get(s)) for s in subjects)] for case in cases]
    pairs = [*((ours, MEMPOOLS) for ours in OURS), ("Zone", MALLOCS)]
    speeds = [[case, *(speedup(ratios, case, *pair).text() for pair in pairs)] for case in cases]
    return "\n".join(
        [
            "Nanoseconds to allocate and free one item (p99.99: for one call). Medians, with the"
            " wider side of their 95% interval.\n",
            table(["case", *subjects], times),
            "Times faster than the better rte_mempool backend, and than the best malloc. Paired"
            " ratios with their intervals; (?) marks one with too few rounds to have any.\n",
            table(["case", *(f"{ours} / rte" for ours in OURS), "Zone / malloc"], speeds),
        ]
    )


def five_pattern_summary(ratios: Ratios) -> list[Measure]:
    def mean(ours: str, peers: list[str]) -> Estimate:
        return combined(geometric_mean, [speedup(ratios, case, ours, peers) for case in FIVE])

    def worst(peers: list[str]) -> Estimate:
        return combined(min, [speedup(ratios, case, "Zone", peers) for case in FIVE])

    c_bulk = speedup(ratios, "bulk", "C ABI", MEMPOOLS)
    return [
        Measure(
            "Zone's speed over rte_mempool's, geometric mean of the five", mean("Zone", MEMPOOLS)
        ),
        Measure("Zone's speed over rte_mempool's, worst of the five", worst(MEMPOOLS)),
        Measure("Cache's speed over rte_mempool's, geometric mean", mean("Cache", MEMPOOLS)),
        Measure("The C ABI's speed over rte_mempool's, bulk", c_bulk),
        Measure("Zone's speed over the best malloc's, geometric mean", mean("Zone", MALLOCS)),
        Measure("Zone's speed over the best malloc's, worst of the five", worst(MALLOCS)),
    ]


def scaling(results: Results, ratios: Ratios) -> Part:
    gains = {name: ratios[("1-thread", name), ("2-threads", name)] for name in results["2-threads"]}
    rows = [[name, gain.text()] for name, gain in gains.items()]
    return Part(
        table(["subject", "two threads over one"], rows),
        [Measure("Zone's speed on two threads over one", gains["Zone"])],
    )


def rcu(results: Results, ratios: Ratios) -> Part:
    ours, *peers = results["rcu"]
    rows = [[name, with_interval(estimate)] for name, estimate in results["rcu"].items()]
    ratio = speedup(ratios, "rcu", ours, peers)
    return Part(
        table(["deferred free", "ns per object"], rows),
        [Measure("free_rcu's speed over that of call_rcu for each object", ratio)],
    )


def memory(results: Results) -> Part:
    resident, threads = results["resident"], results["1000-threads"]
    rows = [
        ["a million live items, over payload", *(f"{e.median:.3f}" for e in resident.values())],
        [
            "MiB left by 1,000 threads",
            *(figure(threads[s].median / 2**20) if s in threads else "-" for s in resident),
        ],
    ]
    stranded = results["stranded"]["Zone"].median
    return Part(
        table(["resident memory", *resident], rows),
        [
            Measure("Resident memory over payload", resident["Zone"].median),
            Measure("Items cached with 1,000 threads", stranded, unit=""),
        ],
    )


def draw(results: Results, dpdk: str, file: Path) -> None:
    def best(case: str, peers: list[str]) -> float:
        return min(results[case][peer].median for peer in peers)

    series = {"Zone": ["Zone"], "Cache": ["Cache"], f"rte_mempool, {dpdk}": MEMPOOLS}
    series |= {"best malloc": MALLOCS, FLOOR: [FLOOR]}
    panels = {case: [best(case, peers) for peers in series.values()] for case in FIVE}
    file.write_text(chart.bars("ns to allocate and free one item", list(series), panels))


def run(program: str, sampling: Sampling, cases: list[str], chart_file: Path | None) -> Part:
    # dlopen needs room for the mallocs' thread-local storage.
    tunables = [os.environ.get("GLIBC_TUNABLES", ""), "glibc.rtld.optional_static_tls=32768"]
    environment = os.environ | {"GLIBC_TUNABLES": ":".join(filter(None, tunables))}
    print("bench: timing the allocators", file=sys.stderr)
    command = [program, *map(str, sampling), *cases]
    output = subprocess.check_output(command, env=environment, text=True)
    about, *rows = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    results: Results = defaultdict(dict)
    ratios: Ratios = {}
    for row in rows:
        estimate = Estimate(row["median"], row["low"], row["high"], row["sure"])
        if "over" in row:
            case, subject = row["over"]
            ratios[(row["case"], row["subject"]), (case, subject)] = estimate
        else:
            results[row["case"]][row["subject"]] = estimate

    path = "rseq" if about["rseq"] else "no rseq"
    parts = [Part(f"{about['cores']} cores, {path}, {about['dpdk']}\n", [])]
    has_five = all(case in results for case in FIVE)
    if any(case in results for case in TIMED):
        summary = five_pattern_summary(ratios) if has_five else []
        parts.append(Part(timing_tables(results, ratios), summary))
    if "2-threads" in results:
        parts.append(scaling(results, ratios))
    if "rcu" in results:
        parts.append(rcu(results, ratios))
    if "resident" in results:
        parts.append(memory(results))
    if chart_file and has_five:
        draw(results, about["dpdk"], chart_file)
    return Part("\n".join(part.text for part in parts), [m for p in parts for m in p.summary])
