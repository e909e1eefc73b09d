"""Gamepads through SDL, plugged in and out at any time."""

from .pads import Gamepads, diagnose

__all__ = ["Gamepads", "diagnose"]
