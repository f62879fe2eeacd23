"""The thread of a FluxExecutor: it submits jobs, and follows them to their ends."""

from __future__ import annotations

import os
import threading
from collections import deque
from typing import Union

from flux.core.handle import Flux
from flux.job.event import (
    JobEventWatchFuture,
    JobException,
    event_watch_async,
    is_fatal,
)
from flux.job.executor_future import FluxExecutorFuture
from flux.job.JobID import JobID
from flux.job.submit import SubmitFuture

Order = Union[bytes, JobID]  # a submission, or a job to attach to

# Enough to keep a broker busy, and few enough that events are not starved.
_MAX_UNANSWERED = 64


class ExecutorThread(threading.Thread):
    def __init__(self, handle: Flux, name: str) -> None:
        super().__init__(name=name, daemon=True)
        self._flux = handle
        self._orders: deque[tuple[FluxExecutorFuture, Order]] = deque()
        self._ordered = threading.Event()
        self._unanswered = 0
        self._closing = False

    def add(self, future: FluxExecutorFuture, order: Order) -> None:
        self._orders.append((future, order))
        self._wake()

    def close(self, cancel_futures: bool = False) -> None:
        """Let the thread end when it has nothing left to do."""
        if cancel_futures:
            for future, _ in self._orders.copy():
                future.cancel()
        self._closing = True
        self._wake()

    def run(self) -> None:
        while not self._finished():
            self._ordered.clear()
            while self._can_start():
                self._start(*self._orders.popleft())
            if self._flux.reactor.awaited:
                self._flux.reactor.turn(self._ordered.is_set)
            elif not self._closing:
                self._ordered.wait()
        self._flux.close()

    def _wake(self) -> None:
        if not self._ordered.is_set():
            self._ordered.set()
            self._flux.connection.wake()

    def _finished(self) -> bool:
        return self._closing and not self._orders and not self._flux.reactor.awaited

    def _can_start(self) -> bool:
        return bool(self._orders) and self._unanswered < _MAX_UNANSWERED

    def _start(self, future: FluxExecutorFuture, order: Order) -> None:
        if not future.set_running_or_notify_cancel():
            return
        if isinstance(order, JobID):
            self._follow(future, order)
        else:
            self._unanswered += 1
            submission = SubmitFuture(self._flux, "job-ingest.submit", order)
            submission.then(self._on_submitted, future)

    def _on_submitted(self, answer: SubmitFuture, future: FluxExecutorFuture) -> None:
        self._unanswered -= 1
        try:
            jobid = answer.get_id()
        except OSError as error:
            future.set_exception(error)
        else:
            self._follow(future, jobid)

    def _follow(self, future: FluxExecutorFuture, jobid: JobID) -> None:
        event_watch_async(self._flux, jobid).then(self._on_event, future)
        future._settle_id(jobid)

    def _on_event(self, watch: JobEventWatchFuture, future: FluxExecutorFuture) -> None:
        outcome: BaseException | int | None = None
        try:
            event = watch.get_event()
        except FileNotFoundError:
            outcome = ValueError(f"job ID {future.jobid()} does not match any job")
        except OSError as error:
            outcome = error
        else:
            if event is None:
                outcome = RuntimeError("the job's eventlog ended with no result")
            else:
                future._add_event(event)
                if event.name == "finish":
                    outcome = os.waitstatus_to_exitcode(event.context["status"])
                elif is_fatal(event):
                    outcome = JobException(event)
        if outcome is None or future.done():
            return
        if isinstance(outcome, int):
            future.set_result(outcome)
        else:
            future.set_exception(outcome)
