"""The checks on a jobspec's shape that need no broker (RFC 14 and 25)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any


def check_count(value: object, what: str, least: int = 1) -> None:
    if not isinstance(value, int) or value < least:
        raise ValueError(f"{what} must be an integer >= {least}, not {value!r}")


def check_command(command: Any) -> None:
    if not _is_list(command) or not all(isinstance(word, str) for word in command):
        raise TypeError(f"command must be a list of strings, not {command!r}")
    if not command:
        raise TypeError("command must not be empty")


def check_jobspec(resources: Any, tasks: Any, attributes: Any) -> None:
    _check_resources(resources)
    _check_entries(tasks, "tasks", "command", "slot", "count")
    for task in tasks:
        check_command(task["command"])
    if not isinstance(attributes, Mapping):
        raise TypeError("attributes must be a mapping")


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, (str, bytes))


def _check_entries(entries: Any, what: str, *keys: str) -> None:
    if not _is_list(entries) or not all(isinstance(e, Mapping) for e in entries):
        raise TypeError(f"{what} must be a sequence of mappings")
    for key in keys:
        if not all(key in entry for entry in entries):
            raise ValueError(f"{key} is a required key for {what}")


def _check_resources(resources: Any) -> None:
    _check_entries(resources, "resources", "type", "count")
    for resource in resources:
        if isinstance(resource["count"], int):
            check_count(resource["count"], f"the count of a {resource['type']}")
        if resource["type"] == "slot" and "label" not in resource:
            raise ValueError("a slot must have a label")
        _check_resources(resource.get("with", []))
