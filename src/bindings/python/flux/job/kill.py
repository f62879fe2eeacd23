"""Ending and signalling jobs."""

from __future__ import annotations

import signal

from flux.core.handle import Flux
from flux.job.JobID import JobID
from flux.rpc import RPC


def job_raise_async(
    flux_handle: Flux,
    jobid: int,
    exc_type: str,
    severity: int = 0,
    note: str | None = None,
) -> RPC:
    request = {"id": JobID(jobid), "type": exc_type, "severity": severity}
    if note:
        request["note"] = note
    return flux_handle.rpc("job-manager.raise", request)


def job_raise(
    flux_handle: Flux,
    jobid: int,
    exc_type: str,
    severity: int = 0,
    note: str | None = None,
) -> None:
    """Raise an exception on a job.  Severity 0 ends it."""
    job_raise_async(flux_handle, jobid, exc_type, severity, note).get()


def cancel_async(flux_handle: Flux, jobid: int, reason: str | None = None) -> RPC:
    return job_raise_async(flux_handle, jobid, "cancel", 0, reason)


def cancel(flux_handle: Flux, jobid: int, reason: str | None = None) -> None:
    """Raises FileNotFoundError if the job is unknown, or has ended."""
    cancel_async(flux_handle, jobid, reason).get()


def kill_async(flux_handle: Flux, jobid: int, signum: int | None = None) -> RPC:
    request = {"id": JobID(jobid), "signum": signum or signal.SIGTERM}
    return flux_handle.rpc("job-manager.kill", request)


def kill(flux_handle: Flux, jobid: int, signum: int | None = None) -> None:
    """Send a signal, by default SIGTERM, to the tasks of a running job."""
    kill_async(flux_handle, jobid, signum).get()
