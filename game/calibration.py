"""Learns which of a raw joystick's axes is which stick, which way it runs, and how far it goes."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from .files import Table

LEAST_TRAVEL = 0.15  # each way from the centre, of an axis whose range is -1 to 1
PUSHED = 0.8


class Channel(Table, frozen=True):
    """One stick: its axis, and that axis's readings at the stick's two ends and centre."""

    axis: Annotated[int, Meta(ge=0, le=255)]
    negative: float
    centre: float
    positive: float

    def travel(self, axes: Sequence[float]) -> float:
        """From -1 to 1."""
        offset = axes[self.axis] - self.centre if self.axis < len(axes) else 0.0
        for sign, reach in ((1, self.positive - self.centre), (-1, self.negative - self.centre)):
            if offset * reach > 0:
                return sign * min(offset / reach, 1.0)
        return 0.0


class Calibration(Table, frozen=True):
    forward: Channel
    left: Channel
    up: Channel
    turn: Channel

    def sticks(self, axes: Sequence[float]) -> list[float]:
        return [channel.travel(axes) for channel in (self.forward, self.left, self.up, self.turn)]


class Wizard:
    """Give it every joystick's axes each frame. The first two steps end on `confirm`, and the rest by themselves."""

    STEPS = (
        ("range", "Move both sticks round to their limits a few times."),
        ("centre", "Centre both sticks, the throttle too."),
        ("up", "Push the throttle fully up."),
        ("turn", "Push the yaw stick fully left."),
        ("forward", "Push the pitch stick fully forward."),
        ("left", "Push the roll stick fully left."),
    )

    def __init__(self) -> None:
        self.step = 0
        self.device = ""  # the one that has moved most
        self.axes: Sequence[float] = ()
        self.result: Calibration | None = None
        self._limits: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._centre = np.zeros(0)
        self._channels: dict[str, Channel] = {}

    @property
    def can_confirm(self) -> bool:
        """Four axes have moved far enough, and for the second step stand clear of their ends."""
        if self.step > 1 or not self.axes:
            return False
        low, high = self._limits[self.device]
        room = np.minimum(self.axes - low, high - self.axes) if self.step else (high - low) / 2
        return int((room > LEAST_TRAVEL).sum()) >= 4

    def confirm(self) -> None:
        if self.can_confirm:
            self.step, self._centre = self.step + 1, np.array(self.axes)

    def watch(self, joysticks: Mapping[str, Sequence[float]]) -> None:
        if self.step == 0:
            for device, axes in joysticks.items():
                low, high = self._limits.get(device, (axes, axes))
                self._limits[device] = np.minimum(low, axes), np.maximum(high, axes)
            self.device = max(joysticks, key=lambda name: np.ptp(self._limits[name], axis=0).sum(), default="")
        self.axes = joysticks.get(self.device, ())
        if self.step >= 2 and self.axes and not self.result:
            self._look_for_a_push()

    def _look_for_a_push(self) -> None:
        taken = {channel.axis for channel in self._channels.values()}
        for axis, (low, high, centre) in enumerate(
            np.column_stack([*self._limits[self.device], self._centre]).tolist()
        ):
            negative, positive = (low, high) if self.axes[axis] > centre else (high, low)
            channel = Channel(axis=axis, negative=negative, centre=centre, positive=positive)
            is_a_stick = min(centre - low, high - centre) > LEAST_TRAVEL  # a switch rests at one of its ends
            if is_a_stick and axis not in taken and channel.travel(self.axes) > PUSHED:
                self._channels[self.STEPS[self.step][0]] = channel
                if len(self._channels) == 4:
                    self.result = Calibration(**self._channels)
                else:
                    self.step += 1
                return
