"""What passes between a person's window and their brain. The window writes the `Console`, and reads an `Outlook`."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from ..physics.vectors import ZERO, Vector
from ..session.snapshot import Snapshot
from .poses import Posture

Verb = Literal["send", "call", "hand-over", "take-over", "release", "grab", "teleport"]


class Order(NamedTuple):
    verb: Verb
    robot: str = ""  # a role
    point: Vector = ZERO


class Tool(NamedTuple):
    """A line of the wrist panel: what pointing does."""

    label: str
    verb: Verb
    robot: str


class Steering(NamedTuple):
    """Sticks from -1 to 1, along the axes of a level view that faces `heading`."""

    forward: float = 0.0
    left: float = 0.0
    up: float = 0.0
    heading: float = 0.0


class Stance(NamedTuple):
    """One frame of a person. `posture` is from the point between their avatar's feet, along the world's axes."""

    posture: Posture
    spot: tuple[float, float]  # east and north of their head
    walk: tuple[float, float] | None  # m/s by stick. With None, the avatar steps under the head.
    steering: Steering
    tracking: str  # "desktop", "tracked", "lost" or "removed"
    jumps: int  # as in the latest `Outlook` seen
    when: float  # `time.monotonic()`


class Console:
    def __init__(self) -> None:
        self.stance: Stance | None = None
        self.orders: deque[Order] = deque(maxlen=16)


@dataclass(frozen=True)
class Outlook(Snapshot):
    """A snapshot for a player who is on foot. Unless they ride, its `bodies` leave out their head and hands."""

    console: Console = field(default_factory=Console)
    tools: tuple[Tool, ...] = ()
    reports: tuple[str, ...] = ()  # what each robot is doing
    riding: int | None = None  # the row of the robot that they have taken over
    height: float = math.nan  # of their avatar's centre, above its feet
    jumps: int = 0  # how often their avatar has been teleported or respawned

    @classmethod
    def of(cls, snapshot: Snapshot, **extra: Any) -> Outlook:
        return cls(**{field.name: getattr(snapshot, field.name) for field in fields(snapshot)} | extra)
