"""What the three brains share: the briefing, getting a spare after a wreck, and flying above the roofs."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from ....brains.brain import Brain, Decision, Respawn, Senses
from ....commands import GoTo, Hold

SPEED = 12.0  # m/s
WRECK_SECONDS = 10.0

Point = tuple[float, float, float]


def point(message: dict[str, Any], key: str = "position") -> Point | None:
    """A place named in another robot's message. Anyone may have written it, so it may be missing or nonsense."""
    try:
        place = msgspec.convert(message.get(key), Point)
    except ValueError:
        return None
    return place if math.hypot(*place) < 10_000 else None


def apart(first: Sequence[float], second: Sequence[float]) -> float:
    """The distance over the ground."""
    return math.hypot(first[0] - second[0], first[1] - second[1])


class Robot(Brain):
    rate = 5.0

    def start(self, senses: Senses) -> None:
        self.briefing = senses.read("briefing")
        self.sound_at = senses.time

    def think(self, senses: Senses) -> Decision:
        self.here: list[float] = senses.position.tolist()
        if not senses.crashed:
            self.sound_at = senses.time
            return self.work(senses)
        senses.tasks.give_up()
        if senses.time - self.sound_at < WRECK_SECONDS:
            return Hold()
        self.sound_at = senses.time
        return Respawn()

    def work(self, senses: Senses) -> Decision:
        raise NotImplementedError

    def fly(self, place: Sequence[float], facing: Sequence[float] | None = None) -> GoTo:
        """Climb to this drone's own altitude, then go and hover over a place."""
        (x, y, z), altitude, facing = self.here, self.briefing.altitude, facing or place
        if z < altitude - 2:
            return GoTo((x, y, altitude))
        heading = math.atan2(facing[1] - y, facing[0] - x) if apart(self.here, facing) > 5 else None
        return GoTo((place[0], place[1], altitude), SPEED, heading)
