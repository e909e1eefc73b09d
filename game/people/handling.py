"""What the host does for a person: teleporting, and lifting a crate into their arms or onto a robot's deck.

A lifted crate is clamped to its holder. Each deed raises ValueError with the reason if it cannot be done.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ...net import HostWorld, World
from ..emergent import Tie
from ..emergent.scene import Scene
from ..session.actors import Avatar
from .poses import Pose

if TYPE_CHECKING:
    from ..session.match import Match

Deed = Callable[..., None]

ARM_REACH = 2.0  # m from a person's centre to a crate's
DECK_REACH = 3.5  # m from a person's centre to a robot's
LONGEST_TELEPORT = 20.0  # m
GAP = 0.02  # m between a crate and its holder


def load_of(world: World, holder: int) -> int:
    """The id of the avatar that is clamped to this one, or 0."""
    return next((tie.second for tie in world.actors(Tie) if tie.first == holder and tie.kind == "clamp"), 0)


def teleport(match: Match, person: Avatar, feet: np.ndarray) -> None:
    world, centre = _host(match), feet + np.array([0, 0, match.scenario.vehicles[person.seat].rest_height + GAP])
    if np.linalg.norm(centre - person.position) > LONGEST_TELEPORT:
        raise ValueError("That is too far to teleport.")
    crate = world.find(load_of(world, person.id))
    match.arbiter.isolate(person.id)
    world.teleport(person, position=centre, rotation=person.rotation)
    if isinstance(crate, Avatar):
        _clamp(match, person, crate)


def grab(match: Match, person: Avatar) -> None:
    if load_of(match.world, person.id):
        match.arbiter.release(person)
        return
    crates = [avatar for avatar in match.world.actors(Avatar) if match.scenario.vehicles[avatar.seat].loose]
    nearest = min(crates, key=lambda crate: _apart(person, crate), default=None)
    if not nearest or _apart(person, nearest) > ARM_REACH:
        raise ValueError("There is no crate within reach.")
    _clamp(match, person, nearest)


def hand_over(match: Match, person: Avatar, robot: Avatar) -> None:
    crate = match.world.find(load_of(match.world, person.id))
    if not isinstance(crate, Avatar):
        return
    if match.scenario.vehicles[robot.seat].kind != "rover" or load_of(match.world, robot.id):
        raise ValueError(f"The {robot.seat} has no room for a crate.")
    if _apart(person, robot) > DECK_REACH:
        raise ValueError(f"The {robot.seat} is out of reach.")
    _clamp(match, robot, crate)


def _clamp(match: Match, holder: Avatar, crate: Avatar) -> None:
    """Put a crate before a person's waist, or on a deck, and fix it there."""
    world, vehicles = _host(match), match.scenario.vehicles
    ahead, _, above = np.add(vehicles[holder.seat].size, vehicles[crate.seat].size) / 2 + GAP
    place = (ahead, 0.0, 0.1) if vehicles[holder.seat].kind == "walker" else (0.0, 0.0, above)
    pose = Pose(tuple(holder.position), tuple(holder.rotation)).carry(Pose(place))
    match.arbiter.isolate(crate.id)
    # A new avatar with the same number, so that no machine's replay can drag the holder to where the crate was.
    identity = {"seat": crate.seat, "number": crate.number}
    world.destroy(crate)
    crate = world.spawn(Avatar, holder.owner, position=pose.position, rotation=pose.rotation, **identity)
    # A sample shows a teleport only from the next tick on, so the joint is measured on the columns.
    table = world.table(Avatar)
    scene = Scene(world.sample(Avatar, 0.0), table.owner, [vehicles[seat] for seat in table["seat"]])
    scene.position, scene.rotation, scene.velocity = table["position"], table["rotation"], np.zeros((len(table), 3))
    match.arbiter.ties.attach(scene, holder, "clamp", crate.id, None, match.tick + 1)


def _apart(first: Avatar, second: Avatar) -> float:
    return float(np.linalg.norm(first.position - second.position))


def _host(match: Match) -> HostWorld:
    assert isinstance(match.world, HostWorld)
    return match.world
