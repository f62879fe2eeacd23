"""The handle, and the connection under it."""

from flux.core.handle import Flux

__all__ = ["Flux"]
