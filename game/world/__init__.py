"""The static world: terrain, roads and buildings, generated from a map file and a seed."""

from .boxes import BOX, Material
from .generation import build_map, load_map
from .gltf import read_map
from .map import Map
from .rays import Bodies, Mesh
from .roads import Road

__all__ = ["BOX", "Bodies", "Map", "Material", "Mesh", "Road", "build_map", "load_map", "read_map"]
