"""The events of all jobs, as one stream."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Mapping
from typing import Any, Callable

from flux.constants import FLUX_RPC_STREAMING
from flux.core.handle import Flux
from flux.eventlog import EventLogEvent
from flux.job.JobID import JobID
from flux.rpc import RPC


class JournalEvent(EventLogEvent):
    """An event with its jobid.  submit has the jobspec, and alloc has R."""

    def __init__(self, event: Mapping[str, Any], response: Mapping[str, Any]) -> None:
        super().__init__(event)
        self.jobid = JobID(response["id"]) if response["id"] >= 0 else -1
        self.jobspec = response.get("jobspec") if self.name == "submit" else None
        self.R = response.get("R") if self.name == "alloc" else None

    def __str__(self) -> str:
        return f"{self.jobid}: {self.timestamp:.5f} {self.name} {self.context_string}"

    def is_empty(self) -> bool:
        return self.jobid == -1


class JournalConsumer:
    """Gives what has happened, in order of time, and then what happens.

    With full, the past includes the inactive jobs.  With include_sentinel, an
    event for which is_empty() is true marks its end.
    """

    SENTINEL_EVENT = JournalEvent({"timestamp": 0.0, "name": ""}, {"id": -1})

    def __init__(
        self,
        flux_handle: Flux,
        full: bool = True,
        since: float = 0.0,
        include_sentinel: bool = False,
    ) -> None:
        self.handle = flux_handle
        self.full = full
        self.since = since
        self.include_sentinel = include_sentinel
        self._stream: RPC | None = None
        self._past: list[JournalEvent] | None = []
        self._events: deque[JournalEvent | None] = deque()
        self._callback: Callable[[JournalEvent | None], object] | None = None

    def start(self) -> JournalConsumer:
        self._past = []
        self._stream = self.handle.rpc(
            "job-manager.events-journal", {"full": self.full}, 0, FLUX_RPC_STREAMING
        )
        if self._callback:
            self._stream.then(self._on_response)
        return self

    def stop(self) -> None:
        """End the stream.  After the events that were on their way comes None."""
        if self._stream:
            self._stream.cancel()

    def poll(self, timeout: float = -1.0) -> JournalEvent | None:
        """The next event.  Raises TimeoutError, unless timeout is negative."""
        if not self._stream:
            raise RuntimeError("poll() called before start()")
        deadline = time.monotonic() + timeout
        while not self._events:
            left = timeout if timeout < 0 else max(deadline - time.monotonic(), 0)
            self._take(self._stream.wait_for(left))
        return self._events.popleft()

    def set_callback(
        self, event_cb: Callable[..., object], *args: Any, **kwargs: Any
    ) -> JournalConsumer:
        """Have reactor_run() call event_cb(event, *args, **kwargs) for each."""
        if self._stream and not self._callback:
            self._stream.then(self._on_response)
        self._callback = lambda event: event_cb(event, *args, **kwargs)
        return self

    def _on_response(self, stream: RPC) -> None:
        self._take(stream)
        while self._events and self._callback:
            self._callback(self._events.popleft())

    def _take(self, stream: RPC) -> None:
        response = stream._next()
        stream.reset()
        if response is None:
            self._events.append(None)
        elif response["id"] == -1:
            past = sorted(self._past or [], key=lambda event: event.timestamp)
            self._events += past
            self._past = None
            if self.include_sentinel:
                self._events.append(self.SENTINEL_EVENT)
        else:
            keep = self._events.extend if self._past is None else self._past.extend
            keep(
                JournalEvent(event, response)
                for event in response["events"]
                if event["timestamp"] > self.since
            )
