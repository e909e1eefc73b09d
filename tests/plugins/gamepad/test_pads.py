"""SDL's virtual joysticks send the same events as real ones."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from virtual_pad import VirtualPad

from digital_battle.game import registry
from digital_battle.game.brains.manual import GamepadBrain
from digital_battle.game.calibration import Wizard
from digital_battle.game.commands import Sticks
from digital_battle.game.settings import settings
from digital_battle.game.view.inputs import Reading
from digital_battle.plugins.gamepad import diagnose


@pytest.fixture
def device():
    device = registry.load("inputs", "gamepad")()
    yield device
    device.close()


def plug(device):
    pad = VirtualPad()
    device.poll()
    return pad


@pytest.mark.parametrize(
    ("axes", "sticks"),
    [
        ({"righty": -1}, Sticks(forward=1)),
        ({"rightx": 1}, Sticks(left=-1)),
        ({"lefty": -1}, Sticks(up=1)),
        ({"leftx": -1}, Sticks(turn=1)),
        ({"righttrigger": 1}, Sticks(forward=1)),
        ({"lefttrigger": 1}, Sticks(forward=-1)),
        ({"righttrigger": 1, "righty": -1}, Sticks(forward=1)),
        ({"leftx": 0.1, "lefty": -0.1, "rightx": -0.1, "righty": 0.1}, Sticks()),
    ],
)
def test_sticks_follow_mode_2_and_worn_ones_rest_at_zero(device, axes, sticks):
    plug(device).move(axes)
    assert device.poll().sticks == sticks


def test_a_tap_between_two_frames_counts_once_and_shoulders_work_the_winch(device):
    pad = plug(device)
    pad.tap("y")
    pad.hold("leftshoulder")
    reading = device.poll()
    assert (reading.sticks, reading.winch, reading.actions, reading.connected) == (Sticks(), -1, ("respawn",), True)
    assert device.poll().actions == ()


def test_unplugging_gives_neutral_sticks_and_plugging_in_again_works(device):
    for _ in range(3):
        assert replace(device.poll(), notice="") == Reading()
        pad = plug(device)
        pad.move({"lefty": -1})
        assert device.poll().sticks.up == 1
        pad.unplug()


def test_doctor_names_a_pad_once_it_is_plugged_in(device):
    assert "None" in diagnose().text
    plug(device)
    assert diagnose() == ("1: Virtual Controller", "", False)


def test_one_pad_plays_on_when_another_is_unplugged(device):
    first, second = plug(device), plug(device)
    first.move({"lefty": -1})
    second.move({"leftx": -1})
    assert device.poll().sticks == Sticks(up=1, turn=1)
    first.unplug()
    assert device.poll().sticks == Sticks(turn=1)


def test_mode_1_swaps_throttle_and_pitch_and_expo_softens_the_middle(device):
    settings().change(stick_mode=1, dead_zone=0.0, expo=1.0)
    plug(device).move({"righty": -1, "lefty": -0.5})
    assert astuple(device.poll().sticks) == pytest.approx((0.5**3, 0, 1, 0), abs=1e-3)


def test_a_rebound_button_swaps_with_the_control_that_had_it(device):
    pad = plug(device)
    settings().bind("buttons", "respawn", "x")
    pad.tap("x"), pad.tap("y")
    assert device.poll().actions == ("respawn", "camera")


def test_a_players_pad_stays_theirs_when_the_other_is_unplugged(device):
    first, second = plug(device), plug(device)
    GamepadBrain("2")
    first.move({"lefty": -1}), second.move({"righty": -1}), first.tap("y")
    reading = device.poll()
    assert (reading.sticks, reading.actions) == (Sticks(forward=1), ())
    device.rumble(1.0)
    assert (first.shakes, second.shakes) == ([], [0xFFFF])
    GamepadBrain("1")
    first.unplug()
    assert device.poll().sticks == Sticks()


@pytest.mark.parametrize("seed", range(4))
def test_permuted_inverted_and_offset_axes_calibrate_to_full_travel_and_are_remembered(device, seed):
    random, transmitter, wizard = np.random.default_rng(seed), VirtualPad(raw=True), Wizard()
    axes, reach, centre = random.permutation(6), random.choice([-0.5, 0.4, 0.7], 4), random.uniform(-0.3, 0.3, 4)

    def hold(*sticks, switch=-1):
        """Forward, left, up and turn."""
        values = np.full(6, float(switch))
        values[axes[:4]] = centre + reach * sticks
        transmitter.set_axes(values)
        wizard.watch((reading := device.poll()).joysticks)
        return reading

    assert "Calibrate" in hold(0, 0, -1, 0).notice
    wizard.confirm()
    assert wizard.step == 0 and hold(1, 1, 1, 1).sticks == Sticks()
    hold(-1, -1, -1, -1, switch=1), wizard.confirm()
    hold(0, 0, -1, 0), wizard.confirm()
    assert wizard.step == 1  # the throttle is still down
    hold(0, 0, 0, 0), wizard.confirm()
    hold(0, 0, 0, 0, switch=1), hold(0, 0, 1, 0), hold(0, 0, 1, 1), hold(1, 0, 1, 0), hold(0, 1, 0, 0)
    settings().change(joysticks={wizard.device: wizard.result})
    settings.cache_clear()
    for sticks in (*np.eye(4), *-np.eye(4), np.zeros(4)):
        assert astuple(hold(*sticks).sticks) == pytest.approx(sticks, abs=1e-3)
