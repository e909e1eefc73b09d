"""`village`: the main paper's mission (its 4.1 and 4.2), as a game."""

from .rules import Village

__all__ = ["Village"]
