"""The time that this program has left."""

from __future__ import annotations

import math
import os
import time

from flux.core.handle import Flux
from flux.job.JobID import JobID
from flux.job.list import job_list_id


def _expiration(handle: Flux) -> float:
    if jobid := os.environ.get("FLUX_JOB_ID"):
        return float(job_list_id(handle, JobID(jobid)).get_jobinfo().expiration)
    try:
        return float(handle.rpc("attr.get", {"name": "expiration"}, 0).get()["value"])
    except FileNotFoundError:
        return 0.0


def timeleft(flux_handle: Flux | None = None) -> float:
    """Seconds until the limit of the job that this is in, or else of the instance."""
    expiration = _expiration(flux_handle or Flux())
    return max(expiration - time.time(), 0.0) if expiration else math.inf
