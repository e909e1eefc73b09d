"""The strike drone bids for strikes while it has charges. Empty, it requests supply and lands on the rover."""

from ....brains.brain import Decision, Senses
from ....collaboration import Task
from ....commands import GoTo, Land
from ..equipment import Sighting
from ..settings import FALL_SECONDS
from .robot import Robot, apart, point

OVERHEAD = 1.5  # metres from straight above a target


def nearest_offer(senses: Senses, kind: str) -> tuple[Task, float] | None:
    """The open task of this kind whose `position` is nearest, and how far that is."""
    here, offers = senses.position.tolist(), senses.tasks.offers(kind)
    costs = [(task, apart(here, place)) for task in offers if (place := point(task.details))]
    return min(costs, key=lambda pair: pair[1], default=None)


def sighting_of(order: dict, sight: list[Sighting]) -> Sighting | None:
    return next((one for one in sight if one.id == order.get("target")), None)


def needs(senses: Senses) -> dict:
    return {"position": senses.position.round(1).tolist(), "charges": senses.read("kit").charges}


def follow_supply(senses: Senses) -> Task | None:
    """This drone's request for supply, if it has one, kept up to date."""
    for task in senses.tasks.requests("supply"):
        senses.tasks.describe(task, needs(senses))
        if task.details["charges"] and not task.holder:
            senses.tasks.cancel(task)
        return task
    return None


class Striker(Robot):
    dropped_at = -60.0

    def work(self, senses: Senses) -> Decision:
        tasks, supply = senses.tasks, follow_supply(senses)
        if not senses.read("kit").charges:
            tasks.give_up()
            return self.reload(supply or tasks.request("supply", needs(senses)))
        if task := tasks.held:
            return self.strike(senses, task.details)
        if self.briefing.alone:  # With nobody to say where to go, look for itself.
            seen = [{"target": one.id} for one in senses.read("sight") if one.health]
            return self.strike(senses, seen[0]) if seen else self.fly(self.briefing.objective)
        if offer := nearest_offer(senses, "strike"):
            tasks.bid(*offer)
        return self.fly(self.briefing.home)

    def strike(self, senses: Senses, order: dict) -> Decision:
        """Go to where the scout last saw the target, then trust this drone's own eyes."""
        seen = sighting_of(order, senses.read("sight"))
        aim = point(order) or self.briefing.home
        if seen and not seen.health:
            senses.tasks.finish({"dropped": False})
        elif seen:
            aim = [at + FALL_SECONDS * speed for at, speed in zip(seen.position, seen.velocity, strict=True)]
        # Those under a roof cannot be seen from above, but nor do they go far.
        sure = seen.health if seen else order.get("rank") != "patrol"
        if sure and apart(self.here, aim) < OVERHEAD and senses.time > self.dropped_at + 2:
            senses.act("drop")
            senses.tasks.finish({"dropped": True})
            self.dropped_at = senses.time
        return self.fly(aim)

    def reload(self, supply: Task) -> Decision:
        """Wait over the meeting point until the rover has parked, then come straight down on its deck."""
        rover = point(supply.progress)
        if not (rover and supply.progress.get("parked") and apart(self.here, rover) < 2):
            return self.fly(point(supply.progress, "meeting") or self.briefing.home)
        if apart(self.here, rover) < 0.25 and self.here[2] < rover[2] + 1.5:
            return Land()
        return GoTo((rover[0], rover[1], rover[2] + 1))
