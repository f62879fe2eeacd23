"""The handle that most calls take first."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

from flux.constants import FLUX_NODEID_ANY, FLUX_POLLIN, FLUX_POLLOUT
from flux.core.connection import Connection
from flux.core.dial import dial
from flux.core.reactor import Reactor
from flux.core.watchers import Callback, FDWatcher, SignalWatcher, TimerWatcher
from flux.rpc import RPC
from flux.util import get_treedict


def _text(value: object, what: str) -> str:
    if not isinstance(value, (str, bytes)):
        raise ValueError(f"{what} must be a string, not {value!r}")
    return os.fsdecode(value)


class Flux:
    """A connection to the broker at url, or else at FLUX_URI."""

    def __init__(self, url: str | bytes | None = None, flags: int = 0) -> None:
        given = None if url is None else _text(url, "a URI")
        self.connection = Connection(partial(dial, given or os.environ.get("FLUX_URI")))
        self.reactor = Reactor(self.connection)
        self._config: dict[str, Any] | None = None

    def __enter__(self) -> Flux:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect.  Futures that still wait fail."""
        self.connection.close()

    def rpc(
        self,
        topic: str | bytes,
        payload: Any = None,
        nodeid: int = FLUX_NODEID_ANY,
        flags: int = 0,
    ) -> RPC:
        """Send a request.  A payload that is not str or bytes goes as JSON."""
        return RPC(self, topic, payload, nodeid, flags)

    def attr_get(self, attr_name: str | bytes) -> str:
        request = {"name": _text(attr_name, "an attribute's name")}
        return str(self.rpc("attr.get", request).get()["value"])

    def attr_set(self, attr: str, value: str) -> None:
        self.rpc("attr.set", {"name": attr, "value": value}).get()

    def get_rank(self) -> int:
        return int(self.attr_get("rank"))

    def conf_get(
        self, key: str | None = None, default: Any = None, update: bool = False
    ) -> Any:
        """A value of the configuration, as first fetched unless update is true."""
        if update or self._config is None:
            self._config = self.rpc("config.get").get()
        return self._config if key is None else get_treedict(self._config, key, default)

    def get_reactor(self) -> Reactor:
        return self.reactor

    def reactor_run(self, reactor: Reactor | None = None, flags: int = 0) -> int:
        """Run callbacks until none is awaited, one raises, or reactor_stop()."""
        if flags:
            raise ValueError("reactor_run() takes no flags here")
        return (reactor or self.reactor).run()

    def reactor_stop(self, reactor: Reactor | None = None) -> None:
        (reactor or self.reactor).stop()

    def reactor_stop_error(self, reactor: Reactor | None = None) -> None:
        """Make reactor_run() return -1."""
        (reactor or self.reactor).stop(failed=True)

    def timer_watcher_create(
        self, after: float, callback: Callback, repeat: float = 0.0, args: Any = None
    ) -> TimerWatcher:
        return TimerWatcher(self, after, callback, repeat, args)

    def signal_watcher_create(
        self, signum: int, callback: Callback, args: Any = None
    ) -> SignalWatcher:
        return SignalWatcher(self, signum, callback, args)

    def fd_watcher_create(
        self,
        fd_int: int,
        callback: Callback,
        events: int | None = None,
        args: Any = None,
    ) -> FDWatcher:
        return FDWatcher(
            self, fd_int, events or FLUX_POLLIN | FLUX_POLLOUT, callback, args
        )
