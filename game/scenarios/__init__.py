"""Scenarios: a TOML file of settings, and a class of rules that the file names."""

from .loading import built_in, pack, unpack
from .scenario import Observer, Role, Scenario, Settings, Start

__all__ = ["Observer", "Role", "Scenario", "Settings", "Start", "built_in", "pack", "unpack"]
