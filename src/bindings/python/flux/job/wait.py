"""Waiting for a job's end."""

from __future__ import annotations

import errno
from typing import Any, NamedTuple

from flux.constants import FLUX_JOB_STATE_INACTIVE, FLUX_JOBID_ANY
from flux.core.handle import Flux
from flux.job.info import JobInfo
from flux.job.JobID import JobID
from flux.rpc import RPC


class JobWaitResult(NamedTuple):
    jobid: JobID
    success: bool
    errstr: bytes


class JobWaitFuture(RPC):
    def get_status(self) -> JobWaitResult:
        try:
            got = self.get()
        except FileNotFoundError as error:
            raise OSError(errno.ECHILD, error.strerror) from None
        return JobWaitResult(JobID(got["id"]), got["success"], got["errstr"].encode())


class JobResultFuture(RPC):
    def get_dict(self) -> Any:
        return self.get()["job"]

    def get_info(self) -> JobInfo:
        return JobInfo(self.get_dict())


def wait_async(flux_handle: Flux, jobid: int = FLUX_JOBID_ANY) -> JobWaitFuture:
    request = {"id": -1 if jobid == FLUX_JOBID_ANY else JobID(jobid)}
    return JobWaitFuture(flux_handle, "job-manager.wait", request)


def wait_get_status(future: JobWaitFuture) -> JobWaitResult:
    return future.get_status()


def wait(flux_handle: Flux, jobid: int = FLUX_JOBID_ANY) -> JobWaitResult:
    """With no jobid, for any waitable job.  ChildProcessError if there is no such."""
    return wait_async(flux_handle, jobid).get_status()


def result_async(flux_handle: Flux, jobid: int, flags: int = 0) -> JobResultFuture:
    request = {"id": JobID(jobid), "attrs": ["all"], "state": FLUX_JOB_STATE_INACTIVE}
    return JobResultFuture(flux_handle, "job-list.list-id", request)


def result(flux_handle: Flux, jobid: int, flags: int = 0) -> JobInfo:
    """What is known of a job, once it is inactive."""
    return result_async(flux_handle, jobid, flags).get_info()
