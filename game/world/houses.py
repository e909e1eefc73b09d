"""Adobe houses, each different: flat roofs, parapets, upper rooms, wings and walled yards."""

from random import Random

from .boxes import Material
from .ornament import CLOTHS, LIME, jar, roofline, rug
from .site import Colour, Finish, Site, Span, about, pick

TIMBER: Finish = (Material.WOOD, (0.50, 0.35, 0.22))
_CLAYS: list[Colour] = [
    (0.78, 0.60, 0.42),
    (0.82, 0.67, 0.49),
    (0.73, 0.52, 0.36),
    (0.86, 0.75, 0.59),
    (0.76, 0.50, 0.37),
    (0.80, 0.63, 0.47),
    (0.90, 0.85, 0.76),
]
_PAINTS: list[Colour] = [(0.13, 0.36, 0.52), (0.16, 0.44, 0.42), (0.36, 0.22, 0.13), (0.5, 0.2, 0.14)]
_GLASS: Finish = (Material.WINDOW, (0.09, 0.10, 0.12))
_YARD_DEPTH = 6.5


def house_size(dice: Random) -> tuple[float, float]:
    """Half the depth and half the width of a plot. The deep ones get a yard."""
    depth = dice.uniform(6.6, 8.6) if dice.random() < 0.55 else dice.uniform(3.2, 4.8)
    return depth, dice.uniform(4.2, 8.0)


def house(site: Site, dice: Random) -> None:
    """Fill the plot with a house whose door faces the front."""
    (depth, width), shade = site.plot.half, dice.uniform(0.93, 1.04)
    red, green, blue = pick(dice, _CLAYS)
    clay: Finish = (Material.ADOBE, (red * shade, green * shade, blue * shade))
    door: Finish = (Material.DOOR, pick(dice, _PAINTS))
    x = (-depth, depth - _YARD_DEPTH if depth > 6 else depth)
    roof, side = dice.uniform(2.9, 3.6), pick(dice, (-1, 1))

    def across(a: float, b: float) -> Span:
        return (a, b) if side > 0 else (-b, -a)

    # One end of the plot holds a lower wing, an outside stair, or more of the house.
    split = width
    if width > 6.2:
        split = width - dice.uniform(3.4, 4.6)
        wing = (x[0] + dice.uniform(0, 1), x[1] - dice.uniform(0.8, 1.8))
        _storey(site, dice, wing, across(split, width), (0, roof - 0.6), clay, None)
    elif dice.random() < 0.6:
        split = width - 1.1
        site.stairs(x[1] - 0.6, x[1] - 4.6, across(split, width), (0, roof), clay)
    y = across(-width, split)
    _storey(site, dice, x, y, (0, roof), clay, door)

    upstairs = dice.random()
    if upstairs < 0.5:
        room = (x[0] + 0.3, x[0] + (x[1] - x[0]) * dice.uniform(0.55, 0.7))
        span = across(0.3 - width, (split + width) * dice.uniform(0.55, 0.9) - width)
        _storey(site, dice, room, span, (roof, roof + dice.uniform(2.5, 3.0)), clay, door)
    elif upstairs < 0.7:
        awning(site, (x[0] + 0.8, x[0] + 3.8), (y[0] + 0.8, y[0] + 4), roof, pick(dice, CLOTHS))
    elif upstairs < 0.85:
        tank: Finish = (Material.METAL, (0.62, 0.66, 0.68))
        site.block((x[0] + 0.7, x[0] + 1.8), (y[1] - 1.8, y[1] - 0.7), (roof, roof + 1.3), tank)
    if x[1] < depth:
        _yard(site, dice, x[1], clay, across(width - 3.4, width - 0.6))


def awning(site: Site, x: Span, y: Span, floor: float, colour: Colour) -> None:
    """A cloth on four posts."""
    top = floor + 2.3
    for post_x in (x[0], x[1] - 0.1):
        for post_y in (y[0], y[1] - 0.1):
            site.block((post_x, post_x + 0.1), (post_y, post_y + 0.1), (floor, top), TIMBER)
    cloth: Finish = (Material.CLOTH, colour)
    site.block((x[0] - 0.15, x[1] + 0.15), (y[0] - 0.15, y[1] + 0.15), (top, top + 0.05), cloth)
    # Stripes, which hang down as a valance at the front and the back.
    stripes = _spread((y[0] - 0.15, y[1] + 0.15), 0.48)
    for index, middle in enumerate(stripes):
        stripe, dye = (
            about(middle, (y[1] - y[0] + 0.3) / len(stripes) / 2),
            (cloth, (Material.CLOTH, LIME[1]))[index % 2],
        )
        if index % 2:
            site.trim((x[0] - 0.15, x[1] + 0.15), stripe, (top - 0.02, top + 0.07), dye)
        for edge in (x[0] - 0.17, x[1] + 0.17):
            site.trim(about(edge, 0.01), stripe, (top - 0.24 - 0.06 * (index % 2), top + 0.05), dye)


def palm(site: Site, dice: Random, x: float = 0.0, y: float = 0.0) -> None:
    """The trunk of a date palm."""
    bark: Finish = (Material.PALM, (0.42, 0.32, 0.22))
    site.block((x - 0.18, x + 0.18), (y - 0.18, y + 0.18), (0, dice.uniform(5.0, 9.5)), bark)


def _storey(site: Site, dice: Random, x: Span, y: Span, z: Span, clay: Finish, door: Finish | None) -> None:
    """A closed block with a parapet, roof beams, windows all round and perhaps a door."""
    site.block(x, y, z, clay)
    top = z[1] + dice.uniform(0.35, 0.8)
    site.enclosure(x, y, (z[1], top), 0.3, clay)
    roofline(site, x, y, z[1], top, clay)
    if not z[0] and site.whims.random() < 0.55:
        red, green, blue = clay[1]
        dado: Finish = (Material.ADOBE, (0.84 * red, 0.72 * green, 0.7 * blue))
        site.trim((x[0] - 0.015, x[1] + 0.015), (y[0] - 0.015, y[1] + 0.015), (-0.4, 0.8), dado)
    shutter = door if site.whims.random() < 0.6 else None
    for beam in _spread(y, 1.1):
        site.trim((x[0] - 0.3, x[1] + 0.3), about(beam, 0.06), (z[1] - 0.3, z[1] - 0.18), TIMBER)

    sill, lintel = z[0] + 1.3, z[0] + 2.05
    bays = _spread(y, 2.4)
    doorway = pick(dice, bays) if door else None
    for bay in bays:
        if door and bay == doorway:
            step = z[0] or site.ground(x[1], bay)
            site.trim(about(x[1], 0.03), about(bay, 0.55), (step - 0.1, step + 2.05), door)
            site.trim(about(x[1], 0.07), about(bay, 0.75), (step + 2.05, step + 2.2), TIMBER)
            site.trim(about(x[1], 0.022), about(bay, 0.72), (step - 0.1, step + 2.05), LIME)
            if site.whims.random() < 0.6:
                jar(site, x[1] + 0.4, bay + 1.05, step)
        else:
            site.trim(about(x[1], 0.02), about(bay, 0.36), (sill, lintel), _GLASS)
            site.trim(about(x[1], 0.06), about(bay, 0.5), (lintel, lintel + 0.1), TIMBER)
            for leaf in (bay - 0.54, bay + 0.54) if shutter else ():
                site.trim(about(x[1], 0.04), about(leaf, 0.17), (sill, lintel), shutter or TIMBER)
        if dice.random() < 0.6:
            site.trim(about(x[0], 0.02), about(bay, 0.3), (sill, lintel), _GLASS)
    for bay in _spread(x, 2.8):
        for wall in y:
            if dice.random() < 0.7:
                site.trim(about(bay, 0.3), about(wall, 0.03), (sill, lintel), _GLASS)
                site.trim(about(bay, 0.42), about(wall, 0.015), (sill - 0.12, lintel + 0.12), shutter or LIME)


def _yard(site: Site, dice: Random, back: float, clay: Finish, corner: Span) -> None:
    """A wall round the front of the plot, with a gateway, and shade in one corner."""
    depth, width = site.plot.half
    top, gate = dice.uniform(1.5, 2.1), dice.uniform(-0.3, 0.3) * width
    front = (depth - 0.35, depth)
    for y in ((-width, 0.35 - width), (width - 0.35, width)):
        site.wall((back, front[0]), y, (0, top), clay)
    site.wall(front, (-width, width), (0, top), clay, [(about(gate, 1.4), (0, top))])
    piers = (depth - 0.55, depth + 0.1)
    for pier in (gate - 1.25, gate + 1.25):
        site.block(piers, about(pier, 0.28), (0, 2.5), clay)
    if dice.random() < 0.5:
        site.block(piers, about(gate, 1.53), (2.5, 2.9), clay)
    if site.whims.random() < 0.45:
        rug(site, front, gate + (2.4 if gate < 0 else -2.4), top)
    shade = dice.random()
    if shade < 0.45:
        palm(site, dice, depth - 2.2, (corner[0] + corner[1]) / 2)
    elif shade < 0.75:
        awning(site, (back + 0.4, back + 3.2), corner, 0, pick(dice, CLOTHS))


def _spread(span: Span, pitch: float) -> list[float]:
    """The middles of as many equal bays, at least `pitch` wide, as fit."""
    count = max(1, int((span[1] - span[0]) / pitch))
    return [span[0] + (span[1] - span[0]) * (bay + 0.5) / count for bay in range(count)]
