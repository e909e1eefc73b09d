"""Faceted shapes as NumPy arrays, and their conversion to Panda3D geometry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike
from panda3d.core import (
    Geom,
    GeomNode,
    GeomTriangles,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    InternalName,
)

Colour = tuple[float, float, float] | tuple[float, float, float, float]
"""Red, green, blue and, optionally, how much of the player's colour tints it."""


class Motion(IntEnum):
    """How body.vert moves a part about its pivot. Rotor n follows pose channel n."""

    FIXED = 0
    ROTOR = 1
    WHEEL = 5
    STEERED_WHEEL = 6
    LIMB = 7
    OPPOSITE_LIMB = 8


@dataclass(frozen=True)
class Mesh:
    """Loose four-cornered faces, anticlockwise from outside. A triangle repeats its last corner."""

    corners: np.ndarray  # (n, 4, 3)
    colours: np.ndarray  # (n, 4)
    joints: np.ndarray  # (n, 4): pivot and Motion

    def __add__(self, other: "Mesh") -> "Mesh":
        return join([self, other])

    def moved(self, offset: ArrayLike) -> "Mesh":
        """Shift the faces and their pivots."""
        shift = np.append(offset, 0.0)
        return replace(self, corners=self.corners + shift[:3], joints=self.joints + shift)

    def scaled(self, factor: ArrayLike) -> "Mesh":
        """Stretch about the origin."""
        stretch = np.append(np.broadcast_to(factor, 3), 1.0)
        return replace(self, corners=self.corners * stretch[:3], joints=self.joints * stretch)

    def copies(self, positions: ArrayLike, headings: ArrayLike, scales: ArrayLike = 1.0) -> "Mesh":
        """A rigid mesh stretched, turned anticlockwise about z and shifted, once for each heading."""
        turn = np.reshape(headings, (-1, 1, 1))
        x, y, z = np.moveaxis(self.corners * np.atleast_2d(scales)[:, None, None], -1, 0)
        turned = np.broadcast_arrays(np.cos(turn) * x - np.sin(turn) * y, np.sin(turn) * x + np.cos(turn) * y, z)
        corners = np.stack(turned, axis=-1) + np.reshape(positions, (-1, 1, 1, 3))
        return quads(corners, np.tile(self.colours, (len(turn), 1)))

    def only(self, faces: np.ndarray) -> "Mesh":
        """The chosen faces."""
        return Mesh(self.corners[faces], self.colours[faces], self.joints[faces])

    def two_sided(self) -> "Mesh":
        """Visible from behind too."""
        return self + replace(self, corners=self.corners[:, ::-1])

    def paired(self) -> "Mesh":
        """This rigid mesh and its mirror image on the other side."""
        return self + replace(self, corners=self.corners[:, ::-1] * (1, -1, 1))

    def jointed(self, motion: int) -> "Mesh":
        """Let the mesh move about the origin."""
        return replace(self, joints=np.tile([0.0, 0.0, 0.0, motion], (len(self.corners), 1)))

    def node(self, name: str, shade: np.ndarray | None = None) -> GeomNode:
        """The mesh as a node, with flat normals. `shade` is (n, 4) and darkens each corner."""
        a, b, c, d = self.corners.transpose(1, 0, 2)
        halves = np.arange(len(a) * 4).reshape(-1, 4)[:, [(0, 1, 2), (0, 2, 3)]]
        albedo = self.colours.repeat(4, axis=0)
        if shade is not None:
            albedo[:, :3] *= shade.reshape(-1, 1)
        return geometry(
            name,
            halves[np.column_stack([(a != b).any(axis=1), (c != d).any(axis=1)])],
            vertex=self.corners.reshape(-1, 3),
            facing=unit(np.cross(c - a, d - b)).repeat(4, axis=0),
            albedo=albedo,
            joint=self.joints.repeat(4, axis=0),
        )


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors scaled to length one along the last axis; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def join(meshes: Sequence[Mesh]) -> Mesh:
    """Many meshes as one."""
    return Mesh(
        np.concatenate([mesh.corners for mesh in meshes]),
        np.concatenate([mesh.colours for mesh in meshes]),
        np.concatenate([mesh.joints for mesh in meshes]),
    )


def quads(corners: ArrayLike, colour: ArrayLike) -> Mesh:
    """Rigid faces in one colour, or in one colour each."""
    corners, colour = np.asarray(corners, float).reshape(-1, 4, 3), np.asarray(colour)
    colours = np.zeros((len(corners), 4))
    colours[:, : colour.shape[-1]] = colour
    return Mesh(corners, colours, np.zeros((len(corners), 4)))


def loft(rings: ArrayLike, colour: Colour) -> Mesh:
    """A closed skin over convex rings, each anticlockwise as seen from the next."""
    rings = np.asarray(rings, float)
    ahead = np.roll(rings, -1, axis=1)
    sides = np.stack([rings[:-1], ahead[:-1], ahead[1:], rings[1:]], axis=2)
    last = rings.shape[1] - 1
    fan = np.array([(0, i, i + 1, min(i + 2, last)) for i in range(1, last, 2)])
    return quads(sides, colour) + quads([rings[0, ::-1][fan], rings[-1][fan]], colour)


def box(centre: ArrayLike, half: ArrayLike, colour: Colour) -> Mesh:
    """An upright box."""
    square = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    return loft([[(x, y, z) for x, y in square] for z in (-1, 1)], colour).scaled(half).moved(centre)


def lathe(
    start: ArrayLike,
    end: ArrayLike,
    profile: Sequence[tuple[float, float]],
    colour: Colour,
    sides: int = 8,
) -> Mesh:
    """A turned shape: `profile` lists (fraction of the way from start to end, radius)."""
    axis = np.subtract(end, start, dtype=float)
    across = unit(np.cross(axis, (1, 0, 0) if abs(unit(axis)[2]) > 0.9 else (0, 0, 1)))
    angle = (np.arange(sides)[:, None] + 0.5) * 2 * np.pi / sides
    circle = np.cos(angle) * across + np.sin(angle) * np.cross(unit(axis), across)
    return loft([np.add(start, t * axis) + radius * circle for t, radius in profile], colour)


def rod(start: ArrayLike, end: ArrayLike, radius: float, colour: Colour, sides: int = 6) -> Mesh:
    """A straight prism."""
    return lathe(start, end, [(0, radius), (1, radius)], colour, sides)


def hull(stations: Sequence[tuple[float, float, float, float]], colour: Colour) -> Mesh:
    """A chamfered shell through (x, half width, bottom, top) stations, tail first."""
    rings = []
    for x, width, low, high in stations:
        cut = 0.6 * min(width, (high - low) / 2)
        left = [(width - cut, low), (width, low + cut), (width, high - cut), (width - cut, high)]
        rings.append([(x, y, z) for y, z in left] + [(x, -y, z) for y, z in left[::-1]])
    return loft(rings, colour)


def grid_faces(rows: int, columns: int) -> np.ndarray:
    """Triangles over a row-major grid of points, split along the map's own diagonal."""
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return (first + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)


def geometry(name: str, faces: np.ndarray, **attributes: np.ndarray) -> GeomNode:
    """Indexed triangles whose (n, k) attributes reach the shader under their names."""
    layout = GeomVertexArrayFormat()
    for key, values in attributes.items():
        contents = Geom.C_point if key == "vertex" else Geom.C_other
        layout.add_column(InternalName.make(key), values.shape[1], Geom.NT_float32, contents)
    vertices = GeomVertexData(name, GeomVertexFormat.register_format(layout), Geom.UH_static)
    table = np.concatenate(list(attributes.values()), axis=1, dtype=np.float32)
    vertices.modify_array_handle(0).copy_data_from(table.tobytes())
    indices = GeomTriangles(Geom.UH_static)
    indices.set_index_type(Geom.NT_uint32)
    indices.modify_vertices().modify_handle().copy_data_from(faces.astype(np.uint32).tobytes())
    geom = Geom(vertices)
    geom.add_primitive(indices)
    node = GeomNode(name)
    node.add_geom(geom)
    return node
