"""Runs brains against a simulation: each at its own rate, with lockstep and the failsafe."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING

from ..commands import Hold
from .brain import Brain, BrainFailure, Respawn, Senses, Wait

if TYPE_CHECKING:
    from ..simulation import Simulation

log = logging.getLogger(__name__)

#: Wall seconds after which `Crew.advance` hands back control, so that a slow brain never starves the connection.
TIME_SLICE = 0.03
TRACEBACK_PERIOD = 10.0  # seconds of simulation time


class Pilot:
    """One brain in one vehicle. `respawn` puts the vehicle back at its start."""

    def __init__(self, brain: Brain, senses: Senses, respawn: Callable[[], None]) -> None:
        self.brain, self.senses, self.respawn = brain, senses, respawn
        self.due = senses.simulation.tick
        self.failure = ""  # why the failsafe is on
        self._logged = ""
        self._traced_at = -math.inf  # simulation time of the last traceback
        self._commanded_at = math.inf  # simulation time
        self._waiting_since: float | None = None  # wall time
        self._started = False
        try:
            brain.start(senses)
            self._started = True
        except Exception as error:
            self._fail(f"the brain could not start: {error}", None if isinstance(error, BrainFailure) else error)
        self.period = max(1, int(senses.simulation.rate / brain.rate))  # in ticks
        senses.step = self.period / senses.simulation.rate

    @property
    def overdue(self) -> bool:
        """A lockstep brain has kept its vehicle waiting for longer than its patience."""
        return self._waiting_since is not None and monotonic() - self._waiting_since > self.brain.patience

    def think(self) -> bool:
        """Ask the brain and pass on its command. False if it has not answered yet."""
        if not self._started:
            return True
        try:
            decision = self.brain.think(self.senses)
            if isinstance(decision, Wait):
                self._waiting_since = self._waiting_since or monotonic()
                if self.overdue and self._commanded_at < math.inf:
                    raise BrainFailure(f"the brain has not answered for {self.brain.patience:g} s")
                return False
            self._waiting_since = None
            if isinstance(decision, Respawn):
                self.respawn()
            elif decision is not None:
                self._obey(decision)
            elif self.senses.time - self._commanded_at > self.brain.patience:
                raise BrainFailure(f"the brain has sent no command for {self.brain.patience:g} s")
        except BrainFailure as error:
            self._fail(str(error))
        except Exception as error:
            self._fail(f"the brain raised {type(error).__name__}: {error}", error)
        return self._waiting_since is None

    def _obey(self, command: object) -> None:
        try:
            self.senses.vehicle.command(command)  # pyright: ignore[reportArgumentType]
        except ValueError as error:
            raise BrainFailure(f"a command was refused: {error}") from None
        self._commanded_at, self.failure, self._logged = self.senses.time, "", ""

    def _fail(self, reason: str, error: Exception | None = None) -> None:
        if not self.failure:
            self.senses.vehicle.command(Hold())
        # A brain that raises on every other thought would fill the terminal with tracebacks.
        hushed = error and (self.failure or self.senses.time < self._traced_at + TRACEBACK_PERIOD)
        if reason != self._logged and not hushed:
            self._traced_at = self.senses.time if error else self._traced_at
            log.warning("Failsafe on vehicle %d: %s", self.senses.number, reason, exc_info=error)
        self._commanded_at, self.failure, self._logged = math.inf, reason, reason


class Crew:
    """The brains on one machine.

    Under a wall clock, `advance` may return early and the vehicles fall behind. Under a virtual clock
    (`patient=True`) there is no hurry, so it waits for lockstep brains instead.
    """

    def __init__(self, simulation: Simulation, patient: bool = False) -> None:
        self.simulation, self.patient = simulation, patient
        self.pilots: list[Pilot] = []

    def advance(self, tick: int) -> None:
        """Step the simulation up to this tick, letting each brain think when it is due."""
        simulation = self.simulation
        began, span = monotonic(), (tick - simulation.tick) / simulation.rate
        while simulation.tick < tick:
            until = tick
            for pilot in self.pilots:
                if pilot.due <= simulation.tick:
                    if self._consult(pilot, began + span):
                        pilot.due = simulation.tick + pilot.period
                    elif pilot.overdue:
                        pilot.due = tick
                    else:
                        return
                until = min(until, pilot.due)
            simulation.step(until - simulation.tick)
            if not self.patient and monotonic() - began > TIME_SLICE:
                return

    def _consult(self, pilot: Pilot, real_time: float) -> bool:
        # An overdue brain's vehicle flies on under the failsafe, but no faster than real time.
        while not (answered := pilot.think()) and self.patient and not pilot.brain.finished:
            if pilot.overdue and monotonic() > real_time:
                break
        return answered
