"""A gamepad that exists only inside SDL, and reaches the game through SDL's own events."""

import warnings

with warnings.catch_warnings(action="ignore"):
    import sdl2


class VirtualPad:
    def __init__(self):
        index = sdl2.SDL_JoystickAttachVirtual(sdl2.SDL_JOYSTICK_TYPE_GAMECONTROLLER, 6, 15, 0)
        self.joystick = sdl2.SDL_JoystickOpen(index)
        self.move({"lefttrigger": -1, "righttrigger": -1})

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
