"""A socket to a broker, which hands each response to the request that wants it.

There is no thread here.  Whoever waits reads for everyone, and other threads
that wait meanwhile sleep until it has read something.
"""

from __future__ import annotations

import errno
import itertools
import select
import socket
import threading
import time
from typing import Callable

from flux.core import wire

Receiver = Callable[[wire.Response], None]


class Connection:
    def __init__(self, sock: socket.socket) -> None:
        sock.setblocking(False)
        self._socket = sock
        self._bell, self._clapper = socket.socketpair()
        self._clapper.setblocking(False)
        self._poller = select.poll()
        self._poller.register(sock, select.POLLIN)
        self._poller.register(self._bell, select.POLLIN)

        self._tags = itertools.count(1)
        self._sending = threading.RLock()
        self._unsent = bytearray()
        self._changed = threading.Condition()  # guards all that follows
        self._reading = False
        self._unread = bytearray()
        self._receivers: dict[int, tuple[Receiver, bool]] = {}
        self._watched: dict[int, Callable[[int], None]] = {}
        self.lost: wire.Response | None = None

    def __del__(self) -> None:
        for owned in (self._socket, self._bell, self._clapper):
            owned.close()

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
            self._watched[fd] = notice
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
        if self._socket.fileno() in ready:
            self._receive()
        for fd in ready.keys() & self._watched.keys():
            self._poller.unregister(fd)
            self._watched.pop(fd)(ready[fd])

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
            self._socket.shutdown(socket.SHUT_RDWR)
            receivers, self._receivers = self._receivers, {}
            for receiver, _ in receivers.values():
                receiver(self.lost)
