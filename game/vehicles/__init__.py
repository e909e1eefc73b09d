"""Kinds of vehicle, their definitions, and the fleets through which callers use them."""

from .fleet import Fleet
from .vehicle import Definition, Vehicle, load_definition

__all__ = ["Definition", "Fleet", "Vehicle", "load_definition"]
