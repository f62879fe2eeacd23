"""The key-value store.  Changes gather on the handle until commit()."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any
from weakref import WeakKeyDictionary

from flux import constants
from flux.core.handle import Flux
from flux.rpc import RPC

_changes: WeakKeyDictionary[Flux, list[dict[str, Any]]] = WeakKeyDictionary()


def _space(namespace: str | None) -> str:
    return namespace or os.environ.get("FLUX_KVS_NAMESPACE") or "primary"


def _lookup(handle: Flux, key: str, namespace: str | None, flags: int = 0) -> Any:
    request = {"key": key, "namespace": _space(namespace), "flags": flags}
    return handle.rpc("kvs.lookup", request).get()["val"]["data"]


def _decode(encoded: str) -> Any:
    data = base64.b64decode(encoded)
    try:
        text = data.decode().removesuffix("\0")
    except UnicodeDecodeError:
        return data
    try:
        return json.loads(text)
    except ValueError:
        return text


def _join(path: str, key: str) -> str:
    if not isinstance(key, str):
        raise TypeError(f"a key must be a string, not {key!r}")
    return key if path == "." else f"{path}.{key}"


class KVSTxn:
    """Changes under path that are committed together, as at the end of a `with`."""

    def __init__(
        self, flux_handle: Flux, path: str = ".", namespace: str | None = None
    ) -> None:
        self._handle = flux_handle
        self._ops: list[dict[str, Any]] = []
        self.path = path
        self.namespace = namespace

    def __enter__(self) -> KVSTxn:
        return self

    def __exit__(self, *exception: object) -> None:
        self.commit()

    def put(self, key: str, value: Any, raw: bool = False) -> None:
        """Bytes are stored as they are, as is text if raw; all else is JSON."""
        if not isinstance(value, bytes):
            text = value if raw and isinstance(value, str) else json.dumps(value)
            value = text.encode()
        self._change(key, "val", base64.b64encode(value).decode())

    def mkdir(self, key: str) -> None:
        self._change(key, "dir", {})

    def symlink(self, key: str, target: str) -> None:
        self._change(key, "symlink", {"target": target})

    def unlink(self, key: str) -> None:
        self._change(key, None)

    def commit_async(self, flags: int = 0) -> RPC:
        ops, self._ops[:] = self._ops.copy(), []
        request = {"namespace": _space(self.namespace), "flags": flags, "ops": ops}
        return self._handle.rpc("kvs.commit", request)

    def commit(self, flags: int = 0) -> None:
        self.commit_async(flags).get()

    def _change(self, key: str, kind: str | None, data: object = None) -> None:
        dirent = kind and {"ver": 1, "type": kind, "data": data}
        self._ops.append({"key": _join(self.path, key), "flags": 0, "dirent": dirent})


def _gathered(handle: Flux, namespace: str | None = None) -> KVSTxn:
    txn = KVSTxn(handle, namespace=namespace)
    txn._ops = _changes.setdefault(handle, [])
    return txn


def get(flux_handle: Flux, key: str, namespace: str | None = None) -> Any:
    """The value, as JSON if it is that, or else text or bytes; or a KVSDir."""
    try:
        return _decode(_lookup(flux_handle, key, namespace))
    except IsADirectoryError:
        return KVSDir(flux_handle, key, namespace=namespace)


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
    _gathered(flux_handle).put(key, value, raw)


def put_mkdir(flux_handle: Flux, key: str) -> None:
    _gathered(flux_handle).mkdir(key)


def put_symlink(flux_handle: Flux, key: str, target: str) -> None:
    _gathered(flux_handle).symlink(key, target)


def put_unlink(flux_handle: Flux, key: str) -> None:
    _gathered(flux_handle).unlink(key)


def commit_async(
    flux_handle: Flux, flags: int = 0, namespace: str | None = None
) -> RPC:
    return _gathered(flux_handle, namespace).commit_async(flags)


def commit(flux_handle: Flux, flags: int = 0, namespace: str | None = None) -> None:
    commit_async(flux_handle, flags, namespace).get()


def namespace_create(
    flux_handle: Flux, namespace: str, owner: int | None = None, flags: int = 0
) -> None:
    userid = os.getuid() if owner is None else owner
    request = {"namespace": namespace, "owner": userid, "flags": flags}
    flux_handle.rpc("kvs.namespace-create", request).get()


def namespace_remove(flux_handle: Flux, namespace: str) -> None:
    flux_handle.rpc("kvs.namespace-remove", {"namespace": namespace}).get()


def namespace_list(flux_handle: Flux) -> list[str]:
    found = flux_handle.rpc("kvs.namespace-list").get()["namespaces"]
    return [entry["namespace"] for entry in found]


class KVSWatchFuture(RPC):
    def get(self, autoreset: bool = True) -> Any:
        """The next value, or None after cancel()."""
        response = self._next()
        if autoreset:
            self.reset()
        return response and _decode(response["val"]["data"])

    def _cancel_topic(self) -> str:
        return "kvs-watch.cancel"


def kvs_watch_async(
    flux_handle: Flux,
    key: str,
    namespace: str | None = None,
    waitcreate: bool = False,
    uniq: bool = False,
    full: bool = False,
) -> KVSWatchFuture:
    """A stream of the key's value, and then of each that is committed."""
    flags = (
        constants.FLUX_KVS_WATCH
        | (constants.FLUX_KVS_WAITCREATE if waitcreate else 0)
        | (constants.FLUX_KVS_WATCH_UNIQ if uniq else 0)
        | (constants.FLUX_KVS_WATCH_FULL if full else 0)
    )
    request = {"key": key, "namespace": _space(namespace), "flags": flags}
    return KVSWatchFuture(
        flux_handle, "kvs-watch.lookup", request, flags=constants.FLUX_RPC_STREAMING
    )


class KVSDir(MutableMapping[str, Any]):
    """A directory as a mapping.  `with` commits its changes at the end."""

    def __init__(
        self, flux_handle: Flux, path: str = ".", *, namespace: str | None = None
    ) -> None:
        self._handle = flux_handle
        self.path = path
        self.namespace = namespace
        self._entries()

    def __enter__(self) -> KVSDir:
        return self

    def __exit__(self, *exception: object) -> None:
        self.commit()

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries())

    def __len__(self) -> int:
        return len(self._entries())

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
        return _join(self.path, key)

    def exists(self, name: str) -> bool:
        return name in self

    def files(self) -> Iterator[str]:
        return (name for name, is_dir in self._entries().items() if not is_dir)

    def directories(self) -> Iterator[str]:
        return (name for name, is_dir in self._entries().items() if is_dir)

    def list_all(self) -> tuple[list[str], list[str]]:
        return list(self.files()), list(self.directories())

    def fill(self, contents: Mapping[str, Any]) -> None:
        self.update(contents)

    def mkdir(self, key: str, contents: Mapping[str, Any] | None = None) -> None:
        put_mkdir(self._handle, self.key_at(key))
        for name, value in (contents or {}).items():
            self[f"{key}.{name}"] = value

    def commit(self, flags: int = 0) -> None:
        commit(self._handle, flags, self.namespace)

    def _entries(self) -> dict[str, bool]:
        """By name, whether each is a directory."""
        found = _lookup(
            self._handle, self.path, self.namespace, constants.FLUX_KVS_READDIR
        )
        return {
            name: found[name]["type"] in ("dir", "dirref") for name in sorted(found)
        }
