"""Sets of non-negative integers, written as in '0-3,8' (RFC 22)."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterable, Iterator
from typing import Union

IDSET_FLAG_BRACKETS = 2
IDSET_FLAG_RANGE = 4
IDSET_INVALID_ID = 0xFFFFFFFE

Ids = Union[str, int, Iterable[int]]


def _check(value: object) -> int:
    if not isinstance(value, int):
        raise TypeError(f"an IDset holds integers, not {value!r}")
    if not 0 <= value < IDSET_INVALID_ID:
        raise ValueError(f"an IDset cannot hold {value}")
    return value


def _span(first: int, last: int | None) -> range:
    last = first if last is None else last
    if _check(first) > _check(last):
        raise ValueError(f"the range {first}-{last} runs backwards")
    return range(first, last + 1)


def _read(arg: Ids) -> set[int]:
    if not isinstance(arg, str):
        return set(map(_check, arg if isinstance(arg, Iterable) else [arg]))
    text = arg[1:-1] if arg.startswith("[") and arg.endswith("]") else arg
    ids: set[int] = set()
    last = -1
    for item in text.split(",") if text else []:
        match = re.fullmatch(r"([0-9]+)(?:-([0-9]+))?", item)
        if not match or int(match[1]) <= last:
            raise ValueError(f"'{arg}' is not ascending ids and ranges, like '0-3,8'")
        last = int(match[2] or match[1])
        ids.update(_span(int(match[1]), last))
    return ids


class IDset:
    def __init__(self, arg: Ids = "", flags: int = IDSET_FLAG_RANGE) -> None:
        self._ids: builtins.set[int] = _read(arg)
        self._flags = flags

    def __str__(self) -> str:
        return self.encode()

    def __repr__(self) -> str:
        return f"IDset('{self}')"

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[int]:
        return iter(self.expand())

    def __contains__(self, i: int) -> bool:
        return _check(i) in self._ids

    def __setitem__(self, i: int, value: bool) -> None:
        (self.set if value else self.clear)(i)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IDset) and self._ids == other._ids

    def encode(self, flags: int | None = None) -> str:
        flags = self._flags if flags is None else flags
        runs: list[list[int]] = []
        for i in self:
            if flags & IDSET_FLAG_RANGE and runs and runs[-1][1] == i - 1:
                runs[-1][1] = i
            else:
                runs.append([i, i])
        text = ",".join(str(a) if a == b else f"{a}-{b}" for a, b in runs)
        return f"[{text}]" if flags & IDSET_FLAG_BRACKETS and len(self) > 1 else text

    def set_flags(self, flags: int) -> None:
        self._flags = flags

    def expand(self) -> list[int]:
        return sorted(self._ids)

    def copy(self) -> IDset:
        return IDset(self._ids, self._flags)

    def first(self) -> int:
        return self.next(-1)

    def last(self) -> int:
        return max(self._ids, default=IDSET_INVALID_ID)

    def next(self, i: int) -> int:
        if i + 1 in self._ids:
            return i + 1
        return min((n for n in self._ids if n > i), default=IDSET_INVALID_ID)

    def set(self, start: int, end: int | None = None) -> IDset:
        self._ids.update(_span(start, end))
        return self

    def clear(self, start: int, end: int | None = None) -> IDset:
        self._ids.difference_update(_span(start, end))
        return self

    def add(self, arg: Ids) -> IDset:
        self._ids |= _read(arg)
        return self

    def subtract(self, arg: Ids) -> IDset:
        self._ids -= _read(arg)
        return self

    def union(self, *args: Ids) -> IDset:
        return IDset(self._ids.union(*map(_read, args)))

    def intersect(self, *args: Ids) -> IDset:
        return IDset(self._ids.intersection(*map(_read, args)))

    def difference(self, *args: Ids) -> IDset:
        return IDset(self._ids.difference(*map(_read, args)))

    count = __len__
    equal = __eq__
    test = __getitem__ = __contains__
    __add__ = __or__ = union
    __and__ = intersect
    __sub__ = difference


def decode(string: str) -> IDset:
    return IDset(string)
