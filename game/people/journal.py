"""What happened on one machine, for a trial to record."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from ..session.match import Match

Source = Literal["command", "person", "robot", "mission"]


class Event(NamedTuple):
    time: float  # seconds since the match began, on the session's clock
    source: Source
    actor: str
    name: str
    subject: str
    task: str
    point: Sequence[float] | None


class Journal:
    """Keeps the latest events until somebody takes them."""

    def __init__(self) -> None:
        self.events: deque[Event] = deque(maxlen=1024)

    def note(
        self,
        match: Match,
        source: Source,
        actor: str,
        name: str,
        subject: str = "",
        task: str = "",
        point: Sequence[float] | None = None,
    ) -> None:
        self.events.append(Event(match.time, source, actor, name, subject, task, point))
