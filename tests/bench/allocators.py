"""Runs the allocator benchmark, and turns its estimates into tables and ratios."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import chart
from report import Measure, Part, table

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


class Estimate(NamedTuple):
    median: float
    low: float
    high: float


Results = dict[str, dict[str, Estimate]]  # by case, then subject


def figure(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def with_interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    spread = max(estimate.high - estimate.median, estimate.median - estimate.low)
    return f"{figure(estimate.median)} ±{spread / estimate.median:.0%}"


def speedup(results: Results, case: str, ours: str, peers: list[str]) -> float:
    """How many times faster than the best of the peers."""
    return min(results[case][peer].median for peer in peers) / results[case][ours].median


def timing_tables(results: Results) -> str:
    cases = [case for case in TIMED if case in results]
    subjects = [*OURS, *MEMPOOLS, *MALLOCS, FLOOR]
    times = [[case, *(with_interval(results[case].get(s)) for s in subjects)] for case in cases]
    pairs = [*((ours, MEMPOOLS) for ours in OURS), ("Zone", MALLOCS)]
    ratios = [[case, *(figure(speedup(results, case, *pair)) for pair in pairs)] for case in cases]
    return "\n".join(
        [
            "Nanoseconds to allocate and free one item (p99.99: for one call). Medians, with the"
            " wider side of their 95% interval.\n",
            table(["case", *subjects], times),
            "Times faster than the better rte_mempool backend, and than the best malloc.\n",
            table(["case", *(f"{ours} / rte" for ours in OURS), "Zone / malloc"], ratios),
        ]
    )


def five_pattern_summary(results: Results) -> list[Measure]:
    def five(ours: str, peers: list[str]) -> list[float]:
        return [speedup(results, case, ours, peers) for case in FIVE]

    zone, malloc = five("Zone", MEMPOOLS), five("Zone", MALLOCS)
    cache = five("Cache", MEMPOOLS)
    c_bulk = speedup(results, "bulk", "C ABI", MEMPOOLS)
    return [
        Measure(
            "Zone's speed over rte_mempool's, geometric mean of the five", geometric_mean(zone)
        ),
        Measure("Zone's speed over rte_mempool's, worst of the five", min(zone)),
        Measure("Cache's speed over rte_mempool's, geometric mean", geometric_mean(cache)),
        Measure("The C ABI's speed over rte_mempool's, bulk", c_bulk),
        Measure("Zone's speed over the best malloc's, geometric mean", geometric_mean(malloc)),
        Measure("Zone's speed over the best malloc's, worst of the five", min(malloc)),
    ]


def scaling(results: Results) -> Part:
    one, two = results["1-thread"], results["2-threads"]
    gains = {subject: one[subject].median / two[subject].median for subject in two}
    text = table(["", *gains], [["two threads over one", *map(figure, gains.values())]])
    return Part(text, [Measure("Zone's speed on two threads over one", gains["Zone"])])


def rcu(results: Results) -> Part:
    ours, *peers = results["rcu"]
    rows = [[name, with_interval(estimate)] for name, estimate in results["rcu"].items()]
    ratio = speedup(results, "rcu", ours, peers)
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


def run(program: str, samples: int, cases: list[str], chart_file: Path | None) -> Part:
    # dlopen needs room for the mallocs' thread-local storage.
    tunables = [os.environ.get("GLIBC_TUNABLES", ""), "glibc.rtld.optional_static_tls=32768"]
    environment = os.environ | {"GLIBC_TUNABLES": ":".join(filter(None, tunables))}
    print("bench: timing the allocators", file=sys.stderr)
    output = subprocess.check_output([program, str(samples), *cases], env=environment, text=True)
    about, *rows = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    results: Results = defaultdict(dict)
    for row in rows:
        results[row["case"]][row["subject"]] = Estimate(row["median"], row["low"], row["high"])

    path = "rseq" if about["rseq"] else "no rseq"
    parts = [Part(f"{about['cores']} cores, {path}, {about['dpdk']}\n", [])]
    has_five = all(case in results for case in FIVE)
    if any(case in results for case in TIMED):
        summary = five_pattern_summary(results) if has_five else []
        parts.append(Part(timing_tables(results), summary))
    if "2-threads" in results:
        parts.append(scaling(results))
    if "rcu" in results:
        parts.append(rcu(results))
    if "resident" in results:
        parts.append(memory(results))
    if chart_file and has_five:
        draw(results, about["dpdk"], chart_file)
    return Part("\n".join(part.text for part in parts), [m for p in parts for m in p.summary])
