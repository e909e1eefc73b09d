"""The `digital-battle` command."""

from .app import main

__all__ = ["main"]
