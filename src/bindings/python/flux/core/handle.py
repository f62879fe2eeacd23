"""The handle that most calls take first."""

from __future__ import annotations

from typing import Any

from flux.constants import FLUX_NODEID_ANY
from flux.core.connection import Connection
from flux.core.dial import dial
from flux.core.reactor import Reactor
from flux.rpc import RPC
from flux.util import get_treedict


class Flux:
    """A connection to the broker at url, or else at FLUX_URI."""

    def __init__(self, url: str | bytes | None = None, flags: int = 0) -> None:
        self.connection = Connection(
            dial(url.decode() if isinstance(url, bytes) else url)
        )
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

    def attr_get(self, attr_name: str) -> str:
        return str(self.rpc("attr.get", {"name": attr_name}).get()["value"])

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

    def reactor_run(self) -> int:
        """Run callbacks until none is awaited, one raises, or reactor_stop()."""
        return self.reactor.run()

    def reactor_stop(self) -> None:
        self.reactor.stop()
