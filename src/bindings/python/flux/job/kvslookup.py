"""The documents of a job: jobspec, R and eventlogs (RFC 41)."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from flux.core.handle import Flux
from flux.job.JobID import JobID


def job_kvs_lookup(
    flux_handle: Flux,
    jobid: int,
    keys: Sequence[str] = ("jobspec",),
    decode: bool = True,
) -> dict[str, Any] | None:
    """None if there is no such job, or it lacks one of the keys."""
    request = {"id": JobID(jobid), "keys": keys, "flags": 0}
    try:
        found: dict[str, Any] = flux_handle.rpc("job-info.lookup", request).get()
    except FileNotFoundError:
        return None
    if decode:
        for key in found.keys() & {"jobspec", "R"}:
            found[key] = json.loads(found[key])
    return found
