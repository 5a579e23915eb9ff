"""Counts the trips of `adaptive` and of the known policies, on seeded traces and the router."""

import json
import random
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Iterator, NamedTuple

from report import Measure, Part, table

CAPACITY = 384
PEERS = ["uma", "dpdk-22.11:size=256", "dpdk-26.07:size=384"]
ROUTERS: dict[str, list[str]] = {
    "router, netgraph": [],
    "router, dpdk": ["--stack", "dpdk"],
    "router, pipeline": ["--stack", "dpdk", "--topology", "pipeline"],
    "router, one queue": ["--stack", "dpdk", "--steering", "queue0"],
    "router, slow shapers": ["--stack", "dpdk", "--shaper", "20M/5M"],
}


# A trace is the sizes of its calls: allocations are positive, and frees negative.


def walk(seed: int, percent_growing: int) -> Iterator[int]:
    """Bulks of 1 to 32. The drift, if any, turns round every 2,000 calls."""
    draw = random.Random(seed).random
    for call in range(100_000):
        grows = (draw() * 100 < percent_growing) == (call // 2000 % 2 == 0)
        yield (1 + int(draw() * 32)) * (1 if grows else -1)


def swings(depth: int) -> Iterator[int]:
    for _ in range(1000):
        yield from [32] * (depth // 32) + [-32] * (depth // 32)


def bursts(seed: int) -> Iterator[int]:
    """A queue that fills to a random depth, 400 on average, and always drains to nothing."""
    draw = random.Random(seed).random
    for _ in range(3000):
        calls = 1
        while draw() > 8 / 400:
            calls += 1
        yield from [8] * calls + [-8] * calls


def write_traces(folder: Path) -> dict[str, list[str]]:
    traces = {
        "random walk": walk(1, 50),
        "drifting walk": walk(2, 60),
        "swings of 448": swings(448),
        "swings of 1024": swings(1024),
        "draining bursts": bursts(3),
    }
    for name, calls in traces.items():
        # The first call gives the frees something to free.
        rows = (f"{'alloc' if n > 0 else 'free'},{abs(n)}\n" for n in [*[4096] * 8, *calls])
        (folder / name).write_text("op,count\n" + "".join(rows))
    return {name: [str(folder / name)] for name in traces}


class Trips(NamedTuple):
    adaptive: int
    peers: list[int]
    bound: int


def count(zonesim: str, arguments: list[str]) -> Trips:
    policies = [word for policy in ["adaptive", *PEERS] for word in ["--policy", policy]]
    options = ["--counts-only", "--json", "--capacity", str(CAPACITY), *policies]
    command = [zonesim, "compare", *arguments, *options]
    done = subprocess.run(command, capture_output=True, check=True)
    zones = [result["zones"] for result in json.loads(done.stdout)["results"]]
    ours, *peers = (sum(zone["trips"] for zone in policy) for policy in zones)
    return Trips(ours, peers, sum(zone["bound_trips"] for zone in zones[0]))


def row(name: str, trips: Trips) -> list[str]:
    counts = [trips.adaptive, *trips.peers, trips.bound]
    return [name, *(f"{n:,}" for n in counts), f"{trips.adaptive / min(trips.peers):.2f}"]


def summary(every: list[Trips]) -> list[Measure]:
    fewer = [geometric_mean(t.peers[i] / t.adaptive for t in every) for i in range(len(PEERS))]
    over_bound = geometric_mean(t.adaptive / t.bound for t in every)
    worst = max(t.adaptive / min(t.peers) for t in every)
    return [
        *(
            Measure(f"Trips of {peer} over adaptive's, geometric mean", ratio)
            for peer, ratio in zip(PEERS, fewer)
        ),
        Measure("adaptive's trips over the bound, geometric mean", over_bound),
        Measure("adaptive's trips over the best other policy's, worst trace", worst),
    ]


def run(zonesim: str, more_traces: Path | None) -> Part:
    files = sorted(more_traces.glob("*.csv")) if more_traces else []
    with tempfile.TemporaryDirectory() as folder:
        inputs = {file.stem: [str(file)] for file in files} | write_traces(Path(folder)) | ROUTERS
        counts = {name: count(zonesim, arguments) for name, arguments in inputs.items()}
    header = [f"trips at {CAPACITY}", "adaptive", *PEERS, "bound", "over the best"]
    rows = [row(name, trips) for name, trips in counts.items()]
    return Part(table(header, rows), summary(list(counts.values())))
