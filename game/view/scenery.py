"""The map's boxes, and the plants and pebbles that are only drawn, in tiles that fade out with distance."""

import numpy as np
from panda3d.core import LODNode, NodePath

from ..world import Map, Material
from ..world.boxes import gaps
from .graphics import shader
from .mesh import Mesh, box, join, lathe, quads

TILE = 56.0
CUBE = box((0, 0, 0), (1, 1, 1), (1, 1, 1))


def build_scenery(world: Map) -> tuple[NodePath, NodePath]:
    """What the camera sees, and what casts shadows."""
    seen, casters = NodePath("scenery"), NodePath("scenery")
    seen.set_shader(shader("solid", "solid"))
    seen.set_bin("scenery", 0)
    casters.set_shader(shader("caster", "caster"))
    dice = np.random.default_rng(0)
    boxes = np.concatenate([world.boxes, world.trim])
    trunks = boxes[boxes["material"] == Material.PALM]
    walls = _boxes(world, boxes)
    area = np.linalg.norm(np.diff(walls.corners[:, :3], axis=1), axis=2).prod(axis=1)
    lasting = (area >= 1.5) | ((area >= 0.5) & (walls.colours[:, :3].max(axis=1) < 0.3))  # Dark windows show from afar.
    crowns = _crown().copies(
        trunks["centre"] + trunks["half"] * (0, 0, 1), trunks["heading"], dice.uniform(0.85, 1.2, (len(trunks), 1))
    )
    for mesh, reach, tile, casts in (
        (walls.only(lasting) + crowns, 1e6, 1.5 * TILE, True),
        (walls.only(~lasting & (area >= 0.25)), 125.0, TILE, True),
        (walls.only(area < 0.25), 55.0, TILE / 2, True),
        (_undergrowth(world, dice), 110.0, TILE, False),
    ):
        tiles = mesh.corners[:, 0, :2] // tile @ (1, 1e4)
        for key in np.unique(tiles):
            part = mesh.only(tiles == key)
            # Less of the sky reaches the foot of a wall.
            height = part.corners[..., 2] - world.height_at(part.corners[..., :2])
            node = part.node("scenery", np.interp(height, (0, 2.5), (0.86, 1.0)))
            detail = LODNode("scenery")
            detail.center = tuple(part.corners.mean(axis=(0, 1)))
            detail.add_switch(reach, 0)
            detail.add_child(node)
            seen.attach_new_node(detail)
            if casts:
                casters.attach_new_node(detail)
    return seen, casters


def _boxes(world: Map, boxes: np.ndarray) -> Mesh:
    """Every face that is not buried."""
    corners = CUBE.copies(boxes["centre"], boxes["heading"], boxes["half"]).corners
    faces = quads(corners, boxes["colour"].repeat(len(CUBE.corners), axis=0))
    return faces.only((corners[..., 2] - world.height_at(corners[..., :2])).max(axis=1) > 0)


def _crown() -> Mesh:
    """A palm's arching, folded fronds, about the top of its trunk."""
    along = np.linspace(0, 1, 5)
    width = np.array([0.05, 0.36, 0.42, 0.28, 0.0])
    parts = [lathe((0, 0, -0.7), (0, 0, 0.3), [(0, 0.2), (0.6, 0.45), (1, 0.2)], (0.55, 0.38, 0.2), 5)]
    for count, reach, rise, droop, colour in (
        (6, 2.9, 1.0, 2.3, (0.33, 0.47, 0.2)),
        (5, 2.5, 2.9, 2.3, (0.42, 0.6, 0.24)),
    ):
        spine = np.column_stack([reach * along, 0 * along, rise * along - droop * along**2])
        edge = spine + width[:, None] * (0, 1, -0.55)
        frond = quads(np.stack([spine[:-1], spine[1:], edge[1:], edge[:-1]], axis=1), colour).paired().two_sided()
        parts.append(frond.copies((0, 0, 0), np.arange(count) * 2 * np.pi / count + rise))
    return join(parts)


def _undergrowth(world: Map, dice: np.random.Generator) -> Mesh:
    """Tufts and stones, too low to matter to a vehicle, wherever nothing is built. Bare maps stay bare."""
    blade = quads([(0.0, -0.05, 0), (0.0, 0.05, 0), (0.26, 0, 0.42), (0.26, 0, 0.42)], (1, 1, 1)).two_sided()
    tuft = blade.copies((0, 0, 0), np.arange(7) * 2.4, np.linspace((0.5, 1, 1.1), (1.5, 1, 0.6), 7))
    stone = lathe((0, 0, -0.03), (0.03, 0, 0.11), [(0, 0.2), (1, 0.1)], (1, 1, 1), 4)
    spots = dice.normal(0, 130, (3000 if len(world.boxes) else 0, 2)) + world.landmarks["start"][:2]
    for road in world.roads:
        x, y = road.points[:, :2].T.astype(np.float32)
        east, north = spots.T.astype(np.float32)[..., None]
        spots = spots[((east - x) ** 2 + (north - y) ** 2).min(axis=1) > (road.width / 2 + 1) ** 2]
    floors = world.boxes[world.boxes["half"][:, :2].min(axis=1) > 1]
    spots = spots[gaps(floors, spots).min(axis=1, initial=1) > 0]
    parts = []
    kinds = ((tuft, (0.6, 0.66, 0.36)), (tuft, (0.92, 0.8, 0.46)), (stone, (0.82, 0.68, 0.55)))
    for (shape, colour), xy in zip(kinds, np.array_split(spots, len(kinds)), strict=True):
        places = np.column_stack([xy, world.height_at(xy)])
        spread = shape.copies(places, dice.uniform(0, 7, len(xy)), dice.uniform(0.6, 1.5, (len(xy), 1)))
        parts.append(quads(spread.corners, colour))
    return join(parts)
