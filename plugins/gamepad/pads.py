"""Gamepads, RC transmitters and other joysticks through SDL, read together as one device."""

import warnings
from typing import Any

import numpy as np

from ...game.commands import Sticks
from ...game.diagnosis import Finding
from ...game.settings import settings
from ...game.view.inputs import Action, Reading, actions_of

with warnings.catch_warnings(action="ignore"):  # It announces which binaries it found.
    import sdl2

FULL = 32767
RUMBLE_MS = 180
CALIBRATE = "Calibrate it under Settings, Controller."

#: These cannot be rebound. The window takes whichever of a button's actions makes sense on the current screen.
FIXED: dict[str, tuple[Action, ...]] = {
    "a": ("accept",), "b": ("back",), "start": ("pause",),
    "dpup": ("up",), "dpdown": ("down", "next"), "dpleft": ("left",), "dpright": ("right",),
}  # fmt: skip


def shape(travel: np.ndarray) -> np.ndarray:
    """Zero inside the dead zone, then gently, reaching one at full travel."""
    dead_zone, expo = settings().values.dead_zone, settings().values.expo
    beyond = np.clip((np.abs(travel) - dead_zone) / (1 - dead_zone), 0, 1)
    return np.sign(travel) * ((1 - expo) * beyond + expo * beyond**3)


class Device:
    """One joystick. If SDL knows its layout, it is a gamepad too."""

    def __init__(self, index: int) -> None:
        self.joystick: Any = sdl2.SDL_JoystickOpen(index)
        self.gamepad: Any = sdl2.SDL_GameControllerOpen(index) if sdl2.SDL_IsGameController(index) else None
        self.name = (sdl2.SDL_JoystickNameForIndex(index) or b"A joystick").decode(errors="replace")
        self.model = f"{bytes(sdl2.SDL_JoystickGetDeviceGUID(index).data).hex()}-{len(self.axes())}"

    @property
    def usable(self) -> bool:
        return bool(self.gamepad) or self.model in settings().values.joysticks

    def axes(self) -> tuple[float, ...]:
        count = sdl2.SDL_JoystickNumAxes(self.joystick)
        return tuple(sdl2.SDL_JoystickGetAxis(self.joystick, axis) / FULL for axis in range(count))

    def sticks(self) -> list[float]:
        """Forward, left, up, turn and winch. A calibration comes before SDL's layout."""
        winch = self._holds("winch_in") - self._holds("winch_out")
        if calibration := settings().values.joysticks.get(self.model):
            return [*shape(np.array(calibration.sticks(self.axes()))), winch]
        travel = [sdl2.SDL_GameControllerGetAxis(self.gamepad, axis) for axis in range(sdl2.SDL_CONTROLLER_AXIS_MAX)]
        # SDL's sticks are positive to the right and down.
        left_x, left_y, right_x, right_y, left_trigger, right_trigger = shape(np.array(travel) / FULL)
        pitch, throttle = (right_y, left_y) if settings().values.stick_mode == 2 else (left_y, right_y)
        return [right_trigger - left_trigger - pitch, -right_x, -throttle, -left_x, winch]

    def close(self) -> None:
        sdl2.SDL_GameControllerClose(self.gamepad)
        sdl2.SDL_JoystickClose(self.joystick)

    def _holds(self, control: str) -> int:
        button = sdl2.SDL_GameControllerGetButtonFromString(settings().buttons[control].encode(errors="replace"))
        return sdl2.SDL_GameControllerGetButton(self.gamepad, button) if self.gamepad else 0


class Gamepads:
    """The `gamepad` input device. SDL reads an unplugged or failing pad as centred."""

    def __init__(self) -> None:
        sdl2.SDL_SetHint(sdl2.SDL_HINT_JOYSTICK_ALLOW_BACKGROUND_EVENTS, b"1")  # The window is not SDL's.
        sdl2.SDL_SetHint(sdl2.SDL_HINT_NO_SIGNAL_HANDLERS, b"1")
        if sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER):
            raise OSError(sdl2.SDL_GetError().decode(errors="replace"))
        self.devices: dict[int, Device] = {}  # by SDL's instance id
        # A device keeps its number while plugged in, so that one player's pad never passes to the other.
        self.numbers: dict[int, int] = {}

    def poll(self) -> Reading:
        """Follow plugging and unplugging, and sum the devices that are this player's."""
        pressed: list[str] = []
        notice, event = "", sdl2.SDL_Event()
        while sdl2.SDL_PollEvent(event):
            if event.type == sdl2.SDL_JOYDEVICEREMOVED and (instance := event.jdevice.which) in self.devices:
                notice = f"{self.devices[instance].name} was unplugged." if instance in self._mine() else notice
                self.devices.pop(instance).close()
                del self.numbers[instance]
            elif event.type == sdl2.SDL_CONTROLLERBUTTONDOWN and event.cbutton.which in self._mine():
                pressed.append((sdl2.SDL_GameControllerGetStringForButton(event.cbutton.button) or b"").decode())
        for index in range(sdl2.SDL_NumJoysticks()):
            notice = self._plug(index) or notice
        if not (mine := self._mine().values()):
            return Reading(notice=notice)
        each = [device.sticks() for device in mine if device.usable]
        *sticks, winch = np.sum([[0.0] * 5, *each], axis=0).clip(-1, 1).tolist()
        actions: list[Action] = [
            action for name in pressed for action in (*actions_of(name, settings().buttons), *FIXED.get(name, ()))
        ]
        raw = {device.model: device.axes() for device in mine}
        return Reading(Sticks(*sticks), winch, tuple(actions), "", bool(each), tuple(pressed), raw, notice)

    def rumble(self, strength: float) -> None:
        """A short shake, from 0 to 1."""
        for device in self._mine().values():
            sdl2.SDL_JoystickRumble(device.joystick, round(0xFFFF * strength), round(0x7FFF * strength), RUMBLE_MS)

    def close(self) -> None:
        """Let go of the pads."""
        sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER)

    def _mine(self) -> dict[int, Device]:
        return {key: device for key, device in self.devices.items() if settings().pad in (0, self.numbers[key])}

    def _plug(self, index: int) -> str:
        instance = sdl2.SDL_JoystickGetDeviceInstanceID(index)
        if instance < 0 or instance in self.devices:
            return ""
        device = self.devices[instance] = Device(index)
        self.numbers[instance] = min(set(range(1, len(self.devices) + 1)) - set(self.numbers.values()))
        return "" if device.usable else f"{device.name} is not a known gamepad. {CALIBRATE}"


def diagnose() -> Finding:
    """The controllers that SDL sees, for `digital-battle doctor`."""
    try:
        pads = Gamepads()
    except OSError as error:
        return Finding(f"SDL cannot read controllers: {error}", "Play with the keyboard, or reinstall pysdl2-dll.")
    pads.poll()
    pads.close()
    if unknown := [device.name for device in pads.devices.values() if not device.usable]:
        return Finding(f"Not a known gamepad: {', '.join(unknown)}.", CALIBRATE)
    found = ", ".join(f"{pads.numbers[key]}: {device.name}" for key, device in pads.devices.items())
    return Finding(found or "None is plugged in. The keyboard works without one.")
