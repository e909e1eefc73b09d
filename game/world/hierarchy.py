"""Rays against loose shapes, triangles or freely turned boxes, through a bounding volume hierarchy.

A triangle's row holds its three corners. A box's holds its centre, its half sizes and its quaternion.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...net.kernels import inline, kernel
from ..physics.vectors import Vector, cross, dot, sub, to_body
from .exact import Floats
from .slabs import inverse, overlap, row_of, slab

_LEAF = 2
_MAX_DEPTH = 48
_BOX_COLUMNS = 10
_HAIR = 1e-9


class Hierarchy(NamedTuple):
    """Node 0 is the root. A node with no children is a leaf."""

    shapes: Floats
    order: NDArray[np.int64]  # rows of `shapes`, grouped by leaf
    centres: Floats
    halves: Floats
    links: NDArray[np.int64]  # first of two children or 0; the axis that parts them; span in `order`; depth


def build_hierarchy(shapes: Floats, centres: Floats, halves: Floats) -> Hierarchy:
    """Index at least one shape, given each one's axis-aligned bounds."""
    room = 2 * len(shapes)
    tree = Hierarchy(
        shapes, np.arange(len(shapes)), np.empty((room, 3)), np.empty((room, 3)), np.zeros((room, 5), np.int64)
    )
    _subdivide(tree, centres, halves)
    return tree


def cast_at_hierarchy(
    tree: Hierarchy, origins: Floats, directions: Floats, speeds: Floats, max_range: float, ranges: Floats
) -> None:
    """Shorten each of `ranges` to the nearest shape in its way."""
    _descend(tree, origins, directions, speeds, max_range, np.empty(_MAX_DEPTH + 2, np.int64), ranges)


@kernel(_nrt=False, nogil=True)
def _subdivide(tree: Hierarchy, centres: Floats, halves: Floats) -> None:
    """Halve each node across the axis along which its shapes' centres spread most."""
    order, links = tree.order, tree.links
    links[0, 3], node, nodes = len(order), 0, 1
    while node < nodes:
        first, stop, depth = links[node, 2], links[node, 3], links[node, 4]
        widest, plane = 0.0, 0.0
        for axis in range(3):
            low, high, least, most = math.inf, -math.inf, math.inf, -math.inf
            for slot in range(first, stop):
                centre, half = centres[order[slot], axis], halves[order[slot], axis]
                low, high = min(low, centre - half), max(high, centre + half)
                least, most = min(least, centre), max(most, centre)
            tree.centres[node, axis], tree.halves[node, axis] = (low + high) / 2, (high - low) / 2 + 1e-6
            if most - least > widest:
                widest, plane, links[node, 1] = most - least, (least + most) / 2, axis
        split = first
        for slot in range(first, stop):
            if centres[order[slot], links[node, 1]] < plane:
                order[slot], order[split] = order[split], order[slot]
                split += 1
        if stop - first > _LEAF and first < split < stop and depth < _MAX_DEPTH:
            links[node, 0] = nodes
            links[nodes, 2], links[nodes, 3], links[nodes, 4] = first, split, depth + 1
            links[nodes + 1, 2], links[nodes + 1, 3], links[nodes + 1, 4] = split, stop, depth + 1
            nodes += 2
        node += 1


@kernel(_nrt=False, nogil=True, fastmath={"nnan", "nsz"})
def _descend(
    tree: Hierarchy,
    origins: Floats,
    directions: Floats,
    speeds: Floats,
    max_range: float,
    stack: NDArray[np.int64],
    ranges: Floats,
) -> None:
    shapes, links = tree.shapes, tree.links
    for ray in range(len(directions)):
        origin, direction = row_of(origins, ray if len(origins) > 1 else 0), row_of(directions, ray)
        slowness = inverse(direction[0]), inverse(direction[1]), inverse(direction[2])
        nearest = min(ranges[ray], max_range) / speeds[ray]
        stack[0], waiting = 0, 1
        while waiting:
            waiting -= 1
            node = np.uint64(stack[np.uint64(waiting)])
            enter, leave = _within(sub(origin, row_of(tree.centres, node)), row_of(tree.halves, node), slowness)
            if max(enter, 0.0) > min(leave, nearest):
                continue
            child = links[node, 0]
            if child > 0:
                backwards = directions[ray, links[node, 1]] < 0
                stack[waiting], stack[waiting + 1] = child + 1 - backwards, child + backwards
                waiting += 2
                continue
            for slot in range(links[node, 2], links[node, 3]):
                row = np.uint64(tree.order[slot])
                boxes = shapes.shape[1] == _BOX_COLUMNS
                time = _box(shapes, row, origin, direction) if boxes else _triangle(shapes, row, origin, direction)
                if 0 <= time <= nearest:
                    nearest, ranges[ray] = time, time * speeds[ray]


@inline
def _triangle(shapes: Floats, row: np.uint64, origin: Vector, direction: Vector) -> float:
    """Moeller and Trumbore's test, from either side. A miss is negative."""
    corner = row_of(shapes, row)
    first = sub((shapes[row, 3], shapes[row, 4], shapes[row, 5]), corner)
    second = sub((shapes[row, 6], shapes[row, 7], shapes[row, 8]), corner)
    offset, normal = sub(origin, corner), cross(first, second)
    approach, moment = -dot(direction, normal), cross(offset, direction)
    if approach == 0:
        return -1.0
    u, v = dot(second, moment) / approach, -dot(first, moment) / approach
    return dot(offset, normal) / approach if min(u, v) >= -_HAIR and u + v <= 1 + _HAIR else -1.0


@inline
def _box(shapes: Floats, row: np.uint64, origin: Vector, direction: Vector) -> float:
    """The way in. It is negative for a miss, and from within, so that a vehicle does not see itself."""
    rotation = shapes[row, 6], shapes[row, 7], shapes[row, 8], shapes[row, 9]
    offset, along = to_body(rotation, sub(origin, row_of(shapes, row))), to_body(rotation, direction)
    half = shapes[row, 3], shapes[row, 4], shapes[row, 5]
    enter, leave = _within(offset, half, (inverse(along[0]), inverse(along[1]), inverse(along[2])))
    return enter if enter <= leave else -1.0


@inline
def _within(offset: Vector, half: Vector, slowness: Vector) -> tuple[float, float]:
    return overlap(
        slab(offset[0], half[0], slowness[0]),
        slab(offset[1], half[1], slowness[1]),
        slab(offset[2], half[2], slowness[2]),
    )
