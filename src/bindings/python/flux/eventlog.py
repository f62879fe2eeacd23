"""An entry of an eventlog (RFC 18)."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any


class EventLogEvent(dict[str, Any]):
    def __init__(self, event: str | Mapping[str, Any]) -> None:
        super().__init__(json.loads(event) if isinstance(event, str) else event)
        self.setdefault("context", {})

    def __str__(self) -> str:
        return f"{self.timestamp:.5f}: {self.name} {self.context}"

    @property
    def name(self) -> str:
        return str(self["name"])

    @property
    def timestamp(self) -> float:
        return float(self["timestamp"])

    @property
    def context(self) -> Any:
        return self["context"]

    @property
    def context_string(self) -> str:
        if not self.context:
            return ""
        return json.dumps(
            self.context, ensure_ascii=False, separators=(",", ":"), sort_keys=True
        )
