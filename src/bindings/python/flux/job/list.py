"""Listing jobs (RFC 43)."""

from __future__ import annotations

import os
import pwd
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from flux import constants
from flux.core.handle import Flux
from flux.job import info
from flux.job.info import JobInfo
from flux.job.JobID import JobID
from flux.rpc import RPC


class JobListRPC(RPC):
    def get_jobs(self) -> Any:
        return self.get()["jobs"]

    def get_jobinfos(self) -> list[JobInfo]:
        return [JobInfo(job) for job in self.get_jobs()]


class JobListIdRPC(RPC):
    jobid: JobID

    def get_job(self) -> Any:
        return self.get()["job"]

    def get_jobinfo(self) -> JobInfo:
        return JobInfo(self.get_job())


class JobListIdsFuture:
    """Several jobs, by id.  One that is unknown adds a line to errors."""

    def __init__(self, futures: Iterable[JobListIdRPC]) -> None:
        self._futures = list(futures)
        self.errors: list[str] = []

    def get_jobs(self) -> list[Any]:
        jobs, self.errors = [], []
        for future in self._futures:
            try:
                jobs.append(future.get_job())
            except FileNotFoundError:
                self.errors.append(f"JobID {future.jobid.orig} unknown")
        return jobs

    def get_jobinfos(self) -> list[JobInfo]:
        return [JobInfo(job) for job in self.get_jobs()]


def job_list(
    flux_handle: Flux,
    max_entries: int = 1000,
    attrs: Iterable[str] = ("all",),
    userid: int | None = None,
    states: int = 0,
    results: int = 0,
    since: float = 0.0,
    name: str | None = None,
    queue: str | None = None,
    constraint: Mapping[str, Any] | None = None,
) -> JobListRPC:
    """Jobs in any of the states or with any of the results.  0 entries is all."""
    terms: list[object] = [{"userid": [os.getuid() if userid is None else userid]}]
    if userid == constants.FLUX_USERID_UNKNOWN:
        terms.clear()
    terms += ({k: [v]} for k, v in (("name", name), ("queue", queue)) if v)
    either = [{k: [v]} for k, v in (("states", states), ("results", results)) if v]
    if either:
        terms.append({"or": either})
    if constraint:
        terms.append(constraint)
    request = {
        "max_entries": max_entries,
        "attrs": list(attrs),
        "since": since,
        "constraint": {"and": terms},
    }
    return JobListRPC(flux_handle, "job-list.list", request)


def job_list_inactive(
    flux_handle: Flux,
    since: float = 0.0,
    max_entries: int = 1000,
    attrs: Iterable[str] = ("all",),
    name: str | None = None,
    queue: str | None = None,
    constraint: Mapping[str, Any] | None = None,
) -> JobListRPC:
    return job_list(
        flux_handle,
        max_entries,
        attrs,
        userid=constants.FLUX_USERID_UNKNOWN,
        states=constants.FLUX_JOB_STATE_INACTIVE,
        since=since,
        name=name,
        queue=queue,
        constraint=constraint,
    )


def job_list_id(
    flux_handle: Flux, jobid: int, attrs: Iterable[str] = ("all",)
) -> JobListIdRPC:
    request = {"id": JobID(jobid), "attrs": list(attrs)}
    future = JobListIdRPC(flux_handle, "job-list.list-id", request)
    future.jobid = JobID(jobid)
    return future


def get_job(flux_handle: Flux, jobid: int) -> dict[str, Any] | None:
    """All that is known of a job, or None if there is no such job."""
    try:
        return job_list_id(flux_handle, jobid).get_jobinfo().to_dict(filtered=False)
    except FileNotFoundError:
        return None


class JobList:
    """The jobs with these ids, or else those that match the rest."""

    STATES: ClassVar[dict[str, int]] = {
        **{name.lower(): bit for bit, name in info.STATES.items() if name != "NEW"},
        "pending": constants.FLUX_JOB_STATE_PENDING,
        "running": constants.FLUX_JOB_STATE_RUNNING,
        "active": constants.FLUX_JOB_STATE_ACTIVE,
    }
    RESULTS: ClassVar[dict[str, int]] = {
        name.lower(): bit for bit, name in info.RESULTS.items()
    }

    def __init__(
        self,
        flux_handle: Flux,
        attrs: Iterable[str] = ("all",),
        filters: Iterable[str] = (),
        ids: Sequence[int] = (),
        user: str | int | None = None,
        max_entries: int = 1000,
        since: float = 0.0,
        name: str | None = None,
        queue: str | None = None,
        constraint: Mapping[str, Any] | None = None,
    ) -> None:
        self.handle = flux_handle
        self.attrs = list(attrs)
        self.ids = [JobID(jobid) for jobid in ids or ()]
        self.max_entries = max_entries
        self.since = since
        self.name = name
        self.queue = queue
        self.constraint = constraint
        self.errors: list[str] = []
        self.states = self.results = 0
        self.set_user(user)
        for names in filters:
            for word in re.findall(r"[^,\s]+", names):
                self.add_filter(word)

    def set_user(self, user: str | int | None) -> None:
        if user is None or user == "all":
            self.userid = constants.FLUX_USERID_UNKNOWN
        elif isinstance(user, int) or user.isdigit():
            self.userid = int(user)
        else:
            try:
                self.userid = pwd.getpwnam(user).pw_uid
            except KeyError:
                raise ValueError(f"Invalid user {user} specified") from None

    def add_filter(self, fname: str) -> None:
        word = fname.lower()
        if word not in self.STATES and word not in self.RESULTS:
            raise ValueError(f"Invalid filter specified: {fname}")
        self.states |= self.STATES.get(word, 0)
        self.results |= self.RESULTS.get(word, 0)

    def fetch_jobs(self) -> JobListRPC | JobListIdsFuture:
        if self.ids:
            return JobListIdsFuture(
                job_list_id(self.handle, jobid, self.attrs) for jobid in self.ids
            )
        return job_list(
            self.handle,
            self.max_entries,
            self.attrs,
            self.userid,
            self.states,
            self.results,
            self.since,
            self.name,
            self.queue,
            self.constraint,
        )

    def jobs(self) -> list[JobInfo]:
        """Fetch them.  An id that is unknown adds a line to errors."""
        future = self.fetch_jobs()
        jobs = future.get_jobinfos()
        self.errors = getattr(future, "errors", [])
        return jobs
