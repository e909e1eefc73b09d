"""Finds the pairs of bodies that are near, or soon will be, and lets users say which of them interact."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...net.kernels import kernel
from .vectors import add, clamp, dot, length, scale, sub, vector


class States(NamedTuple):
    """Some bodies, one row each."""

    ids: np.ndarray
    position: np.ndarray
    velocity: np.ndarray
    rotation: np.ndarray


@dataclass(frozen=True)
class EdgeCondition:
    """A user's rule for the interaction graph.

    `holds` is given both sides of every pair whose centres are `within` metres, and returns one boolean for each.
    """

    holds: Callable[[States, States], ArrayLike]
    within: float

    def __post_init__(self) -> None:
        if not (callable(self.holds) and isinstance(self.within, int | float) and self.within > 0):
            raise ValueError("An edge condition needs a function of two States, and a positive distance `within`.")

    def edges(self, states: States) -> np.ndarray:
        """The (n, 2) rows of `states` that it connects."""
        pairs = near_pairs(states.position, states.velocity, np.full(len(states.ids), min(self.within, 1e6) / 2), 0.0)
        if not len(pairs):
            return pairs
        held = np.asarray(self.holds(*(States(*(column[side] for column in states)) for side in pairs.T)))
        if held.shape != (len(pairs),) or held.dtype != bool:
            raise ValueError(f"An edge condition must return {len(pairs)} booleans, not {held.dtype}{held.shape}.")
        return pairs[held]


def near_pairs(position: np.ndarray, velocity: np.ndarray, radius: np.ndarray, horizon: float) -> np.ndarray:
    """The (n, 2) rows, lower first, of spheres that overlap now or will within `horizon` seconds if they coast."""
    position, velocity = np.ascontiguousarray(position), np.ascontiguousarray(velocity)
    west = np.empty(len(position))
    western_ends(position, velocity, radius, horizon, west)
    order = west.argsort()
    pairs = np.empty((len(order), 2), np.int64)
    if (count := sweep(order, west, position, velocity, radius, horizon, pairs)) > len(pairs):
        pairs = np.empty((count, 2), np.int64)
        sweep(order, west, position, velocity, radius, horizon, pairs)
    return pairs[:count]


@kernel(_nrt=False)
def western_ends(position: Any, velocity: Any, radius: Any, horizon: float, west: Any) -> None:
    for a in range(len(west)):
        west[a] = position[a, 0] + min(velocity[a, 0], 0.0) * horizon - radius[a]


@kernel(_nrt=False)
def sweep(order: Any, west: Any, position: Any, velocity: Any, radius: Any, horizon: float, pairs: Any) -> int:
    """`order` sorts the paths by their western ends. Counts every pair, and writes as many as fit."""
    count = 0
    for i in range(len(order)):
        a = order[i]
        east = position[a, 0] + max(velocity[a, 0], 0.0) * horizon + radius[a]
        for j in range(i + 1, len(order)):
            b = order[j]
            if west[b] > east:
                break
            apart = sub(vector(position[b]), vector(position[a]))
            parting = sub(vector(velocity[b]), vector(velocity[a]))
            nearest_at = clamp(-dot(apart, parting) / (dot(parting, parting) + 1e-12), 0.0, horizon)
            if length(add(apart, scale(parting, nearest_at))) <= radius[a] + radius[b]:
                if count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = min(a, b), max(a, b)
                count += 1
    return count
