"""The static world: terrain, roads and buildings, generated from a map file and a seed."""

from .boxes import BOX, Material
from .generation import load_map
from .map import Map
from .rays import Bodies, Mesh
from .roads import Road

__all__ = ["BOX", "Bodies", "Map", "Material", "Mesh", "Road", "load_map"]
