"""What an input device gives the window, and the keyboard as one.

A plugin registers a class with the `InputDevice` shape under the entry point group `digital_battle.inputs`.
"""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from panda3d.core import ButtonEvent, GraphicsWindow

from ..brains.manual import STALE_SECONDS
from ..commands import Sticks

Action = Literal[
    "respawn", "attach", "task", "camera", "colours", "next", "chat", "help", "pause",  # in play
    "accept", "back", "up", "down", "left", "right", "click",  # in menus
]  # fmt: skip


@dataclass(frozen=True)
class Reading:
    """A device's sticks now, and what was pressed since the last reading. The default is neutral."""

    sticks: Sticks = field(default_factory=Sticks)
    winch: float = 0.0
    actions: tuple[Action, ...] = ()
    typed: str = ""  # "\b" erases
    connected: bool = False


class InputDevice(Protocol):
    """Made with no arguments, then polled once a frame on the main thread."""

    def poll(self) -> Reading: ...
    def close(self) -> None: ...


#: Keys that push forward, left, up, turn and winch each way. Named by their place on a US keyboard.
AXES = [
    ({"w", "arrow_up"}, {"s", "arrow_down"}),
    ({"a"}, {"d"}),
    ({"space"}, {"lshift", "rshift"}),
    ({"q", "arrow_left"}, {"e", "arrow_right"}),
    ({"z"}, {"x"}),
]
PLAY_KEYS: dict[str, Action] = {
    "r": "respawn", "f": "attach", "g": "task",
    "c": "camera", "v": "colours", "t": "chat", "h": "help", "escape": "pause",
}  # fmt: skip
MENU_KEYS: dict[str, Action] = {
    "enter": "accept", "escape": "back", "tab": "next", "mouse1": "click",
    "arrow_up": "up", "arrow_down": "down", "arrow_left": "left", "arrow_right": "right",
}  # fmt: skip


class Keyboard:
    """The window's keys and mouse."""

    def __init__(self, window: GraphicsWindow) -> None:
        self._window = window
        self._held: set[str] = set()
        self._spent: set[str] = set()  # Held, and not to repeat through one screen after another.
        self._focused = False
        self._polled = float("inf")

    @property
    def pointer(self) -> tuple[float, float] | None:
        """The mouse in pixels from the top left, while it is in the window."""
        pointer = self._window.get_pointer(0)
        return (pointer.x, pointer.y) if pointer.in_window else None

    def read(self, now: float) -> Reading:
        """Take in the events that the window has gathered."""
        actions: list[Action] = []
        typed = ""
        for event in self._window.get_input_device(0).get_button_events().events:
            key = event.button.name
            if event.type == ButtonEvent.T_keystroke:
                typed += chr(event.keycode) if chr(event.keycode).isprintable() else ""
            elif event.type == ButtonEvent.T_raw_up:
                self._held.discard(key)
            elif event.type == ButtonEvent.T_raw_down and key not in self._held:
                self._held.add(key)
                actions.extend([PLAY_KEYS[key]] if key in PLAY_KEYS else [])
            elif event.type == ButtonEvent.T_up:
                self._spent.discard(key)
            elif event.type == ButtonEvent.T_down and key not in self._spent:
                typed += "\b" if key == "backspace" else ""
                actions.extend([MENU_KEYS[key]] if key in MENU_KEYS else [])
                self._spent |= {key} & {"enter", "escape"}
        # A key let go during a stall, or in another window, may never be reported.
        focused = self._window.get_properties().foreground
        if now - self._polled > STALE_SECONDS or (self._focused and not focused):
            self._held, self._spent = set(), set()
        self._focused, self._polled = focused, now
        *sticks, winch = (float(bool(self._held & more) - bool(self._held & less)) for more, less in AXES)
        return Reading(Sticks(*sticks), winch, tuple(actions), typed, True)
