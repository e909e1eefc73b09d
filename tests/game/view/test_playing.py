"""Real windows under Xvfb, flown with real key events and SDL gamepads."""

import math

import numpy as np
from PIL import Image
from puppet import until

RED, BLUE = 0, 2  # the channels that stand out in the first two players' colours


def heading(state):
    w, x, y, z = state["rotation"]
    return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def fly_with_pad(pilot, place, facing):
    """Work the sticks as a person would, until the drone rests at a place, facing a way."""

    def arrived():
        state = pilot.state()
        gap = place - np.array(state["position"]) - 0.7 * np.array(state["velocity"])
        cos, sin = math.cos(heading(state)), math.sin(heading(state))
        turn = math.remainder(facing - heading(state), math.tau)
        errors = np.array([cos * gap[0] + sin * gap[1], cos * gap[1] - sin * gap[0], gap[2], 3 * turn])
        push = np.where(abs(errors) > 0.35, np.sign(errors) * np.minimum(0.18 + 0.11 * abs(errors), 0.8), 0)
        pilot.pad("move", dict(zip(("righty", "rightx", "lefty", "leftx"), -push, strict=True)))
        return not push.any() and np.linalg.norm(state["velocity"]) < 0.05

    until(arrived, "the drone to arrive")


def assert_shows(observer, position, channel):
    """The paintwork nearest to the pixel where a pinhole camera puts `position` is centred on it."""
    picture = observer.picture()
    height, width, _ = picture.shape
    eye, right, up, forward, field_of_view = map(np.array, observer.camera())
    ray = position - eye
    pixels_a_metre = height / 2 / math.tan(math.radians(field_of_view) / 2) / (ray @ forward)
    expected = np.array([height / 2 - ray @ up * pixels_a_metre, width / 2 + ray @ right * pixels_a_metre])
    paint = picture[..., channel] > 2.9 * picture[..., 2 - channel]
    painted = np.argwhere(paint & (picture[..., channel] > (2.6 if channel == RED else 1.4) * picture[..., 1]))
    near = painted[np.linalg.norm(painted - expected, axis=1) < 0.4 * pixels_a_metre]
    assert len(near) >= 4
    assert np.linalg.norm(near.mean(axis=0) - expected) < 0.15 * pixels_a_metre


def test_two_windows_show_each_others_vehicles_where_they_are(window, free_port):
    port = free_port()
    host = window("host", "--port", port, "--name", "Ada")
    host.see("Lobby")
    guest = window("join", f"127.0.0.1:{port}", "--name", "Zoë")
    guest.click("Ready"), host.click("Ready")
    host.see("SPEED"), guest.see("SPEED")
    assert (host.state()["me"], guest.state()["me"]) == (1, 2)

    guest.pad("plug")
    guest.see("Right stick")
    host.blindfold(True), guest.blindfold(True)
    parked = np.array(host.state()["position"])
    above = np.array(guest.state()["position"]) + np.array([0, 0, 1.2])
    guest.pad("move", {"lefty": -0.6})
    until(lambda: guest.state()["position"][2] > above[2] - 0.7)
    fly_with_pad(guest, parked + np.array([0.9, 2.4, 1.0]), facing=-math.pi / 2)

    host.blindfold(False), guest.blindfold(False)
    host.settle(), guest.settle()
    host.see("Zoë"), guest.see("Ada")
    assert_shows(host, np.array(guest.state()["position"]), BLUE)
    assert_shows(guest, np.array(host.state()["position"]), RED)

    guest.pad("move", {"lefty": -1})
    until(lambda: guest.state()["velocity"][2] > 2)
    guest.pad("unplug")
    until(lambda: np.linalg.norm(guest.state()["velocity"]) < 0.05, "a hover")
    assert guest.sticks() == [0] * 5
    assert guest.state()["position"][2] > parked[2] + 1


def test_a_ten_second_stall_in_drawing_keeps_the_session_and_clears_held_keys(window, command, free_port):
    port = free_port()
    host = command("host", "--headless", "--port", port, "--players", 1)
    until(lambda: "Hosting" in host.stderr.readline())
    player = window("join", f"127.0.0.1:{port}")
    player.see("SPEED")
    start = player.state()["position"]
    player.keys("keydown", "space", "keydown", "Control_L")  # Only the last key down repeats, and Control never does.
    until(lambda: player.state()["velocity"][2] > 2)

    before = player.state()
    player.stall(10)
    after = player.state()
    assert after["stage"] == "playing"
    assert after["time"] - before["time"] >= 10
    assert player.sticks() == [0] * 5
    assert np.linalg.norm(after["velocity"]) < 0.1
    assert start[2] + 0.5 < after["position"][2] < before["position"][2] + 15  # Ten seconds' climb would be 50 m.
    assert host.poll() is None


def test_keys_fly_until_focus_is_lost_and_never_while_typing(window):
    player = window("play")
    player.see("SPEED")
    start = np.array(player.state()["position"])
    player.keys("keydown", "space", "keydown", "w", "keydown", "a", "keydown", "e", "keydown", "z")
    until(lambda: player.sticks() == [1, 1, 1, -1, 1])
    until(lambda: np.linalg.norm(player.state()["position"] - start) > 4)
    player.xdotool("windowfocus", 0)
    until(lambda: player.sticks() == [0] * 5)
    player.xdotool(*(word for key in ("space", "w", "a", "e", "z") for word in ("keyup", key)))

    player.keys("key", "t")
    player.keys("type", "war cryy")
    player.keys("keydown", "w")
    assert player.sticks() == [0] * 5
    player.keys("keyup", "w")
    player.keys("key", *["BackSpace"] * (len(next(text for text, _ in player.texts() if "war" in text)) - 7), "Return")
    until(lambda: not player.shows("Say something") and [t for t, _ in player.texts() if "war" in t] == ["war cry"])
    assert np.linalg.norm(player.state()["position"] - start) > 3  # Typing "r" did not respawn.

    player.keys("key", "r")
    until(lambda: np.linalg.norm(player.state()["position"] - start) < 0.2, "the respawn")
    player.keys("key", "Escape")
    player.xdotool("mousemove", *player.see("Leave"), "click", 1)
    assert player.process.wait(60) == 0


def test_a_spectator_follows_vehicles_and_flies_free_and_closing_the_window_saves_the_screenshot(window, tmp_path):
    watcher = window("play", "--role", "spectator", "--screenshot", "end.png")
    watcher.see("Watching")
    watched = [text for text, _ in watcher.texts() if text.startswith("Watching")]
    watcher.keys("key", "Tab")
    until(lambda: [text for text, _ in watcher.texts() if text.startswith("Watching")] != watched)
    for mode in ("first person", "gimbal", "orbit", "free"):
        watcher.keys("key", "c")
        watcher.see(f"Camera: {mode}")
    height = watcher.camera()[0][2]
    watcher.keys("keydown", "space")
    until(lambda: watcher.camera()[0][2] > height + 15)
    watcher.keys("keyup", "space")
    watcher.press_close_button()
    assert watcher.process.wait(60) == 0
    picture = np.asarray(Image.open(tmp_path / "end.png"))
    assert picture.shape == (360, 640, 3)
    assert len(np.unique(picture.reshape(-1, 3), axis=0)) > 1000
