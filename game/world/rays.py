"""Casting rays at a map with vehicles in it, or at any triangle mesh."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...net.kernels import kernel
from .exact import Floats
from .grid import Grid
from .hierarchy import build_hierarchy, cast_at_hierarchy
from .horizon import blank_horizon
from .walk import walk_rays

_FARTHEST = 1e9


class Bodies(NamedTuple):
    """Moving boxes: (n, 3) centres, (n, 4) unit quaternions w, x, y, z, and (n, 3) half sizes."""

    position: Floats
    rotation: Floats
    half: Floats


class Rays(NamedTuple):
    """Checked rays, as the kernels take them. `speeds` are the directions' lengths."""

    origins: Floats
    directions: Floats
    speeds: Floats
    max_range: float


class Mesh:
    """Any triangles, ready for rays: (v, 3) vertices, and (f, 3) faces that number them from 0."""

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        points, faces = _vectors(vertices, "vertices"), np.asarray(faces)
        if not (np.abs(points) < _FARTHEST).all():
            raise ValueError(f"vertices must be finite, and within {_FARTHEST:g} m of the origin")
        if faces.ndim != 2 or faces.shape[1] != 3 or not len(faces) or faces.dtype.kind not in "iu":
            raise ValueError(f"faces must be integers of shape (f, 3) with f > 0, not {faces.dtype} {faces.shape}")
        if faces.min() < 0 or faces.max() >= len(points):
            raise ValueError(f"faces must number the {len(points)} vertices from 0 to {len(points) - 1}")
        triangles = points[faces]
        low, high = triangles.min(axis=1), triangles.max(axis=1)
        self.tree = build_hierarchy(triangles.reshape(-1, 9), (low + high) / 2, (high - low) / 2)

    def cast_rays(self, origins: ArrayLike, directions: ArrayLike, max_range: float = math.inf) -> Floats:
        """As `Map.cast_rays`. Triangles are hit from either side."""
        rays = _checked(origins, directions, max_range)
        ranges = np.full(len(rays.directions), math.inf)
        cast_at_hierarchy(self.tree, *rays, ranges)
        return ranges


def cast_at_map(
    grid: Grid, models: Mesh | None, origins: ArrayLike, directions: ArrayLike, max_range: float, bodies: Bodies | None
) -> Floats:
    """The static world first, since what it hides need not be sought among the bodies."""
    rays = _checked(origins, directions, max_range)
    ranges = np.empty(len(rays.directions))
    walk_rays(grid, *rays, blank_horizon(), ranges)
    if models:
        cast_at_hierarchy(models.tree, *rays, ranges)
    if bodies is not None and len(bodies.position):
        shapes = np.concatenate(
            (bodies.position, bodies.half, bodies.rotation), axis=1, out=np.empty((len(bodies.half), 10))
        )
        radii = np.sqrt((bodies.half * bodies.half).sum(axis=1)).repeat(3).reshape(-1, 3)
        cast_at_hierarchy(build_hierarchy(shapes, shapes[:, :3].copy(), radii), *rays, ranges)
    return ranges


def _checked(origins: ArrayLike, directions: ArrayLike, max_range: float) -> Rays:
    starts, aims = _vectors(origins, "origins"), _vectors(directions, "directions")
    if len(starts) != len(aims) and len(starts) != 1:
        if len(aims) != 1:
            raise ValueError(f"There are {len(starts)} origins for {len(aims)} directions. Give one, or one each.")
        aims = aims.repeat(len(starts), axis=0)
    if not isinstance(max_range, int | float | np.number) or not max_range > 0:
        raise ValueError(f"max_range must be a number above 0, not {max_range!r}")
    speeds = np.empty(len(aims))
    if not _measure(starts.ravel(), aims.ravel(), speeds):
        if not (np.abs(starts) < _FARTHEST).all():
            raise ValueError(f"origins must be finite, and within {_FARTHEST:g} m of the map")
        ray = int(np.argmin((speeds > 1 / _FARTHEST) & (speeds < _FARTHEST)))
        raise ValueError(f"directions must be finite and not zero, but number {ray} is {aims[ray].tolist()}")
    return Rays(starts, aims, speeds, min(float(max_range), 10 * _FARTHEST))


def _vectors(values: ArrayLike, name: str) -> Floats:
    """An (n, 3) array of the one type that the kernels are compiled for."""
    try:
        array = np.ascontiguousarray(values, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be an array of numbers") from None
    if array.ndim > 2 or array.shape[-1] != 3:
        raise ValueError(f"{name} must have shape (n, 3) or (3,), not {array.shape}")
    return (array if array.flags.writeable and array.flags.aligned else array.copy()).reshape(-1, 3)


@kernel(_nrt=False, nogil=True)
def _measure(origins: Floats, directions: Floats, speeds: Floats) -> bool:
    """Fill `speeds`, and say whether every number is usable. A NaN fails each comparison.

    The arrays are flat, since loops with a known stride compile to vector instructions.
    """
    faults = 0
    for index in range(len(origins)):
        faults += not abs(origins[index]) < _FARTHEST
    for ray in range(len(speeds)):
        x, y, z = directions[3 * ray], directions[3 * ray + 1], directions[3 * ray + 2]
        speeds[ray] = speed = math.sqrt(x * x + y * y + z * z)
        faults += not (speed > 1 / _FARTHEST) & (speed < _FARTHEST)
    return faults == 0
