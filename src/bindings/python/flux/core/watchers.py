"""Callbacks that reactor_run() makes for timers, signals and file descriptors."""

from __future__ import annotations

import errno
import select
import signal
from functools import partial
from typing import TYPE_CHECKING, Any, Callable, TypeVar

from flux.constants import FLUX_POLLERR, FLUX_POLLIN, FLUX_POLLOUT

if TYPE_CHECKING:
    from flux.core.handle import Flux

Callback = Callable[..., object]
_W = TypeVar("_W", bound="Watcher")

_POLL_BITS = {
    FLUX_POLLIN: select.POLLIN | select.POLLHUP,
    FLUX_POLLOUT: select.POLLOUT,
    FLUX_POLLERR: select.POLLERR | select.POLLNVAL,
}


class Watcher:
    """Keeps reactor_run() going from start() to stop(), or within a `with`."""

    def __init__(self, flux_handle: Flux, callback: Callback, args: Any) -> None:
        self.flux_handle = flux_handle
        self.callback = callback
        self.args = args
        self._reactor = flux_handle.reactor
        self._stint: object = None  # tells what is left of an earlier start

    def __enter__(self: _W) -> _W:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self: _W) -> _W:
        if not self._stint:
            self._stint = object()
            self._arm()
            self._reactor.awaited.add(self)
        return self

    def stop(self: _W) -> _W:
        if self._stint:
            self._stint = None
            self._disarm()
            self._reactor.awaited.discard(self)
        return self

    def destroy(self) -> None:
        self.stop()

    def _arm(self) -> None:
        raise NotImplementedError

    def _disarm(self) -> None:
        pass

    def _call(self, *news: int) -> None:
        self.callback(self.flux_handle, self, *news, self.args)


class TimerWatcher(Watcher):
    """Calls callback(handle, watcher, 0, args) after a time, and each repeat."""

    def __init__(
        self,
        flux_handle: Flux,
        after: float,
        callback: Callback,
        repeat: float = 0.0,
        args: Any = None,
    ) -> None:
        if after < 0 or repeat < 0:
            raise OSError(errno.EINVAL, "a timer's times must not be negative")
        super().__init__(flux_handle, callback, args)
        self.after = after
        self.repeat = repeat

    def reset(self, after: float | None = None, repeat: float | None = None) -> None:
        """Change the times.  If it has been started, it starts again."""
        self.after = self.after if after is None else after
        self.repeat = self.repeat if repeat is None else repeat
        if self._stint:
            self.stop().start()

    def _arm(self) -> None:
        self._reactor.later(self.after, partial(self._expire, self._stint))

    def _expire(self, stint: object) -> None:
        if stint is not self._stint:
            return
        if self.repeat:
            self._reactor.later(self.repeat, partial(self._expire, stint))
        else:
            self.stop()
        self._call(0)


class SignalWatcher(Watcher):
    """Calls callback(handle, watcher, signum, args).  For the main thread."""

    def __init__(
        self, flux_handle: Flux, signal_int: int, callback: Callback, args: Any = None
    ) -> None:
        super().__init__(flux_handle, callback, args)
        self.signal_int = signal_int

    def _arm(self) -> None:
        self._earlier = signal.signal(self.signal_int, self._catch)

    def _disarm(self) -> None:
        signal.signal(self.signal_int, self._earlier or signal.SIG_DFL)

    def _catch(self, signum: int, frame: object) -> None:
        self._reactor.soon(self._tell)
        self.flux_handle.connection.wake()

    def _tell(self) -> None:
        if self._stint:
            self._call(self.signal_int)


class FDWatcher(Watcher):
    """Calls callback(handle, watcher, fd, revents, args) while fd is ready."""

    def __init__(
        self,
        flux_handle: Flux,
        fd_int: int,
        events: int,
        callback: Callback,
        args: Any = None,
    ) -> None:
        super().__init__(flux_handle, callback, args)
        self.fd_int = fd_int
        self.events = events

    def _arm(self) -> None:
        wanted = sum(bits for ours, bits in _POLL_BITS.items() if self.events & ours)
        self.flux_handle.connection.watch(self.fd_int, wanted, self._notice)

    def _disarm(self) -> None:
        self.flux_handle.connection.unwatch(self.fd_int)

    def _notice(self, found: int) -> None:
        self._reactor.soon(partial(self._tell, self._stint, found))

    def _tell(self, stint: object, found: int) -> None:
        if stint is not self._stint:
            return
        revents = sum(ours for ours, bits in _POLL_BITS.items() if found & bits)
        try:
            self._call(self.fd_int, revents)
        finally:
            if stint is self._stint:
                self._arm()
