"""Requests and responses as bytes (RFC 3, and doc/protocol.md)."""

from __future__ import annotations

import errno
import struct
from typing import NamedTuple

from flux.constants import FLUX_USERID_UNKNOWN

TOPIC, PAYLOAD, NORESPONSE, ROUTE, UPSTREAM, STREAMING = 1, 2, 4, 8, 16, 64

_REQUEST, _RESPONSE = 1, 2
_MAGIC = struct.pack("=I", 0xFFEE0012)
_HEADER = struct.Struct("!4B4I")
_LONG = 255


class Response(NamedTuple):
    errnum: int
    payload: bytes  # with an errnum, the text of the error


def _part(data: bytes) -> bytes:
    if len(data) < _LONG:
        return bytes([len(data)]) + data
    return struct.pack("!BI", _LONG, len(data)) + data


def encode_request(
    topic: str, payload: bytes | None, rank: int, flags: int, tag: int
) -> bytes:
    parts = [b"", topic.encode()]
    flags |= TOPIC | ROUTE
    if payload is not None:
        parts.append(payload + b"\0")
        flags |= PAYLOAD
    parts.append(
        _HEADER.pack(0x8E, 1, _REQUEST, flags, FLUX_USERID_UNKNOWN, 0, rank, tag)
    )
    body = b"".join(map(_part, parts))
    return _MAGIC + len(body).to_bytes(4, "big") + body


def _last_part(data: bytearray, at: int, end: int) -> bytes:
    start = at
    while at < end:
        size, start = data[at], at + 1
        if size == _LONG:
            size, start = int.from_bytes(data[start : start + 4], "big"), start + 4
        at = start + size
    return bytes(data[start:end])


def take_responses(data: bytearray) -> list[tuple[int, Response]]:
    """Remove the whole messages from data; return the responses, with their tags."""
    responses = []
    at = 0
    while len(data) - at >= 8:
        if not data.startswith(_MAGIC, at):
            raise OSError(errno.EPROTO, "what arrived is not a Flux message")
        end = at + 8 + int.from_bytes(data[at + 4 : at + 8], "big")
        if end > len(data):
            break
        header = end - _HEADER.size
        _, _, kind, flags, _, _, errnum, tag = _HEADER.unpack_from(data, header)
        if kind == _RESPONSE:
            payload = _last_part(data, at + 8, header - 1) if flags & PAYLOAD else b""
            responses.append((tag, Response(errnum, payload.removesuffix(b"\0"))))
        at = end
    del data[:at]
    return responses
