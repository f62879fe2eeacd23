"""A request, and the future of its responses (RFC 6)."""

from __future__ import annotations

import errno
import json
from typing import TYPE_CHECKING, Any

from flux import constants
from flux.core import wire
from flux.future import Future

if TYPE_CHECKING:
    from flux.core.handle import Flux


def _encode(payload: Any) -> bytes | None:
    if payload is None or isinstance(payload, bytes):
        return payload
    return (payload if isinstance(payload, str) else json.dumps(payload)).encode()


class RPC(Future):
    def __init__(
        self,
        flux_handle: Flux,
        topic: str | bytes,
        payload: Any = None,
        nodeid: int = constants.FLUX_NODEID_ANY,
        flags: int = 0,
    ) -> None:
        if flux_handle is None:
            raise OSError(errno.EINVAL, "a request needs a Flux handle")
        if not topic:
            raise OSError(errno.EINVAL, "a request needs a topic")
        if not isinstance(topic, (str, bytes)):
            raise TypeError(f"the topic must be a string, not {topic!r}")
        if not 0 <= nodeid <= constants.FLUX_NODEID_ANY:
            raise OverflowError(f"{nodeid} is not a rank")
        super().__init__(flux_handle, bool(flags & constants.FLUX_RPC_STREAMING))

        bits = wire.STREAMING if self._streams else 0
        if flags & constants.FLUX_RPC_NORESPONSE:
            bits |= wire.NORESPONSE
            self._fulfill(wire.Response(errno.EINVAL, b"no response was asked for"))
        if nodeid == constants.FLUX_NODEID_UPSTREAM:
            bits |= wire.UPSTREAM
            nodeid = flux_handle.get_rank()
        self._topic = topic.decode() if isinstance(topic, bytes) else topic
        self._rank = nodeid
        self._tag = flux_handle.connection.request(
            self._topic, _encode(payload), nodeid, bits, self._fulfill
        )

    def get_str(self) -> str | None:
        return self._payload().decode() or None

    def get(self) -> Any:
        """The response's JSON, or None.  Raises OSError if it is an error."""
        text = self.get_str()
        return text and json.loads(text)

    def cancel(self, stop: bool = False) -> None:
        """Ask for the end of a stream, which comes as ENODATA; and perhaps stop()."""
        if stop:
            self.stop()
        if not self._responses or not self._responses[-1].errnum:
            self._handle.rpc(
                self._cancel_topic(),
                {"matchtag": self._tag},
                self._rank,
                constants.FLUX_RPC_NORESPONSE,
            )

    def _cancel_topic(self) -> str:
        return f"{self._topic}-cancel"

    def _next(self) -> Any:
        """Like get(), but None at the end of a stream."""
        if self.wait_for()._responses[0].errnum == errno.ENODATA:
            return None
        return RPC.get(self)
