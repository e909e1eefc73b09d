"""The supply rover bids for supply, drives up its lane to meet the drone, and parks until that has reloaded."""

import math

from ....brains.brain import Decision, Senses
from ....commands import GoTo, Hold
from .robot import Point, Robot, apart, point
from .strike import nearest_offer


def serve(senses: Senses, meeting: Point) -> bool:
    """Tell the drone where the rover is, and finish once it has left with charges. True while parked for it."""
    tasks, here = senses.tasks, senses.position.round(2).tolist()
    parked = apart(here, meeting) < 1 and math.hypot(*senses.velocity.tolist()) < 0.1
    tasks.report({"meeting": meeting, "position": here, "parked": parked})
    if (task := tasks.held) and task.details.get("charges") and math.dist(here, point(task.details) or meeting) > 2:
        tasks.finish()
    return parked


class Supplier(Robot):
    meeting: Point | None = None

    def work(self, senses: Senses) -> Decision:
        if task := senses.tasks.held:
            self.meeting = self.meeting or self.nearest_in_lane(point(task.details) or self.briefing.front)
            return Hold() if serve(senses, self.meeting) else GoTo(self.meeting)
        self.meeting = None
        if offer := nearest_offer(senses, "supply"):
            senses.tasks.bid(*offer)
        return GoTo(self.briefing.home)

    def nearest_in_lane(self, drone: Point) -> Point:
        """The lane runs from home to the front, clear of buildings and of other rovers."""
        (x, y, z), (east, north, up) = self.briefing.home, self.briefing.front
        along = ((drone[0] - x) * (east - x) + (drone[1] - y) * (north - y)) / ((east - x) ** 2 + (north - y) ** 2)
        along = min(1.0, max(0.0, along))
        return round(x + along * (east - x), 1), round(y + along * (north - y), 1), round(z + along * (up - z), 1)
