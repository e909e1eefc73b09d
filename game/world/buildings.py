"""The buildings that a map file places by name."""

from collections.abc import Callable
from random import Random

from .boxes import Material
from .houses import TIMBER, awning, house
from .ornament import CLOTHS, jar, rug
from .site import Finish, Opening, Site, about, pick

_RENDER: Finish = (Material.CONCRETE, (0.80, 0.76, 0.67))
_SLAB: Finish = (Material.CONCRETE, (0.60, 0.57, 0.52))
_RUBBLE: Finish = (Material.STONE, (0.58, 0.51, 0.43))
_PRODUCE = [(0.95, 0.5, 0.1), (0.78, 0.16, 0.12), (0.45, 0.62, 0.2), (0.95, 0.78, 0.2), (0.42, 0.2, 0.3)]
_STEEL: Finish = (Material.METAL, (0.36, 0.39, 0.36))


def command_post(site: Site, dice: Random) -> None:
    """Two hollow storeys with open doors and windows, an inside stair, a balcony and a mast."""
    x, y = (-6.0, 4.0), (-8.0, 8.0)
    ground, upper, roof, slab = 0.1, 3.7, 7.3, 0.25
    site.block((x[0], 6.0), y, (0, ground), _SLAB)
    for floor, ceiling in ((ground, upper - slab), (upper, roof - slab)):

        def windows(*centres: float, floor: float = floor) -> list[Opening]:
            return [((at - 0.9, at + 0.9), (floor + 0.9, floor + 2.4)) for at in centres]

        doorway: Opening = ((-1.1, 1.1), (floor, floor + 2.6))
        front = [*windows(-6, -3.1), doorway, *windows(3.1, 6)]
        sides = {"back": windows(-4, 0, 4), "left": windows(-1), "right": windows(-3.2, 1.2)}
        site.enclosure(x, y, (floor, ceiling), 0.35, _RENDER, front=front, **sides)

    # The upper floor leaves a well along the left wall for the stair.
    deck, well = (upper - slab, upper), (-3.8, 2.0)
    site.block((x[0], 6.0), (y[0], 6.2), deck, _SLAB)
    site.block((x[0], well[0]), (6.2, y[1]), deck, _SLAB)
    site.block((well[1], 6.0), (6.2, y[1]), deck, _SLAB)
    site.block(well, (7.65, y[1]), deck, _SLAB)
    site.stairs(well[1] - 0.6, well[0], (6.2, 7.65), (ground, upper), _SLAB)

    for column in (-7.8, -4.55, -1.7, 1.7, 4.55, 7.8):
        site.block((5.6, 6.0), (column - 0.2, column + 0.2), (ground, deck[0]), _RENDER)
    rail = (upper, upper + 0.9)
    site.block((5.8, 6.0), y, rail, _RENDER)
    for end in ((y[0], y[0] + 0.2), (y[1] - 0.2, y[1])):
        site.block((x[1], 5.8), end, rail, _RENDER)

    site.block((x[0] - 0.25, x[1] + 0.25), (y[0] - 0.25, y[1] + 0.25), (roof - slab, roof), _SLAB)
    site.enclosure(x, y, (roof, roof + 0.7), 0.3, _RENDER)
    site.block((-4.6, -4.45), (-6.6, -6.45), (roof, roof + 6.5), _STEEL)
    flag: Finish = (Material.CLOTH, CLOTHS[0])
    site.trim((-4.54, -4.51), (-6.45, -4.45), (roof + 5.2, roof + 6.4), flag)
    for banner in (-4.55, 4.55):
        rug(site, (5.8, 6.0), banner, rail[1])
    site.trim(
        (x[0] - 0.28, x[1] + 0.28),
        (y[0] - 0.28, y[1] + 0.28),
        (roof - 0.2, roof - 0.03),
        (Material.CONCRETE, CLOTHS[1]),
    )
    site.block((-4.8, -3.0), (4.0, 6.4), (roof, roof + 1.3), _STEEL)
    site.block((-4.4, -3.2), (-1.4, 1.4), (upper, upper + 0.8), TIMBER)
    site.marks |= {
        "": (-1, 0, ground),
        "door": (7.5, 0, site.ground(7.5, 0)),
        "upper_floor": (-1, 0, upper),
        "roof": (-1, 0, roof),
    }


def guard_tower(site: Site, dice: Random) -> None:
    """A roofed platform on four legs, open all round above a breastwork."""
    deck, eaves = 8.0, 10.7
    legs = ((-1.7, -1.4), (1.4, 1.7))
    for x in legs:
        for y in legs:
            site.block((x[0] - 0.2, x[1] + 0.2), (y[0] - 0.2, y[1] + 0.2), (0, 0.5), _RUBBLE)
            site.block(x, y, (0.5, eaves), TIMBER)
    for brace in (2.6, 5.2):
        site.enclosure((-1.65, 1.65), (-1.65, 1.65), (brace, brace + 0.22), 0.16, TIMBER)
    platform = (-2.1, 2.1)
    site.block(platform, platform, (deck - 0.25, deck), TIMBER)
    planks: Finish = (Material.WOOD, (0.56, 0.43, 0.29))
    site.enclosure(platform, platform, (deck, deck + 1.05), 0.12, planks)
    for tier, half in enumerate((2.5, 1.7, 0.9)):
        height = (eaves + 0.16 * tier, eaves + 0.16 * (tier + 1))
        site.block((-half, half), (-half, half), height, _STEEL)
    for rail in ((-0.33, -0.27), (0.27, 0.33)):
        site.trim((-1.73, -1.66), rail, (-0.3, deck - 0.25), planks)
    for rung in range(1, 22):
        site.trim((-1.72, -1.67), (-0.27, 0.27), (0.35 * rung, 0.35 * rung + 0.05), planks)
    site.marks["platform"] = (0, 0, deck)


def market(site: Site, dice: Random) -> None:
    """A row of stalls under coloured awnings."""
    for stall in range(4):
        y = -7.6 + 4 * stall
        awning(site, (-1.6, 1.6), (y, y + 3.2), 0, CLOTHS[stall])
        site.block((0.6, 1.4), (y + 0.3, y + 2.9), (0, 0.8), TIMBER)
        for tray in (y + 0.45, y + 1.25, y + 2.05):
            wares: Finish = (Material.FRUIT, pick(dice, _PRODUCE))
            site.trim((0.66, 1.34), (tray, tray + 0.7), (0.8, 1.12), wares)
        rug(site, (1.36, 1.4), y + 1.6, 0.78)
        for spot in (0.1, 0.6, 2.9):
            jar(site, site.whims.uniform(1.75, 2.1), y + spot, 0)
        site.trim(about(-1.55, 0.02), (y, y + 3.2), (2.1, 2.14), TIMBER)
        for hung in (0.8, 2.3):
            rug(site, about(-1.55, 0.0), y + hung, 2.14)
        crate = y + dice.uniform(0.3, 2.1)
        site.block((-1.4, -0.6), (crate, crate + 0.8), (0, dice.uniform(0.5, 1.1)), TIMBER)


def well(site: Site, dice: Random) -> None:
    """A stone kerb under a timber frame."""
    site.enclosure((-1.0, 1.0), (-1.0, 1.0), (0, 0.85), 0.3, _RUBBLE)
    site.trim((-0.7, 0.7), (-0.7, 0.7), (0.2, 0.3), (Material.WINDOW, (0.05, 0.12, 0.15)))
    for post in ((-0.92, -0.78), (0.78, 0.92)):
        site.block((-0.07, 0.07), post, (0.85, 2.3), TIMBER)
    site.block((-0.07, 0.07), (-1.1, 1.1), (2.3, 2.44), TIMBER)
    site.trim(about(0, 0.012), about(0, 0.012), (1.55, 2.3), TIMBER)
    for x, y, floor in ((0, 0, 1.05), (1.35, 0.4, 0), (1.3, -0.3, 0)):
        jar(site, x, y, floor)


Builder = Callable[[Site, Random], None]

BUILDINGS: dict[str, tuple[Builder, tuple[float, float]]] = {
    "command_post": (command_post, (6.25, 8.25)),
    "guard_tower": (guard_tower, (2.5, 2.5)),
    "house": (house, (7.0, 6.5)),
    "market": (market, (1.8, 7.8)),
    "well": (well, (1.1, 1.1)),
}
"""Each kind's builder, and the half depth and half width of its plot."""
