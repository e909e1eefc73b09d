"""The dome of the sky, and the ranges on the horizon."""

import numpy as np
from panda3d.core import NodePath, OmniBoundingVolume

from ..world.noise import ridged
from . import textures
from .graphics import dress
from .mesh import geometry, grid_faces


def build_sky() -> NodePath:
    """Drawn after everything solid, so that it costs only the pixels left over."""
    sky = NodePath("sky")
    azimuth, elevation = np.meshgrid(np.linspace(0, 2 * np.pi, 37), np.radians(90 * np.linspace(0.0, 1, 17) ** 3))
    elevation[0] = -0.1  # sky.vert lowers this ring to meet the ground.
    layers = [_band(azimuth, elevation, np.zeros((*azimuth.shape, 4)))]
    azimuth = np.tile(np.linspace(0, 2 * np.pi, 241), (2, 1))
    for seed, (height, strength) in enumerate([(0.075, 0.22), (0.045, 0.36)]):
        crest = height * ridged(3 * np.cos(azimuth[0]), 3 * np.sin(azimuth[0]), 10 * seed, 4)
        colour = np.zeros((*azimuth.shape, 4)) + np.array([[(1.15, 0.93, 0.81, 0)], [(1.15, 0.93, 0.81, strength)]])
        layers.append(_band(azimuth, np.stack([np.zeros_like(crest), crest]), colour))
    for order, layer in enumerate(layers):
        layer.reparent_to(sky)
        layer.set_bin("fixed", order)
    dress(sky, "sky", "sky")
    sky.set_shader_input("clouds", textures.clouds())
    sky.set_two_sided(True)
    sky.set_depth_write(False)
    sky.node().set_bounds(OmniBoundingVolume())
    sky.node().set_final(True)
    return sky


def _band(azimuth: np.ndarray, elevation: np.ndarray, colour: np.ndarray) -> NodePath:
    rays = np.stack([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)], -1)
    return NodePath(
        geometry("sky", grid_faces(*azimuth.shape), vertex=rays.reshape(-1, 3), albedo=colour.reshape(-1, 4))
    )
