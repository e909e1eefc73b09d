"""The shapes that stand in for boxes of certain materials: palms, jars, heaps of fruit, poles and their wires."""

import numpy as np

from ..world import Material
from .cables import curves
from .mesh import Mesh, box, join, lathe, quads, rod

WHITE = (1.0, 1.0, 1.0)
ROUNDED = (Material.PALM, Material.POTTERY, Material.FRUIT)
LONGEST_SPAN = 75.0
WIRE_RADIUS = 0.018
_ARM = 0.75


def rounded(boxes: np.ndarray) -> Mesh:
    """Trunks, jars and heaps, each filling its box."""
    bottom, top = (0, 0, -1), (0, 0, 1)
    shapes = (
        lathe(bottom, top, [(0, 1.45), (0.2, 1.05), (1, 0.85)], WHITE, 6),
        lathe(bottom, top, [(0, 0.5), (0.5, 1.05), (0.82, 0.45), (1, 0.6)], WHITE, 7),
        lathe(bottom, top, [(0, 1.1), (0.6, 0.75), (1, 0.25)], WHITE, 6),
    )
    parts = []
    for material, shape in zip(ROUNDED, shapes, strict=True):
        chosen = boxes[boxes["material"] == material]
        corners = shape.copies(chosen["centre"], chosen["heading"], chosen["half"]).corners
        parts.append(quads(corners, chosen["colour"].repeat(len(shape.corners), axis=0)))
    return join(parts)


def crowns(boxes: np.ndarray, fine: bool) -> Mesh:
    """Arching fronds on each palm: folded if `fine`, and otherwise a kite each."""
    along = np.linspace(0, 1, 4)
    width = np.array([0.05, 0.42, 0.36, 0.0])
    parts = [lathe((0, 0, -0.7), (0, 0, 0.3), [(0, 0.2), (0.6, 0.45), (1, 0.2)], (0.62, 0.4, 0.18), 4)] * fine
    for count, reach, rise, droop, colour in (
        (6, 2.9, 1.0, 2.3, (0.33, 0.47, 0.2)),
        (5, 2.5, 2.9, 2.3, (0.42, 0.6, 0.24)),
    ):
        spine = np.column_stack([reach * along, 0 * along, rise * along - droop * along**2])
        edge = spine + width[:, None] * (0, 1, -0.55)
        if fine:
            frond = quads(np.stack([spine[:-1], spine[1:], edge[1:], edge[:-1]], axis=1), colour).paired()
        else:
            shoulder = (spine[1] + spine[2]) / 2
            frond = quads([shoulder + np.array([0, 0.45, 0]), spine[0], shoulder - (0, 0.45, 0), spine[3]], colour)
        parts.append(frond.two_sided().copies((0, 0, 0), np.arange(count) * 2 * np.pi / count + rise))
    trunks = boxes[boxes["material"] == Material.PALM]
    return join(parts).copies(_tops(trunks), trunks["heading"], 0.6 + 0.11 * trunks["half"][:, 2:].clip(max=5))


def wiring(boxes: np.ndarray) -> Mesh:
    """A cross-arm on each pole, and two wires that sag to the next."""
    poles = boxes[boxes["material"] == Material.POLE]
    arm = box((0, 0, -0.35), (0.05, _ARM + 0.12, 0.05), (0.42, 0.31, 0.23))
    arm += rod((0, _ARM, -0.3), (0, _ARM, -0.14), 0.045, (0.8, 0.88, 0.88), 4).paired()
    parts = [arm.copies(_tops(poles), poles["heading"])]
    left = np.column_stack([-np.sin(poles["heading"]), np.cos(poles["heading"]), np.zeros(len(poles))])
    for side in (-_ARM, _ARM):
        ends = _tops(poles) + side * left - (0, 0, 0.15)
        spans = np.linalg.norm(np.diff(ends, axis=0), axis=1, keepdims=True)
        points = curves(np.hstack([ends[:-1], ends[1:], 1.0015 * spans])[spans[:, 0] < LONGEST_SPAN])[:, ::2]
        # Two crossed ribbons, so that a wire shows from every side.
        for across in ((0, 0, 1), left[:-1, None][spans[:, 0] < LONGEST_SPAN]):
            low, high = points - WIRE_RADIUS * np.array(across), points + WIRE_RADIUS * np.array(across)
            ribbon = np.stack([low[:, :-1], low[:, 1:], high[:, 1:], high[:, :-1]], axis=2)
            parts.append(quads(ribbon, (0.2, 0.18, 0.2)).two_sided())
    return join(parts)


def _tops(boxes: np.ndarray) -> np.ndarray:
    return boxes["centre"] + boxes["half"] * (0, 0, 1)
