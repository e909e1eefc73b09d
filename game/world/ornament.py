"""Signs of life that are only drawn: paintwork, rugs, jars, chimneys, and poles along the paved road.

They draw on a site's `whims`, never on the dice that shape what is solid.
"""

from collections.abc import Sequence

import numpy as np

from .boxes import BOX, Boxes, Material, gaps
from .exact import bearing, length, millimetres
from .roads import Road
from .site import Colour, Finish, Site, Span, about, pick
from .terrain import Terrain

CLOTHS: list[Colour] = [
    (0.74, 0.22, 0.16),
    (0.16, 0.42, 0.62),
    (0.90, 0.66, 0.20),
    (0.90, 0.86, 0.76),
    (0.22, 0.52, 0.42),
]
LIME: Finish = (Material.ADOBE, (0.93, 0.89, 0.80))
_GLAZES: list[Colour] = [(0.70, 0.36, 0.22), (0.62, 0.30, 0.20), (0.76, 0.50, 0.30), (0.18, 0.42, 0.52)]
_POLE_EVERY = 11  # points of a road, which lie 3 m apart
_POLE_HEIGHT = 7.6
_SETBACKS = (2.2, 5.0, 8.0, 11.0)


def jar(site: Site, x: float, y: float, floor: float) -> None:
    height = site.whims.uniform(0.45, 0.85)
    glaze: Finish = (Material.POTTERY, pick(site.whims, _GLAZES))
    site.trim(about(x, 0.36 * height), about(y, 0.36 * height), (floor - 0.03, floor + height), glaze)


def rug(site: Site, x: Span, middle: float, top: float) -> None:
    """Hung over a wall or rail that spans `x`, with bands across its ends."""
    drop, y = site.whims.uniform(1.0, 1.5), about(middle, site.whims.uniform(0.45, 0.65))
    field = pick(site.whims, CLOTHS)
    band = pick(site.whims, [colour for colour in CLOTHS if colour != field])
    edges = (0.0, 0.1, 0.2, 0.72, 0.82, 1.0)
    for index in range(5):
        z = (top + 0.02 - drop * (1 - edges[index]), top + 0.02 - drop * (1 - edges[index + 1]))
        site.trim((x[0] - 0.04, x[1] + 0.04), y, z, (Material.CLOTH, band if index % 2 else field))


def roofline(site: Site, x: Span, y: Span, roof: float, top: float, clay: Finish) -> None:
    """Horns or a coping on a parapet that reaches `top`, and what a household keeps behind it."""
    style = site.whims.random()
    if style < 0.45:
        for corner_x in ((x[0], x[0] + 0.42), (x[1] - 0.42, x[1])):
            for corner_y in ((y[0], y[0] + 0.42), (y[1] - 0.42, y[1])):
                site.trim(corner_x, corner_y, (top, top + 0.34), clay)
    elif style < 0.8:
        z, inner = (top - 0.12, top + 0.03), (y[0] + 0.33, y[1] - 0.33)
        for side in y[0] + 0.14, y[1] - 0.14:
            site.trim((x[0] - 0.05, x[1] + 0.05), about(side, 0.19), z, LIME)
        for end in x[0] + 0.14, x[1] - 0.14:
            site.trim(about(end, 0.19), inner, z, LIME)
    if site.whims.random() < 0.3:
        rug(site, (x[1] - 0.33, x[1] + 0.04), y[0] + 1.0, top + 0.04)
    if site.whims.random() < 0.25:
        site.trim(about(x[1] - 0.8, 0.2), about(y[1] - 0.8, 0.2), (roof, top + 0.6), (Material.CHIMNEY, clay[1]))
    elif site.whims.random() < 0.4:
        jar(site, x[1] - 0.8, y[1] - 0.9, roof)


def poles(roads: Sequence[Road], boxes: Boxes, terrain: Terrain) -> Boxes:
    """In order along the right verge of each paved road, standing back where they would block a way."""
    found = []
    for road in (road for road in roads if road.kind == "road"):
        for here, ahead in zip(road.points[::_POLE_EVERY], road.points[1::_POLE_EVERY], strict=False):
            east, north, _ = ahead - here
            right = np.array([north, -east]) / length(east, north)
            for setback in _SETBACKS:
                xy = here[:2] + right * (road.width / 2 + setback)
                clear = all(length(*(way.points[:, :2] - xy).T).min() > way.width / 2 + 1 for way in roads)
                if clear and (gaps(boxes, xy[None]) > 0.3).all():
                    centre = millimetres([*xy, terrain.height_at(xy) + _POLE_HEIGHT / 2 - 0.2])
                    half = (0.09, 0.09, _POLE_HEIGHT / 2)
                    found.append((centre, half, bearing(east, north) + 0.0, Material.POLE, (0.42, 0.31, 0.23)))
                    break
    return np.array(found, BOX)
