import re
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

from digital_battle.plugins.learning import Environment, Hover, ParallelEnvironment, Reach, VectorEnvironment

ROOT = Path(__file__).parents[3]
HOVER, REACH = "DigitalBattle/Hover-v0", "DigitalBattle/Reach-v0"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "control"), [(HOVER, "motors"), (HOVER, "rates"), (HOVER, "sticks"), (REACH, "drive"), (REACH, "sticks")]
)
def test_gymnasiums_checker_has_no_complaint(name, control):
    check_env(gymnasium.make(name, control=control).unwrapped)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("agents", [1, 5])
def test_pettingzoos_checkers_have_no_complaint(agents):
    parallel_api_test(ParallelEnvironment(agents, seconds=3), num_cycles=200)
    parallel_seed_test(lambda: ParallelEnvironment(agents, seconds=1))


def test_the_native_vector_behaves_as_gymnasiums_own_vector_of_single_environments():
    native, wrapped = (
        gymnasium.make_vec(HOVER, 1, vectorization_mode=mode, seconds=1) for mode in ("vector_entry_point", "sync")
    )
    assert isinstance(gymnasium.make_vec(HOVER, 3), VectorEnvironment)
    np.testing.assert_array_equal(native.reset(seed=4)[0], wrapped.reset(seed=4)[0])
    native.action_space.seed(0)
    ends = np.zeros(2)
    for step in range(400):
        actions = native.action_space.sample() * (step < 200)
        ours, theirs = native.step(actions), wrapped.step(actions)
        assert ours[0] in native.observation_space
        for mine, other in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_allclose(mine, other, atol=1e-5)
        ends += ours[2][0], ours[3][0]
    assert ends.all()  # both kinds of ending were compared


def test_a_vectors_vehicles_are_independent():
    calm, wild = VectorEnvironment(9), VectorEnvironment(9)
    calm.reset(seed=1), wild.reset(seed=1)
    actions = np.tile([1.0, -1, 0, 0], (9, 1))
    actions[4] = 0
    for _ in range(100):
        np.testing.assert_array_equal(calm.step(np.zeros((9, 4)))[0][4], wild.step(actions)[0][4])
    before = calm.arena.observe()
    after, _ = calm.reset(options={"reset_mask": np.arange(9) == 2})
    assert (before != after).any(axis=1).nonzero()[0].tolist() == [2]


def test_observations_are_in_the_vehicles_own_axes_and_zero_action_bears_its_weight():
    env = Environment(Hover)
    env.reset(seed=0)
    env.arena.fleet.reset((0, -2, 10), headings=np.pi / 2)  # facing north, 2 m south of the goal
    for _ in range(50):
        observation, reward, *_ = env.step(np.zeros(4))
    assert observation[:12] == pytest.approx([2, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0], abs=1e-3)
    assert reward == pytest.approx(1 / 3, abs=1e-3)


def test_a_rover_that_steers_for_its_goal_gets_there():
    env = VectorEnvironment(6, Reach)
    observations, _ = env.reset(seed=0)
    best = np.zeros(6)
    for _ in range(700):
        bearing = np.arctan2(observations[:, 1], observations[:, 0])
        observations, rewards, *_ = env.step(np.column_stack([0.5 * (2 - observations[:, 3]), 2 * bearing]))
        best = np.maximum(best, rewards)
    assert (best > 0.5).all()


def test_drones_that_fly_straight_collide_and_one_that_goes_over_does_not():
    env = ParallelEnvironment(3)
    observations, _ = env.reset(seed=0)
    apart = np.linalg.norm(observations["quadcopter_0"][17:20])
    assert apart == pytest.approx(5 * 3**0.5, abs=0.6) and not observations["quadcopter_0"][30:].any()
    last = {}
    while env.agents:
        actions = {agent: np.append(observations[agent][:3] / 30, 0) for agent in env.agents}
        actions["quadcopter_2"] = np.array([0, 0, 0.2, 0])
        observations, rewards, terminated, _, infos = env.step(actions)
        last |= {agent: (terminated[agent], infos[agent]["collided"], rewards[agent] < 0) for agent in rewards}
    assert list(last.values()) == [(True,) * 3, (True,) * 3, (False,) * 3]


def rollout(env, seed):
    random = np.random.default_rng(seed)
    env.reset(seed=seed)
    steps = [env.step(random.uniform(-1, 1, env.action_space.shape))[0] for _ in range(30)]
    return np.array(steps).tobytes()


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) / 256


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("task", "resets"), [(Hover, 10_000), (Reach, 2_000)])
def test_memory_stays_flat_and_seeds_repeat_over_many_resets(task, resets):
    env = Environment(task)
    first, action = rollout(env, 7), np.ones(env.action_space.shape)
    for episode in range(-500, resets):
        if episode == 0:
            before = resident_megabytes()
        env.reset(seed=abs(episode) if episode % 10 == 0 else None)
        env.step(action)
    assert resident_megabytes() - before < 4
    assert rollout(env, 7) == first != rollout(env, 8)


def test_the_example_learns_to_hover():
    example = runpy.run_path(str(ROOT / "examples" / "learning" / "hover.py"))
    env = VectorEnvironment(100, Hover, rate=25)
    untrained, trained = (
        example["fly"](env, np.tile(policy, (100, 1, 1)), seed=99)[1]
        for policy in (np.zeros((4, 12)), example["learn"]())
    )
    assert np.mean(untrained < 0.1) < 0.05 and np.mean(trained < 0.1) > 0.95


def test_the_manuals_examples_run():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "learning.md").read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert names["observations"].shape == (256, 16) and not names["sky"].agents
    check_env(names["climb"], skip_render_check=True)


def test_a_missing_extra_gives_one_line():
    code = "import runpy, sys; sys.modules['gymnasium'] = None; runpy.run_path(sys.argv[1])"
    example = ROOT / "examples" / "learning" / "hover.py"
    (line,) = subprocess.run([sys.executable, "-c", code, example], capture_output=True, text=True).stderr.splitlines()
    assert 'pip install "digital-battle[learning]"' in line


def test_bad_values_are_refused():
    env = Environment()
    for mistake, cause in [
        (lambda: env.step(np.zeros(4)), "Call reset"),
        (lambda: (env.reset(), env.step([0, 0, np.nan, 0])), "NaN"),
        (lambda: env.step([0, 0]), "shape"),
        (lambda: Environment(Reach, control="motors"), "Choose from: sticks, drive"),
        (lambda: Environment(control="motor"), "Did you mean 'motors'"),
        (lambda: Environment("hover"), "subclass of Task"),
        (lambda: Environment(rate=0), "rate"),
        (lambda: VectorEnvironment(10**9), "from 1 to"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mistake()
