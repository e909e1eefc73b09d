"""Where a ray meets a box, as kernels compute it."""

import math
from typing import Any

from ...net.kernels import inline
from ..physics.vectors import Vector
from .exact import Floats

Interval = tuple[float, float]


@inline
def inverse(speed: float) -> float:
    """1 / speed, kept finite so that a ray lying in a slab's face gives no NaN."""
    return 1.0 / (speed + 1e-100)


@inline
def slab(offset: float, half: float, slowness: float) -> Interval:
    """When a ray, `offset` from the middle of a slab, enters and leaves it."""
    middle, spread = -offset * slowness, half * abs(slowness)
    return middle - spread, middle + spread


@inline
def overlap(a: Interval, b: Interval, c: Interval) -> Interval:
    """The time spent in three slabs at once. It is empty if it ends before it starts."""
    return max(max(a[0], b[0]), c[0]), min(min(a[1], b[1]), c[1])


@inline
def first_face(inside: Interval) -> float:
    """The time of the next face: the way in, or from within, the way out."""
    enter, leave = inside
    return math.inf if enter > leave or leave <= 0 else enter if enter >= 0 else leave


@inline
def row_of(vectors: Floats, row: Any) -> Vector:
    return vectors[row, 0], vectors[row, 1], vectors[row, 2]
