import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import ImageGrab

TAG = Path(__file__).parents[2] / "examples" / "tag.py"


def test_the_example_is_short_and_uses_net_alone():
    lines = TAG.read_text().splitlines()
    assert len(lines) < 80
    assert [line for line in lines if "digital_battle" in line] == ["from digital_battle import net"]


def test_one_player_tags_another_and_both_windows_show_it(display, needs, free_port, tmp_path):
    xdotool = needs("xdotool", "xdotool")

    def run(*command):
        return subprocess.run(command, env=display, capture_output=True, timeout=60).stdout

    def windows():
        return set(run(xdotool, "search", "--onlyvisible", "--name", "Panda").decode().split())

    def open_window(*arguments):
        before = windows()
        games.append(subprocess.Popen([sys.executable, TAG, *arguments], env=display))
        wait(lambda: windows() - before)
        (window,) = windows() - before
        lefts[window] = 900 * len(before)
        run(xdotool, "windowmove", "--sync", window, str(lefts[window]), "0")
        return window

    def balls(window):
        """The columns of the pixels that are red, and of those that are green."""
        image = ImageGrab.grab((lefts[window], 0, lefts[window] + 800, 600), xdisplay=display["DISPLAY"])
        image.save(tmp_path / f"{window}.png")
        red, green, _ = np.asarray(image, int).transpose(2, 0, 1)
        return np.nonzero(red > green + 100)[1], np.nonzero(green > red + 100)[1]

    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline and all(game.poll() is None for game in games)
            time.sleep(0.05)

    games, lefts, port = [], {}, free_port()
    try:
        host = open_window("host", f":{port}")
        wait(lambda: len(balls(host)[0]))  # the first to come is it
        guest = open_window("join", f":{port}")
        wait(lambda: all(map(len, balls(guest))))
        it, own = balls(guest)
        assert it.mean() < own.mean()

        run(xdotool, "windowfocus", "--sync", host, "keydown", "Right")
        wait(lambda: len(green := balls(host)[1]) and green.mean() > 520)  # it has tagged the guest and run on
        run(xdotool, "keyup", "Right")
        wait(lambda: not len(balls(guest)[1]))
        assert abs(balls(guest)[0].mean() - own.mean()) < 10
        assert abs(balls(host)[0].mean() - own.mean()) < 10
    finally:
        for game in games:
            game.kill()
            game.wait()
