"""The simulation and what a person sees of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .brains.brain import Brain, Senses
    from .brains.client import connect
    from .simulation import Simulation

# Imported on first use, so that `digital-battle --help` does not wait for Numba.
_HOMES = {"Brain": ".brains.brain", "Senses": ".brains.brain", "Simulation": ".simulation", "connect": ".brains.client"}

__all__ = ["Brain", "Senses", "Simulation", "connect"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
