"""Ways round buildings, for whatever walks or drives: A* on a grid of one-metre cells."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ..world.boxes import gaps

if TYPE_CHECKING:
    from ..world import Map

CLEARANCE, COMFORT = 1.4, 3.0  # m from a wall: the least, and what is preferred
HEADROOM = 2.0  # m; boxes above this are no obstacle
STEEPEST = 0.4
STEPS = [(east, north, math.hypot(east, north)) for east in (-1, 0, 1) for north in (-1, 0, 1) if east or north]


class Routes:
    """The ground within `reach` metres of the map's start, and joined to it."""

    def __init__(self, world: Map, reach: int) -> None:
        self._corner, self._side = world.landmarks["start"][:2] - reach, 2 * reach + 1
        self._points = self._corner + np.moveaxis(np.mgrid[: self._side, : self._side], 0, -1)
        room = np.full(self._points.shape[:2], COMFORT)
        boxes = world.obstacles
        boxes = boxes[boxes["centre"][:, 2] - boxes["half"][:, 2] < world.height_at(boxes["centre"][:, :2]) + HEADROOM]
        spans = np.linalg.norm(boxes["half"][:, :2], axis=1, keepdims=True) + COMFORT
        lows, highs = ((boxes["centre"][:, :2] - self._corner + sign * spans).clip(0, self._side) for sign in (-1, 1))
        for index, (low, high) in enumerate(zip(lows.astype(int), np.ceil(highs).astype(int), strict=True)):
            window = np.s_[low[0] : high[0], low[1] : high[1]]
            near = gaps(boxes[index : index + 1], self._points[window].reshape(-1, 2))
            room[window] = np.minimum(room[window], near.reshape(room[window].shape))
        free = (room >= CLEARANCE) & (np.linalg.norm(np.gradient(world.height_at(self._points)), axis=0) < STEEPEST)
        free[[0, -1]] = free[:, [0, -1]] = False
        self._open = _flood(free, np.argwhere(free)[np.argmin(np.abs(np.argwhere(free) - reach).sum(axis=1))])
        self._cells = np.argwhere(self._open)
        self._cost: list[list[float]] = np.where(self._open, 1 + 1.5 * (COMFORT - room), np.inf).tolist()

    def reaches(self, point: np.ndarray) -> bool:
        return math.dist(self._points[self._nearest(point)], point[:2]) < 1.0

    def between(self, start: np.ndarray, goal: np.ndarray, avoid: Sequence[np.ndarray] = ()) -> np.ndarray:
        """(k, 2) points, to the nearest to `goal` that can be reached. They keep `COMFORT` from `avoid` if they can."""
        first, last = self._nearest(start), self._nearest(goal)
        shunned = [(point[:2] - self._corner).tolist() for point in avoid]
        costs, before, queue = {first: 0.0}, {first: first}, [(0.0, first)]
        while (cell := heapq.heappop(queue)[1]) != last:
            for east, north, length in STEPS:
                step = (cell[0] + east, cell[1] + north)
                crowding = sum(8 * max(COMFORT - math.dist(step, point), 0.0) for point in shunned)
                cost = costs[cell] + length * (self._cost[step[0]][step[1]] + crowding)
                if cost < costs.get(step, math.inf):
                    costs[step], before[step] = cost, cell
                    heapq.heappush(queue, (cost + math.dist(step, last), step))
        path = [last]
        while path[-1] != first:
            path.append(before[path[-1]])
        return self._corner + np.array(path[::-1])

    def _nearest(self, point: np.ndarray) -> tuple[int, int]:
        east, north = np.round(point[:2] - self._corner).clip(0, self._side - 1).astype(int).tolist()
        if not self._open[east, north]:
            east, north = self._cells[np.square(self._cells - (east, north)).sum(axis=1).argmin()].tolist()
        return east, north


routes_of = lru_cache(maxsize=4)(Routes)


def _flood(free: np.ndarray, seed: np.ndarray) -> np.ndarray:
    """The free cells that are joined to one of them. The border must not be free."""
    reached, count = np.zeros_like(free), 0
    reached[tuple(seed)] = True
    while count != (count := np.count_nonzero(reached)):
        reached[1:-1, 1:-1] |= reached[2:, 1:-1] | reached[:-2, 1:-1] | reached[1:-1, 2:] | reached[1:-1, :-2]
        reached &= free
    return reached
