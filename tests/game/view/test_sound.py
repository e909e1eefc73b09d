"""What real OpenAL plays, recorded by its own driver that writes a WAV file."""

import os
import subprocess
import sys

import numpy as np
import pytest

LISTEN = """
import pathlib, sys, time
import numpy as np
from digital_battle.game.view.happenings import Happenings
from digital_battle.game.view.sound import Sound

sound, tape, none = Sound(), pathlib.Path(sys.argv[1]), np.zeros((0, 3))
drones = [((0, 5, 0), 0.5), ((0, -5, 0), 0.5), ((0, -20, 0), 0.5), ((0, -5, 0), 0.9)]
for place, effort in [*drones, (None, 0), ("bang", 0)]:
    engines = [np.array([value]) for value in (0, place, (0, 0, 0), True, effort)] if effort else [none] * 5
    sound.play(Happenings(*engines, [(0, 5, 0, 10)] * (place == "bang"), [], none), np.zeros(3), np.eye(4)[0], 1.0)
    if tape.exists():
        end = tape.stat().st_size + 100_000
        while tape.stat().st_size < end:
            time.sleep(0.01)
        print(end)
"""
RATE = 44100


def listen(tmp_path, tape):
    settings = tmp_path / "alsoft.conf"
    settings.write_text(f"drivers=wave\nfrequency={RATE}\nchannels=stereo\nsample-type=int16\n[wave]\nfile={tape}\n")
    environment = os.environ | {"ALSOFT_CONF": str(settings), "ALSOFT_DRIVERS": "wave"}
    return subprocess.run([sys.executable, "-c", LISTEN, tape], env=environment, capture_output=True, text=True)


def test_sounds_come_from_their_side_fade_with_distance_and_rise_with_the_rotors(tmp_path):
    run = listen(tmp_path, tape := tmp_path / "tape.wav")
    content = tape.read_bytes()
    start = content.index(b"data") + 8
    frames = np.frombuffer(content[start : start + (len(content) - start) // 4 * 4], "<i2").reshape(-1, 2).astype(float)
    ends = [(int(end) - start) // 4 for end in run.stdout.split()]
    takes = [frames[end - 16000 : end] for end in ends[:-1]] + [frames[ends[-2] :]]
    left, right, far, _, quiet, bang = (take.std(axis=0) for take in takes)
    assert left[0] > 2 * left[1] and right[1] > 2 * right[0] and bang[0] > 2 * bang[1] > 0
    assert right[1] / far[1] == pytest.approx(20 / 5, rel=0.35)
    assert quiet.max() < 1 and bang[0] > 100
    hover, climb = (np.abs(np.fft.rfft(takes[take][:, 1])).argmax() * RATE / 16000 for take in (1, 3))
    assert hover == pytest.approx(182, abs=10) and climb > 1.3 * hover


def test_with_no_device_there_is_silence_and_no_complaint(tmp_path):
    run = listen(tmp_path, tmp_path / "no such folder" / "tape.wav")
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
