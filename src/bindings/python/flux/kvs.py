"""The key-value store.  Changes gather on the handle until commit()."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterator, MutableMapping
from typing import Any
from weakref import WeakKeyDictionary

from flux.constants import FLUX_KVS_READDIR
from flux.core.handle import Flux
from flux.rpc import RPC

_changes: WeakKeyDictionary[Flux, list[dict[str, Any]]] = WeakKeyDictionary()


def _space(namespace: str | None) -> str:
    return namespace or os.environ.get("FLUX_KVS_NAMESPACE") or "primary"


def _lookup(handle: Flux, key: str, namespace: str | None, flags: int = 0) -> Any:
    request = {"key": key, "namespace": _space(namespace), "flags": flags}
    return handle.rpc("kvs.lookup", request).get()["val"]["data"]


def _change(handle: Flux, key: str, kind: str | None, data: object = None) -> None:
    if not isinstance(key, str):
        raise TypeError(f"a key must be a string, not {key!r}")
    dirent = kind and {"ver": 1, "type": kind, "data": data}
    _changes.setdefault(handle, []).append({"key": key, "flags": 0, "dirent": dirent})


def get(flux_handle: Flux, key: str, namespace: str | None = None) -> Any:
    """The value, as JSON if it is that, or else text or bytes; or a KVSDir."""
    try:
        data = base64.b64decode(_lookup(flux_handle, key, namespace))
    except IsADirectoryError:
        return KVSDir(flux_handle, key, namespace=namespace)
    try:
        text = data.decode().removesuffix("\0")
    except UnicodeDecodeError:
        return data
    try:
        return json.loads(text)
    except ValueError:
        return text


def get_dir(flux_handle: Flux, key: str = ".", namespace: str | None = None) -> KVSDir:
    return KVSDir(flux_handle, key, namespace=namespace)


def exists(flux_handle: Flux, key: str, namespace: str | None = None) -> bool:
    try:
        get(flux_handle, key, namespace)
    except FileNotFoundError:
        return False
    return True


def isdir(flux_handle: Flux, key: str, namespace: str | None = None) -> bool:
    try:
        get_dir(flux_handle, key, namespace)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def put(flux_handle: Flux, key: str, value: Any, raw: bool = False) -> None:
    """Bytes are stored as they are, as is text if raw; all else is JSON."""
    if not isinstance(value, bytes):
        value = (
            value if raw and isinstance(value, str) else json.dumps(value)
        ).encode()
    _change(flux_handle, key, "val", base64.b64encode(value).decode())


def put_mkdir(flux_handle: Flux, key: str) -> None:
    _change(flux_handle, key, "dir", {})


def put_symlink(flux_handle: Flux, key: str, target: str) -> None:
    _change(flux_handle, key, "symlink", {"target": target})


def put_unlink(flux_handle: Flux, key: str) -> None:
    _change(flux_handle, key, None)


def commit_async(
    flux_handle: Flux, flags: int = 0, namespace: str | None = None
) -> RPC:
    ops = _changes.pop(flux_handle, [])
    request = {"namespace": _space(namespace), "flags": flags, "ops": ops}
    return flux_handle.rpc("kvs.commit", request)


def commit(flux_handle: Flux, flags: int = 0, namespace: str | None = None) -> None:
    commit_async(flux_handle, flags, namespace).get()


class KVSDir(MutableMapping[str, Any]):
    """A directory as a mapping.  `with` commits its changes at the end."""

    def __init__(
        self, flux_handle: Flux, path: str = ".", *, namespace: str | None = None
    ) -> None:
        self._handle = flux_handle
        self.path = path
        self.namespace = namespace
        self._names()

    def __enter__(self) -> KVSDir:
        return self

    def __exit__(self, *exception: object) -> None:
        self.commit()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __getitem__(self, key: str) -> Any:
        try:
            return get(self._handle, self.key_at(key), self.namespace)
        except FileNotFoundError:
            raise KeyError(f"{key} not found under directory {self.path}") from None

    def __setitem__(self, key: str, value: Any) -> None:
        put(self._handle, self.key_at(key), value)

    def __delitem__(self, key: str) -> None:
        put_unlink(self._handle, self.key_at(key))

    def clear(self) -> None:
        for key in self:
            del self[key]

    def key_at(self, key: str) -> str:
        return key if self.path == "." else f"{self.path}.{key}"

    def exists(self, name: str) -> bool:
        return name in self

    def commit(self, flags: int = 0) -> None:
        commit(self._handle, flags, self.namespace)

    def _names(self) -> list[str]:
        return sorted(
            _lookup(self._handle, self.path, self.namespace, FLUX_KVS_READDIR)
        )
