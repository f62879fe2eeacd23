"""A socket to a broker, which hands each response to the request that wants it.

There is no thread here.  Whoever waits reads for everyone, and other threads
that wait meanwhile sleep until it has read something.

A forked process must not read its parent's answers, so it drops the socket
that it inherited, and opens its own with its first request.
"""

from __future__ import annotations

import errno
import itertools
import os
import select
import socket
import threading
import time
import weakref
from typing import Callable

from flux.core import wire

Receiver = Callable[[wire.Response], None]

_connections: weakref.WeakSet[Connection] = weakref.WeakSet()


def _leave_to_parent() -> None:
    for connection in list(_connections):
        connection._leave_to_parent()


os.register_at_fork(after_in_child=_leave_to_parent)


class Connection:
    def __init__(self, dial: Callable[[], socket.socket]) -> None:
        self._dial = dial
        self._sockets: list[socket.socket] = []  # that are open
        self._tags = itertools.count(1)
        self._receivers: dict[int, tuple[Receiver, bool]] = {}
        self._watched: dict[int, tuple[int, Callable[[int], None]]] = {}
        self.lost: wire.Response | None = None
        self._prepare()
        self._connect()
        _connections.add(self)

    def __del__(self) -> None:
        self._close_sockets()

    def _prepare(self) -> None:
        """Make what belongs to one process."""
        self._connected = False
        self._bell, self._clapper = socket.socketpair()
        self._clapper.setblocking(False)
        self._sockets = [self._bell, self._clapper]
        self._poller = select.poll()
        self._poller.register(self._bell, select.POLLIN)
        for fd, (events, _) in self._watched.items():
            self._poller.register(fd, events)

        self._sending = threading.RLock()
        self._unsent = bytearray()
        self._changed = threading.Condition()  # guards all but sending
        self._reading = False
        self._unread = bytearray()

    def _connect(self) -> None:
        self._socket = self._dial()
        self._socket.setblocking(False)
        self._sockets.append(self._socket)
        self._poller.register(self._socket, select.POLLIN)
        self._connected = True
        self.wake()

    def _close_sockets(self) -> None:
        for owned in self._sockets:
            owned.close()

    def _leave_to_parent(self) -> None:
        self._close_sockets()
        self._prepare()
        why = b"the answer goes to the process that asked, before the fork"
        self._fail_all(wire.Response(errno.ECONNRESET, why))

    def request(
        self,
        topic: str,
        payload: bytes | None,
        rank: int,
        flags: int,
        receiver: Receiver,
    ) -> int:
        """Send a request, and return its tag.

        receiver gets each response, or the loss of the broker.  It must not wait.
        """
        tag = 0 if flags & wire.NORESPONSE else next(self._tags)
        message = wire.encode_request(topic, payload, rank, flags, tag)
        with self._changed:
            if not self._connected and not self.lost:
                self._connect()
            if self.lost:
                receiver(self.lost)
                return tag
            if tag:
                self._receivers[tag] = receiver, bool(flags & wire.STREAMING)
        with self._sending:
            self._unsent += message
            self._flush()
        return tag

    def wait(self, ready: Callable[[], object], timeout: float | None = None) -> bool:
        """Read until ready() is true.  False if the time, or the broker, ran out."""
        deadline = None if timeout is None else time.monotonic() + timeout
        with self._changed:
            while not ready() and not self.lost:
                left = None if deadline is None else max(deadline - time.monotonic(), 0)
                if self._reading:
                    self._changed.wait(left)
                else:
                    self._read(left)
                if left == 0:
                    break
            return bool(ready())

    def watch(self, fd: int, events: int, notice: Callable[[int], None]) -> None:
        """Have a wait() call notice(revents), once, when another file is ready."""
        with self._changed:
            if fd in self._watched:
                raise OSError(errno.EEXIST, f"descriptor {fd} has a watcher already")
            self._poller.register(fd, events)
            self._watched[fd] = events, notice
        self.wake()

    def unwatch(self, fd: int) -> None:
        with self._changed:
            if self._watched.pop(fd, None):
                self._poller.unregister(fd)

    def wake(self) -> None:
        """Make those who wait ask ready() again.  For any thread."""
        try:
            self._clapper.send(b"!")
        except BlockingIOError:
            pass  # it is ringing already

    def close(self) -> None:
        self._lose(errno.ECONNRESET, "the Flux handle was closed")

    def _flush(self) -> None:
        while self._unsent and not self.lost:
            try:
                del self._unsent[: self._socket.send(self._unsent, socket.MSG_NOSIGNAL)]
            except BlockingIOError:
                # A broker stops reading from a client that does not read.
                poller = select.poll()
                poller.register(self._socket, select.POLLIN | select.POLLOUT)
                poller.poll()
                self.wait(lambda: False, 0)
            except OSError:
                self.wait(lambda: False)  # for its last answers, and then the end

    def _read(self, timeout: float | None) -> None:
        self._reading = True
        self._changed.release()
        try:
            ready = dict(self._poller.poll(None if timeout is None else timeout * 1000))
        finally:
            self._changed.acquire()
            self._reading = False
            self._changed.notify_all()
        if self._bell.fileno() in ready:
            self._bell.recv(4096)
        if self._connected and self._socket.fileno() in ready:
            self._receive()
        for fd in ready.keys() & self._watched.keys():
            self._poller.unregister(fd)
            _, notice = self._watched.pop(fd)
            notice(ready[fd])

    def _receive(self) -> None:
        try:
            data = self._socket.recv(1 << 16)
            if not data:
                raise OSError(errno.ECONNRESET, "it closed the connection")
            self._unread += data
            responses = wire.take_responses(self._unread)
        except OSError as error:
            self._lose(error.errno or errno.EIO, f"lost the broker: {error.strerror}")
            return
        for tag, response in responses:
            if tag in self._receivers:
                receiver, streams = self._receivers[tag]
                if response.errnum or not streams:
                    del self._receivers[tag]
                receiver(response)

    def _lose(self, errnum: int, why: str) -> None:
        with self._changed:
            if self.lost:
                return
            self.lost = wire.Response(errnum, why.encode())
            if self._connected:
                self._socket.shutdown(socket.SHUT_RDWR)
            self._fail_all(self.lost)
            self.wake()

    def _fail_all(self, failure: wire.Response) -> None:
        receivers, self._receivers = self._receivers, {}
        for receiver, _ in receivers.values():
            receiver(failure)
