"""Who sees whom: a field of view and a line of sight, from the world's own state."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...world import Map

CHEST = 1.3  # metres above the feet: where a person sees from, and is seen

Point = Sequence[float]


class Eye(NamedTuple):
    """A cone `reach` metres long and `spread` degrees to each side of its axis, which is `tilt` degrees above level."""

    reach: float
    spread: float
    tilt: float

    def covers(self, origin: Point, heading: float, point: Point) -> bool:
        if not 0 < (distance := math.dist(origin, point)) <= self.reach:
            return False
        east, north, up = point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]
        ahead, tilt = east * math.cos(heading) + north * math.sin(heading), math.radians(self.tilt)
        return ahead * math.cos(tilt) + up * math.sin(tilt) >= distance * math.cos(math.radians(self.spread))


def clear(map: Map, lines: Sequence[tuple[Point, Point]]) -> list[bool]:
    """Whether nothing solid stands between each pair of points."""
    if not lines:
        return []
    lengths = [math.dist(start, end) for start, end in lines]
    directions = [(end[0] - start[0], end[1] - start[1], end[2] - start[2]) for start, end in lines]
    ranges = map.cast_rays([start for start, _ in lines], directions, max(lengths))
    return [free >= length for free, length in zip(ranges.tolist(), lengths, strict=True)]
