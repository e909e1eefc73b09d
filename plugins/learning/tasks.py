"""What there is to learn: where episodes start, and how each step is scored. Every method works on a batch."""

from typing import ClassVar, NamedTuple

import numpy as np

# Columns of an observation. The vectors are in the vehicle's own axes: forward, left, up.
GOAL, VELOCITY, UP, SPIN, ACTUATORS = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12), slice(12, 16)
WIDTH = 16


class Starts(NamedTuple):
    """Positions are relative to the middle of the vehicle's own ground."""

    positions: np.ndarray
    headings: np.ndarray
    velocities: np.ndarray
    goals: np.ndarray


class Task:
    """Subclass this for a task of your own, and pass the class to an environment."""

    vehicle: ClassVar[str] = "quadcopter"
    control: ClassVar[str] = "motors"
    seconds: ClassVar[float] = 5.0  # until an episode is truncated
    on_ground: ClassVar[bool] = False
    #: Metres from the middle, along any level axis, beyond which an episode ends.
    bound: ClassVar[float] = 5.0

    def starts(self, random: np.random.Generator, count: int) -> Starts:
        raise NotImplementedError

    def judge(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each vehicle's reward, and whether its episode is over. Crashing and leaving the bound also end it."""
        raise NotImplementedError


def distances(observations: np.ndarray) -> np.ndarray:
    return np.linalg.norm(observations[:, GOAL], axis=1)


class Hover(Task):
    """A drone starts near a point in the air, drifting. It has to get there, and stay."""

    def starts(self, random: np.random.Generator, count: int) -> Starts:
        goals = np.tile((0.0, 0.0, 10.0), (count, 1))
        offsets, drifts = random.uniform(-1, 1, (2, count, 3))
        return Starts(goals + offsets, random.uniform(-np.pi, np.pi, count), drifts / 2, goals)

    def judge(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distance, spin = distances(observations), np.linalg.norm(observations[:, SPIN], axis=1)
        upside_down = observations[:, UP][:, 2] < 0
        return 1 / (1 + distance + 0.1 * spin), upside_down | (distance > self.bound)


class Reach(Task):
    """A rover has to drive to a point 5 to 10 m away, in any direction, and stay there."""

    vehicle, control, seconds, on_ground, bound = "rover", "drive", 15.0, True, 14.0

    def starts(self, random: np.random.Generator, count: int) -> Starts:
        headings, bearings = random.uniform(-np.pi, np.pi, (2, count))
        goals = random.uniform(5, 10, (count, 1)) * _level(bearings)
        return Starts(np.zeros((count, 3)), headings, np.zeros((count, 3)), goals)

    def judge(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return 1 / (1 + np.hypot(*observations[:, :2].T)), observations[:, UP][:, 2] < 0


class Swap(Hover):
    """Drones start on a ring, and each has to reach the far side. Flying straight, they all meet in the middle."""

    control, seconds, bound = "sticks", 15.0, 40.0

    def starts(self, random: np.random.Generator, count: int) -> Starts:
        bearings = random.uniform(0, 2 * np.pi) + 2 * np.pi * np.arange(count) / count
        ring, middle = max(5.0, count / 2) * _level(bearings), np.array([0.0, 0.0, 50.0])
        positions = middle + ring + random.uniform(-0.2, 0.2, (count, 3))
        return Starts(positions, bearings + np.pi, np.zeros((count, 3)), middle - ring)

    def judge(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return super().judge(observations)[0], observations[:, UP][:, 2] < 0


def _level(bearings: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(bearings), np.sin(bearings), np.zeros_like(bearings)])
