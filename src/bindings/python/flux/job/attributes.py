"""The part of a jobspec that is read and set by name: its attributes."""

from __future__ import annotations

import base64
import math
import os
import stat
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, Union

from flux.util import get_treedict, parse_fsd, set_treedict

Path = Union[str, "os.PathLike[str]"]


def _in_full(key: str) -> str:
    if key.startswith("attributes."):
        return key
    if key.partition(".")[0] in ("system", "user"):
        return f"attributes.{key}"
    return f"attributes.system.{key}"


class _Stream:
    """The path of the file that a stream of the tasks comes from or goes to."""

    def __init__(self, option: str) -> None:
        self._option = option

    def __get__(self, spec: Attributes | None, owner: type) -> Any:
        return spec._find(f"shell.options.{self._option}.path") if spec else self

    def __set__(self, spec: Attributes, path: Path) -> None:
        if not isinstance(path, (str, os.PathLike)):
            raise TypeError(f"the path must be a string or a Path, not {path!r}")
        spec.setattr_shell_option(f"{self._option}.type", "file")
        spec.setattr_shell_option(f"{self._option}.path", os.fspath(path))


class Attributes:
    jobspec: dict[str, Any]

    stdin = input = _Stream("input.stdin")
    stdout = output = _Stream("output.stdout")
    stderr = error = _Stream("output.stderr")

    @property
    def attributes(self) -> Any:
        return self.jobspec["attributes"]

    @property
    def duration(self) -> Any:
        """The time limit in seconds, or 0.  Takes '1.5m' and a timedelta too."""
        return self._find("duration")

    @duration.setter
    def duration(self, duration: float | str | timedelta) -> None:
        if isinstance(duration, str):
            duration = parse_fsd(duration)
        elif isinstance(duration, timedelta):
            duration = duration.total_seconds()
        elif not isinstance(duration, (int, float)):
            raise TypeError("duration must be an int, float, string, or timedelta")
        if not duration >= 0:
            raise ValueError(f"duration must be 0 or more, not {duration}")
        self.setattr("duration", 0.0 if math.isinf(duration) else float(duration))

    @property
    def cwd(self) -> Any:
        return self._find("cwd")

    @cwd.setter
    def cwd(self, cwd: Path) -> None:
        if not isinstance(cwd, (str, os.PathLike)):
            raise ValueError(f"cwd must be a string, not {cwd!r}")
        self.setattr("cwd", os.fspath(cwd))

    @property
    def environment(self) -> Any:
        return self._find("environment")

    @environment.setter
    def environment(self, environ: Mapping[str, str]) -> None:
        if not isinstance(environ, Mapping):
            raise ValueError("environment must be a mapping")
        self.setattr("environment", dict(environ))

    @property
    def queue(self) -> Any:
        return self._find("queue")

    @queue.setter
    def queue(self, queue: str) -> None:
        if not isinstance(queue, str):
            raise TypeError(f"queue must be a string, not {queue!r}")
        self.setattr("queue", queue)

    @property
    def unbuffered(self) -> bool:
        return bool(self._find("shell.options.output.stdout.buffer.type") == "none")

    @unbuffered.setter
    def unbuffered(self, unbuffered: bool) -> None:
        for stream in ("stdout", "stderr"):
            if unbuffered:
                self.setattr_shell_option(f"output.{stream}.buffer.type", "none")
            elif options := self._find(f"shell.options.output.{stream}"):
                options.pop("buffer", None)

    def getattr(self, key: str) -> Any:
        """key has dots, and is under system unless it starts with system or user."""
        value = get_treedict(self.jobspec, _in_full(key), KeyError)
        if value is KeyError:
            raise KeyError(key)
        return value

    def setattr(self, key: str, val: Any) -> None:
        set_treedict(self.jobspec, _in_full(key), val)

    def setattr_shell_option(self, key: str, val: Any) -> None:
        self.setattr(f"shell.options.{key}", val)

    def add_file(
        self,
        path: str,
        data: str | bytes | dict[str, Any],
        perms: int | None = None,
        encoding: str | None = None,
    ) -> None:
        """Put a file in the job's FLUX_JOB_TMPDIR (RFC 37).

        data is its content; but with no encoding, one line of text is a path.
        """
        if isinstance(data, str) and encoding is None and "\n" not in data:
            with open(data, "rb") as file:
                perms = perms or stat.S_IMODE(os.fstat(file.fileno()).st_mode)
                data = file.read()
        entry = {"mode": stat.S_IFREG | (perms or 0o600), "data": data}
        if isinstance(data, bytes):
            entry.update(data=base64.b64encode(data).decode(), encoding="base64")
        elif isinstance(data, str):
            entry["encoding"] = encoding or "utf-8"
        self.attributes["system"].setdefault("files", {})[path] = entry

    def _find(self, key: str) -> Any:
        return get_treedict(self.jobspec, _in_full(key))
