"""Learns to hover from nothing, straight on the four motors:  python examples/learning/hover.py

The policy is one matrix from observations to actions. An evolution strategy tries 128 variations of it at once, in a
vectorised environment, and moves towards those that score better. It needs no library for learning beyond NumPy.
"""

import sys
import time

import numpy as np

try:
    from digital_battle.plugins.learning import Hover, VectorEnvironment
except ModuleNotFoundError as missing:
    sys.exit(str(missing))

PAIRS, TRIES = 64, 2
GENERATIONS, SPREAD, STRIDE = 200, 0.03, 0.09
UPRIGHT = np.eye(12)[8]  # what the first twelve observations are in a perfect hover
GOOD_ENOUGH = 0.1  # metres


def fly(env, policies, seed):
    """One episode for each drone, under its own policy. Gives its total reward, and how far from the goal it ends."""
    observations, _ = env.reset(seed=seed)
    flying, totals, misses = np.ones(env.num_envs, bool), np.zeros(env.num_envs), np.full(env.num_envs, np.inf)
    while flying.any():
        actions = np.einsum("nij,nj->ni", policies, observations[:, :12] - UPRIGHT)
        observations, rewards, terminated, truncated, _ = env.step(actions)
        totals += flying * rewards
        misses[flying & truncated] = np.linalg.norm(observations[flying & truncated, :3], axis=1)
        flying &= ~(terminated | truncated)
    return totals, misses


def learn(seed=0):
    random, policy, began = np.random.default_rng(seed), np.zeros((4, 12)), time.perf_counter()
    env = VectorEnvironment(2 * PAIRS * TRIES, Hover, rate=25)
    for generation in range(GENERATIONS + 1):
        if generation % 10 == 0:
            _, misses = fly(env, np.tile(policy, (env.num_envs, 1, 1)), int(random.integers(2**31)))
            hovering = np.mean(misses < GOOD_ENOUGH)
            print(f"{time.perf_counter() - began:5.1f} s  generation {generation:3}: {hovering:4.0%} end within 10 cm")
            if hovering == 1:
                break
        noise = random.standard_normal((PAIRS, *policy.shape))
        trials = np.repeat(policy + SPREAD * np.concatenate([noise, -noise]), TRIES, axis=0)
        totals, _ = fly(env, trials, int(random.integers(2**31)))
        plus, minus = totals.reshape(2, PAIRS, TRIES).mean(axis=2)
        policy += STRIDE * np.tensordot(plus - minus, noise, 1) / (PAIRS * totals.std())
    return policy


if __name__ == "__main__":
    learn()
