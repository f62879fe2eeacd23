"""What a job has printed (RFC 24)."""

from __future__ import annotations

import base64
from typing import NamedTuple

from flux.constants import FLUX_RPC_STREAMING
from flux.core.handle import Flux
from flux.idset import Ids, IDset
from flux.job.event import JobEventWatchFuture, event_wait, event_watch, is_fatal
from flux.job.JobID import JobID


class JobOutput(NamedTuple):
    stdout: str
    stderr: str
    log: str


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
    streams = {name: bytearray() for name in JobOutput._fields}
    if not nowait:
        event_wait(flux_handle, jobid, "start")
    request = {"id": JobID(jobid), "path": "guest.output", "flags": 0, "so_far": nowait}
    watch = JobEventWatchFuture(
        flux_handle, "job-info.eventlog-watch", request, flags=FLUX_RPC_STREAMING
    )
    while event := watch.get_event():
        context = event.context
        if event.name == "log":
            name = "stderr" if context["level"] <= log_stderr_level else "log"
            streams[name] += f"flux-shell: {context['message']}\n".encode()
        elif event.name == "data" and (wanted is None or wanted & context["rank"]):
            data = context.get("data", "").encode()
            if context.get("encoding") == "base64":
                data = base64.b64decode(data)
            if labelio:
                label = f"{context['rank']}: ".encode()
                data = b"".join(label + line for line in data.splitlines(True))
            streams[context["stream"]] += data
    if not nowait:
        for event in filter(is_fatal, event_watch(flux_handle, jobid)):
            kind, note = event.context["type"], event.context.get("note", "")
            streams["stderr"] += f"job.exception: type={kind}: {note}\n".encode()
    return JobOutput(*(s.decode(errors="surrogateescape") for s in streams.values()))
