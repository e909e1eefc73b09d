"""The skyline round one point, which spares a lidar's rays most of their walk.

A ray's major axis is the one of u and v along which it moves faster. Directions are sorted into
wedges: four faces, by the major axis and its sign, each cut by the ray's drift along the other axis.
For each wedge and each column of cells along the major axis, the table holds the slope above which
a ray clears everything there. A ray then walks only from the first column it may hit to the last.
"""

import math

import numpy as np

from ...net.kernels import inline
from ..physics.vectors import Vector
from .exact import Floats
from .grid import Grid
from .slabs import Interval

_CUTS = 16
_COLUMNS = 63
_STEEPEST = _COLUMNS
_HAIR = 1e-9

WORTHWHILE = 1000
"""Rays from one point that repay the cost of its table."""


def blank_horizon() -> Floats:
    """Room for a table. Each wedge's row ends with the greatest of its slopes."""
    return np.empty((4 * _CUTS, _COLUMNS + 1))


@inline
def _cell(grid: Grid, coordinate: float) -> int:
    return int(min(max(coordinate, 0.0), grid.cells - 1.0))


@inline
def survey(grid: Grid, eye: Vector, max_range: float, horizon: Floats) -> int:
    """Fill the table for an eye at (u, v, z). Returns how many columns it covers."""
    u, v, z = eye
    columns = int(min(max_range / grid.cell + 2, _COLUMNS))
    horizon[:, _STEEPEST] = -math.inf
    for face in range(4):
        major, minor, major_stride, minor_stride = (u, v, 1, grid.cells) if face < 2 else (v, u, grid.cells, 1)
        sign = -1.0 if face % 2 else 1.0
        done = _fraction(sign * major)
        for column in range(columns):
            near, far = max(column - done, 0.0), column + 1 - done
            row = _cell(grid, major + sign * (column + 0.5 - done)) * major_stride
            per_near, per_far = 1 / (near + _HAIR), 1 / far
            for cut in range(_CUTS):
                right, left = 2 * cut / _CUTS - 1 - _HAIR, 2 * (cut + 1) / _CUTS - 1 + _HAIR
                first = _cell(grid, minor + right * (near if right > 0 else far))
                last = _cell(grid, minor + left * (far if left > 0 else near))
                top = grid.tops[np.uint64(row + last * minor_stride)]
                for side in range(first, last):
                    top = max(top, grid.tops[np.uint64(row + side * minor_stride)])
                slope, wedge = max((top - z) * per_near, (top - z) * per_far), np.uint64(face * _CUTS + cut)
                horizon[wedge, np.uint64(column)] = slope
                horizon[wedge, _STEEPEST] = max(horizon[wedge, _STEEPEST], slope)
    return columns


@inline
def at_risk(horizon: Floats, columns: int, eye: Vector, velocity: Vector, end: float) -> Interval:
    """The part of the time up to `end` in which a ray from the eye may hit something."""
    du, dv, dz = velocity
    face, major, ahead, aside = (0, eye[0], du, dv) if abs(du) >= abs(dv) else (2, eye[1], dv, du)
    if abs(ahead) < 1e-100:
        return 0.0, end
    per_column, done = 1 / abs(ahead), _fraction(major if ahead > 0 else -major)
    cut = min(int((aside * per_column + 1) * (_CUTS / 2)), _CUTS - 1)
    wedge, slope = np.uint64((face + (ahead < 0)) * _CUTS + cut), dz * per_column

    first = 0 if slope <= horizon[wedge, _STEEPEST] else columns
    while first < columns and slope > horizon[wedge, np.uint64(first)]:
        first += 1
    if first < columns and slope > 0 and end <= (columns - done) * per_column:
        last = columns - 1
        while slope > horizon[wedge, np.uint64(last)]:
            last -= 1
        end = min(end, (last + 1 - done) * per_column)
    return max(first - done, 0.0) * per_column, end


@inline
def _fraction(value: float) -> float:
    return min(value - np.floor(value), 1 - _HAIR)
