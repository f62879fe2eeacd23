#!/usr/bin/python3
"""Measures instances of many real brokers on this machine, and from those works
out a model for a cluster.  doc/performance.md explains both.

The machine must be idle, since all of its busy time is put down to the brokers.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

SIZES, FITTED, CHECKED, MODELLED = (16, 128, 512, 1024), (128, 512), 1024, 16384
FANOUT, ROUNDS = 32, 5
CORES = len(os.sched_getaffinity(0))
JOBS = {"launch": ["true"], "PMI job": ["exchange", "once"]}

Costs = dict[str, float]


def flux(*words: str) -> str:
    return subprocess.check_output(
        ["flux", *words], stdin=subprocess.DEVNULL, text=True
    )


def busy_seconds() -> float:
    user, nice, system, _, _, irq, soft = Path("/proc/stat").read_text().split()[1:8]
    return sum(map(int, (user, nice, system, irq, soft))) / os.sysconf("SC_CLK_TCK")


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def mebibytes(pid: int) -> float:
    """Its proportional set: a page that N processes share counts as 1/N."""
    words = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
    return int(words[words.index("Pss:") + 1]) / 1024


def read_meters() -> Costs:
    counts = json.loads(flux("module", "stats", "overlay"))
    return {
        "messages": sum(
            counts[way][kind]
            for way in ("rx", "tx")
            for kind in ("request", "response", "event")
        ),
        "rank 0": cpu_seconds(os.getppid()),
        "busy": busy_seconds(),
        "wall": time.monotonic(),
    }


def subtract(after: Costs, before: Costs) -> Costs:
    return {key: after[key] - before.get(key, 0) for key in after}


def measure_job(size: int, command: list[str]) -> Costs:
    rounds = []
    for _ in range(ROUNDS):
        before = read_meters()
        flux("run", f"-N{size}", *command)
        rounds.append(subtract(read_meters(), before))
    return {key: statistics.median(r[key] for r in rounds) for key in rounds[0]}


def measure_inside(size: int, before: Costs) -> dict[str, Costs]:
    phases = {"start-up": subtract(read_meters(), before)}
    for name, command in JOBS.items():
        phases[name] = measure_job(size, command)
    leaf = int(flux("exec", f"-r{size - 1}", "flux", "getattr", "broker.pid"))
    family = [leaf]
    for pid in family:
        found = subprocess.run(["pgrep", "-P", str(pid)], stdout=subprocess.PIPE)
        family += map(int, found.stdout.split())
    phases["memory"] = {
        "rank 0": mebibytes(os.getppid()),
        "leaf": mebibytes(leaf),
        "shells": sum(map(mebibytes, family[1:])),
    }
    return phases


def measure(size: int) -> dict[str, Costs]:
    before = json.dumps({"busy": busy_seconds(), "wall": time.monotonic()})
    return json.loads(flux("start", f"-s{size}", __file__, str(size), before))


def print_size(size: int, phases: dict[str, Costs]) -> None:
    for name in ("start-up", *JOBS):
        costs = phases[name]
        print(
            f"{size:5} brokers, {name:8}: {costs['wall']:7.3f} s; rank 0 has"
            f" {costs['messages']:4.0f} messages, and {costs['rank 0'] * 1e3:.1f} ms"
        )
    memory = ", ".join(f"{who} {n:.1f}" for who, n in phases["memory"].items())
    print(f"{size:5} brokers, MiB     : {memory}", flush=True)


def extend(values: list[float], size: int) -> float:
    """The line through the values at the fitted sizes, which never falls."""
    slope = (values[1] - values[0]) / (FITTED[1] - FITTED[0])
    return values[1] + max(slope, 0) * (size - FITTED[1])


def print_model(name: str, costs: dict[int, Costs]) -> None:
    leader = [costs[n]["rank 0"] for n in FITTED]
    node = [(costs[n]["busy"] - costs[n]["rank 0"]) / n for n in FITTED]
    here = (extend(leader, CHECKED) + CHECKED * extend(node, CHECKED)) / CORES
    levels = math.ceil(math.log(MODELLED, FANOUT))
    first, last = extend(leader, MODELLED), extend(node, MODELLED)
    print(
        f"model, {name}: at {CHECKED} here, {here:.2f} s"
        f" (measured {costs[CHECKED]['wall']:.2f}), and for rank 0"
        f" {extend(leader, CHECKED) * 1e3:.1f} ms"
        f" (measured {costs[CHECKED]['rank 0'] * 1e3:.1f});"
        f" on {MODELLED} nodes, {levels} x {first:.3f} + {last:.3f}"
        f" = {levels * first + last:.2f} s"
    )


def main() -> None:
    if len(sys.argv) > 1:
        print(json.dumps(measure_inside(int(sys.argv[1]), json.loads(sys.argv[2]))))
        return
    results = {}
    for size in SIZES:
        results[size] = measure(size)
        print_size(size, results[size])
    for name in ("start-up", *JOBS):
        print_model(name, {size: results[size][name] for size in SIZES})


main()
