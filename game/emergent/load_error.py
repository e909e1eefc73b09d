"""How far a shared load strays from a one-process run: `load_error_rms_m` and `load_error_max_m`.

Each machine's bodies are noted as each of its steps begins, so later corrections never touch them. Afterwards one
`Simulation` starts from the owners' states on the tick of the load's first joint. It is given the same joints
and the same pilots' commands on the same ticks. The error is that of the worse of the machines that held the load.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..physics.bodies import ORDERS, copy_state
from ..scenarios.scenario import Observer
from ..simulation import Simulation
from .messages import Link
from .rigging import Rigging

if TYPE_CHECKING:
    from ..session.match import Match
    from ..vehicles import Definition

TELEPORT = 3.0  # m between two notes of a body, which only a respawn can do


class LoadError(Observer):
    def __init__(self) -> None:
        self._paths: dict[Match, dict[float, np.ndarray]] = {}  # the load's position, by tick
        self._notes: dict[float, dict[int, np.ndarray]] = {}  # by tick, each avatar's record on its owner
        self._definitions: dict[int, Definition] = {}
        self._links: dict[int, Link] = {}
        self._holders: set[int] = set()  # peers
        self._load = 0

    def look(self, host: Match, players: Sequence[Match]) -> None:
        self._host = host
        for match in (host, *players):
            if match not in self._paths:
                self._paths[match] = {}
                match.simulation.before_step.append(lambda match=match: self._note(match))
        self._links |= host.arbiter.ties.links
        for link in host.arbiter.ties.links.values():
            holder, load = host.world.find(link.first), self._definitions.get(link.second)
            if holder and load and load.loose and self._load in (0, link.second):
                self._load = link.second
                self._holders.add(holder.owner)

    def _note(self, match: Match) -> None:
        tick = match.clock.tick(match.simulation.tick)
        for id in match.own_ids:
            body = match.bodies[id]
            self._definitions[id] = body.definition
            self._notes.setdefault(tick, {})[id] = match.simulation.bodies.take(body.rows)
        if self._load in match.bodies and tick.is_integer():
            self._paths[match].setdefault(tick, match.bodies[self._load].position[0])

    def metrics(self) -> dict[str, Any]:
        truth = self._one_process() if self._load else {}
        errors = [
            [math.dist(position, truth[tick]) for tick, position in path.items() if tick in truth]
            for match, path in self._paths.items()
            if match.world.peer in self._holders
        ]
        if not (errors := [gaps for gaps in errors if gaps]):
            return {}
        return {
            "load_error_rms_m": round(max(math.sqrt(np.square(gaps).mean()) for gaps in errors), 5),
            "load_error_max_m": round(max(map(max, errors)), 5),
        }

    def _one_process(self) -> dict[float, np.ndarray]:
        """The load's position at each tick."""
        main, clock = self._host.simulation, self._host.clock
        first = min(link.since for link in self._links.values() if link.second == self._load)
        simulation = Simulation(main.map, main.rate, main.seed, main.wind)
        simulation.tick, simulation.lost_ticks = clock.step(first), main.lost_ticks
        rigging, fleets, latest, truth = Rigging(simulation), {}, {}, {}
        for tick in sorted(self._notes):
            if tick >= first:
                simulation.step(clock.step(tick) - simulation.tick)
            moved = {
                id
                for id, record in self._notes[tick].items()
                if id in latest and math.dist(record["position"][0], latest[id]["position"][0]) > TELEPORT
            }
            latest |= self._notes[tick]
            if tick < first:
                continue
            for id, record in latest.items():
                if id not in fleets or id in moved:
                    fleets[id] = fleets.get(id) or simulation.spawn(self._definitions[id], record["position"])
                    fleets[id].reset(record["position"])
                    copy_state(simulation.bodies, fleets[id].index, record)
                for field in ORDERS:
                    simulation.bodies[field][fleets[id].index] = record[field]
            rigging.update(self._links.values(), fleets, tick)
            truth[tick] = fleets[self._load].position[0]
        return truth
