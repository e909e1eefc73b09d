"""Gymnasium's two interfaces. Keyword arguments go to `Arena`."""

from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from .arena import Arena
from .tasks import Hover, Task

Info = dict[str, Any]


class Environment(Env[np.ndarray, np.ndarray]):
    def __init__(self, task: type[Task] = Hover, render_mode: None = None, **options: Any) -> None:
        self.arena = Arena(task, 1, **options)
        self.action_space, self.observation_space = self.arena.action_space, self.arena.observation_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        if seed is not None:
            self.arena.renew()
        self.arena.reset(self.np_random)
        return self.arena.observe()[0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, Info]:
        self.arena.step(action)
        observations = self.arena.observe()
        rewards, terminated, truncated = self.arena.judge(observations)
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), {}


class VectorEnvironment(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """All the vehicles take each step in one batch. One whose episode has ended is reset by the next step."""

    def __init__(self, num_envs: int = 1, task: type[Task] = Hover, render_mode: None = None, **options: Any) -> None:
        self.arena = arena = Arena(task, num_envs, **options)
        self.num_envs, self.metadata = arena.count, {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_action_space, self.single_observation_space = arena.action_space, arena.observation_space
        self.action_space = batch_space(arena.action_space, arena.count)
        self.observation_space = batch_space(arena.observation_space, arena.count)
        self._ended = np.zeros(arena.count, bool)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        """`options={"reset_mask": mask}` resets only some."""
        super().reset(seed=seed)
        which = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if which.dtype != bool or which.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be {self.num_envs} booleans.")
        if seed is not None and which.all():
            self.arena.renew()
        self.arena.reset(self.np_random, which)
        self._ended &= ~which
        return self.arena.observe(), {}

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        self.arena.step(actions)
        fresh = self._ended
        if fresh.any():
            self.arena.reset(self.np_random, fresh)
        observations = self.arena.observe()
        rewards, terminated, truncated = self.arena.judge(observations)
        rewards[fresh], terminated[fresh], truncated[fresh] = 0.0, False, False
        self._ended = terminated | truncated
        return observations, rewards, terminated, truncated, {}
