"""The three quality presets, and the choice between them from measured frame time."""

from statistics import median
from typing import Literal, NamedTuple

Quality = Literal["auto", "low", "medium", "high"]


class Preset(NamedTuple):
    name: str
    options: tuple[str, ...]  # defined in every shader
    detail: float  # stretches the distances at which things are simplified or left out
    puffs: int  # the most dust and smoke in the air at once


LADDER = (
    Preset("low", (), 0.55, 45),
    Preset("medium", ("TEXTURED",), 1.0, 300),
    Preset("high", ("TEXTURED", "SOFT"), 2.0, 900),
)
PRESETS = {preset.name: preset for preset in LADDER}

SLOW_FRAME, QUICK_FRAME = 1 / 28, 1 / 55  # A display that holds frames to 60 a second still counts as quick.
TRIAL_SECONDS, TRIAL_FRAMES = 1.5, 7


class Governor:
    """Steps down from slow frames and up from quick ones, but never back to a preset that was slow."""

    def __init__(self, first: Preset) -> None:
        self._rung, self._ceiling = LADDER.index(first), len(LADDER) - 1
        self._frames: list[float] = []

    @property
    def preset(self) -> Preset:
        return LADDER[self._rung]

    def count(self, seconds: float) -> None:
        """Take one frame's time. The median decides, so that a stall does not."""
        self._frames.append(seconds)
        if len(self._frames) < TRIAL_FRAMES or sum(self._frames) < TRIAL_SECONDS:
            return
        usual, self._frames = median(self._frames), []
        if usual > SLOW_FRAME and self._rung > 0:
            self._rung = self._ceiling = self._rung - 1
        elif usual < QUICK_FRAME:
            self._rung = min(self._rung + 1, self._ceiling)
