"""PettingZoo's parallel interface: drones that share one sky, and can hit each other."""

import math
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from ...game.vehicles.orders import checked
from .arena import LIMIT, Arena
from .tasks import WIDTH, Swap, Task

NEIGHBOURS = 3
COLLISION_PENALTY = 10.0
PARKING = np.array([500.0, 0.0, 0.0])  # where the vehicles of ended agents wait, out of the way

Step = tuple[dict[str, np.ndarray], dict[str, float], dict[str, bool], dict[str, bool], dict[str, dict[str, Any]]]


class ParallelEnvironment(ParallelEnv[str, np.ndarray, np.ndarray]):
    """Each agent also sees its three nearest neighbours. Other keyword arguments go to `Arena`."""

    def __init__(self, agents: int = 4, task: type[Task] = Swap, render_mode: None = None, **options: Any) -> None:
        self.arena = arena = Arena(task, agents, together=True, **options)
        self.metadata, self.render_mode = {"name": f"{task.__name__.lower()}_v0", "render_modes": []}, render_mode
        self.possible_agents, self.agents = [f"{arena.definition.kind}_{row}" for row in range(agents)], []
        seen = Box(-LIMIT, LIMIT, (WIDTH + 7 * NEIGHBOURS,), np.float32)
        self.observation_spaces = {agent: deepcopy(seen) for agent in self.possible_agents}
        self.action_spaces = {agent: deepcopy(arena.action_space) for agent in self.possible_agents}
        self._random = np.random.default_rng()
        self._live = np.zeros(agents, bool)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, np.ndarray], dict[str, dict[str, Any]]]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
            self.arena.renew()
        self.arena.reset(self._random)
        self.agents, self._live[:] = list(self.possible_agents), True
        return self._by_agent(self._observe()[0]), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, np.ndarray]) -> Step:
        if not self.agents:
            raise ValueError("No agent is in an episode. Call reset().")
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise ValueError(f"There is no action for {', '.join(missing)}.")
        arena, width = self.arena, self.arena.control.width
        batch = np.zeros((arena.count, width))
        batch[self._live] = [checked(f"{agent}'s action", actions[agent], 1, width).ravel() for agent in self.agents]
        arena.step(batch)
        observations, gaps = self._observe()
        rewards, terminated, truncated = arena.judge(observations[:, :WIDTH])
        collided = (gaps < math.hypot(*arena.definition.size)) | arena.fleet.crashed
        rewards, terminated, truncated = (
            rewards - COLLISION_PENALTY * collided,
            terminated | collided,
            truncated & ~collided,
        )
        infos = [{"collided": flag} for flag in collided.tolist()]
        columns = observations, rewards.tolist(), terminated.tolist(), truncated.tolist(), infos
        seen, scored, ended, timed_out, notes = map(self._by_agent, columns)
        if len(rows := np.flatnonzero(self._live & (terminated | truncated))):
            arena.fleet[rows].reset(PARKING + np.outer(rows, (0, 5, 0)), on_ground=True)
            self._live[rows] = False
            self.agents = list(self._by_agent(self._live))
        return seen, scored, ended, timed_out, notes

    def _observe(self) -> tuple[np.ndarray, np.ndarray]:
        """Observations, and each vehicle's distance to its nearest neighbour."""
        arena, count = self.arena, self.arena.count
        position, velocity = arena.fleet.position, arena.fleet.velocity
        gaps = np.linalg.norm(position[:, None] - position, axis=2)
        gaps[~self._live], gaps[np.diag_indices(count)] = np.inf, np.inf
        nearest = np.argsort(gaps, axis=0, kind="stable")[:NEIGHBOURS]
        there = np.isfinite(np.take_along_axis(gaps, nearest, axis=0))[..., None]
        relative = [arena.in_own_axes(column[nearest] - column) * there for column in (position, velocity)]
        neighbours = np.zeros((NEIGHBOURS, count, 7), np.float32)
        neighbours[: len(nearest)] = np.concatenate([there, *relative], axis=2).clip(-LIMIT, LIMIT)
        return np.hstack([arena.observe(), *neighbours]), gaps.min(axis=0)

    def _by_agent(self, column: Any) -> dict[str, Any]:
        return {self.possible_agents[row]: column[row] for row in np.flatnonzero(self._live)}
