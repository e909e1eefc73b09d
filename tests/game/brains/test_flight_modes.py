import math

import numpy as np
import pytest

from digital_battle.game import Senses, Simulation
from digital_battle.game.brains import manual
from digital_battle.game.brains.crew import Crew, Pilot
from digital_battle.game.commands import Sticks
from digital_battle.game.physics.vectors import to_world


class Flight:
    def __init__(self, mode, heading=0.0):
        self.sim, self.brain = Simulation("flat"), manual.ManualBrain()
        self.drone, self.crew = self.sim.spawn("quadcopter", (0, 0, 200), heading), Crew(self.sim, patient=True)
        self.crew.pilots.append(Pilot(self.brain, Senses(self.sim, self.drone), print))
        self.brain.controls.mode = mode

    def hold(self, seconds, **sticks):
        """Gives the drone's up axis afterwards."""
        self.brain.controls.move("gamepad", Sticks(**sticks))
        self.crew.advance(self.sim.tick + round(240 * seconds))
        return np.array(to_world(self.drone.rotation[0].tolist(), (0, 0, 1)))


@pytest.fixture(autouse=True)
def still_clock(monkeypatch):
    monkeypatch.setattr(manual, "monotonic", lambda: 0.0)


def test_in_angle_mode_the_stick_sets_the_tilt_and_the_drone_levels_and_drifts_on():
    flight = Flight("angle", heading=math.pi / 2)
    tilt = flight.drone.definition.max_tilt / 2
    assert flight.hold(2, forward=0.5) == pytest.approx((0, math.sin(tilt), math.cos(tilt)), abs=0.01)
    assert flight.hold(1, left=0.5) == pytest.approx((-math.sin(tilt), 0, math.cos(tilt)), abs=0.01)
    assert flight.hold(1) == pytest.approx((0, 0, 1), abs=0.01)
    assert flight.drone.velocity[0, 1] > 3 and abs(flight.drone.velocity[0, 2]) < 1
    flight.hold(0.5, turn=1), flight.hold(1)
    assert flight.drone.heading[0] == pytest.approx(math.pi / 2 + 0.5 * flight.drone.definition.max_yaw_rate, abs=0.05)


def test_in_acro_the_stick_sets_the_rate_and_the_tilt_stays():
    flight = Flight("acro")
    flight.hold(0.5, forward=0.25)  # an eighth of a turn
    assert flight.hold(1) == pytest.approx((math.sqrt(0.5), 0, math.sqrt(0.5)), abs=0.03)


def test_a_stalled_window_falls_back_to_position_hold(monkeypatch):
    flight = Flight("acro")
    flight.hold(0.5, left=0.25)
    monkeypatch.setattr(manual, "monotonic", lambda: 1.0)
    flight.crew.advance(flight.sim.tick + 240 * 8)
    assert flight.drone.velocity[0] == pytest.approx((0, 0, 0), abs=0.05)


@pytest.mark.parametrize("mode", ["position hold", "angle", "acro"])
def test_a_stick_reaches_the_motors_within_one_frame_of_60(mode):
    flight = Flight(mode)
    flight.hold(1 + 1 / 240)
    before = flight.drone.actuators
    flight.hold(1 / 60, up=1)
    assert (flight.drone.actuators > before + 0.01).all()
