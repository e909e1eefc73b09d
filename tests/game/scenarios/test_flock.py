import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from digital_battle.game.scenarios.flock import Reynolds, order, steer
from digital_battle.game.scenarios.reynolds import survey
from digital_battle.game.session.launching import Launch


def play(seconds, *changes, seed=0, clients=0, link=""):
    session = Launch(seed=seed, duration=seconds, changes=list(changes)).run("flock", clients, link)
    session.run()
    return session.report()["metrics"]


def assert_flocks(metrics):
    assert metrics["order"] > 0.95 and metrics["swarm_velocity"] > 1 and metrics["collisions"] == 0


def test_the_command_forms_a_flock(command, tmp_path):
    assert command("run", "flock", "--duration", 60, "--json", "out.json").wait(180) == 0
    metrics = json.loads((tmp_path / "out.json").read_text())["metrics"]
    assert_flocks(metrics)
    assert metrics["vehicles"] == 30


@pytest.mark.parametrize(("count", "seed"), [(1, 0), (2, 1), (5, 2), (30, 3), (30, 4), (100, 5), (300, 6)])
def test_any_number_flock_from_any_seed(count, seed):
    metrics = play(20, f"count={count}", seed=seed)
    assert_flocks(metrics)
    assert metrics["vehicles"] == count


def test_players_drones_flock_across_a_bad_link():
    assert_flocks(play(20, clients=4, link="loss=0.05,delay=50ms"))


def test_it_is_the_rules_that_bring_order_and_prevent_collisions():
    assert play(0.5)["order"] < 0.6
    lawless = play(10, "reynolds.alignment=0", "reynolds.separation=0", "reynolds.cohesion=0.5", "reynolds.spacing=1")
    assert lawless["collisions"] > 0


def test_order_is_the_length_of_the_mean_unit_course():
    assert order([(1, 0, 0), (5, 0, 3)]) == pytest.approx(1)
    assert order([(1, 0, 0), (-4, 0, 0)]) == pytest.approx(0)
    assert order([(2, 0, 0), (0, 7, 0)]) == pytest.approx(0.5**0.5)
    assert order(np.zeros((5, 3))) == 0


@given(st.integers(0, 1000), st.integers(1, 60), st.floats(1, 40))
def test_the_grid_finds_the_neighbours_that_comparing_every_pair_does(seed, count, radius):
    positions, velocities = np.random.default_rng(seed).uniform(-30, 30, (2, count, 3))
    near = survey(positions, velocities, Reynolds(radius=radius))
    gaps = np.linalg.norm(positions[:, None] - positions, axis=2) + np.diag([np.inf] * count)
    for row, within in enumerate(gaps < radius):
        centre = (positions[within] - positions[row]).sum(axis=0) / max(1, within.sum())
        assert near.centre[row] == pytest.approx(centre)
        assert near.nearest[row] == (gaps[row].argmin() if within.any() else -1)


def test_each_rule_pulls_the_way_that_reynolds_says_and_only_within_the_radius():
    east, alone = (3, 0, 0), pytest.approx((3, 0, 0))
    assert steer([(0, 0, 0), (0, 2, 0)], east)[0, 1] < 0
    assert steer([(0, 0, 0), (0, 9, 0)], east)[0, 1] > 0
    assert steer([(0, 0, 0), (9, 0, 0)], [east, (0, -3, 0)])[0, 1] < 0
    assert steer([(0, 0, 0), (0, 16, 0)], [east, (0, -3, 0)])[0] == alone
    first, second = steer(np.zeros((2, 3)), np.zeros((2, 3)))
    assert np.linalg.norm(first - second) > 1  # even two in the very same place part


def test_bad_values_are_refused():
    with pytest.raises(ValueError, match="NaN"):
        steer([(0, 0, np.nan)], (0, 0, 0))
    for change, cause in [
        ("count=0", "count"),
        ("roles.drone.vehicle=rover", "must fly"),
        ("roles.drone.vehicle=walker", "must fly"),
        ("reynolds.radius=4", "see"),
    ]:
        with pytest.raises(ValueError, match=cause):
            play(1, change)
