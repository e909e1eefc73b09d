"""A stabilised mount that turns at a limited rate."""

import math

from ..physics.vectors import clamp, wrap

Angles = tuple[float, float]


class Gimbal:
    """Its pitch and yaw are a function of time, so it needs no stepping."""

    def __init__(self, angles: Angles, rate: float) -> None:
        self._start = self._goal = angles
        self._since, self._rate = 0.0, rate

    def turn_to(self, pitch: float, yaw: float, now: float) -> None:
        """Pitch stops at straight up and straight down. Yaw takes the shorter way round."""
        if not (math.isfinite(pitch) and math.isfinite(yaw)):
            raise ValueError(f"A gimbal's angles must be finite, not {pitch} and {yaw}.")
        self._start, self._since = self.angles(now), now
        self._goal = clamp(float(pitch), -math.pi / 2, math.pi / 2), float(yaw)

    def angles(self, now: float) -> Angles:
        (pitch, yaw), reach = self._start, self._rate * (now - self._since)
        return pitch + clamp(self._goal[0] - pitch, -reach, reach), yaw + clamp(
            wrap(self._goal[1] - yaw), -reach, reach
        )
