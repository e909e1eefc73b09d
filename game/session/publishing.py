"""Makes the snapshots that a window draws, on the simulation's thread."""

from __future__ import annotations

from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from ...net import SPECTATOR, GameState
from .actors import Avatar, Person
from .snapshot import Bodies, Lobby, Player, Snapshot

if TYPE_CHECKING:
    from .match import Match

LOW_BATTERY = 0.15


def lobby_of(state: GameState, me: int, facts: Lobby) -> Lobby:
    """The session's lobby, added to what only this machine knows."""
    return replace(
        facts,
        scenario=state.scenario,
        seats={role: seats for role, seats in state.roles.items() if role != SPECTATOR},
        players=tuple(Player(p.id, p.name, p.role, p.ready, p.connected, p.ping_ms / 1000) for p in state.players),
        me=me,
        chat=tuple((line.sender, line.text) for line in state.chat),
    )


def snapshot_of(match: Match, now: float, lobby: Lobby) -> Snapshot:
    """The match at session time `now`: own vehicles as simulated, and the rest interpolated."""
    world, own = match.world, match.own
    table, avatars, people = world.table(Avatar), world.smooth(Avatar, now), world.smooth(Person, now)
    everyone = [world.find(id) for id in table.ids.tolist()]
    actors = [actor for actor in everyone if isinstance(actor, Avatar)]
    walkers = len(people.ids)
    bodies = Bodies(
        ids=np.concatenate([avatars.ids, people.ids]),
        kinds=(*(match.scenario.vehicles[actor.seat].kind for actor in actors), *["person"] * walkers),
        names=(*(actor.driver for actor in actors), *[""] * walkers),
        owners=np.concatenate([table.owner, world.table(Person).owner]),
        position=np.concatenate([avatars["position"], people["position"]]),
        rotation=np.concatenate([avatars["rotation"], people["rotation"]]),
        velocity=np.concatenate([avatars.velocity, people.velocity]),
        actuators=np.concatenate([avatars["actuators"], np.zeros((walkers, 4))]),
        islands=np.full(len(actors) + walkers, -1),
    )
    time = now - match.start_tick / world.rate
    snapshot = Snapshot("playing", lobby, perf_counter(), time, match.scenario.map, bodies)
    rows = np.flatnonzero(table.owned)
    if len(own) and len(own) == len(rows):  # they differ from a hand-over until the next tick
        bodies.position[rows], bodies.rotation[rows], bodies.velocity[rows] = own.position, own.rotation, own.velocity
        bodies.actuators[rows], bodies.islands[rows] = own.actuators, own.island
        snapshot = replace(snapshot, own=int(rows[0]), battery=float(own.battery[0]), status=_status(match))
    return match.scenario.annotate(snapshot, match)


def _status(match: Match) -> str:
    if match.own.crashed[0]:
        return "Crashed"
    if failure := next((pilot.failure for pilot in match.crew.pilots), ""):
        return f"Failsafe: {failure}"
    battery = match.own.battery[0]
    return "" if battery > LOW_BATTERY else "Battery low" if battery else "Battery empty"
