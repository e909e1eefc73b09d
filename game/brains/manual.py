"""A person as a brain. The window's thread writes `Controls`; the simulation's thread reads them."""

from collections import deque
from time import monotonic
from typing import Any, Literal

from ..commands import Sticks
from ..settings import settings
from .brain import Brain, Decision, Respawn, Senses
from .flight_modes import FlightMode, FlightModes

Button = Literal["respawn", "attach", "task"]

#: Input older than this is dropped, so a stalled window cannot leave a key held down.
STALE_SECONDS = 0.75


class Controls:
    """The latest sticks of each input device, and the button presses not yet acted on."""

    def __init__(self) -> None:
        self._sticks: dict[str, tuple[Sticks, float, float]] = {}
        self.headset: Any = None  # a `view.headset.Headset`, set by a VR brain
        self.mode: FlightMode = "position hold"
        self.hands_off = False  # the player is in a menu
        self.presses: deque[Button] = deque(maxlen=16)

    def move(self, device: str, sticks: Sticks, winch: float = 0.0) -> None:
        """Call every frame, for "keyboard" or "gamepad". `winch` is from -1 (pay out) to 1 (reel in)."""
        self._sticks = {**self._sticks, device: (sticks, winch, monotonic())}

    def press(self, button: Button) -> None:
        self.presses.append(button)

    @property
    def flown_mode(self) -> FlightMode:
        """With nobody at the sticks, only position hold is safe."""
        fresh = any(monotonic() - when < STALE_SECONDS for _, _, when in self._sticks.values())
        return self.mode if fresh and not self.hands_off else "position hold"

    def read(self, devices: tuple[str, ...]) -> tuple[Sticks, float]:
        """The sticks and the winch, summed over these devices."""
        axes: list[tuple[Any, ...]] = [
            (sticks.forward, sticks.left, sticks.up, sticks.turn, winch)
            for device, (sticks, winch, when) in self._sticks.items()
            if device in devices and monotonic() - when < STALE_SECONDS
        ]
        *sticks, winch = (max(-1.0, min(1.0, sum(axis))) for axis in zip((0.0,) * 5, *axes, strict=True))
        return Sticks(*sticks), winch


class ManualBrain(Brain):
    """Keyboard and gamepad together: the default in a window."""

    rate = 120.0
    devices: tuple[str, ...] = ("keyboard", "gamepad")

    def __init__(self, argument: str = "") -> None:
        super().__init__(argument)
        self.controls = Controls()

    def start(self, senses: Senses) -> None:
        self.controls.presses.clear()
        self._modes = FlightModes()

    def think(self, senses: Senses) -> Decision:
        button = self.controls.presses.popleft() if self.controls.presses else None
        if button == "respawn":
            return Respawn()
        if button == "attach":
            senses.hitch.toggle()
        if button == "task" and "task" in senses.actions:
            senses.act("task")
        sticks, winch = self.controls.read(self.devices)
        senses.vehicle.winch(winch)
        return self._modes.command(self.controls.flown_mode, sticks, senses)


class KeyboardBrain(ManualBrain):
    devices = ("keyboard",)


class GamepadBrain(ManualBrain):
    """`gamepad:N` takes only the Nth controller, so that two players on one machine each have their own."""

    devices = ("gamepad",)

    def __init__(self, argument: str = "") -> None:
        super().__init__()
        if argument and argument not in map(str, range(1, 17)):
            raise ValueError(f"gamepad:N takes a controller's number, from 1 to 16, not {argument!r}.")
        settings().pad = int(argument or 0)
