"""A gamepad that exists only inside SDL, and reaches the game through SDL's own events."""

import warnings

with warnings.catch_warnings(action="ignore"):
    import sdl2


class VirtualPad:
    """With `raw`, a joystick that SDL has no layout for, as an RC transmitter is."""

    def __init__(self, raw=False):
        self.shakes = []
        kind = sdl2.SDL_JOYSTICK_TYPE_UNKNOWN if raw else sdl2.SDL_JOYSTICK_TYPE_GAMECONTROLLER
        self.description = sdl2.SDL_VirtualJoystickDesc(version=1, type=kind, naxes=6, nbuttons=0 if raw else 15)
        self.description.Rumble = type(self.description.Rumble)(lambda _, low, high: self.shakes.append(low) or 0)
        self.joystick = sdl2.SDL_JoystickOpen(sdl2.SDL_JoystickAttachVirtualEx(self.description))
        self.move({"lefttrigger": -1, "righttrigger": -1})

    def set_axes(self, values):
        for axis, value in enumerate(values):
            sdl2.SDL_JoystickSetVirtualAxis(self.joystick, axis, round(32767 * value))

    def move(self, axes):
        """Axes by SDL's names, from -1 to 1. A trigger rests at -1."""
        for name, value in axes.items():
            axis = sdl2.SDL_GameControllerGetAxisFromString(name.encode())
            sdl2.SDL_JoystickSetVirtualAxis(self.joystick, axis, round(32767 * max(-1, min(value, 1))))

    def hold(self, name, down=True):
        button = sdl2.SDL_GameControllerGetButtonFromString(name.encode())
        sdl2.SDL_JoystickSetVirtualButton(self.joystick, button, down)
        sdl2.SDL_JoystickUpdate()

    def tap(self, name):
        self.hold(name)
        self.hold(name, False)

    def unplug(self):
        instances = [sdl2.SDL_JoystickGetDeviceInstanceID(index) for index in range(sdl2.SDL_NumJoysticks())]
        sdl2.SDL_JoystickDetachVirtual(instances.index(sdl2.SDL_JoystickInstanceID(self.joystick)))
