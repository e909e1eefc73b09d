import math

import numpy as np
import pytest
from pytest import approx

from digital_battle.game import Simulation
from digital_battle.game.simulation import Wind


@pytest.mark.parametrize("height", [2, 10, 80])
def test_a_drone_holds_its_place_at_the_tilt_that_drag_and_the_power_law_predict(height):
    sim = Simulation("flat", wind=Wind(mean=(8, 0), shear=0.2))
    drone = sim.spawn("quadcopter", [0, 0, height])
    sim.step(2400)
    spec, (w, _, y, _) = drone.definition, drone.rotation[0]
    drag = 1.225 * spec.drag_area * (8 * (height / 10) ** 0.2) ** 2 / 2
    assert math.tan(2 * math.atan2(y, w)) == approx(-drag / (spec.mass * 9.81), rel=0.01)
    assert drone.position[0] == approx([0, 0, height], abs=0.01)


def gusts(seed):
    sim = Simulation("flat", seed=seed, wind=Wind(mean=(3, -1), shear=0, gusts=1.5))
    drones = sim.spawn("quadcopter", np.random.default_rng(0).uniform((-900, -900, 20), (900, 900, 90), (3000, 3)))
    sim.step(20)
    return drones.wind


def test_gusts_have_the_stated_strength_and_follow_the_seed():
    wind = gusts(1)
    assert wind.mean(axis=0) == approx([3, -1, 0], abs=0.1) and wind.std(axis=0) == approx([1.5, 1.5, 0.75], rel=0.06)
    assert (wind == gusts(1)).all() and (wind != gusts(2)).all()


@pytest.mark.parametrize("wind", [Wind(mean=(math.nan, 0)), Wind(gusts=-1), Wind(mean=(1, 2, 3)), (4, 0)])
def test_a_bad_wind_is_refused(wind):
    with pytest.raises(ValueError, match="wind"):
        Simulation("flat", wind=wind)
