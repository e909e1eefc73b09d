"""A batch of vehicles in one simulation, each in an episode of its own. All three environments are faces of it."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from ...game.commands import Command, Drive, Motors, Rates, Sticks
from ...game.files import unknown
from ...game.physics.bodies import GRAVITY
from ...game.physics.panda import core
from ...game.physics.vectors import to_body
from ...game.simulation import Simulation
from ...game.vehicles import load_definition
from ...game.vehicles.orders import checked
from .tasks import ACTUATORS, GOAL, SPIN, UP, VELOCITY, WIDTH, Task

PHYSICS_RATE = 250  # Hz, at least
LIMIT = 100.0  # observations are clipped to this
GROUND = 2000.0  # metres: the side of the level ground that the vehicles share out
MOTOR_SWING, FULL_RATE = 0.3, 4.0  # of rotor speed, and rad/s, at full action


class Control(NamedTuple):
    """How actions from -1 to 1 become a command, given the share of full thrust that bears the vehicle's weight."""

    kind: type
    width: int
    command: Callable[[np.ndarray, float], Command]


CONTROLS = {
    "motors": Control(Motors, 4, lambda actions, hover: Motors(math.sqrt(hover) + MOTOR_SWING * actions)),
    "rates": Control(Rates, 4, lambda actions, hover: Rates(FULL_RATE * actions[:, :3], hover * (1 + actions[:, 3]))),
    "sticks": Control(Sticks, 4, lambda actions, _: Sticks(*actions.T)),
    "drive": Control(Drive, 2, lambda actions, _: Drive(*actions.T)),
}


class Arena:
    """`rate` is in steps per second. Unless they are `together`, the vehicles are too far apart to meet."""

    def __init__(
        self,
        task: type[Task],
        count: int,
        *,
        together: bool = False,
        control: str | None = None,
        vehicle: str | Path | None = None,
        rate: float = 50,
        seconds: float | None = None,
    ) -> None:
        if not (isinstance(task, type) and issubclass(task, Task)):
            raise ValueError(f"task must be a subclass of Task, such as Hover, not {task!r}.")
        control, seconds = control or task.control, task.seconds if seconds is None else seconds
        pitch = 0.0 if together else 2 * task.bound + 3
        most = 64 if together else int(GROUND / pitch) ** 2
        if not (isinstance(count, Integral) and 1 <= count <= most):
            raise ValueError(f"{task.__name__} takes from 1 to {most:,} vehicles, not {count!r}.")
        if not (isinstance(rate, Real) and 5 <= float(rate) <= 1000):
            raise ValueError(f"rate must be from 5 to 1,000 steps a second, not {rate!r}.")
        if not (isinstance(seconds, Real) and 0 < float(seconds) < math.inf):
            raise ValueError(f"seconds must be a number above 0, not {seconds!r}.")
        if control not in CONTROLS:
            raise unknown("control", control, CONTROLS)
        self.task, self.count, self.control = task(), int(count), CONTROLS[control]
        self.definition = definition = load_definition(vehicle or task.vehicle)
        self.action_space = Box(-1.0, 1.0, (self.control.width,), np.float32)
        self.observation_space = Box(-LIMIT, LIMIT, (WIDTH,), np.float32)
        self._ticks, self._rate = math.ceil(PHYSICS_RATE / rate), rate
        self._last_step = max(1, round(seconds * rate))
        self._hover = definition.mass * GRAVITY / (4 * getattr(definition, "max_thrust", math.inf))
        side = math.ceil(math.sqrt(count))
        row, column = np.divmod(np.arange(count), side)
        self._middles = pitch * np.column_stack([column - (side - 1) / 2, row - (side - 1) / 2, np.zeros(count)])
        self._goals, self._steps = np.zeros((count, 3)), np.zeros(count, int)
        self._started = False
        self.renew()
        if not self.fleet.accepts(self.control.kind):
            usable = [name for name, other in CONTROLS.items() if self.fleet.accepts(other.kind)]
            raise ValueError(f"A {definition.kind} has no {control!r} control. Choose from: {', '.join(usable)}.")

    def renew(self) -> None:
        """Start a new simulation. Contacts leave traces in the solver, and a seed must repeat whatever came before."""
        if hasattr(self, "simulation"):
            vars(self.simulation).clear()  # it refers to itself, so its solver's 4 MB would wait for the collector
            core.TransformState.garbage_collect()  # a short episode ends before the solver does this itself
        self.simulation = Simulation("flat", self._rate * self._ticks)
        self.fleet = self.simulation.spawn(self.definition, self._middles)

    def reset(self, random: np.random.Generator, which: np.ndarray | None = None) -> None:
        """Begin new episodes, for all the vehicles or those in a mask."""
        rows = np.arange(self.count) if which is None else np.flatnonzero(which)
        starts, fleet, middles = self.task.starts(random, len(rows)), self.fleet[rows], self._middles[rows]
        fleet.reset(middles + starts.positions, starts.headings, self.task.on_ground)
        fleet.place(velocity=starts.velocities)
        self._goals[rows], self._steps[rows], self._started = middles + starts.goals, 0, True

    def step(self, actions: ArrayLike) -> None:
        if not self._started:
            raise ValueError("Call reset() before step().")
        shape = self.count, self.control.width
        actions = np.broadcast_to(checked("The action", actions, *shape).clip(-1, 1), shape)
        self.fleet.command(self.control.command(actions, self._hover))
        self.simulation.step(self._ticks)
        self._steps += 1

    def observe(self) -> np.ndarray:
        fleet, observations = self.fleet, np.empty((self.count, WIDTH), np.float32)
        vectors = np.stack([self._goals - fleet.position, fleet.velocity, np.tile((0.0, 0.0, 1.0), (self.count, 1))])
        observations[:, GOAL], observations[:, VELOCITY], observations[:, UP] = self.in_own_axes(vectors)
        observations[:, SPIN], observations[:, ACTUATORS] = fleet.angular_velocity, fleet.actuators
        return observations.clip(-LIMIT, LIMIT)

    def in_own_axes(self, vectors: np.ndarray) -> np.ndarray:
        """(..., count, 3) world vectors, as each vehicle sees them."""
        return np.stack(to_body(tuple(self.fleet.rotation.T), tuple(np.moveaxis(vectors, -1, 0))), axis=-1)

    def judge(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rewards, terminations and truncations."""
        rewards, over = self.task.judge(observations)
        strayed = np.abs(self.fleet.position - self._middles)[:, :2].max(axis=1) > self.task.bound
        terminated = over | strayed | self.fleet.crashed
        return rewards.astype(float), terminated, ~terminated & (self._steps >= self._last_step)
