"""Reynolds' three rules of flocking. Each drone heeds only the others within its `radius`."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from ...net.kernels import kernel
from ..files import Table
from ..physics.vectors import ZERO, add, dot, length, put, scale, sub, vector
from ..vehicles.orders import checked

Weight = Annotated[float, Meta(ge=0, le=100)]

STILL = 0.1  # m/s; below this, a drone's course is the way that it faces
FORESIGHT = 0.3  # seconds, about a drone's reaction time: a closing neighbour counts as being that much nearer
REACH = 100_000.0  # metres from the origin
# Space is cut into cubes, numbered so that three in a column are consecutive.
_STRIDES = np.array([1 << 40, 1 << 20, 1])
_COLUMNS = np.array([_STRIDES @ (i, j, 0) for i in (-1, 0, 1) for j in (-1, 0, 1)])


class Reynolds(Table, frozen=True, kw_only=True):
    """maps/scenarios/flock.toml explains each key."""

    speed: Annotated[float, Meta(gt=0, le=20)] = 3.0
    radius: Annotated[float, Meta(ge=1, le=100)] = 15.0
    spacing: Annotated[float, Meta(ge=1, le=50)] = 4.0
    separation: Weight = 3.0
    alignment: Weight = 1.0
    cohesion: Weight = 0.08


class Neighbourhoods(NamedTuple):
    """What each drone makes of its neighbours. All zero for a drone that has none."""

    crowding: np.ndarray  # away from those nearer than `spacing`; 1 for each at half of it
    drift: np.ndarray  # their mean velocity, less its own
    centre: np.ndarray  # their mean position, less its own
    nearest: np.ndarray  # that neighbour's row, or -1
    gap: np.ndarray  # metres to it, or `radius`


@kernel(_nrt=False)
def _survey(state: Any, spans: Any, radius: float, spacing: float, sums: Any, nearest: Any, gaps: Any) -> None:
    for row in range(len(state)):
        position, velocity = vector(state[row, 0]), vector(state[row, 1])
        crowding, drift, centre, count = ZERO, ZERO, ZERO, 0
        for column in range(spans.shape[1]):
            for other in range(spans[0, column, row], spans[1, column, row]):
                offset = sub(vector(state[other, 0]), position)
                gap = length(offset)
                if gap >= radius or other == row:
                    continue
                relative = sub(vector(state[other, 1]), velocity)
                drift, centre, count = add(drift, relative), add(centre, offset), count + 1
                if gap < gaps[row]:
                    nearest[row], gaps[row] = other, gap
                away = scale(offset, -1.0 / gap) if gap else (math.copysign(1.0, row - other), 0.0, 0.0)
                soon = gap - FORESIGHT * max(dot(relative, away), 0.0)
                if soon < spacing:
                    crowding = add(crowding, scale(away, spacing / max(soon, 0.1 * spacing) - 1.0))
        put(sums[0, row], crowding)
        put(sums[1, row], scale(drift, 1.0 / max(count, 1)))
        put(sums[2, row], scale(centre, 1.0 / max(count, 1)))


def survey(positions: np.ndarray, velocities: np.ndarray, rules: Reynolds) -> Neighbourhoods:
    """Look round every drone, in time proportional to the number of neighbours."""
    cubes = np.floor(positions / rules.radius).astype(np.int64) @ _STRIDES
    by_cube = np.argsort(cubes, kind="stable")
    cubes, count = cubes[by_cube], len(cubes)
    spans = np.searchsorted(cubes, np.add.outer(np.add.outer((-1, 2), _COLUMNS), cubes))
    sums, nearest, gaps = np.empty((3, count, 3)), np.full(count, -1), np.full(count, float(rules.radius))
    state = np.stack([positions, velocities], axis=1)[by_cube]
    _survey(state, spans, float(rules.radius), float(rules.spacing), sums, nearest, gaps)
    back = np.argsort(by_cube)
    crowding, drift, centre = sums[:, back]
    return Neighbourhoods(crowding, drift, centre, np.where(nearest < 0, -1, by_cube[nearest])[back], gaps[back])


def respond(near: Neighbourhoods, velocities: np.ndarray, headings: ArrayLike, rules: Reynolds) -> np.ndarray:
    """Each drone keeps its level course at cruising speed, as corrected by the three rules."""
    east, north = velocities[:, 0], velocities[:, 1]
    course = np.where(np.hypot(east, north) < STILL, headings, np.arctan2(north, east))
    cruise = rules.speed * np.column_stack([np.cos(course), np.sin(course), np.zeros_like(course)])
    # Making way comes first: the more crowded a drone is, the less it insists on cruising.
    urgency = np.linalg.norm(near.crowding, axis=1, keepdims=True).clip(max=1)
    cruise += urgency * (velocities + near.drift - cruise)
    wanted = cruise + rules.separation * near.crowding + rules.alignment * near.drift + rules.cohesion * near.centre
    return wanted / np.maximum(1.0, np.linalg.norm(wanted, axis=1, keepdims=True) / (2 * rules.speed))


def steer(
    positions: ArrayLike, velocities: ArrayLike, headings: ArrayLike = 0.0, rules: Reynolds | None = None
) -> np.ndarray:
    """The (N, 3) velocities that N drones want. A drone at rest sets off along its heading."""
    rules = rules or Reynolds()
    positions = checked("positions", positions, None, 3, REACH).reshape(-1, 3)
    velocities = np.broadcast_to(checked("velocities", velocities, len(positions), 3), positions.shape)
    headings = checked("headings", headings, len(positions), 1)
    return respond(survey(positions, velocities, rules), velocities, headings, rules)


def order(velocities: ArrayLike) -> float:
    """The swarm paper's equation 1, on the courses over the ground: 1 when all agree, and near 0 when random."""
    east, north, _ = checked("velocities", velocities, None, 3).reshape(-1, 3).T
    moving = np.hypot(east, north) >= STILL  # a drone at rest has no course, and adds nothing
    return float(abs(np.exp(1j * np.arctan2(north, east))[moving].sum()) / max(1, len(east)))
