"""What makes dust, smoke and noise, worked out from the bodies' motion alone, so that it costs no traffic."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..session.snapshot import Bodies, Flash

EARSHOT = 90.0
MOST_ENGINES, MOST_IMPACTS = 8, 4
#: A change of velocity is an impact if it passes what motors can do (m/s²) by this much (m/s).
STRONGEST_DRIVE, LEAST_IMPACT = 25.0, 1.5
#: A body that lies still after an impact of this much smokes for so long.
WRECKING_IMPACT, WRECK_SECONDS = 6.0, 12.0
FULL_WHEEL_SPEED = 8.0


class Happenings(NamedTuple):
    """The nearest vehicles whose motors run, nearest first, and what befell anything in the last frame."""

    ids: np.ndarray
    position: np.ndarray
    velocity: np.ndarray
    flying: np.ndarray
    effort: np.ndarray  # 0 to 1
    impacts: list[tuple[float, ...]]  # place, and change of speed
    bursts: list[tuple[float, ...]]  # place, and radius
    wrecks: np.ndarray  # places


class Witness:
    """Compares each frame's bodies with the last's."""

    def __init__(self) -> None:
        self._last: Bodies | None = None
        self._bursts: set[tuple[float, ...]] = set()
        self._wrecks: dict[int, float] = {}  # seconds of smoke left, by id

    def watch(
        self, bodies: Bodies, drives: np.ndarray, ranges: np.ndarray, flashes: Sequence[Flash], elapsed: float
    ) -> Happenings:
        """`drives` is 1 for a body on rotors, 2 for one on wheels, and otherwise 0. `ranges` are from the eye."""
        flying = drives == 1
        effort = np.where(flying, bodies.actuators @ np.full(4, 0.25), abs(bodies.actuators[:, 1]) / FULL_WHEEL_SPEED)
        rows = np.flatnonzero((drives > 0) & (effort > 0.02) & (ranges < EARSHOT))
        rows = rows[np.argsort(ranges[rows])[:MOST_ENGINES]]
        bursts = {(*flash.end, flash.radius) for flash in flashes if flash.radius}
        fresh, self._bursts = list(bursts - self._bursts), bursts
        impacts = self._impacts(bodies, drives, ranges, elapsed)
        self._last = bodies
        ids, position, velocity = bodies.ids[rows], bodies.position[rows], bodies.velocity[rows]
        wrecks = self._smoking(bodies, effort, elapsed)
        return Happenings(ids, position, velocity, flying[rows], np.minimum(effort[rows], 1), impacts, fresh, wrecks)

    def _impacts(
        self, bodies: Bodies, drives: np.ndarray, ranges: np.ndarray, elapsed: float
    ) -> list[tuple[float, ...]]:
        last = self._last
        if last is None or not np.array_equal(last.ids, bodies.ids):
            return []
        change = bodies.velocity - last.velocity
        hard = np.einsum("ij,ij->i", change, change) > (LEAST_IMPACT + STRONGEST_DRIVE * elapsed) ** 2
        impacts = []
        for row in sorted(np.flatnonzero(hard & (ranges < EARSHOT)), key=ranges.item)[:MOST_IMPACTS]:
            force, speed = float(np.linalg.norm(change[row])), np.linalg.norm(last.velocity[row])
            respawned = np.linalg.norm(bodies.position[row] - last.position[row]) > 1 + 2 * speed * elapsed
            if not respawned and (drives[row] or bodies.kinds[row] == "crate"):
                impacts.append((*bodies.position[row].tolist(), force))
                if force > WRECKING_IMPACT and drives[row]:
                    self._wrecks[int(bodies.ids[row])] = WRECK_SECONDS
        return impacts

    def _smoking(self, bodies: Bodies, effort: np.ndarray, elapsed: float) -> np.ndarray:
        if not self._wrecks:
            return bodies.position[:0]
        # After a second for the rotors to run down, a motor that turns shows that the body is well, or repaired.
        well = set(bodies.ids[effort > 0.05].tolist())
        self._wrecks = {
            id: left - elapsed
            for id, left in self._wrecks.items()
            if left > elapsed and (left > WRECK_SECONDS - 1 or id not in well)
        }
        return bodies.position[np.isin(bodies.ids, list(self._wrecks)) & (effort <= 0.05)]
