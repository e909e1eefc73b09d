"""Pausing, settings and calibration, in a real window."""

import json
import os
from pathlib import Path

from puppet import until


def test_solo_play_pauses_and_a_rebound_key_flies_and_is_saved(window):
    saved = Path(os.environ["DIGITAL_BATTLE_CONFIG"]) / "settings.json"
    saved.write_text("{ damaged")
    player = window("play", "--set", "map=flat")
    player.see("The settings could not be read")
    player.keys("key", "Escape")
    player.click("Settings")
    paused_at = player.state()["time"]
    player.click("Keys"), player.click("Space")
    player.see("Press a key")
    player.keys("key", "k")
    player.click("Back")
    assert player.state()["time"] == paused_at
    player.click("Resume")
    player.see("K  Shift")
    player.blindfold(True)
    player.keys("keydown", "k")
    until(lambda: player.state()["position"][2] > 1)
    assert json.loads(saved.read_text())["keys"]["climb"] == "k"


def test_a_transmitter_is_calibrated_flies_rumbles_on_a_crash_and_is_safe_to_unplug(window):
    player = window("play", "--set", "map=flat")
    player.see("POSITION HOLD")
    player.blindfold(True)
    player.pad("plug", True)
    until(lambda: player.shows("is not a known gamepad"))
    player.keys("key", "Escape")
    player.click("Settings"), player.click("Controller"), player.click("Calibrate")
    for axes, step in (([0.5] * 4, None), ([-0.5] * 4, 1), ([0] * 4, 2)):
        player.pad("set_axes", axes), player.settle()
        if step:
            player.click("Next"), player.see(f"Calibration, step {step + 1}")
    for axes in ([0, 0, 0, -0.5], [0.5, 0, 0, 0], [0, 0, 0.5, 0], [0, -0.5, 0, 0]):
        player.pad("set_axes", axes), player.settle()
    player.see("Calibrated")
    player.pad("set_axes", [0, 0, 0, -0.5])
    player.click("Back"), player.click("Resume")
    until(lambda: player.state()["position"][2] > 8)
    assert player.pad("shakes") == []
    player.keys("key", "m", "m")
    player.see("ACRO")
    player.pad("set_axes", [0, 0, 0, 0.5])
    player.see("Crashed")
    assert player.pad("shakes")
    player.pad("unplug")
    player.see("POSITION HOLD")


def test_the_attach_key_hooks_a_crate_in_a_session(window):
    player = window("play", "shared-load")
    player.see("POSITION HOLD")
    player.blindfold(True)
    before = player.cables_of_own()
    player.keys("key", "f")
    until(lambda: player.cables_of_own() == before + 1)
