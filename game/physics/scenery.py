"""Keeps in a Bullet world just the terrain tiles, boxes and models that are near its bodies."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from .ground import Ground
from .panda import bullet, core

SCENERY, BODIES = core.BitMask32(0b01), core.BitMask32(0b11)
Piece = tuple[int, int] | int  # a tile, or the index of an obstacle


class Scenery:
    def __init__(self, ground: Ground, world: Any) -> None:
        self._ground, self._world = ground, world
        self._attached: dict[Piece, Any] = {}
        self._patches: set[tuple[int, int]] = set()

    def cover(self, patches: Iterable[tuple[int, int]]) -> None:
        """A patch is two tiles by two, named after the one to its south-west."""
        if (patches := set(patches)) == self._patches:
            return
        self._patches = patches
        tiles = sorted({(i + di, j + dj) for i, j in patches for di in (0, 1) for dj in (0, 1)})
        wanted: dict[Piece, None] = dict.fromkeys(
            [*tiles, *(b for tile in tiles for b in self._ground.boxes_in(*tile))]
        )
        for piece in [piece for piece in self._attached if piece not in wanted]:
            self._world.remove(self._attached.pop(piece))
        for piece in wanted:
            if piece not in self._attached:
                node = self._attached[piece] = bullet.BulletRigidBodyNode("scenery")
                shape, transform = (
                    _solid(self._ground, piece) if isinstance(piece, int) else _tile(self._ground, *piece)
                )
                node.add_shape(shape)
                node.set_transform(transform)
                node.set_friction(1.0)  # Bullet multiplies the two sides' values, so the body's own decides
                node.set_into_collide_mask(SCENERY)
                self._world.attach(node)


def box_shape(half: Iterable[float]) -> Any:
    half = tuple(half)
    shape = bullet.BulletBoxShape(half)
    shape.set_margin(min(0.02, min(half) / 2))  # the margin rounds the edges off, inside the box
    return shape


def _solid(ground: Ground, index: int) -> tuple[Any, Any]:
    if index >= len(ground.map.boxes):
        return _model(ground.map.models[index - len(ground.map.boxes)])
    box = ground.map.boxes[index]
    turn = (math.degrees(box["heading"]), 0, 0)
    return box_shape(box["half"].tolist()), core.TransformState.make_pos_hpr(tuple(box["centre"].tolist()), turn)


@lru_cache(maxsize=256)
def _model(model: Any) -> tuple[Any, Any]:
    centre, mesh = model.bounds["centre"][0], bullet.BulletTriangleMesh()
    for corners in (model.corners - centre).tolist():
        mesh.add_triangle(*map(tuple, corners))
    return _surface(mesh), core.TransformState.make_pos(tuple(centre.tolist()))


def _surface(mesh: Any) -> Any:
    shape = bullet.BulletTriangleMeshShape(mesh, dynamic=False)
    shape.set_margin(0.0)
    return shape


@lru_cache(maxsize=512)
def _tile(ground: Ground, i: int, j: int) -> tuple[Any, Any]:
    """The map's own triangles, about the tile's corner so that float32 holds them well."""
    world, count = ground.map, ground.cells_per_tile
    corner = np.add(world.corner, np.multiply((i, j), ground.tile))
    offsets = np.stack(np.meshgrid(*[np.arange(count + 1) * ground.spacing] * 2), axis=-1).reshape(-1, 2)
    far_corner = np.add(world.corner, np.subtract(world.heights.shape[::-1], 1) * world.cell)
    heights = world.height_at(np.clip(corner + offsets, world.corner, far_corner))
    points = [core.Point3(*point) for point in np.column_stack([offsets, heights - heights[0]]).tolist()]
    mesh = bullet.BulletTriangleMesh()
    for row in range(count):
        for first in range(row * (count + 1), row * (count + 1) + count):
            mesh.add_triangle(points[first], points[first + 1], points[first + count + 2])
            mesh.add_triangle(points[first], points[first + count + 2], points[first + count + 1])
    return _surface(mesh), core.TransformState.make_pos((*corner.tolist(), float(heights[0])))
