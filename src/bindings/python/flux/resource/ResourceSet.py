"""Nodes, with some of their cores and GPUs (RFC 20)."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from flux.hostlist import Hostlist
from flux.idset import IDset


class _Node(NamedTuple):
    host: str
    core: IDset
    gpu: IDset


class ResourceSet:
    def __init__(self, arg: str | Mapping[str, Any] | None = None) -> None:
        """arg is an R, as JSON or decoded."""
        decoded = json.loads(arg) if isinstance(arg, str) else arg
        execution = decoded["execution"] if decoded else {}
        children = {
            rank: entry["children"]
            for entry in execution.get("R_lite", [])
            for rank in IDset(entry["rank"])
        }
        hosts = Hostlist(execution.get("nodelist", []))
        self._nodes = {
            rank: _Node(host, IDset(has.get("core", "")), IDset(has.get("gpu", "")))
            for (rank, has), host in zip(sorted(children.items()), hosts)
        }
        self._properties: dict[str, str] = execution.get("properties", {})
        self.state: str | None = None

    def __str__(self) -> str:
        return self.rlist

    def __sub__(self, other: ResourceSet) -> ResourceSet:
        rest = ResourceSet()
        rest._properties = self._properties
        for rank, node in self._nodes.items():
            if taken := other._nodes.get(rank):
                node = _Node(node.host, node.core - taken.core, node.gpu - taken.gpu)
            if node.core or node.gpu:
                rest._nodes[rank] = node
        return rest

    @property
    def nnodes(self) -> int:
        return len(self._nodes)

    @property
    def ncores(self) -> int:
        return sum(len(node.core) for node in self._nodes.values())

    @property
    def ngpus(self) -> int:
        return sum(len(node.gpu) for node in self._nodes.values())

    @property
    def ranks(self) -> IDset:
        return IDset(self._nodes)

    @property
    def nodelist(self) -> Hostlist:
        return Hostlist(node.host for node in self._nodes.values())

    @property
    def properties(self) -> str:
        ranks = self.ranks
        return ",".join(name for name, has in self._properties.items() if ranks & has)

    @property
    def rlist(self) -> str:
        """As in 'rank[0-1]/core[0-3],gpu0'."""

        def named(kind: str, ids: IDset) -> str:
            return f"{kind}[{ids}]" if len(ids) > 1 else f"{kind}{ids}"

        alike: dict[str, IDset] = {}
        for rank, node in self._nodes.items():
            parts = ("core", node.core), ("gpu", node.gpu)
            text = ",".join(named(kind, ids) for kind, ids in parts if ids)
            alike.setdefault(text, IDset()).set(rank)
        return " ".join(f"{named('rank', ids)}/{text}" for text, ids in alike.items())
