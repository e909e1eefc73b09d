"""Each machine is one participant in a flat DDS domain. The host passes nothing on.

The bus's topic `tasks` is the DDS topic `rt/<bus_name>/tasks`, which ROS 2 calls `/<bus_name>/tasks`.
"""

# pyright: reportMissingImports=false

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...game.collaboration import Carrier, Parcel

if TYPE_CHECKING:
    from ...game.collaboration.switchboard import Switchboard

log = logging.getLogger(__name__)

HISTORY = 1024  # samples that a reader or writer keeps. Keeping all would let a slow reader block its writers.
MAX_WRITERS = 256


class DdsCarrier(Carrier):
    """Cyclone is imported only here, so that its absence can be explained."""

    public = True

    @classmethod
    def check(cls) -> None:
        try:
            import cyclonedds.domain  # noqa: F401
        except Exception:  # With no C library beside it, the binding raises a class of its own.
            raise ValueError(
                "bus=dds needs Cyclone DDS: run `pip install cyclonedds` (on Arm Linux, see docs/collaboration.md)."
            ) from None

    def __init__(self, switchboard: Switchboard) -> None:
        from cyclonedds.core import DDSException, Policy, Qos
        from cyclonedds.domain import DomainParticipant
        from cyclonedds.util import duration

        super().__init__(switchboard)
        settings = switchboard.match.scenario.settings
        self._prefix = f"rt/{settings.bus_name}/"
        reliable = Policy.Reliability.Reliable(duration(milliseconds=1))
        self._qos = Qos(reliable, Policy.Durability.Volatile, Policy.History.KeepLast(HISTORY))
        try:
            self._participant: Any = DomainParticipant(settings.dds_domain)
        except DDSException as error:
            raise ValueError(f"DDS cannot start: {error}. Check the network, and CYCLONEDDS_URI if set.") from None
        self._readers: dict[str, Any] = {}
        self._writers: dict[tuple[int, str], Any] = {}  # one for each vehicle, so that each is throttled alone
        log.info("The bus is on DDS domain %d, under %s, and is not encrypted.", settings.dds_domain, self._prefix)

    def subscribe(self, topic: str) -> None:
        from cyclonedds.sub import DataReader

        self._readers[topic] = DataReader(self._participant, self._topic(topic), self._qos)

    def unsubscribe(self, topic: str) -> None:
        del self._readers[topic]

    def send(self, sender: int, topic: str, text: bytes) -> None:
        from cyclonedds.core import DDSException
        from cyclonedds.pub import DataWriter

        from .string import String

        writer = self._writers.pop((sender, topic), None)
        writer = self._writers[sender, topic] = writer or DataWriter(self._participant, self._topic(topic), self._qos)
        if len(self._writers) > MAX_WRITERS:
            del self._writers[next(iter(self._writers))]
        try:
            writer.write(String(text.decode()))
        except DDSException:  # A reader somewhere is not keeping up.
            self.switchboard.tally.dropped["congested"] += 1

    def receive(self) -> Iterator[Parcel]:
        for topic, reader in self._readers.items():
            for sample in reader.take(HISTORY):
                if sample.sample_info.valid_data:
                    yield Parcel(topic, sample.text, source=str(sample.sample_info.publication_handle))

    def close(self) -> None:
        """Cyclone deletes each entity when its last reference goes."""
        self._readers, self._writers, self._participant = {}, {}, None

    def _topic(self, name: str) -> Any:
        from cyclonedds.topic import Topic

        from .string import String

        return Topic(self._participant, self._prefix + name, String)
