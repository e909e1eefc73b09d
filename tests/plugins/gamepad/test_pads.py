"""SDL's virtual joysticks send the same events as real ones."""

import pytest
from virtual_pad import VirtualPad

from digital_battle.game import registry
from digital_battle.game.commands import Sticks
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
    assert device.poll() == Reading(winch=-1, actions=("respawn",), connected=True)
    assert device.poll().actions == ()


def test_unplugging_gives_neutral_sticks_and_plugging_in_again_works(device):
    for _ in range(3):
        assert device.poll() == Reading()
        pad = plug(device)
        pad.move({"lefty": -1})
        assert device.poll().sticks.up == 1
        pad.unplug()


def test_doctor_names_a_pad_once_it_is_plugged_in(device):
    assert "None" in diagnose().text
    plug(device)
    assert diagnose() == ("Virtual Controller", "", False)


def test_one_pad_plays_on_when_another_is_unplugged(device):
    first, second = plug(device), plug(device)
    first.move({"lefty": -1})
    second.move({"leftx": -1})
    assert device.poll().sticks == Sticks(up=1, turn=1)
    first.unplug()
    assert device.poll().sticks == Sticks(turn=1)
