"""Submitting a job."""

from __future__ import annotations

import json
import operator
import os
from base64 import b64encode
from typing import SupportsIndex

from flux import constants
from flux.core.handle import Flux
from flux.job.encode import encode_jobspec
from flux.job.JobID import JobID
from flux.job.Jobspec import Jobspec
from flux.rpc import RPC


class SubmitFuture(RPC):
    def get_id(self) -> JobID:
        return JobID(self.get()["id"])


def submit_request(
    jobspec: Jobspec | str | bytes,
    urgency: int = constants.FLUX_JOB_URGENCY_DEFAULT,
    waitable: bool = False,
    debug: bool = False,
    pre_signed: bool = False,
    novalidate: bool = False,
) -> bytes:
    """The payload of job-ingest.submit."""
    text = encode_jobspec(jobspec)
    if pre_signed:
        signed = json.dumps(text.decode()).encode()
    else:  # The mechanism "none" of RFC 39: the socket has proved who we are.
        header = b"version\0i1\0userid\0i%d\0mechanism\0snone\0" % os.getuid()
        signed = b'"%b.%b.none"' % (b64encode(header), b64encode(text))
    if not isinstance(urgency, SupportsIndex):
        raise ValueError(f"urgency must be an integer, not {urgency!r}")
    flags = (
        (constants.FLUX_JOB_WAITABLE if waitable else 0)
        | (constants.FLUX_JOB_DEBUG if debug else 0)
        | (constants.FLUX_JOB_NOVALIDATE if novalidate else 0)
    )
    return b'{"J":%b,"urgency":%d,"flags":%d}' % (
        signed,
        operator.index(urgency),
        flags,
    )


def submit_async(
    flux_handle: Flux,
    jobspec: Jobspec | str | bytes,
    urgency: int = constants.FLUX_JOB_URGENCY_DEFAULT,
    waitable: bool = False,
    debug: bool = False,
    pre_signed: bool = False,
    novalidate: bool = False,
) -> SubmitFuture:
    request = submit_request(jobspec, urgency, waitable, debug, pre_signed, novalidate)
    return SubmitFuture(flux_handle, "job-ingest.submit", request)


def submit_get_id(future: SubmitFuture) -> JobID:
    return future.get_id()


def submit(
    flux_handle: Flux,
    jobspec: Jobspec | str | bytes,
    urgency: int = constants.FLUX_JOB_URGENCY_DEFAULT,
    waitable: bool = False,
    debug: bool = False,
    pre_signed: bool = False,
) -> JobID:
    """Raises OSError, with the broker's reason, if the job is refused."""
    future = submit_async(flux_handle, jobspec, urgency, waitable, debug, pre_signed)
    return future.get_id()
