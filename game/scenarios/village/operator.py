"""The task button: it speaks the protocol for a person, who only has to fly or drive, and say yes."""

from collections.abc import Callable
from typing import NamedTuple

from ...brains.brain import Senses
from ...collaboration import State, Task
from .brains.robot import apart, point
from .brains.scout import Lookout, request_strike
from .brains.strike import follow_supply, nearest_offer, needs, sighting_of
from .brains.supply import serve
from .settings import RANKS

ON_TARGET = 0.5  # of the blast radius, which leaves room for a roof's height and a walker's steps


class Prompt(NamedTuple):
    text: str = ""
    press: Callable[[], object] = lambda: None
    advised: bool = True  # whether `assist` would press it


def title(task: Task) -> str:
    if task.kind == "strike":
        rank = task.details.get("rank")
        return f"Strike the {rank if isinstance(rank, str) and rank in RANKS else 'target'}"
    return f"Supply {task.requester}" if task.kind == "supply" else task.kind


class Operator:
    """`prompt` is what the button would do, and `advice` what to do meanwhile."""

    def __init__(self, senses: Senses, role: str) -> None:
        self.senses, self.prompt, self.advice = senses, Prompt(), ""
        self._lookout, self._reach = Lookout(), ON_TARGET * senses.read("briefing").blast_radius
        self._consider = {"scout": self._scout, "strike": self._strike, "supply": self._supply}[role]
        senses.actions["task"] = self.press

    def update(self) -> None:
        if self.senses.crashed:
            self.senses.tasks.give_up()
            self.advice, self.prompt = "Respawn to take a spare vehicle.", Prompt()
        else:
            self.advice, self.prompt = self._consider()

    def press(self) -> None:
        self.update()
        self.prompt.press()
        self.update()

    def _scout(self) -> tuple[str, Prompt]:
        if not (targets := self._lookout.look(self.senses)):
            return "Search round the command post. The commander shows only at its front windows.", Prompt()
        text = f"Request a strike on the {targets[0].rank}"
        return "Target confirmed.", Prompt(text, lambda: request_strike(self.senses.tasks, targets[0]))

    def _strike(self) -> tuple[str, Prompt]:
        senses = self.senses
        tasks, supply = senses.tasks, follow_supply(senses)
        if not senses.read("kit").charges:
            tasks.give_up()
            if not supply:
                return "No charges left.", Prompt("Request supply", lambda: tasks.request("supply", needs(senses)))
            return f"Land on {supply.holder} and wait." if supply.holder else "Waiting for a rover to answer.", Prompt()
        if task := tasks.held:
            seen = sighting_of(task.details, senses.read("sight"))
            if seen and not seen.health:
                return "The target is already down.", Prompt("Report it", lambda: tasks.finish({"dropped": False}))
            aim = seen.position if seen else point(task.details)
            on_target = aim is not None and apart(senses.position.tolist(), aim) < self._reach
            advice = "On target." if on_target else f"{title(task)}: fly over its marker."
            return advice, Prompt("Drop a charge", lambda: self._drop(on_target), on_target)
        if offered := self._offer("strike"):
            return offered
        return "Wait for a scout's request.", Prompt("Drop a charge", lambda: self._drop(False), False)

    def _supply(self) -> tuple[str, Prompt]:
        if task := self.senses.tasks.held:
            x, y, z = self.senses.position.round(1).tolist()
            serve(self.senses, (x, y, z))
            return f"Park in the open, and {task.requester} will land on your deck.", Prompt()
        return self._offer("supply") or ("Wait for a drone's request.", Prompt())

    def _offer(self, kind: str) -> tuple[str, Prompt] | None:
        tasks = self.senses.tasks
        if any(task.state is State.BIDDING for task in tasks.offers(kind)):
            return "Waiting for the award.", Prompt()
        if not (offer := nearest_offer(self.senses, kind)):
            return None
        task, distance = offer
        # A bid of nothing beats any built-in brain's, which is its distance.
        prompt = Prompt(f"Accept: {title(task).lower()}, {distance:.0f} m away", lambda: tasks.bid(task, 0.0))
        return f"{task.requester.capitalize()} has a request.", prompt

    def _drop(self, on_target: bool) -> None:
        self.senses.act("drop")
        if on_target:
            self.senses.tasks.finish({"dropped": True})
