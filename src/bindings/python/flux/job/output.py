"""What a job has printed (RFC 24)."""

from __future__ import annotations

import base64
import codecs
import errno
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from flux.constants import FLUX_RPC_STREAMING
from flux.core.handle import Flux
from flux.eventlog import EventLogEvent
from flux.idset import Ids, IDset
from flux.job.event import (
    JobEventWatchFuture,
    JobException,
    event_wait,
    event_watch,
    is_fatal,
)
from flux.job.JobID import JobID

_Decoder = codecs.getincrementaldecoder("utf-8")


class JobOutput(NamedTuple):
    stdout: str
    stderr: str
    log: str


class _Piece(NamedTuple):
    stream: str
    rank: str  # "" for what no task printed
    text: str

    def render(self, labelio: bool) -> str:
        if not labelio or not self.rank:
            return self.text
        return "".join(f"{self.rank}: {line}" for line in _lines(self.text))


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def _events(handle: Flux, jobid: int, nowait: bool) -> Iterator[EventLogEvent]:
    request = {"id": JobID(jobid), "path": "guest.output", "flags": 0, "so_far": nowait}
    watch = JobEventWatchFuture(
        handle, "job-info.eventlog-watch", request, flags=FLUX_RPC_STREAMING
    )
    return watch.events()


def _pieces(handle: Flux, jobid: int, nowait: bool, level: int) -> Iterator[_Piece]:
    # A character may be split between two events.
    decoders: dict[tuple[str, str], codecs.IncrementalDecoder] = defaultdict(
        lambda: _Decoder("surrogateescape")
    )
    for event in _events(handle, jobid, nowait):
        context = event.context
        if event.name == "log":
            stream = "stderr" if context["level"] <= level else "log"
            yield _Piece(stream, "", f"flux-shell: {context['message']}\n")
        elif event.name == "data" and "data" in context:
            data = context["data"].encode()
            if context.get("encoding") == "base64":
                data = base64.b64decode(data)
            source = context["stream"], context["rank"]
            yield _Piece(*source, decoders[source].decode(data))
    for source, decoder in decoders.items():
        yield _Piece(*source, decoder.decode(b"", final=True))


def _report(error: JobException) -> _Piece:
    text = f"job.exception: type={error.type} severity={error.severity} {error.note}\n"
    return _Piece("stderr", "", text)


def _await_start(handle: Flux, jobid: int) -> JobException | None:
    """Returns why its tasks could not start.  Raises why it was never tried."""
    try:
        event_wait(handle, jobid, "start")
    except JobException as error:
        if error.type != "exec":
            raise
        return error
    return None


def _follow(handle: Flux, jobid: int, nowait: bool, level: int) -> Iterator[_Piece]:
    if nowait:
        yield from _pieces(handle, jobid, nowait, level)
        return
    try:
        _await_start(handle, jobid)
    except JobException as error:
        raise OSError(errno.EIO, f"job {JobID(jobid)} never started: {error}") from None
    yield from _pieces(handle, jobid, nowait, level)
    for event in filter(is_fatal, event_watch(handle, jobid)):
        yield _report(JobException(event))


def job_output(
    flux_handle: Flux,
    jobid: int,
    tasks: Ids = "*",
    labelio: bool = False,
    nowait: bool = False,
    log_stderr_level: int = 7,
) -> JobOutput:
    """All of a job's output, once it has ended; with nowait, what there is so far.

    The shell's messages go to stderr up to log_stderr_level, and else to log.
    """
    wanted = None if tasks == "*" else IDset(tasks)
    streams: dict[str, list[str]] = {name: [] for name in JobOutput._fields}
    failure = None if nowait else _await_start(flux_handle, jobid)
    for piece in _pieces(flux_handle, jobid, nowait, log_stderr_level):
        if wanted is None or not piece.rank or wanted & piece.rank:
            streams[piece.stream].append(piece.render(labelio))
    if failure:
        streams["stderr"].append(_report(failure).text)
    return JobOutput(*map("".join, streams.values()))


def output_watch(
    flux_handle: Flux,
    jobid: int,
    labelio: bool = False,
    log_stderr_level: int = 7,
    nowait: bool = False,
) -> Iterator[tuple[str, str]]:
    """Yield (stream, text) as the job prints, and last any fatal exception."""
    for piece in _follow(flux_handle, jobid, nowait, log_stderr_level):
        if piece.text:
            yield piece.stream, piece.render(labelio)


def output_watch_lines(
    flux_handle: Flux,
    jobid: int,
    labelio: bool = False,
    log_stderr_level: int = 7,
    nowait: bool = False,
    keepends: bool = False,
) -> Iterator[tuple[str, str]]:
    """Like output_watch(), a line at a time."""
    end = "" if keepends else "\n"
    begun: dict[tuple[str, str], str] = {}
    for stream, rank, text in _follow(flux_handle, jobid, nowait, log_stderr_level):
        for line in _lines(begun.pop((stream, rank), "") + text):
            if line.endswith("\n"):
                whole = _Piece(stream, rank, line).render(labelio)
                yield stream, whole.removesuffix(end)
            else:
                begun[stream, rank] = line
    for (stream, rank), line in begun.items():
        yield stream, _Piece(stream, rank, line).render(labelio)
