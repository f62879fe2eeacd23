"""From a URI to a socket that a broker has accepted."""

from __future__ import annotations

import errno
import os
import shlex
import shutil
import socket
import subprocess
import threading
from urllib.parse import urlsplit


def _open_local(path: str) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as sock:
        try:
            sock.connect(path)
        except FileNotFoundError:
            raise OSError(errno.ENOENT, f"broker socket {path} was not found") from None
        return sock.dup()


def _open_ssh(uri: str) -> socket.socket:
    place = urlsplit(uri)
    if place.netloc == socket.gethostname():
        return _open_local(place.path)
    login = place.netloc.removesuffix(f":{place.port}")
    if not login or login.startswith("-") or not place.path:
        raise OSError(errno.EINVAL, f"{uri} is not ssh://[USER@]HOST[:PORT]PATH")

    command = shlex.split(os.environ.get("FLUX_SSH") or "ssh")
    if place.port:
        command += ["-p", str(place.port)]
    flux = os.environ.get("FLUX_SSH_RCMD") or shlex.quote(
        shutil.which("flux") or "flux"
    )
    command += [login, f"{flux} relay {shlex.quote(place.path)}"]
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ssh = subprocess.Popen(command, stdin=theirs.fileno(), stdout=theirs.fileno())
        threading.Thread(target=ssh.wait, daemon=True).start()
        return ours.dup()


def _open(uri: str | None) -> socket.socket:
    if not uri:
        raise OSError(errno.ENOENT, "FLUX_URI is not set (run this in 'flux start')")
    if uri.startswith("local://"):
        return _open_local(uri.removeprefix("local://"))
    if uri.startswith("ssh://"):
        return _open_ssh(uri)
    raise OSError(errno.ENOENT, f"'{uri}' is neither a local:// nor an ssh:// URI")


def dial(uri: str | None) -> socket.socket:
    try:
        with _open(uri) as sock:
            verdict = sock.recv(1)
            if not verdict:
                raise OSError(errno.ECONNRESET, f"{uri} closed the connection")
            if verdict[0]:
                raise OSError(verdict[0], f"{uri}: {os.strerror(verdict[0])}")
            return sock.dup()
    except OSError as error:
        why = error.strerror or error
        raise OSError(error.errno, f"Unable to connect to Flux: {why}") from None
