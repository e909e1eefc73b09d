"""Gamepads through SDL, plugged in and out at any time."""

from .pads import Gamepads

__all__ = ["Gamepads"]
