"""The map's terrain in tiles with levels of detail, and its roads draped over it."""

from itertools import pairwise, product

import numpy as np
from panda3d.core import GeomNode, LODNode, NodePath, TransparencyAttrib

from ..world import Map, Road
from ..world.exact import smoothstep
from ..world.noise import noise, rolling
from .graphics import shader
from .mesh import geometry, grid_faces, unit
from .sky import SUN

TILE_CELLS = 32
#: Every how many cells a level has a vertex, and the distance in cells up to which it is shown.
LEVELS = ((1, 62), (2, 190), (4, 1e6))
#: The map's edge heights carry on outwards, for drawing as for collision, this many metres.
APRON = 9000.0
VERGE = 1.8

SAND, PALE_SAND, GRAVEL = (0.87, 0.69, 0.46), (0.93, 0.79, 0.57), (0.76, 0.57, 0.41)
ROCK, PALE_ROCK = (0.62, 0.37, 0.28), (0.78, 0.54, 0.38)


def build_ground(world: Map) -> NodePath:
    """Terrain and roads."""
    rows, columns = world.heights.shape
    x, y = np.meshgrid(*(world.corner[axis] + world.cell * np.arange(n) for axis, n in enumerate((columns, rows))))
    points = np.stack([x, y, world.heights], axis=-1)
    rise_north, rise_east = np.gradient(world.heights, world.cell)
    normals = unit(np.stack([-rise_east, -rise_north, np.ones_like(x)], axis=-1))
    facing = np.dstack([normals, _sunshine(world, points)])
    vertices = np.pad(np.dstack([points, facing, _albedo(points, normals)]), ((1, 1), (1, 1), (0, 0)), "edge")
    vertices[:, [0, -1], 0] += (-APRON, APRON)
    vertices[[0, -1], :, 1] += np.array([[-APRON], [APRON]])

    ground = NodePath("ground")
    terrain = ground.attach_new_node("terrain")
    terrain.set_shader(shader("terrain", "terrain"))
    terrain.set_bin("opaque", 0)
    for (south, north), (west, east) in product(_spans(rows), _spans(columns)):
        terrain.attach_new_node(_tile(vertices[south : north + 1, west : east + 1], world.cell))
    for order, road in enumerate(sorted(world.roads, key=lambda road: road.kind == "road")):
        ribbon = ground.attach_new_node(_ribbon(world, road, facing))
        ribbon.set_shader(shader("road", "road"))
        ribbon.set_shader_input("paved", float(road.kind == "road"))
        ribbon.set_transparency(TransparencyAttrib.M_alpha)
        ribbon.set_depth_write(False)
        ribbon.set_bin("fixed", 10 + order)
    return ground


def _spans(count: int) -> list[tuple[int, int]]:
    """The first and last vertex of each tile along one side, aprons included."""
    return list(pairwise([0, *range(1, count, TILE_CELLS), count, count + 1]))


def _tile(vertices: np.ndarray, cell: float) -> LODNode:
    tile = LODNode("tile")
    tile.center = tuple(vertices[..., :3].mean(axis=(0, 1)))
    nearest = 0.0
    for step, reach in LEVELS:
        rows, columns = (np.r_[0, 0 : n - 1 : step, n - 1, n - 1] for n in vertices.shape[:2])
        grid = vertices[np.ix_(rows, columns)]
        # The doubled rim hangs down as a skirt, to hide the cracks between levels.
        grid[[0, -1], :, 2] -= 2 * cell
        grid[1:-1, [0, -1], 2] -= 2 * cell
        vertex, facing, albedo = np.split(grid.reshape(-1, 11), [3, 7], axis=1)
        tile.add_child(geometry("tile", grid_faces(*grid.shape[:2]), vertex=vertex, facing=facing, albedo=albedo))
        tile.add_switch(reach * cell, nearest)
        nearest = reach * cell
    return tile


def _sunshine(world: Map, points: np.ndarray) -> np.ndarray:
    """The share of the sun that clears the hills, with a soft edge."""
    clearance = np.full(points.shape[:2], np.inf)
    for reach in np.geomspace(2 * world.cell, 320, 14):
        towards = points + SUN * reach
        clearance = np.minimum(clearance, (towards[..., 2] - world.height_at(towards[..., :2])) / reach)
    return smoothstep(-0.07, 0.07, clearance)


def _albedo(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Colour and rockiness: drifts of sand on the flat, banded rock where it is steep."""
    x, y, z = np.moveaxis(points, -1, 0)
    drift, patch = rolling(x / 60, y / 45, 1, 2), noise(x / 13, y / 13, 4)
    rockiness = smoothstep(0.95, 0.84, normals[..., 2] + 0.025 * patch)
    sand = _mix(
        _mix(SAND, PALE_SAND, smoothstep(0, 0.7, drift)), GRAVEL, 0.7 * smoothstep(0.1, 0.9, 0.4 * patch - drift)
    )
    rock = _mix(ROCK, PALE_ROCK, smoothstep(-0.5, 0.6, noise(z / 9 + 0.5 * drift, x / 400, 5)))
    return np.dstack([_mix(sand, rock, rockiness), 0.12 + 0.7 * rockiness])


def _mix(
    first: np.ndarray | tuple[float, ...], second: np.ndarray | tuple[float, ...], share: np.ndarray
) -> np.ndarray:
    return first + np.subtract(second, first) * share[..., None]


def _ribbon(world: Map, road: Road, facing: np.ndarray) -> GeomNode:
    centre = road.points[:, :2]
    steps = np.diff(centre, axis=0)
    ends = steps[[-1, 0]] if road.closed else steps[[0, -1]]
    tangent = unit(np.vstack([ends[:1], steps]) + np.vstack([steps, ends[1:]]))
    along = np.r_[0, np.linalg.norm(steps, axis=1).cumsum()]
    across = np.linspace(-1, 1, 5) * (road.width / 2 + VERGE)
    xy = centre[:, None] + across[:, None] * (tangent[:, None, ::-1] * (-1, 1))
    fade = np.ones_like(along) if road.closed or road.kind == "road" else np.minimum(along, along[-1] - along) / 4
    course = np.stack(np.broadcast_arrays(along[:, None], across, road.width / 2, fade[:, None]), axis=-1)
    column, row = np.rint((xy - world.corner) / world.cell).astype(int).reshape(-1, 2).T
    return geometry(
        "road",
        grid_faces(*xy.shape[:2])[:, ::-1],
        vertex=np.dstack([xy, world.height_at(xy) + 0.012]).reshape(-1, 3),
        facing=facing[row.clip(0, facing.shape[0] - 1), column.clip(0, facing.shape[1] - 1)],
        course=course.reshape(-1, 4),
    )
