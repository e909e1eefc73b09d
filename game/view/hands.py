"""The player's hands: reads every input device, passes the sticks to the vehicle, and shakes the pad."""

import logging
import math
from typing import get_args

from panda3d.core import GraphicsWindow

from .. import registry
from ..brains.flight_modes import FlightMode
from ..brains.manual import Button, Controls
from ..session.snapshot import Snapshot
from ..settings import settings
from .inputs import InputDevice, Keyboard, Reading
from .match import MatchView

log = logging.getLogger(__name__)

BUTTONS: frozenset[Button] = frozenset(get_args(Button))
#: A change of velocity is a knock if it is this much more, in m/s, than the strongest thrust could make.
KNOCK, HARDEST_KNOCK = 0.8, 6.0
STRONGEST_THRUST = 20.0  # m/s²


class Hands:
    def __init__(self, window: GraphicsWindow, controls: Controls) -> None:
        self.pointer: tuple[float, float] | None = None
        self.stirred = False  # something changed at the last reading
        self.on_gamepad = False
        self.devices: dict[str, InputDevice] = {}
        self._keyboard, self._controls = Keyboard(window), controls
        self._readings: dict[str, Reading] = {}
        self._notice = ""
        self._felt = (0.0, [0.0, 0.0, 0.0], 0.0)  # the time, velocity and hurt at the last frame
        for name in registry.names("inputs"):
            try:
                self.devices[name] = registry.load("inputs", name)()
            except Exception as error:  # The keyboard still works.
                log.warning("The %s is unavailable: %s", name, error)

    def read(self, now: float) -> dict[str, Reading]:
        readings = {"keyboard": self._keyboard.read(now), **{name: self._poll(name) for name in list(self.devices)}}
        before = self._readings, self.pointer
        self._readings, self.pointer = readings, self._keyboard.pointer
        self.stirred = before != (readings, self.pointer) or any(reading.actions for reading in readings.values())
        self._notice = " ".join(reading.notice for reading in readings.values()).strip() or self._notice
        on_gamepad = any(reading.connected for name, reading in readings.items() if name != "keyboard")
        if self.on_gamepad and not on_gamepad:  # Centred sticks would not save a drone in acro.
            self._controls.mode = "position hold"
        self.on_gamepad = on_gamepad
        return readings

    def steer(self, match: MatchView, snapshot: Snapshot, readings: dict[str, Reading], now: float) -> None:
        controls = self._controls
        controls.hands_off = match.in_menu
        for name, reading in readings.items():
            reading = Reading() if match.in_menu else reading
            controls.move(name, reading.sticks, reading.winch)
            for button in BUTTONS.intersection(reading.actions):
                controls.press(button)
            if "mode" in reading.actions:
                modes = get_args(FlightMode)
                controls.mode = modes[(modes.index(controls.mode) + 1) % len(modes)]
                self._notice = f"Flight mode: {controls.mode}"
        match.flight_mode = controls.mode
        if self._notice:
            match.tell(self._notice, now)
            self._notice = ""
        self._feel(snapshot)

    def close(self) -> None:
        for device in self.devices.values():
            device.close()

    def _feel(self, snapshot: Snapshot) -> None:
        if snapshot.bodies is None or snapshot.own is None:
            return
        time, velocity, hurt = self._felt
        self._felt = (
            snapshot.time,
            snapshot.bodies.velocity[snapshot.own].tolist(),
            snapshot.overlay.hurt if snapshot.overlay else 0,
        )
        knock = math.dist(self._felt[1], velocity) - STRONGEST_THRUST * abs(snapshot.time - time)
        knock = HARDEST_KNOCK / 2 if self._felt[2] > hurt else knock
        if knock > KNOCK and settings().values.rumble:
            for device in self.devices.values():
                device.rumble(min(knock / HARDEST_KNOCK, 1.0))

    def _poll(self, name: str) -> Reading:
        try:
            return self.devices[name].poll()
        except Exception as error:  # A plugin's fault must not end the flight.
            log.warning("The %s failed, and is ignored from now on: %s", name, error)
            del self.devices[name]
            return Reading(notice=f"The {name} failed, and is ignored from now on.")
