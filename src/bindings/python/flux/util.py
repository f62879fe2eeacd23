"""Dotted keys, and durations."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

_UNITS = {None: 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def get_treedict(in_dict: Any, key: str, default: Any = None) -> Any:
    for name in key.split("."):
        if not isinstance(in_dict, Mapping) or name not in in_dict:
            return default
        in_dict = in_dict[name]
    return in_dict


def set_treedict(in_dict: dict[str, Any], key: str, val: Any) -> None:
    *path, last = key.split(".")
    for name in path:
        in_dict = in_dict.setdefault(name, {})
        if not isinstance(in_dict, dict):
            raise TypeError(f"cannot set {key}: {name} is not a mapping")
    in_dict[last] = val


def parse_fsd(fsd_string: str) -> float:
    """The seconds in a Flux Standard Duration (RFC 23), such as '1.5m'."""
    if fsd_string.lower() in ("inf", "infinity"):
        return math.inf
    match = re.fullmatch(
        r"((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(ms|[smhd])?", fsd_string
    )
    if not match:
        raise ValueError(f"invalid Flux standard duration: '{fsd_string}'")
    return float(match[1]) * _UNITS[match[2]]
