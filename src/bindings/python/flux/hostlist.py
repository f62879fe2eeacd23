"""Lists of host names, written as in 'node[0-3],login' (RFC 29)."""

from __future__ import annotations

import errno
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Union, overload

Hosts = Union[str, Iterable[str]]

_MAX_HOSTS = 1 << 20
_NAME = r"[^\[\],\s]*"
_RANGE = r"[0-9]+(?:-[0-9]+)?"
_ITEM = re.compile(rf"({_NAME})(?:\[({_RANGE}(?:,{_RANGE})*)\]({_NAME}))?(?:[,\s]+|\Z)")


def _parse(text: str) -> list[str]:
    hosts: list[str] = []
    at = 0
    while at < len(text):
        match = _ITEM.match(text, at)
        if not match:
            raise ValueError(f"Invalid hostlist: '{text}'")
        prefix, ranges, suffix = match.groups()
        at = match.end()
        if not ranges:
            hosts += [prefix] if prefix else []
            continue
        for item in ranges.split(","):
            first, _, last = item.partition("-")
            low, high = int(first), int(last or first)
            if not 0 <= high - low < _MAX_HOSTS - len(hosts):
                why = "runs backwards" if high < low else "is too large"
                raise ValueError(f"Invalid hostlist: '{text}': {item} {why}")
            hosts += (
                f"{prefix}{n:0{len(first)}}{suffix}" for n in range(low, high + 1)
            )
    return hosts


def _read(arg: Hosts) -> list[str]:
    if isinstance(arg, str):
        return _parse(arg)
    if not isinstance(arg, Iterable):
        raise TypeError(f"a Hostlist takes a string or an iterable, not {arg!r}")
    return [host for item in arg for host in _read(item)]


def _split(host: str) -> tuple[str, str]:
    prefix = host.rstrip("0123456789")
    return prefix, host[len(prefix) :]


def _compress(prefix: str, numbers: list[str]) -> str:
    if len(numbers) == 1 or not numbers[0]:
        return ",".join(prefix + number for number in numbers)
    runs: list[list[str]] = []
    for number in numbers:
        if runs and number == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0])):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return f"{prefix}[{','.join(a if a == b else f'{a}-{b}' for a, b in runs)}]"


class Hostlist:
    def __init__(self, arg: Hosts = "") -> None:
        self._hosts = _read(arg)

    def __str__(self) -> str:
        return self.encode()

    def __repr__(self) -> str:
        return f"Hostlist('{self}')"

    def __len__(self) -> int:
        return len(self._hosts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._hosts)

    def __contains__(self, host: object) -> bool:
        return host in self._hosts

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice | Iterable[int]) -> Hostlist: ...
    def __getitem__(self, index: int | slice | Iterable[int]) -> str | Hostlist:
        if isinstance(index, int):
            return self._hosts[index]
        if isinstance(index, slice):
            return Hostlist(self._hosts[index])
        return Hostlist([self._hosts[i] for i in index])

    def encode(self) -> str:
        groups = groupby(map(_split, self), lambda parts: (parts[0], not parts[1]))
        return ",".join(
            _compress(prefix, [number for _, number in group])
            for (prefix, _), group in groups
        )

    def expand(self) -> list[str]:
        return list(self._hosts)

    def count(self) -> int:
        return len(self)

    def copy(self) -> Hostlist:
        return Hostlist(self)

    def append(self, *args: Hosts) -> int:
        """Return how many hosts were added."""
        hosts = [host for arg in args for host in _read(arg)]
        self._hosts += hosts
        return len(hosts)

    def delete(self, hosts: Hosts) -> int:
        """Remove the first of each host, and return how many there were."""
        before = len(self)
        for host in _read(hosts):
            if host in self:
                self._hosts.remove(host)
        return before - len(self)

    def sort(self) -> Hostlist:
        def key(host: str) -> tuple[str, int, str]:
            prefix, number = _split(host)
            return prefix, len(number), number

        self._hosts.sort(key=key)
        return self

    def uniq(self) -> Hostlist:
        self._hosts = list(set(self._hosts))
        return self.sort()

    def find(self, host: str) -> int:
        if host not in self:
            raise OSError(errno.ENOENT, f"host '{host}' not found")
        return self._hosts.index(host)

    def index(self, hosts: Hosts, ignore_nomatch: bool = False) -> list[int]:
        return [self.find(h) for h in _read(hosts) if not ignore_nomatch or h in self]


def decode(arg: Hosts) -> Hostlist:
    return Hostlist(arg)
