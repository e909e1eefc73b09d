"""Panda3D's compiled modules, which carry no type information."""

from importlib import import_module
from typing import Any

core: Any = import_module("panda3d.core")
bullet: Any = import_module("panda3d.bullet")
