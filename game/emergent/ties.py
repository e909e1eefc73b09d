"""The host's register of joints: it grants or refuses each request, and passes loose props to whoever takes them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ..physics.joints import End, couple
from .actors import Tie
from .messages import Link

if TYPE_CHECKING:
    from ...net import Actor, HostWorld
    from .scene import Scene

MOST_TIES = 8  # on one body
MOST_ENDED = 16  # of one owner's. Frames carry these for as long as a replay may need them, and must fit one message.
BUTTON_REACH = 6.0  # m within which a request that names no target finds one
BUTTON_SLACK = 0.3  # m of cable beyond the distance, when the host picks the joint


class Ties:
    def __init__(self, world: HostWorld) -> None:
        self.links: dict[int, Link] = {}  # by the id of their Tie. One that has ended stays for replays.
        self._world = world

    def of(self, body: int) -> list[Link]:
        return [link for link in self.links.values() if link.until is None and body in (link.first, link.second)]

    def attach(
        self, scene: Scene, first: Actor, kind: str | None, target: int, length: float | None, tick: int
    ) -> None:
        """Join two avatars from this tick. Raises ValueError with the reason if they cannot be."""
        target = target or self._nearest(scene, first.id)
        if target == first.id:
            raise ValueError("A vehicle cannot attach to itself.")
        if target not in scene.rows or not (second := self._world.find(target)):
            raise ValueError(f"There is no vehicle or prop {target}. It may have been destroyed.")
        ends = scene.end(first.id), scene.end(target)
        if kind is None:
            kind, length = _usual_joint(*ends, length)
        own, theirs = self.of(first.id), self.of(target)
        if any(link in theirs for link in own):
            raise ValueError("The two are already attached.")
        if kind == "winch" and any(link.first == first.id and link.coupling.kind == kind for link in own):
            raise ValueError("A vehicle has one winch, and this one's is in use.")
        if max(len(own), len(theirs)) >= MOST_TIES:
            raise ValueError(f"A body takes at most {MOST_TIES} joints.")
        ended = (link.first for link in self.links.values() if link.until is not None and link.first in scene.rows)
        if sum(scene.owner(body) == first.owner for body in ended) >= MOST_ENDED:
            raise ValueError("Too many joints were made and undone just now. Wait a few seconds.")
        coupling = couple(kind, *ends, length)
        anchors = np.ravel(coupling.anchors)
        tie = self._world.spawn(Tie, first=first.id, second=target, kind=kind, anchors=anchors, length=coupling.length)
        self.links[tie.id] = Link(tie.id, first.id, target, coupling, tick)
        if ends[1].definition.loose and not theirs:
            self._world.set_owner(second, first.owner)

    def release(self, body: int, tick: int) -> None:
        for link in self.of(body):
            self.links[link.id] = replace(link, until=max(tick, link.since))
            if tie := self._world.find(link.id):
                self._world.destroy(tie)

    def drop(self, body: int) -> None:
        """Undo a body's joints as if they had never been, because it is gone or has been moved away."""
        self.release(body, 0)
        self.links = {id: link for id, link in self.links.items() if body not in (link.first, link.second)}

    def prune(self, before: float) -> None:
        self.links = {id: link for id, link in self.links.items() if link.until is None or link.until >= before}

    def show_winch(self, body: int, length: float) -> None:
        for link in self.of(body):
            if (
                link.first == body
                and link.coupling.kind == "winch"
                and isinstance(tie := self._world.find(link.id), Tie)
            ):
                tie.length = length

    def _nearest(self, scene: Scene, body: int) -> int:
        """A loose prop if one is within reach, or else a vehicle."""
        distances = np.linalg.norm(scene.position - scene.position[scene.rows[body]], axis=1)
        near = [row for row in np.flatnonzero(distances < BUTTON_REACH).tolist() if row != scene.rows[body]]
        if not near:
            raise ValueError(f"Nothing is within reach: come within {BUTTON_REACH:g} m.")
        return int(scene.ids[min(near, key=lambda row: (not scene.definitions[row].loose, distances[row]))])


def _usual_joint(first: End, second: End, length: float | None) -> tuple[str, float | None]:
    """Ground vehicles tow, a drone on a deck clamps to it, and otherwise it lowers its winch."""
    distance = math.dist(first.position, second.position)
    if first.definition.kind == "rover":
        return "tow-bar", length
    if second.definition.kind == "rover" and distance < second.definition.radius:
        return "clamp", length
    return "winch", length or max(distance + BUTTON_SLACK, 1.0)
