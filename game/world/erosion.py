"""Weathering of high ground: hard beds stand out as ledges, and running water cuts gullies through them."""

import numpy as np

from .exact import Floats, length, smoothstep
from .terrain import Terrain

_BED = 29.0  # m from one ledge to the next
_RUN = 24  # cells that water runs before it has soaked away
_STEPS = [(north, east) for north in (-1, 0, 1) for east in (-1, 0, 1) if north or east]


def erode(terrain: Terrain, foot: float, keep: Floats) -> None:
    """Wear the ground above the height `foot`, except where `keep` is 1."""
    heights = terrain.heights
    exposed = smoothstep(foot, foot + 22, heights) * (1 - keep)
    x, y = terrain.plan()
    beds = (heights + 0.03 * x - 0.02 * y) / _BED
    share = beds - np.floor(beds)
    cut = np.minimum(np.sqrt(_catchment(heights)) - 1, 7) * terrain.cell * 0.36
    wide = np.pad(cut, 1, "edge")
    cut = (2 * cut + wide[2:, 1:-1] + wide[:-2, 1:-1] + wide[1:-1, 2:] + wide[1:-1, :-2]) / 6
    heights += exposed * (0.5 * _BED * (smoothstep(0.12, 0.88, share) - share) - cut)


def _catchment(heights: Floats) -> Floats:
    """How many vertices drain through each, when all water takes the steepest way down."""
    side, wide = len(heights), np.pad(heights, 1, constant_values=np.inf)
    falls = [
        (heights - wide[1 + north : 1 + north + side, 1 + east : 1 + east + side]) / length(north, east)
        for north, east in _STEPS
    ]
    offsets = np.array([north * side + east for north, east in _STEPS])
    drains = np.max(falls, axis=0).ravel() > 0
    onward = np.arange(heights.size) + offsets[np.argmax(falls, axis=0)].ravel()
    water = np.ones(heights.size)  # Whole numbers, so the order of the sums does not matter.
    for _ in range(_RUN):
        water = 1.0 + np.bincount(onward[drains], water[drains], heights.size)
    return water.reshape(heights.shape).astype(np.float64)
