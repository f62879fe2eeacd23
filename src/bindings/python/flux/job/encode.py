"""A jobspec as it is submitted.  doc/protocol.md has the two extensions."""

from __future__ import annotations

import base64
import errno
import json
import os
import re
from typing import Any

from flux.job.Jobspec import Jobspec

_UNDO = "FLUX_ENV_UNDO"
_UNDO_ENTRY = re.compile(rb" ?([0-9a-f]+),([0-9]+):")


def _hash(value: str | None) -> int:
    if value is None:
        return 0
    result = 0x811C9DC5
    for byte in os.fsencode(value):
        result = (result ^ byte) * 0x01000193 & 0xFFFFFFFF
    return result


def _undo(environment: dict[str, str]) -> dict[str, str]:
    """Without what the enclosing job's shell put there, such as its PMI."""
    restored = dict(environment)
    note = os.fsencode(restored.pop(_UNDO))
    at = 0
    while match := _UNDO_ENTRY.match(note, at):
        at = match.end() + int(match[2])
        name, was_set, old = os.fsdecode(note[match.end() : at]).partition("=")
        if _hash(restored.get(name)) != int(match[1], 16):
            continue
        if was_set:
            restored[name] = old
        else:
            restored.pop(name, None)
    return restored


def _originals(command: list[str], system: dict[str, Any]) -> dict[str, Any]:
    """attributes.system.raw: the strings that are not UTF-8, in base64."""

    def raw(text: str) -> str | None:
        if not re.search("[\udc80-\udcff]", text):
            return None
        return base64.b64encode(os.fsencode(text)).decode()

    entries = (f"{k}={v}" for k, v in system.get("environment", {}).items())
    found = {
        "command": {str(i): raw(word) for i, word in enumerate(command) if raw(word)},
        "environment": list(filter(None, map(raw, entries))),
        "cwd": raw(system.get("cwd", "")),
    }
    return {key: value for key, value in found.items() if value}


def encode_jobspec(jobspec: Jobspec | str | bytes) -> bytes:
    if jobspec is None:
        raise OSError(errno.EINVAL, "jobspec must not be None")
    if isinstance(jobspec, (str, bytes)):
        return jobspec.encode() if isinstance(jobspec, str) else jobspec
    if not isinstance(jobspec, Jobspec):
        raise TypeError(f"jobspec must be a Jobspec or a string, not {jobspec!r}")

    system = dict(jobspec.attributes.get("system", {}))
    if _UNDO in system.get("environment", {}):
        system["environment"] = _undo(system["environment"])
    whole = {**jobspec.jobspec, "attributes": {**jobspec.attributes, "system": system}}
    try:
        return json.dumps(whole, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        system["raw"] = _originals(jobspec.tasks[0]["command"], system)
        text = json.dumps(whole, ensure_ascii=False)
        return re.sub("[\udc80-\udcff]", "\ufffd", text).encode()
