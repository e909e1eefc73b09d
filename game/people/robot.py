"""A robot that takes a person's orders through the task protocol.

    kind        details          the holder
    go          robot, point     goes there; a drone hovers overhead
    come        robot, person    stops just clear of the person
    carry       robot, person    comes, and takes the person's crate onto its deck
    take-over   robot, person    obeys the person's sticks until the task is cancelled

`robot` is the role that may bid, `person` an avatar's id, and `point` east, north and up.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from ..brains.brain import Brain, Decision, Respawn, Senses
from .console import Steering
from .handling import DECK_REACH, load_of
from .navigation import KEEP_CLEAR, Navigator, fly, obey
from .presence import Coordinate, locate, people_near, presence_of

if TYPE_CHECKING:
    from ..collaboration.protocol import Task
    from ..session.actors import Avatar
    from ..session.match import Match
    from .journal import Journal
    from .routes import Routes

ARRIVED = 1.5  # m
COMPANY = KEEP_CLEAR + 1.0  # m from a person at which a robot that was called stops


class Details(msgspec.Struct):
    robot: str
    person: int = 0
    point: tuple[Coordinate, Coordinate, Coordinate] = (0.0, 0.0, 0.0)


def details_of(task: Task) -> Details:
    """Details that make no sense name no robot."""
    try:
        return msgspec.convert(task.details, Details)
    except msgspec.ValidationError:
        return Details("")


class Robot(Brain):
    """A drone crosses at the altitude `ceiling`. One that is not `autonomous` moves only when it is taken over."""

    rate = 15.0

    def __init__(
        self, avatar: Avatar, match: Match, journal: Journal, routes: Routes, ceiling: float, autonomous: bool = True
    ) -> None:
        self.avatar, self.match, self.journal = avatar, match, journal
        self.ceiling, self.autonomous = ceiling, autonomous
        self.flies = match.scenario.vehicles[avatar.seat].kind != "rover"
        self._navigator = Navigator(routes, lookahead=3.0)
        self._held: Task | None = None
        self._perch = (np.full(3, np.inf), np.zeros(3))  # a person's place, and where to hover beside it
        self._asked = -math.inf  # when it last asked the host for something

    def think(self, senses: Senses) -> Decision:
        if senses.crashed and self._may_ask(senses):
            self.note(senses, "crashed")
            return Respawn()
        task = self._negotiate(senses)
        steering = self.work(task, details_of(task), senses) if task else self.idle(senses)
        if task and steering is None:
            self.note(senses, "finished", task)
            senses.tasks.finish()
            self._held = None
        return obey(steering or Steering(heading=senses.heading), senses, people_near(self.match))

    def cost(self, task: Task, details: Details, senses: Senses) -> float | None:
        """What it bids, or None if it cannot do the task."""
        kinds = ("go", "come", "carry", "take-over") if self.autonomous else ("carry", "take-over")
        if task.kind not in kinds or (task.kind == "carry" and (self.flies or self.loaded)):
            return None
        person = locate(self.match, details.person)
        return math.dist(senses.position, person[0] if person else details.point)

    def work(self, task: Task, details: Details, senses: Senses) -> Steering | None:
        """The sticks that get on with the task, or None once it is done."""
        if task.kind == "go":
            return self.go(senses, np.array([*details.point[:2], self.ceiling]))
        presence, person = presence_of(self.match, details.person), locate(self.match, details.person)
        if not (presence and person):
            return None
        if task.kind == "take-over":
            return Steering(*presence.steering.tolist())
        if self.flies:
            return self.go(senses, self._beside(person[0], senses))
        approach = self.go(senses, person[0], COMPANY) if self.autonomous else None
        if task.kind == "come":
            return approach
        if self.loaded or not load_of(self.match.world, details.person):
            return None
        near = math.dist(senses.position, person[0]) < DECK_REACH
        if not approach and near and math.hypot(*senses.velocity) < 0.2 and self._may_ask(senses):
            presence.hand_over(self.avatar)
        return approach or Steering()

    def idle(self, senses: Senses) -> Steering | None:
        """What it does with no task."""
        return None

    def yields(self, task: Task) -> bool:
        """Whether it gives up this task for a person's order."""
        return False

    @property
    def loaded(self) -> bool:
        return bool(load_of(self.match.world, self.avatar.id))

    def go(self, senses: Senses, goal: np.ndarray, within: float = ARRIVED) -> Steering | None:
        """The sticks for a goal, or None on arriving."""
        position, now = senses.position, senses.time
        if self.flies:
            return fly(position, senses.heading, goal, self.ceiling) if math.dist(position, goal) > within else None
        others = [person for person in people_near(self.match) if math.dist(person[:2], goal[:2]) > 0.5]
        if any(max(math.dist(person[:2], at[:2]) for at in (goal, position)) < COMPANY for person in others):
            return None  # Somebody stands at the goal, and this is as near as it may come.
        offset = self._navigator.waypoint(position, goal, within, now, others)
        return None if offset is None else self._navigator.drive(position, senses.heading, offset, now, others)

    def note(self, senses: Senses, name: str, task: Task | None = None) -> None:
        kind, id = (task.kind, task.id) if task else ("", "")
        self.journal.note(self.match, "robot", senses.name, name, kind, id, senses.position.tolist())

    def _negotiate(self, senses: Senses) -> Task | None:
        tasks, bids = senses.tasks, []
        for offer in tasks.offers():
            details = details_of(offer)
            if details.robot == self.avatar.seat and (cost := self.cost(offer, details, senses)) is not None:
                bids.append((self.yields(offer), cost, offer))
        if bids:
            minor, cost, offer = min(bids, key=lambda bid: bid[:2])
            if tasks.held and self.yields(tasks.held) and not minor:
                tasks.give_up()
            tasks.bid(offer, cost)
        if (held := tasks.held) is not self._held:
            if self._held:
                self.note(senses, "dropped", self._held)
            if held:
                self.note(senses, "accepted", held)
            self._held = held
        return held

    def _beside(self, person: np.ndarray, senses: Senses) -> np.ndarray:
        """A place to hover: on this side of a person, and above whatever stands there."""
        if math.dist(person, self._perch[0]) > 1.0:
            side = math.atan2(*(senses.position - person)[1::-1])
            place = person[:2] + (COMPANY + ARRIVED / 2) * np.array([math.cos(side), math.sin(side)])
            around = place + np.mgrid[-2:2.1:0.5, -2:2.1:0.5].reshape(2, -1).T
            self._perch = person, np.append(place, senses.simulation.map.top_at(around).max() + 2.0)
        return self._perch[1]

    def _may_ask(self, senses: Senses) -> bool:
        """True at most every two seconds, which leaves time for an answer."""
        if due := senses.time - self._asked > 2.0:
            self._asked = senses.time
        return due
