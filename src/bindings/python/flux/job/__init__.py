"""Describe, submit, follow and list jobs."""

# Programs such as executorlib use these after importing only flux.job.
import flux.kvs
import flux.resource  # noqa: F401
from flux.eventlog import EventLogEvent
from flux.job.event import (
    JobEventWatchFuture,
    JobException,
    event_wait,
    event_watch,
    event_watch_async,
)
from flux.job.executor import FluxExecutor
from flux.job.executor_future import FluxExecutorFuture
from flux.job.info import JobInfo
from flux.job.JobID import JobID, id_encode, id_parse
from flux.job.Jobspec import Jobspec, JobspecV1
from flux.job.journal import JournalConsumer
from flux.job.kill import (
    cancel,
    cancel_async,
    job_raise,
    job_raise_async,
    kill,
    kill_async,
)
from flux.job.kvslookup import job_kvs_lookup
from flux.job.list import JobList, get_job, job_list, job_list_id, job_list_inactive
from flux.job.output import job_output, output_watch, output_watch_lines
from flux.job.submit import submit, submit_async, submit_get_id
from flux.job.timeleft import timeleft
from flux.job.wait import result, result_async, wait, wait_async, wait_get_status

__all__ = [
    "EventLogEvent",
    "FluxExecutor",
    "FluxExecutorFuture",
    "JobEventWatchFuture",
    "JobException",
    "JobID",
    "JobInfo",
    "JobList",
    "Jobspec",
    "JobspecV1",
    "JournalConsumer",
    "cancel",
    "cancel_async",
    "event_wait",
    "event_watch",
    "event_watch_async",
    "get_job",
    "id_encode",
    "id_parse",
    "job_kvs_lookup",
    "job_list",
    "job_list_id",
    "job_list_inactive",
    "job_output",
    "job_raise",
    "job_raise_async",
    "kill",
    "kill_async",
    "output_watch",
    "output_watch_lines",
    "result",
    "result_async",
    "submit",
    "submit_async",
    "submit_get_id",
    "timeleft",
    "wait",
    "wait_async",
    "wait_get_status",
]
