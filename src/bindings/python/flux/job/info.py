"""One job of a listing (RFC 43).  What is not known yet is "", or 0.0 for a time."""

from __future__ import annotations

import json
import os
import pwd
import time
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from flux.job.JobID import JobID

STATES = {
    1: "NEW",
    2: "DEPEND",
    4: "PRIORITY",
    8: "SCHED",
    16: "RUN",
    32: "CLEANUP",
    64: "INACTIVE",
}
RESULTS = {1: "COMPLETED", 2: "FAILED", 4: "CANCELED", 8: "TIMEOUT"}

_SHORT = {"COMPLETED": "CD", "FAILED": "F", "CANCELED": "CA", "TIMEOUT": "TO"}
_TIMES = "t_submit t_depend t_priority t_sched t_run t_cleanup t_inactive"
_OTHERS = """name cwd queue project bank ntasks ncores nnodes priority ranks nodelist
    success waitstatus userid urgency"""
_DERIVED = "id state result status username runtime t_remaining returncode"
_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys([*_TIMES.split(), "duration", "expiration"], 0.0),
    **dict.fromkeys(_OTHERS.split(), ""),
}


class _Tree(SimpleNamespace):
    """Nested attributes, of which a missing one is empty."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _Tree()

    def __bool__(self) -> bool:
        return bool(vars(self))

    def __str__(self) -> str:
        return json.dumps(self, default=vars) if self else ""


class _Commas(list[str]):
    def __str__(self) -> str:
        return ",".join(self)


def _tree(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return _Tree(**{key: _tree(inner) for key, inner in value.items()})


def _is_known(key: str, value: object) -> bool:
    if isinstance(value, float):
        return value != 0 or key == "duration"
    return value != ""


class JobInfo:
    def __init__(self, info_resp: Mapping[str, Any]) -> None:
        self._given = info_resp
        self.id = JobID(info_resp["id"])
        self.state_id = info_resp.get("state", "")
        self.result_id = info_resp.get("result", "")
        self.state = STATES.get(self.state_id, "")
        self.state_single = self.state[:1]
        self.result = RESULTS.get(self.result_id, "")
        self.result_abbrev = _SHORT.get(self.result, "")
        self.status = self.result or self.state
        self.status_abbrev = self.result_abbrev or self.state_single
        self.dependencies = _Commas(info_resp.get("dependencies", []))
        self.annotations = _tree(info_resp.get("annotations", {}))
        self.sched = self.annotations.sched
        self.user = self.annotations.user
        self.uri = self.user.uri or None
        self.exception = SimpleNamespace(
            **{
                key: info_resp.get(f"exception_{key}", "")
                for key in ("occurred", "severity", "type", "note")
            }
        )

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name in self._given:
            return self._given[name]
        if name in _DEFAULTS:
            return _DEFAULTS[name]
        raise AttributeError(f"invalid JobInfo attribute '{name}'")

    @property
    def username(self) -> str:
        try:
            return "" if self.userid == "" else pwd.getpwuid(self.userid).pw_name
        except KeyError:
            return str(self.userid)

    @property
    def runtime(self) -> float:
        if not self.t_run:
            return 0.0
        return float((self.t_cleanup or time.time()) - self.t_run)

    @property
    def t_remaining(self) -> float:
        if self.state != "RUN":
            return 0.0
        return max(float(self.expiration) - time.time(), 0.0)

    @property
    def returncode(self) -> int | str:
        """The exit code, minus a signal's number, or -128 if canceled unstarted."""
        if self.waitstatus != "":
            return os.waitstatus_to_exitcode(self.waitstatus)
        if not self.result:
            return ""
        return -128 if self.result == "CANCELED" else 1

    def to_dict(self, filtered: bool = True) -> dict[str, Any]:
        """If filtered, without what is not known yet."""
        found = {key: getattr(self, key) for key in [*_DEFAULTS, *_DERIVED.split()]}
        exception = dict(vars(self.exception))
        if filtered:
            found = {k: v for k, v in found.items() if _is_known(k, v)}
            exception = exception if exception["occurred"] else {"occurred": False}
        return {
            **found,
            "jobid": self.id.f58,
            "dependencies": list(self.dependencies),
            "annotations": self._given.get("annotations", {}),
            "exception": exception,
        }
