"""The mission's `auto` brains. They know only what `senses` tells them, so any of them can be copied and changed."""

from .robot import Robot
from .scout import Scout
from .strike import Striker
from .supply import Supplier

__all__ = ["Robot", "Scout", "Striker", "Supplier"]
