"""One machine's part in a match: it simulates the avatars that it owns, and mirrors those near them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..brains.brain import Brain, Senses
from ..brains.crew import Crew, Pilot
from ..simulation import Fleet, Simulation
from .actors import Avatar

if TYPE_CHECKING:
    from ...net import World
    from ..scenarios import Scenario

#: Seconds of simulation that a machine will catch up on. Beyond that, its vehicles lose the time.
LONGEST_BACKLOG = 0.5
GROUND_MARGIN = 0.15  # metres: an avatar handed over this near the ground is standing on it


class Match:
    """`brain_for` gives the brain for each avatar that becomes this machine's."""

    def __init__(
        self,
        scenario: Scenario,
        world: World,
        start_tick: int,
        brain_for: Callable[[Avatar], Brain | None],
        *,
        brain_rate: float = 1.0,
        patient: bool = False,
    ) -> None:
        settings = scenario.settings
        self.scenario, self.world, self.start_tick, self.tick = scenario, world, start_tick, start_tick
        steps = math.ceil(settings.physics_rate / settings.network_rate)
        self.steps_per_tick = steps * math.ceil(brain_rate / (steps * settings.network_rate))
        self.simulation = Simulation(scenario.map, self.steps_per_tick * settings.network_rate, settings.seed)
        self.crew = Crew(self.simulation, patient)
        self.bodies: dict[int, Fleet] = {}  # by avatar id, own and mirrored
        self.pilots: dict[int, Pilot] = {}  # by avatar id
        self.own = self.mirrored = self.simulation.fleet()  # each in the order of the avatars' table
        self._brain_for = brain_for
        self._table = world.table(Avatar)
        self._own_ids: set[int] = set()
        self._revision, self._hot = -1, b""
        self._own_rows = self._mirrored_rows = np.zeros(0, int)
        self._lost_steps = 0
        world.game_instance = self

    @property
    def time(self) -> float:
        """Seconds from the start of the match to the latest network tick."""
        return (self.tick - self.start_tick) / self.world.rate

    def step(self, tick: int) -> None:
        """One network tick: simulate up to it, publish what is ours, and place what is not."""
        self.tick = tick
        self.advance(tick)
        hot = self.world.hot(Avatar)
        if self._revision != self._table.revision or self._hot != hot.tobytes():
            self._adopt(hot)
        if len(self.own):
            table, rows, own = self._table, self._own_rows, self.own
            table["position"][rows], table["rotation"][rows] = own.position, own.rotation
            table["actuators"][rows], table["battery"][rows] = own.actuators, own.battery
        if len(self.mirrored):
            others, rows = self.world.sample(Avatar, tick / self.world.rate), self._mirrored_rows
            self.mirrored.place(others["position"][rows], others["rotation"][rows], others.velocity[rows])

    def advance(self, tick: float) -> None:
        """Simulate up to a network tick, or part of the way to the next, as a window needs."""
        simulation = self.simulation
        wanted = int((tick - self.start_tick) * self.steps_per_tick) - self._lost_steps
        excess = wanted - simulation.tick - round(LONGEST_BACKLOG * simulation.rate)
        if excess > 0 and self.bodies:
            self._lost_steps, wanted = self._lost_steps + excess, wanted - excess
        self.crew.advance(wanted)

    def start_pose(self, seat: str, number: int) -> dict[str, np.ndarray]:
        """The `position` and `rotation` at which an avatar starts."""
        position, heading, on_ground = self.scenario.start(seat, number)
        height = self.scenario.vehicles[seat].rest_height if on_ground else 0.0
        rotation = np.array([math.cos(heading / 2), 0, 0, math.sin(heading / 2)])
        return {"position": position + np.array([0, 0, height]), "rotation": rotation}

    def restart(self, avatar: Avatar) -> None:
        """Put an own avatar's body back at its start, repaired and charged."""
        if avatar.id in self._own_ids:
            self.bodies[avatar.id].reset(*self.scenario.start(avatar.seat, avatar.number))
        if avatar.id in self.pilots:
            self.pilots[avatar.id].senses.forget()

    def correct(self, avatar: Avatar) -> None:
        """Put an own avatar's body where the host says it is."""
        if avatar.id in self._own_ids:
            self.bodies[avatar.id].place(avatar.position, avatar.rotation, (0, 0, 0))

    def give_brain(self, avatar: Avatar) -> None:
        """Ask `brain_for` for an own avatar's brain, in place of any that it has."""
        self.pilots.pop(avatar.id, None)
        if avatar.id in self._own_ids and (brain := self._brain_for(avatar)):
            senses = Senses(self.simulation, self.bodies[avatar.id], avatar.number)
            self.pilots[avatar.id] = Pilot(brain, senses, avatar.respawn)
        self.crew.pilots = list(self.pilots.values())

    def _adopt(self, hot: np.ndarray) -> None:
        """Make the simulation hold the avatars that are ours or hot, and no others."""
        table, ids = self._table, self._table.ids
        self._revision, self._hot = table.revision, hot.tobytes()
        self._own_rows, self._mirrored_rows = np.flatnonzero(table.owned), np.flatnonzero(hot & ~table.owned)
        own_ids, mirrored_ids = set(ids[self._own_rows].tolist()), set(ids[self._mirrored_rows].tolist())
        for id in list(self.bodies):
            if id not in (own_ids if id in self._own_ids else mirrored_ids):
                self.bodies.pop(id).remove()
                self.pilots.pop(id, None)
        self._own_ids, self.crew.pilots = own_ids, list(self.pilots.values())

        arrivals: dict[tuple[str, bool], list[int]] = {}
        for row in (*self._own_rows, *self._mirrored_rows):
            if ids[row] not in self.bodies:
                arrivals.setdefault((self._avatar(row).seat, bool(table.owned[row])), []).append(row)
        for (seat, owned), rows in arrivals.items():
            self.bodies.update(zip(ids[rows].tolist(), self._spawn(seat, rows, owned), strict=True))
            for row in rows if owned else ():
                self.give_brain(self._avatar(row))
        self.own, self.mirrored = (
            self.simulation.fleet([self.bodies[id].ids[0] for id in ids[rows].tolist()])
            for rows in (self._own_rows, self._mirrored_rows)
        )

    def _spawn(self, seat: str, rows: list[int], owned: bool) -> Fleet:
        """Bodies that carry on from the avatars' replicated state."""
        definition = self.scenario.vehicles[seat]
        state = self.world.sample(Avatar, self.tick / self.world.rate)
        position, velocity = state["position"][rows], state.velocity[rows]
        fleet = self.simulation.spawn(definition, position, remote=not owned)
        fleet.place(position, state["rotation"][rows], velocity)
        if owned:
            clearance = position[:, 2] - definition.rest_height - self.scenario.map.top_at(position[:, :2])
            standing = (np.abs(clearance) < GROUND_MARGIN) & (np.linalg.norm(velocity, axis=1) < 0.1)
            if standing.any():
                fleet[standing].reset(position[standing], fleet.heading[standing], on_ground=True)
            fleet.place(battery=state["battery"][rows])
        return fleet

    def _avatar(self, row: int) -> Avatar:
        avatar = self.world.find(int(self._table.ids[row]))
        assert isinstance(avatar, Avatar)
        return avatar
