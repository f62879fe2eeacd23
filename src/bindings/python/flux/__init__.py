"""Flux's Python API, spoken straight to a broker's socket."""

from flux import constants
from flux.core.handle import Flux

__all__ = ["Flux", "constants"]
