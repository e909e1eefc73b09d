"""Every gamepad that SDL has a mapping for, read as one device in stick mode 2."""

import warnings
from typing import Any

import numpy as np

from ...game.commands import Sticks
from ...game.diagnosis import Finding
from ...game.view.inputs import Action, Reading

with warnings.catch_warnings(action="ignore"):  # It announces which binaries it found.
    import sdl2

DEAD_ZONE = 0.12
EXPO = 0.35

#: The window takes whichever of a button's actions makes sense on the current screen.
BUTTONS: dict[int, tuple[Action, ...]] = {
    sdl2.SDL_CONTROLLER_BUTTON_A: ("attach", "accept"),
    sdl2.SDL_CONTROLLER_BUTTON_B: ("task", "back"),
    sdl2.SDL_CONTROLLER_BUTTON_X: ("camera",),
    sdl2.SDL_CONTROLLER_BUTTON_Y: ("respawn",),
    sdl2.SDL_CONTROLLER_BUTTON_BACK: ("colours",),
    sdl2.SDL_CONTROLLER_BUTTON_START: ("pause",),
    sdl2.SDL_CONTROLLER_BUTTON_DPAD_UP: ("up", "help"),
    sdl2.SDL_CONTROLLER_BUTTON_DPAD_DOWN: ("down", "next"),
    sdl2.SDL_CONTROLLER_BUTTON_DPAD_LEFT: ("left",),
    sdl2.SDL_CONTROLLER_BUTTON_DPAD_RIGHT: ("right",),
}


def shape(travel: np.ndarray) -> np.ndarray:
    """Zero inside the dead zone, then gently, reaching one at full travel."""
    beyond = np.clip((np.abs(travel) - DEAD_ZONE) / (1 - DEAD_ZONE), 0, 1)
    return np.sign(travel) * ((1 - EXPO) * beyond + EXPO * beyond**3)


class Gamepads:
    """The `gamepad` input device. SDL reads an unplugged or failing pad as centred."""

    def __init__(self) -> None:
        sdl2.SDL_SetHint(sdl2.SDL_HINT_JOYSTICK_ALLOW_BACKGROUND_EVENTS, b"1")  # The window is not SDL's.
        sdl2.SDL_SetHint(sdl2.SDL_HINT_NO_SIGNAL_HANDLERS, b"1")
        if sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER):
            raise OSError(sdl2.SDL_GetError().decode(errors="replace"))
        self._pads: dict[int, Any] = {}

    def poll(self) -> Reading:
        """Follow plugging and unplugging, and sum the pads that remain."""
        actions: list[Action] = []
        event = sdl2.SDL_Event()
        while sdl2.SDL_PollEvent(event):
            if event.type == sdl2.SDL_CONTROLLERDEVICEADDED:
                if pad := sdl2.SDL_GameControllerOpen(event.cdevice.which):
                    self._pads[sdl2.SDL_JoystickGetDeviceInstanceID(event.cdevice.which)] = pad
            elif event.type == sdl2.SDL_CONTROLLERDEVICEREMOVED:
                sdl2.SDL_GameControllerClose(self._pads.pop(event.cdevice.which, None))
            elif event.type == sdl2.SDL_CONTROLLERBUTTONDOWN:
                actions += BUTTONS.get(event.cbutton.button, ())
        if not self._pads:
            return Reading()
        *sticks, winch = np.sum([_axes(pad) for pad in self._pads.values()], axis=0).clip(-1, 1).tolist()
        return Reading(Sticks(*sticks), winch, tuple(actions), connected=True)

    def close(self) -> None:
        """Let go of the pads."""
        sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER)


def diagnose() -> Finding:
    """The controllers that SDL sees, for `digital-battle doctor`."""
    try:
        pads = Gamepads()
    except OSError as error:
        return Finding(f"SDL cannot read controllers: {error}", "Play with the keyboard, or reinstall pysdl2-dll.")
    found = [
        (
            (sdl2.SDL_JoystickNameForIndex(index) or b"unnamed").decode(errors="replace"),
            sdl2.SDL_IsGameController(index),
        )
        for index in range(sdl2.SDL_NumJoysticks())
    ]
    pads.close()
    if unmapped := [name for name, mapped in found if not mapped]:
        return Finding(f"SDL has no mapping for {', '.join(unmapped)}.", "Give it one in SDL_GAMECONTROLLERCONFIG.")
    return Finding(", ".join(name for name, _ in found) or "None is plugged in. The keyboard works without one.")


def _axes(pad: Any) -> list[float]:
    """Forward, left, up, turn and winch. SDL's sticks are positive to the right and down."""
    travel = np.array([sdl2.SDL_GameControllerGetAxis(pad, axis) for axis in range(sdl2.SDL_CONTROLLER_AXIS_MAX)])
    left_x, left_y, right_x, right_y, left_trigger, right_trigger = shape(travel / 32767)
    reel_in = sdl2.SDL_GameControllerGetButton(pad, sdl2.SDL_CONTROLLER_BUTTON_RIGHTSHOULDER)
    pay_out = sdl2.SDL_GameControllerGetButton(pad, sdl2.SDL_CONTROLLER_BUTTON_LEFTSHOULDER)
    return [right_trigger - left_trigger - right_y, -right_x, -left_y, -left_x, reel_in - pay_out]
