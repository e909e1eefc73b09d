"""`--brain vr` on Monado, a real OpenXR runtime, whose remote driver moves the headset and two Index controllers."""

import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab
from puppet import until
from pytest import approx
from wearer import Wearer

pytest.importorskip("xr")

# What Monado's remote headset is: two views of 85 degrees, 63 mm apart, side by side in the compositor's window.
EYE, FIELD_OF_VIEW, IPD = (480, 540), math.radians(85), 0.063
LEVEL, FLAT = (0, 0, 0, 1), ("--set", "map=flat", "--set", "distance=[20,25]")


class Monado:
    """The service binds every interface, so it and its clients run in a namespace."""

    def __init__(self, program, display, space, folder):
        self.prefix, self._program, self._socket = space.prefix, program, Path(folder, "monado_comp_ipc")
        self.env = display | {
            "XDG_RUNTIME_DIR": folder,
            "XDG_CONFIG_HOME": folder,
            "XR_RUNTIME_JSON": str(Path(program).resolve().parents[1] / "share/openxr/1/openxr_monado.json"),
            "VK_ICD_FILENAMES": str(next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*"))),
            "P_OVERRIDE_ACTIVE_CONFIG": "remote",
            "XRT_NO_STDIN": "1",
            "XRT_COMPOSITOR_FORCE_XCB": "1",
            "XRT_COMPOSITOR_COMPUTE": "0",
            "XRT_COMPOSITOR_DEFAULT_FRAMERATE": "15",
            "XRT_COMPOSITOR_SCALE_PERCENTAGE": "35",
        }
        self.process = None

    def start(self):
        self.process = subprocess.Popen([*self.prefix, self._program], env=self.env, stdout=subprocess.DEVNULL)
        until(self._socket.exists, "Monado")

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self._socket.unlink(missing_ok=True)

    def eyes(self):
        """What the compositor shows: left, then right."""
        screen = np.asarray(ImageGrab.grab((0, 0, 2 * EYE[0], EYE[1]), xdisplay=self.env["DISPLAY"])).astype(int)
        return np.hsplit(screen[..., :3], 2)


@pytest.fixture
def monado(needs, display, namespace):
    program = needs("monado-service", "monado-service (on Debian 12, run .ci/install-monado)")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        runtime = Monado(program, display, namespace(), folder)
        yield runtime
        runtime.stop()


@pytest.fixture
def wear(monado, tmp_path):
    started = []

    def start(*arguments, place=(0, 600, 320, 180)):
        folder = tmp_path / str(len(started))
        folder.mkdir()
        started.append(Wearer(arguments, monado.env, folder, place, monado.prefix))
        return started[-1]

    yield start
    for wearer in started:
        wearer.stop()
        assert "Traceback" not in (log := wearer.log.read_text()), log


def tracking(wearer, state):
    until(lambda: (wearer.outlook() or {}).get("tracking") == state, f"tracking to be {state}")


def put_on(wearer):
    tracking(wearer, "tracked")
    wearer.set("head", "pose", *LEVEL, 0, 1.6, 0)
    for hand, side in (("left", -0.3), ("right", 0.3)):
        wearer.set(hand, "active", True)
        wearer.set(hand, "pose", *LEVEL, side, 0.9, 0.1)
    wearer.settle()


def pitched(angle):
    return math.sin(angle / 2), 0, 0, math.cos(angle / 2)


def panel_column(eye):
    """The middle of the wrist panel, which is the only dark thing above the flat map's horizon."""
    columns = np.flatnonzero((eye[: EYE[1] // 2].max(axis=2) < 45).sum(axis=0) > 8)
    return (columns[0] + columns[-1]) / 2 if len(columns) else math.nan


def test_stereo_has_true_parallax_hands_reach_another_client_and_pointing_sends_the_drone(monado, wear):
    monado.start()
    person = wear("host", "symbiosis", "--brain", "vr", "--players", 1, *FLAT)
    person.settle()
    other = wear("join", "--role", "rover", "--name", "Other", place=(400, 600, 160, 90))
    put_on(person)

    # A point at depth z lies f * IPD / z pixels farther right in the left eye. Tilted so, the panel is upright.
    focal = EYE[0] / 2 / math.tan(FIELD_OF_VIEW / 2)
    forward = 0.08 * math.cos(0.6) + 0.15 * math.sin(0.6)  # of the hand, from the panel
    for depth in (0.4, 1.0):
        person.set("left", "pose", *pitched(0.6), 0, 1.52, -depth - forward)
        person.settle()
        shift = focal * IPD / depth / 2
        expected = [EYE[0] / 2 + shift, EYE[0] / 2 - shift]
        until(lambda: panel_column(monado.eyes()[0]) == approx(expected[0], abs=8), "the panel")  # noqa: B023
        assert [panel_column(eye) for eye in monado.eyes()] == approx(expected, abs=1.5)
    left, right = monado.eyes()
    assert np.abs(left[:200] - right[:200]).mean() < 1 and left[:100, :, 2].mean() > left[:100, :, 0].mean() + 40  # sky
    mirror = person.picture()
    assert (mirror[60:120, 140:200].max(axis=2) < 45).mean() > 0.1

    # The person stands at the origin and faces east, so OpenXR's right is south and its back is west.
    for right, up, back in ((0.4, 1.2, -0.3), (-0.1, 1.9, -0.5)):
        person.set("right", "pose", *LEVEL, right, up, back)
        where = approx([-back, -right, up], abs=0.03)
        until(lambda: other.bodies().get("hand", [0])[-1] == where, "the hand on the other client")  # noqa: B023
    assert other.place("head") == approx([0, 0, 1.6], abs=0.03)

    # From 1.5 m up, a beam that dips by atan(0.1) meets the ground 15 m on.
    person.set("left", "pose", *LEVEL, -0.3, 0.9, 0.1)
    person.set("right", "pose", *pitched(-math.atan(0.1)), 0.3, 1.5, 0)
    person.pulse("right", "trigger", 1)
    until(lambda: person.outlook()["reports"][0] == "Scout: done", "the scout to arrive")
    assert other.place("quadcopter")[:2] == approx([15, -0.3], abs=1.6) and other.place("quadcopter")[2] > 6


def test_snap_turn_walk_teleport_wrist_panel_and_a_level_ride(monado, wear):
    monado.start()
    person = wear("play", "symbiosis", "--brain", "vr:ar", *FLAT)
    put_on(person)
    assert "Remote HMD cannot show the real room, so this is VR." in person.log.read_text()

    for flick, heading in ((1, -30), (1, -60), (-1, -30), (-1, 0)):  # Held for several frames, each turns only once.
        person.pulse("right", "stick", flick, 0)
        assert math.degrees(person.outlook()["heading"]) == approx(heading, abs=0.5)
    person.set("left", "stick", 0, 1)
    until(lambda: person.place("walker")[0] > 1, "a walk to the east")
    person.pulse("left", "stick", 0, 0)
    until(lambda: not any(np.abs(person.state()["velocity"]) > 0.01), "a stop")
    east, north, _ = person.place("walker")
    assert north == approx(0, abs=0.05)

    person.set("left", "pose", *pitched(-math.atan(0.2)), 0, 1.4, 0)
    person.pulse("left", "trigger", 1)
    until(lambda: person.place("walker") == approx([east + 7, 0, 0.85], abs=0.1), "the teleport")
    until(lambda: person.outlook()["room"][0] == approx([east + 7, 0, 0], abs=0.1), "the room to follow")

    person.pulse("right", "b", True)
    assert person.outlook()["tool"] == 1
    person.set("left", "pose", *pitched(0.6), 0, 1.3, -0.6)
    person.set("right", "pose", *LEVEL, -0.07, 1.3 + 0.079 - 0.08, -0.2)  # at the lowest button on the left
    person.pulse("right", "trigger", 1)
    until(lambda: person.outlook()["riding"], "the take-over")
    person.set("right", "stick", 0, 1)
    until(lambda: person.place("quadcopter")[2] > 4, "a climb")
    person.set("right", "stick", 0, 0)
    person.set("left", "stick", 0, 1)
    until(lambda: person.place("quadcopter")[0] > 8, "a flight to the east")
    (_, north, up), (_, roll, pitch, _) = person.outlook()["room"]
    assert (roll, pitch) == (0, 0) and north == approx(3, abs=0.5) and up > 2

    # Taking the headset off lets go of the sticks.
    person.tell("EventDataUserPresenceChangedEXT", {"is_user_present": 0})
    tracking(person, "removed")
    until(lambda: math.dist(person.place("quadcopter"), (person.stall(0.5), person.place("quadcopter"))[1]) < 0.05)
    person.tell("EventDataUserPresenceChangedEXT", {"is_user_present": 1})
    tracking(person, "tracked")
    person.pulse("right", "trigger", 1)
    until(lambda: not person.outlook()["riding"], "letting go")

    person.set("right", "active", False)
    until(lambda: person.outlook()["aim"] is None, "a lost hand to stop pointing")


def test_play_goes_on_in_the_window_whenever_the_runtime_is_missing_dies_or_quits(monado, wear):
    person = wear("play", "symbiosis", "--brain", "vr", *FLAT)
    tracking(person, "desktop")
    assert person.shows("No OpenXR runtime answers")
    monado.start()
    tracking(person, "tracked")

    monado.stop()
    tracking(person, "desktop")
    monado.start()
    tracking(person, "tracked")

    person.blind(True)
    tracking(person, "lost")
    person.blind(False)
    tracking(person, "tracked")
    person.tell("EventDataSessionStateChanged", {"state": 7})  # LOSS_PENDING
    tracking(person, "desktop")
    tracking(person, "tracked")

    person.exit_vr()  # through STOPPING and IDLE to EXITING
    until(lambda: person.shows("VR was closed from the headset"))
    stood = person.place("walker")
    person.hold("w", lambda: np.linalg.norm(np.subtract(person.place("walker"), stood)) > 1)
    assert person.log.read_text().count("Playing in the window") == 4


def test_doctor_tells_a_ready_headset_from_no_headset_and_from_no_runtime(monado):
    def diagnosis(prelude="", **env):
        code = f"import xr; {prelude}\nfrom digital_battle.plugins.openxr import diagnose; print(diagnose().text)"
        return subprocess.check_output([*monado.prefix, sys.executable, "-c", code], env=monado.env | env, text=True)

    monado.start()
    assert diagnosis() == "Monado: Remote HMD is ready for VR.\n"
    assert diagnosis(XR_RUNTIME_JSON="absent.json").startswith("No OpenXR runtime")
    # Monado's remote headset is always there, so ask it for a handheld display.
    handheld = "xr.SystemGetInfo = lambda _, make=xr.SystemGetInfo: make(xr.FormFactor.HANDHELD_DISPLAY)"
    assert diagnosis(handheld) == "The OpenXR runtime finds no headset.\n"


def test_a_headset_flies_its_own_drone_in_any_scenario(monado, wear):
    monado.start()
    pilot = wear("play", "--brain", "vr", "--set", "map=flat")
    until(pilot.in_headset, "the headset")
    pilot.set("right", "active", True)
    pilot.set("right", "stick", 0, 1)
    until(lambda: pilot.state().get("position", [0, 0, 0])[2] > 3, "a climb")
    assert pilot.camera()[2] == approx([0, 0, 1], abs=1e-4)
