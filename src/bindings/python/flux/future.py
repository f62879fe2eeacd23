"""A result, or a stream of them, that is still to come."""

from __future__ import annotations

import errno
import os
from collections import deque
from functools import partial
from typing import TYPE_CHECKING, Any, Callable, TypeVar

from flux.core.wire import Response

if TYPE_CHECKING:
    from flux.core.handle import Flux
    from flux.core.reactor import Reactor

_F = TypeVar("_F", bound="Future")


class Future:
    """Holds its oldest response until reset() moves on to the next."""

    def __init__(self, flux_handle: Flux, streams: bool = False) -> None:
        self._handle = flux_handle
        self._streams = streams
        self._responses: deque[Response] = deque()
        self._callback: Callable[[], object] | None = None
        self._called = False  # for the oldest response
        self._answered = False

    def get_flux(self) -> Flux:
        return self._handle

    def get_reactor(self) -> Reactor:
        return self._handle.reactor

    def is_ready(self) -> bool:
        return self._handle.connection.wait(lambda: self._responses, 0)

    def wait_for(self: _F, timeout: float = -1.0) -> _F:
        """Wait for a response.  Raises TimeoutError, unless timeout is negative."""
        connection = self._handle.connection
        if self._responses or connection.wait(
            lambda: self._responses, None if timeout < 0 else timeout
        ):
            return self
        if connection.lost:
            self._responses.append(connection.lost)
            return self
        raise OSError(errno.ETIMEDOUT, f"no response in {timeout:g} s")

    def get(self) -> Any:
        """Wait for a response.  Raises OSError if it is an error."""
        self._payload()

    def error_string(self) -> str | None:
        if not self._responses or not self._responses[0].errnum:
            return None
        errnum, text = self._responses[0]
        return text.decode(errors="replace") or os.strerror(errnum)

    def reset(self) -> None:
        """Move on in a stream.  What ended it stays, so no get() waits in vain."""
        if self._streams and self._responses and not self._responses[0].errnum:
            self._responses.popleft()
            self._called = False
            self._schedule()

    def then(
        self: _F,
        callback: Callable[..., object],
        *args: Any,
        timeout: float = -1.0,
        **kwargs: Any,
    ) -> _F:
        """Have reactor_run() call callback(self, *args, **kwargs) on each response."""
        if self._callback:
            raise OSError(errno.EEXIST, "this future has a callback already")
        if not callable(callback):
            raise ValueError(f"the callback {callback!r} is not callable")
        self._callback = partial(callback, self, *args, **kwargs)
        self._handle.reactor.awaited.add(self)
        if timeout >= 0:
            self._handle.reactor.later(timeout, self._time_out)
        self._schedule()
        return self

    def stop(self) -> None:
        """Call the callback no more."""
        self._callback = None
        self._handle.reactor.awaited.discard(self)

    def _payload(self) -> bytes:
        errnum, payload = self.wait_for()._responses[0]
        if errnum:
            raise OSError(errnum, self.error_string())
        return payload

    def _fulfill(self, response: Response) -> None:
        self._answered = True
        self._responses.append(response)
        if len(self._responses) == 1:
            self._schedule()

    def _time_out(self) -> None:
        if self._callback and not self._answered:
            self._fulfill(Response(errno.ETIMEDOUT, b""))

    def _schedule(self) -> None:
        if self._callback:
            self._handle.reactor.awaited.add(self)
            if self._responses:
                self._handle.reactor.soon(self._call)

    def _call(self) -> None:
        if self._callback and self._responses and not self._called:
            self._called = True
            self._handle.reactor.awaited.discard(self)  # until reset()
            callback = self._callback
            if self._responses[0].errnum or not self._streams:
                self._callback = None
            callback()
