#!/usr/bin/env python3
"""Asks PRRTE for seeded placements, and prints rows for t/unit/placements.tsv.

usage: ask-prterun.py PRTERUN SEED COUNT

Nothing is launched: the hosts and their topology are simulated.  After a
slash, a topology names the only cores that it has, which makes it uneven.
"""

import math
import random
import re
import subprocess
import sys
import tempfile

TOPOLOGIES = [
    "pack:2 numa:2 l3:1 l2:2 l1:1 core:1 pu:2",
    "pack:2 numa:1 l3:2 l2:1 l1:3 core:1 pu:1",
    "pack:1 numa:2 l3:2 l2:1 l1:1 core:2 pu:2",
    "pack:3 numa:1 l3:1 l2:2 l1:1 core:2 pu:1",
    "pack:2 numa:1 l3:1 l2:3 l1:1 core:1 pu:4",
    "pack:2 l3:1 numa:2 core:3 pu:2",
    "numa:1 pack:2 l3:1 l2:4 l1:1 core:1 pu:1",
    "pack:2 numa:2 l3:1 l2:2 l1:1 core:2 pu:2/0-3,6-9,12-14",
    "pack:3 numa:1 l3:2 l2:3 l1:1 core:1 pu:1/0-1,4,6-10,12-15",
]
LEVELS = "hwthread core l1cache l2cache l3cache numa package".split()


def expand(ranges):
    pairs = (list(map(int, part.split("-"))) for part in ranges.split(","))
    return [i for ends in pairs for i in range(ends[0], ends[-1] + 1)]


def list_threads(topology):
    """Returns how many threads a core has, and the whole; and those kept."""
    whole, _, cores = topology.partition("/")
    width = int(whole[-1])
    count = math.prod(map(int, re.findall(r":(\d+)", whole)))
    kept = expand(cores) if cores else range(count // width)
    threads = [core * width + i for core in kept for i in range(width)]
    return width, count, threads


def save(topology, path):
    """PRRTE misnames cores unless the kernel's numbers have no gaps."""
    _, count, kept = list_threads(topology)
    order = kept + [thread for thread in range(count) if thread not in kept]
    numbers = ",".join(str(order.index(thread)) for thread in range(count))
    whole = f"{topology.partition('/')[0]}(indexes={numbers})"
    only = ["--restrict", hex(2 ** len(kept) - 1), "--restrict-flags", "1"]
    argv = ["lstopo-no-graphics", "-i", whole, *only, path]
    subprocess.run(argv, check=True)


def invent(rng):
    """Returns a topology, slots, --map-by, --bind-to, --rank-by and counts."""
    nhosts = rng.randint(1, 3)
    slots = [rng.choice([1, 2, 3, 4, 6, 8, 14]) for _ in range(nhosts)]
    if rng.random() < 0.4:
        slots = [rng.choice([4, 6, 8, 12, 16])] * nhosts
    level = rng.choice(LEVELS + LEVELS[-2:])
    ppr = f"ppr:{rng.randint(1, 3)}:{rng.choice([level, level, 'node'])}"
    map_by = rng.choice(["", "slot", "node", level, level, level, ppr, ppr])
    if map_by.startswith("ppr") and rng.random() < 0.7:
        slots = [rng.choice([8, 14]) for _ in slots]
    below = LEVELS[: LEVELS.index(level) + 1] if level in map_by else LEVELS
    bind_to = rng.choice(["", "", "none", "core", rng.choice(below)])
    rank_by = rng.choice(["", "", "", "slot", "node"])
    if level in map_by:
        rank_by = rng.choice([rank_by, rank_by, "fill", "span"])
    if map_by == level and rng.random() < 0.25:
        map_by += ":span"
    if bind_to in ("", "core") and rng.random() < 0.3:
        map_by += f":pe={rng.randint(2, 3)}"
    if rng.random() < 0.15:
        map_by += ":oversubscribe"
    if bind_to == "hwthread" or rng.random() < 0.1:
        map_by += ":hwtcpus"
    if bind_to not in ("", "none") and rng.random() < 0.1:
        bind_to += ":overload-allowed"
    most = sum(slots) + (4 if "oversubscribe" in map_by else 1)
    counts = [rng.randint(1, min(most, 20))]
    if rng.random() < 0.15:
        counts = [rng.randint(1, (counts[0] + 1) // 2) for _ in range(2)]
    elif rng.random() < (0.6 if map_by.startswith("ppr") else 0.1):
        counts = [0]
    return rng.choice(TOPOLOGIES), slots, map_by, bind_to, rank_by, counts


def describe(binding, topology):
    """Returns 2-3 for whole cores, t5 for hardware threads, or else -."""
    width, _, kept = list_threads(topology)
    ids = set()
    for unit, ranges in re.findall(r"\[(core|hwt):L([^\]]*)\]", binding):
        size = width if unit == "core" else 1
        for i in expand(ranges):
            ids.update(kept[i * size + j] for j in range(size))
    cores = {thread // width for thread in ids}
    prefix, ids = ("", cores) if len(cores) * width == len(ids) else ("t", ids)
    firsts = sorted(i for i in ids if i - 1 not in ids)
    lasts = sorted(i for i in ids if i + 1 not in ids)
    pairs = zip(firsts, lasts)
    text = ",".join(f"{a}-{b}" if a < b else f"{a}" for a, b in pairs)
    return prefix + text if ids else "-"


def ask(prterun, xml, case):
    topology, slots, map_by, bind_to, rank_by, counts = case
    hosts = ",".join(f"n{i}:{count}" for i, count in enumerate(slots))
    argv = [prterun, "--allow-run-as-root", "--host", hosts]
    argv += ["--prtemca", "hwloc_use_topo_file", xml]
    argv += ["--runtime-options", "donotlaunch", "--display", "map"]
    options = {"--map-by": map_by, "--bind-to": bind_to, "--rank-by": rank_by}
    for option, value in options.items():
        argv += [option, value] if value else []
    for count in counts:
        argv += (["-n", str(count)] if count else []) + ["true", ":"]
    try:
        text = subprocess.run(
            argv[:-1], capture_output=True, text=True, input="", timeout=3
        ).stdout
    except subprocess.TimeoutExpired:
        return None
    tasks, host = {}, None
    for line in text.splitlines():
        if match := re.match(r"Data for node: n(\d+)", line):
            host = match[1]
        elif match := re.search(r"rank: (\d+) Bound: (.*)", line):
            tasks[int(match[1])] = f"{host}:{describe(match[2], topology)}"
    return " ".join(tasks[rank] for rank in sorted(tasks)) or "refused"


def main(prterun, seed, count):
    rng = random.Random(int(seed))
    with tempfile.TemporaryDirectory() as folder:
        files = {t: f"{folder}/{i}.xml" for i, t in enumerate(TOPOLOGIES)}
        for name, path in files.items():
            save(name, path)
        for _ in range(int(count)):
            case = invent(rng)
            if answer := ask(prterun, files[case[0]], case):
                fields = [
                    ",".join(map(str, each)) if type(each) is list else each
                    for each in case
                ]
                print(*fields, answer, sep="\t", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
