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
LARGE = [f"{case}-2048B" for case in FIVE]
ROUTERS = ["router-netgraph", "router-dpdk"]
TIMED = [
    *FIVE,
    *LARGE,
    *(f"bulk-{length}" for length in [8, 16, 64, 128, 256, "random"]),
    *ROUTERS,
    "near-limit",
    "refusal",
    "2-threads",
    "64-threads",
    "p99.99",
]
CASES = [*TIMED, "rcu", "memory"]
OURS = ["Zone", "Cache", "Burst"]
GET = ["rte ring", "rte stack"]  # through rte_mempool_get
BEST = [*GET, "generic ring", "generic stack"]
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


class Comparison(NamedTuple):
    title: str
    ours: str
    peers: list[str]


AGAINST_DPDK = [
    Comparison("Zone / get", "Zone", GET),
    Comparison("Zone / best", "Zone", BEST),
    Comparison("Cache / best", "Cache", BEST),
    Comparison("Burst / get", "Burst", GET),
    Comparison("Burst / best", "Burst", BEST),
    Comparison("Zone / malloc", "Zone", MALLOCS),
]
FROM_C = [
    Comparison("inlined zone", "C zone", ["Zone"]),
    Comparison("inlined burst", "C burst", ["Burst"]),
    Comparison("shared library", "C shared", ["Zone"]),
]
WITH_LIMIT = [Comparison("Cache", "Cache, limited", ["Cache"])]
WITH_SLOT = [
    Comparison("Zone", "Zone, slot first", ["Zone"]),
    Comparison("Cache", "Cache", ["Cache, no slot"]),
    Comparison("Burst", "Burst", ["Burst, no slot"]),
]


def speed_table(
    results: Results, ratios: Ratios, comparisons: list[Comparison], cases: list[str]
) -> str:
    def cell(case: str, one: Comparison) -> str:
        has_peers = all(peer in results[case] for peer in one.peers)
        return speedup(ratios, case, one.ours, one.peers).text() if has_peers else "-"

    def mean(five: list[str], one: Comparison) -> str:
        parts = [speedup(ratios, case, one.ours, one.peers) for case in five]
        return combined(geometric_mean, parts).text()

    rows = [
        [title, *(mean(five, one) for one in comparisons)]
        for title, five in [("**mean of five**", FIVE), ("**mean, 2048B**", LARGE)]
        if all(case in results for case in five)
    ]
    rows += [[case, *(cell(case, one) for one in comparisons)] for case in cases if case in results]
    return table(["case", *(one.title for one in comparisons)], rows)


def times_table(results: Results) -> str:
    def best(case: str, subjects: list[str]) -> str:
        found = [results[case][name] for name in subjects if name in results[case]]
        return with_interval(min(found, default=None))

    columns = {name: [name] for name in OURS} | {"get": GET, "best": BEST, "malloc": MALLOCS}
    columns[FLOOR] = [FLOOR]
    cases = [case for case in TIMED if case in results]
    return table(
        ["case", *columns], [[case, *(best(case, s) for s in columns.values())] for case in cases]
    )


def timing_tables(results: Results, ratios: Ratios) -> str:
    return "\n".join(
        [
            "Times faster than rte_mempool_get, than DPDK's best set-up and than the best malloc."
            " Paired ratios with their intervals; (?) marks one with too few rounds to have any.\n",
            speed_table(results, ratios, AGAINST_DPDK, TIMED),
            "The speed of the C interface over that of C++.\n",
            speed_table(results, ratios, FROM_C, [*FIVE, *ROUTERS]),
            "The speed with the slot first over that without.\n",
            speed_table(results, ratios, WITH_SLOT, [*FIVE, *ROUTERS]),
            "The speed in a zone with a limit over that in one without.\n",
            speed_table(results, ratios, WITH_LIMIT, FIVE),
            "Nanoseconds to allocate and free one item (refusal, p99.99: for one call). Medians, with"
            " the wider side of their 95% interval.\n",
            times_table(results),
        ]
    )


def near_limit(ratios: Ratios) -> Part:
    usual = "beside near-limit"
    return Part(
        "",
        [
            Measure(
                f"{name}'s time at 90% of the limit over its usual time",
                ratios[("near-limit", name), (usual, name)],
            )
            for name in OURS
        ],
    )


def scaling(ratios: Ratios) -> Part:
    names = [*OURS, *BEST, FLOOR]
    rows = [[n, ratios[("beside 2-threads", n), ("2-threads", n)].text()] for n in names]
    return Part(table(["subject", "two threads over one"], rows), [])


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

    series = {name: [name] for name in OURS}
    series |= {f"rte_mempool_get, {dpdk}": GET, "DPDK's best set-up": BEST, FLOOR: [FLOOR]}
    panels = {case: [best(case, peers) for peers in series.values()] for case in FIVE}
    file.write_text(chart.bars("ns to allocate and free one item", list(series), panels))


def run(program: str, sampling: Sampling, cases: list[str], chart_file: Path | None) -> Part:
    # dlopen needs room for the mallocs' thread-local storage.
    tunables = [os.environ.get("GLIBC_TUNABLES", ""), "glibc.rtld.optional_static_tls=32768"]
    environment = os.environ | {"GLIBC_TUNABLES": ":".join(filter(None, tunables))}
    environment["UZONE_SHARED_LIBRARY"] = f"{program}.runfiles/uzone/zone/c/libuzone.so.1"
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
    parts = [Part(f"{about['cores']} cores, {path}, {about['compiler']}, {about['dpdk']}\n", [])]
    has_five = all(case in results for case in FIVE)
    if any(case in results for case in TIMED):
        parts.append(Part(timing_tables(results, ratios), []))
    if "near-limit" in results:
        parts.append(near_limit(ratios))
    if "2-threads" in results:
        parts.append(scaling(ratios))
    if "rcu" in results:
        parts.append(rcu(results, ratios))
    if "resident" in results:
        parts.append(memory(results))
    if chart_file and has_five:
        draw(results, about["dpdk"], chart_file)
    return Part("\n".join(part.text for part in parts), [m for p in parts for m in p.summary])
