"""The future of a job that a FluxExecutor runs."""

from __future__ import annotations

import concurrent.futures
import logging
import os
import threading
from typing import Any, Callable

from flux.eventlog import EventLogEvent
from flux.job.JobID import JobID

EVENTS = frozenset(
    """submit depend priority urgency alloc start finish release free clean exception
    debug flux-restart""".split()
)


class FluxExecutorFuture(concurrent.futures.Future[int]):
    """Its result is the job's exit code; a fatal exception is a JobException.

    Callbacks run in the executor's thread, or at once for what has happened.
    cancel() works only until the job is submitted; then use flux.job.cancel().
    """

    EVENTS = EVENTS

    def __init__(self, owning_thread_id: int | None) -> None:
        super().__init__()
        self._owner = owning_thread_id
        self._pid = os.getpid()
        self._news = threading.Condition()  # guards all that follows
        self._jobid: JobID | None = None
        self._failure: BaseException | None = None  # why there will be no id
        self._jobid_callbacks: list[Callable[[FluxExecutorFuture], object]] = []
        self._events: list[EventLogEvent] = []
        self._event_callbacks: dict[str, list[Callable[..., object]]] = {}

    def jobid(self, timeout: float | None = None) -> JobID:
        """Wait for the id.  Raises RuntimeError if the job was refused."""
        self._refuse_deadlock(self._id_settled())
        with self._news:
            if not self._news.wait_for(self._id_settled, timeout):
                raise concurrent.futures.TimeoutError()
        if self._jobid is not None:
            return self._jobid
        if self.cancelled():
            raise concurrent.futures.CancelledError()
        raise RuntimeError(f"job could not be submitted due to {self._failure!r}")

    def result(self, timeout: float | None = None) -> int:
        self._refuse_deadlock(self.done())
        return super().result(timeout)

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._refuse_deadlock(self.done())
        return super().exception(timeout)

    def cancel(self) -> bool:
        cancelled = super().cancel()
        if cancelled:
            self._settle_id(None, concurrent.futures.CancelledError())
        return cancelled

    def set_exception(self, exception: BaseException | None) -> None:
        self._settle_id(None, exception)
        super().set_exception(exception)

    def add_done_callback(self, fn: Callable[[Any], object]) -> Any:
        super().add_done_callback(lambda _: self._invoke(fn))
        return self

    def add_jobid_callback(
        self, callback: Callable[[FluxExecutorFuture], object]
    ) -> FluxExecutorFuture:
        """Call callback(future) once jobid() will not wait."""
        with self._news:
            if not self._id_settled():
                self._jobid_callbacks.append(callback)
                return self
        self._invoke(callback)
        return self

    def add_event_callback(
        self,
        event: str,
        callback: Callable[[FluxExecutorFuture, EventLogEvent], object],
    ) -> FluxExecutorFuture:
        """Call callback(future, entry) for each event of that name, past ones too."""
        if event not in EVENTS:
            raise ValueError(f"{event!r} is none of {', '.join(sorted(EVENTS))}")
        with self._news:
            self._event_callbacks.setdefault(event, []).append(callback)
            past = [entry for entry in self._events if entry.name == event]
        for entry in past:
            self._invoke(callback, entry)
        return self

    def _id_settled(self) -> bool:
        return self._jobid is not None or self._failure is not None

    def _settle_id(
        self, jobid: JobID | None, failure: BaseException | None = None
    ) -> None:
        with self._news:
            if self._id_settled():
                return
            self._jobid, self._failure = jobid, failure
            self._news.notify_all()
        for callback in self._jobid_callbacks:
            self._invoke(callback)

    def _add_event(self, event: EventLogEvent) -> None:
        with self._news:
            self._events.append(event)
            callbacks = list(self._event_callbacks.get(event.name, ()))
        for callback in callbacks:
            self._invoke(callback, event)

    def _invoke(self, callback: Callable[..., object], *args: object) -> None:
        try:
            callback(self, *args)
        except BaseException as error:
            # sys.exit() in the executor's thread would strand the other futures.
            if (
                not isinstance(error, Exception)
                and threading.get_ident() != self._owner
            ):
                raise
            logging.getLogger(__name__).exception("a callback of %r raised", self)

    def _refuse_deadlock(self, settled: bool) -> None:
        if not settled and os.getpid() != self._pid:
            raise RuntimeError("a forked process cannot wait for its parent's executor")
        if not settled and threading.get_ident() == self._owner:
            raise RuntimeError("a callback cannot wait for its own executor")
