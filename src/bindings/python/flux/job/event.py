"""Following the eventlog of one job (RFC 21)."""

from __future__ import annotations

import errno
from collections.abc import Generator
from contextlib import closing

from flux.constants import FLUX_RPC_STREAMING
from flux.core.handle import Flux
from flux.eventlog import EventLogEvent
from flux.job.JobID import JobID
from flux.rpc import RPC


class JobException(Exception):
    """An exception event of a job."""

    def __init__(self, event: EventLogEvent) -> None:
        super().__init__(event)
        self.timestamp = event.timestamp
        self.type: str = event.context["type"]
        self.note: str = event.context.get("note", "")
        self.severity: int = event.context["severity"]

    def __str__(self) -> str:
        return f"job.exception: type={self.type}: {self.note}"


def is_fatal(event: EventLogEvent) -> bool:
    return event.name == "exception" and event.context["severity"] == 0


class JobEventWatchFuture(RPC):
    def get_event(self, autoreset: bool = True) -> EventLogEvent | None:
        """The next event, or None after the last."""
        response = self._next()
        if autoreset:
            self.reset()
        return EventLogEvent(response["event"]) if response else None

    def events(self) -> Generator[EventLogEvent, None, None]:
        """Yield those that are left.  Closing the generator cancels the watch."""
        try:
            while event := self.get_event():
                yield event
        finally:
            self.cancel()


def event_watch_async(
    flux_handle: Flux, jobid: int, eventlog: str = "eventlog"
) -> JobEventWatchFuture:
    request = {"id": JobID(jobid), "path": eventlog, "flags": 0}
    return JobEventWatchFuture(
        flux_handle, "job-info.eventlog-watch", request, flags=FLUX_RPC_STREAMING
    )


def event_watch(
    flux_handle: Flux, jobid: int, eventlog: str = "eventlog"
) -> Generator[EventLogEvent, None, None]:
    """Yield the job's events, from its first to its last."""
    yield from event_watch_async(flux_handle, jobid, eventlog).events()


def event_wait(
    flux_handle: Flux,
    jobid: int,
    name: str,
    eventlog: str = "eventlog",
    raiseJobException: bool = True,
) -> EventLogEvent:
    """Wait for an event.  A fatal exception before it raises JobException."""
    with closing(event_watch(flux_handle, jobid, eventlog)) as events:
        for event in events:
            if event.name == name:
                return event
            if raiseJobException and is_fatal(event):
                raise JobException(event)
    raise OSError(errno.ENODATA, f"eventlog ended before event='{name}'")
