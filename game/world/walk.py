"""Rays against a map, by walking the terrain's own grid.

Each cell knows the height of the tallest thing in it, so a ray that passes above costs one
comparison. Only a ray that dips below is tested against the cell's two triangles and its boxes.
A ray is at `origin + t * direction` at time t.
"""

import math
from typing import Any

import numpy as np

from ...net.kernels import inline, kernel
from ..physics.vectors import Vector
from .exact import Floats
from .grid import Grid
from .horizon import WORTHWHILE, at_risk, survey
from .slabs import Interval, first_face, inverse, overlap, row_of, slab

_NUDGE = 1e-9


@kernel(_nrt=False, nogil=True, fastmath={"contract", "nnan", "nsz"})
def walk_rays(
    grid: Grid, origins: Floats, directions: Floats, speeds: Floats, max_range: float, horizon: Floats, ranges: Floats
) -> None:
    """Fill `ranges`. There is one origin for all rays, or one for each. `horizon` is scratch space."""
    per_metre, middle, first = 1 / grid.cell, grid.cells / 2, 0
    while first < len(directions):
        origin = row_of(origins, first)
        stop = first + 1 if len(origins) > 1 else len(directions)
        while stop < len(origins) and row_of(origins, stop) == origin:
            stop += 1
        eye = origin[0] * per_metre + middle, origin[1] * per_metre + middle, origin[2]
        columns = survey(grid, eye, max_range, horizon) if stop - first >= WORTHWHILE else 0
        near_rim = max(abs(origin[0]), abs(origin[1])) + max_range >= middle * grid.cell
        for ray in range(np.uint64(first), np.uint64(stop)):
            direction = row_of(directions, ray)
            velocity = direction[0] * per_metre, direction[1] * per_metre, direction[2]
            limit = max_range / speeds[ray]
            span = at_risk(horizon, columns, eye, velocity, limit) if columns else (0.0, limit)
            if near_rim:
                span = _inland(middle, eye, velocity, span)
            time = _walk(grid, origin, direction, eye, velocity, span) if span[0] <= span[1] else math.inf
            ranges[ray] = time * speeds[ray]
        first = stop


@inline
def _inland(middle: float, eye: Vector, velocity: Vector, span: Interval) -> Interval:
    """The part of a span of time for which the ray is over the map."""
    along_u = slab(eye[0] - middle, middle - _NUDGE, inverse(velocity[0]))
    return overlap(along_u, slab(eye[1] - middle, middle - _NUDGE, inverse(velocity[1])), span)


@inline
def _walk(grid: Grid, origin: Vector, direction: Vector, eye: Vector, velocity: Vector, span: Interval) -> float:
    """The time of the first hit. `eye` and `velocity` are the same ray in u, v and z."""
    (u, v, z), (du, dv, dz), (start, end) = eye, velocity, span
    per_u, per_v = inverse(du), inverse(dv)
    i, j = min(max(int(u + start * du), 0), grid.cells - 1), min(max(int(v + start * dv), 0), grid.cells - 1)
    east, north = per_u > 0, per_v > 0
    step_u, step_v = (1 if east else -1), (grid.cells if north else -grid.cells)
    next_u, next_v = (i + east - u) * per_u, (j + north - v) * per_v

    row, t, near_z, side, nearest = j * grid.cells + i, start, z + start * dz, 1.0, math.inf
    while np.uint64(row) < np.uint64(len(grid.tops)):
        leave = min(min(next_u, next_v), end)
        far_z = z + leave * dz
        low = min(near_z, far_z)
        if low <= grid.tops[np.uint64(row)]:
            ground = grid.ground[np.uint64(row)]
            if low <= ground["top"]:
                time, side = _ground(ground, eye, velocity, (t, leave), side, t == start)
                nearest = min(nearest, time)
            for index in range(
                np.uint64(grid.first_solid[np.uint64(row)]), np.uint64(grid.first_solid[np.uint64(row + 1)])
            ):
                solid = grid.solids[index]
                if solid["top"] < low:
                    break
                if solid["bottom"] <= max(near_z, far_z):
                    nearest = min(nearest, _solid(solid, origin, direction))
            if nearest <= leave:
                return nearest
        if leave >= end:
            break
        t, near_z = leave, far_z
        if next_u < next_v:
            row, next_u = row + step_u, next_u + abs(per_u)
        else:
            row, next_v = row + step_v, next_v + abs(per_v)
    return math.inf


@inline
def _ground(cell: Any, eye: Vector, velocity: Vector, span: Interval, side: float, first: bool) -> tuple[float, float]:
    """When the ray crosses a cell's triangles, and which side of the terrain it is on.

    Comparing with the side on which the ray began, rather than at the cell's edge, leaves no cracks.
    """
    (u, v, z), (du, dv, dz), (enter, leave) = eye, velocity, span
    above = z - cell["base"] - cell["per_u"] * u - cell["per_v"] * v
    climb = dz - cell["per_u"] * du - cell["per_v"] * dv
    offset, drift = u - v - cell["diagonal"], du - dv
    # The ray's height over the ground is linear in time on each side of the diagonal.
    fold = min(max(-offset * inverse(drift), enter), leave)
    at_entry = above + climb * enter - cell["crease"] * abs(offset + drift * enter)
    at_fold = above + climb * fold - cell["crease"] * abs(offset + drift * fold)
    at_exit = above + climb * leave - cell["crease"] * abs(offset + drift * leave)
    if first and at_entry < -_NUDGE:
        side = -1.0
    if side * at_fold < -_NUDGE:
        return enter + (fold - enter) * abs(at_entry) / (abs(at_entry) + abs(at_fold)), side
    if side * at_exit < -_NUDGE:
        return fold + (leave - fold) * abs(at_fold) / (abs(at_fold) + abs(at_exit)), side
    return math.inf, side


@inline
def _solid(box: Any, origin: Vector, direction: Vector) -> float:
    x, y, cos, sin = origin[0] - box["x"], origin[1] - box["y"], box["cos"], box["sin"]
    forward = slab(cos * x + sin * y, box["length"], inverse(cos * direction[0] + sin * direction[1]))
    left = slab(cos * y - sin * x, box["width"], inverse(cos * direction[1] - sin * direction[0]))
    up = slab(origin[2] - (box["top"] + box["bottom"]) / 2, (box["top"] - box["bottom"]) / 2, inverse(direction[2]))
    return first_face(overlap(forward, left, up))
