"""Jobs as concurrent.futures."""

from __future__ import annotations

import atexit
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

from flux.core.handle import Flux
from flux.job.executor_future import EVENTS, FluxExecutorFuture
from flux.job.executor_thread import ExecutorThread, Order
from flux.job.JobID import JobID
from flux.job.submit import submit_request

__all__ = ["FluxExecutor", "FluxExecutorFuture"]


@atexit.register
def _finish_all() -> None:
    for thread in threading.enumerate():
        if isinstance(thread, ExecutorThread):
            thread.close()
            thread.join()


class FluxExecutor:
    """Submits jobs and follows them, in a thread with a connection of its own.

    One thread keeps up with a broker and nothing polls, so threads and
    poll_interval have no effect.  The interpreter's exit waits for the jobs.
    """

    EVENTS = EVENTS

    def __init__(
        self,
        threads: int = 1,
        thread_name_prefix: str = "",
        poll_interval: float = 0.1,
        handle_args: Sequence[Any] = (),
        handle_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        if threads < 0:
            raise ValueError(f"threads must not be negative, as {threads} is")
        handle = Flux(*handle_args, **(handle_kwargs or {}))
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._shut_down = False
        self._thread = ExecutorThread(handle, thread_name_prefix or "FluxExecutor")
        self._thread.start()
        weakref.finalize(self, self._thread.close)

    def __enter__(self) -> FluxExecutor:
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()

    def submit(self, *args: Any, **kwargs: Any) -> FluxExecutorFuture:
        """Takes what submit_async() does, but for the handle."""
        try:
            request = submit_request(*args, **kwargs)
        except (OSError, TypeError, ValueError) as error:
            future = FluxExecutorFuture(None)
            future.set_exception(error)
            return future
        return self._add(request)

    def attach(self, jobid: int | str) -> FluxExecutorFuture:
        """A future for a job that exists.  Its past events are replayed."""
        return self._add(JobID(jobid))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Take no more jobs.  cancel_futures drops those not yet submitted."""
        if os.getpid() != self._pid:
            return  # the thread and its locks are the parent's
        with self._lock:
            self._shut_down = True
        self._thread.close(cancel_futures)
        if wait:
            self._thread.join()

    def _add(self, order: Order) -> FluxExecutorFuture:
        if os.getpid() != self._pid:
            raise RuntimeError("a forked process needs a FluxExecutor of its own")
        future = FluxExecutorFuture(self._thread.ident)
        with self._lock:
            if self._shut_down or not self._thread.is_alive():
                raise RuntimeError("cannot schedule new futures after shutdown")
            self._thread.add(future, order)
        return future
