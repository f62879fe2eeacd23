"""Runs the callbacks of futures and watchers."""

from __future__ import annotations

import heapq
import itertools
import time
from collections import deque
from typing import Callable

from flux.core.connection import Connection

Action = Callable[[], object]


class Reactor:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._due: deque[Action] = deque()
        self._alarms: list[tuple[float, int, Action]] = []
        self._order = itertools.count()
        self._stopping = self._failed = False
        self.awaited: set[object] = set()  # run() returns when there is nothing

    def soon(self, action: Action) -> None:
        self._due.append(action)

    def later(self, seconds: float, action: Action) -> None:
        alarm = time.monotonic() + seconds, next(self._order), action
        heapq.heappush(self._alarms, alarm)

    def stop(self, failed: bool = False) -> None:
        self._stopping, self._failed = True, failed
        self._connection.wake()

    def run(self) -> int:
        """Return how many futures and watchers are still awaited, or -1."""
        self._stopping = self._failed = False
        while self.awaited and not self._stopping:
            if (lost := self._connection.lost) and not self._due:
                raise OSError(lost.errnum, lost.payload.decode())
            self.turn(lambda: self._stopping)
        return -1 if self._failed else len(self.awaited)

    def turn(self, enough: Callable[[], object]) -> None:
        """Wait until something is due or enough() is true, and run what is due."""
        timeout = self._alarms[0][0] - time.monotonic() if self._alarms else None
        self._connection.wait(lambda: self._due or enough(), timeout)
        while self._alarms and self._alarms[0][0] <= time.monotonic():
            self.soon(heapq.heappop(self._alarms)[2])
        while self._due and not self._stopping:
            self._due.popleft()()
