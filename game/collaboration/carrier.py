"""What takes the bus's messages from one machine to the others."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from .switchboard import Switchboard


class Parcel(NamedTuple):
    """A message as it arrives, not yet checked."""

    topic: str
    text: bytes
    #: Who sent it, if nothing on the way has throttled that sender.
    source: str | None = None
    #: The numbers of this machine's vehicles that hear it, or None for every subscriber.
    hearers: Collection[int] | None = None


class Carrier:
    """Each machine makes one for each match. This one carries nothing: it is `bus=none`.

    Register a subclass under the entry point group `digital_battle.carriers`. Its methods are called on
    the simulation's thread, and must not block. A carrier may lose, repeat and reorder messages.
    """

    #: It reaches beyond the encrypted session, so the host must have asked for the LAN.
    public: ClassVar[bool] = False

    def __init__(self, switchboard: Switchboard) -> None:
        self.switchboard = switchboard

    @classmethod
    def check(cls) -> None:
        """Raise ValueError if this machine lacks something. Called before a match, while the scenario loads."""

    def subscribe(self, topic: str) -> None:
        """Some vehicle on this machine now wants a topic."""

    def unsubscribe(self, topic: str) -> None:
        """None wants it any longer."""

    def send(self, sender: int, topic: str, text: bytes) -> None:
        """Take a message from the vehicle with this number to all subscribers, on this machine too."""

    def receive(self) -> Iterable[Parcel]:
        """What has arrived. Called once per network tick."""
        return ()

    def close(self) -> None:
        """The match is over on this machine."""
