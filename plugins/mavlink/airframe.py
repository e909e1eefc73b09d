"""What differs between a copter and a rover, as an autopilot sees them."""

import math
from collections.abc import Sequence

from ...game.brains.brain import BrainFailure, Senses
from ...game.commands import Command, Drive, Motors

#: Seconds that a thought waits for a lockstep autopilot: at first, and on being asked again. The first must outlast
#: SITL's naps of 5 ms, as in a session each unanswered thought costs the vehicle the rest of a network tick.
FIRST_WAIT, LATER_WAIT = 0.015, 0.004


def is_rover(senses: Senses) -> bool:
    return senses.vehicle.accepts(Drive)


def switched_off(rover: bool) -> Command:
    return Drive(brake=1.0) if rover else Motors((0.0,) * 4)


def _clamped(outputs: Sequence[float], low: float) -> list[float]:
    if any(not math.isfinite(output) for output in outputs):
        raise BrainFailure("The autopilot's outputs are NaN or infinite.")
    return [min(1.0, max(low, output)) for output in outputs]


def motors(outputs: Sequence[float]) -> Motors:
    """The first four outputs, from 0 to 1. Both autopilots number a quad X as we do."""
    return Motors(_clamped(outputs[:4], 0.0))


def drive(throttle: float, steering_right: float) -> Drive:
    throttle, steering_right = _clamped((throttle, steering_right), -1.0)
    return Drive(throttle, -steering_right)
