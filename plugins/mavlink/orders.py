"""A `MAV_CMD` with its seven parameters, whether it came as a command or as a mission item."""

import math
from dataclasses import dataclass

import numpy as np

from ...game.world import Map
from .frames import ned
from .link import Message, mav

#: No place is further than this from the map's origin, in metres.
REACH = 100_000.0

_ABOVE_SEA = (mav.MAV_FRAME_GLOBAL, mav.MAV_FRAME_GLOBAL_INT)
_ABOVE_HOME = (mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT)
_ABOVE_GROUND = (mav.MAV_FRAME_GLOBAL_TERRAIN_ALT, mav.MAV_FRAME_GLOBAL_TERRAIN_ALT_INT)
GLOBAL_FRAMES = (*_ABOVE_SEA, *_ABOVE_HOME, *_ABOVE_GROUND)
_UNSET = 2**31 - 1


class Refusal(Exception):
    """Why a request cannot be met. `result` is for its acknowledgement, where "denied" is not the word."""

    def __init__(self, reason: str, result: int | None = None) -> None:
        super().__init__(reason)
        self.result = result


def within(value: float, low: float, high: float, what: str) -> float:
    if not low <= value <= high:
        raise Refusal(f"{what} must be from {low:g} to {high:g}, not {value:g}")
    return value


def command_name(command: int) -> str:
    entry = mav.enums["MAV_CMD"].get(command)
    return entry.name.removeprefix("MAV_CMD_") if entry else f"command {command}"


def _scale(frame: int) -> float:
    """What the integer messages multiply x and y by."""
    return 1e7 if frame in GLOBAL_FRAMES else 1.0 if frame == mav.MAV_FRAME_MISSION else 1e4


@dataclass(frozen=True, slots=True)
class Order:
    command: int
    frame: int
    p1: float = math.nan
    p2: float = math.nan
    p3: float = math.nan
    p4: float = math.nan
    x: float = math.nan  # degrees of latitude, or metres north
    y: float = math.nan
    z: float = math.nan

    @classmethod
    def of(cls, message: Message) -> "Order":
        """From COMMAND_LONG, COMMAND_INT, MISSION_ITEM or MISSION_ITEM_INT."""
        first = message.param1, message.param2, message.param3, message.param4
        if message.msgname == "COMMAND_LONG":
            return cls(message.command, mav.MAV_FRAME_GLOBAL, *first, message.param5, message.param6, message.param7)
        x, y = message.x, message.y
        if message.msgname.endswith("_INT"):
            x, y = (math.nan if abs(part) >= _UNSET else part / _scale(message.frame) for part in (x, y))
        return cls(message.command, message.frame, *first, x, y, message.z)

    def whole_xy(self) -> list[int]:
        scaled = self.x * _scale(self.frame), self.y * _scale(self.frame)
        return [round(part) if abs(part) < _UNSET else _UNSET for part in scaled]

    @property
    def names_a_place(self) -> bool:
        """PX4's clients leave the place out with NaN, and ArduPilot's with zeros."""
        zeros = self.x == self.y == 0 and self.frame != mav.MAV_FRAME_LOCAL_NED
        return not (zeros or (math.isnan(self.x) and math.isnan(self.y)))

    def place(self, world: Map, here: np.ndarray, home: np.ndarray) -> np.ndarray:
        """In the world's frame. What the order leaves out is as it is `here`."""
        place = here.copy()
        if self.frame == mav.MAV_FRAME_LOCAL_NED:
            east, north, up = ned((self.x, self.y, self.z))
            if self.names_a_place:
                place[:2] = east, north
        elif self.frame in GLOBAL_FRAMES:
            if self.names_a_place:
                degrees = within(self.x, -90, 90, "latitude"), within(self.y, -180, 180, "longitude")
                place[:2] = world.from_geodetic((*degrees, 0.0))[:2]
            floor = -world.origin.altitude if self.frame in _ABOVE_SEA else home[2]
            up = self.z + (float(world.height_at(place[:2])) if self.frame in _ABOVE_GROUND else floor)
        else:
            raise Refusal(f"frame {self.frame} is not supported")
        if not math.isnan(up):
            place[2] = up
        if not np.abs(place).max() <= REACH:
            raise Refusal(f"the place is not a number, or over {REACH / 1000:g} km from the map")
        return place
