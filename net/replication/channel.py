"""State datagrams between two machines, in both directions, with their acknowledgements.

    u8       packets in flight: `packet` less the last one whose fate the sender knows (at most WINDOW)
    u16      packet: the number of this one, or with no entries the last number used
    u16      acknowledged: the highest number that the sender has heard of
    varint   missing: bit i is set if packet (acknowledged - i) did not arrive
    varint   entries
    varint   tick, and then the body (see codec.py); both only if there are entries

A packet reported missing is refused if it comes later, so both ends agree on which were delivered.
Numbers are unbounded at each end, and only their low bits are sent. Ticks are sent whole.
"""

import struct
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .codec import BUFFER_WORDS, LANES, NEEDS_SLOTS, SLOT, commit, decode, encode
from .errors import ProtocolError
from .limits import MAX_DATAGRAM, MAX_TICK
from .records import SLOT as SLOT_RECORD
from .records import VIEWS
from .schedule import HEARTBEAT_SECONDS, begin, choose, most_urgent
from .store import Store
from .table import grown

WINDOW = 254
ENTRIES_PER_SLOT = 8
"""Times the most slots, the entries that may be in flight. It bounds what a sender can make us hold."""
_HEADER = struct.Struct("<BHH")
_LONGEST_VARINT = WINDOW // 7 + 1
_USUAL_HEADER = 10


def varint(number: int) -> bytes:
    """Seven bits a byte, lowest first, with the top bit set on all but the last."""
    data = bytearray()
    while number > 127:
        data.append(number & 127 | 128)
        number >>= 7
    data.append(number)
    return bytes(data)


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    for byte in data[at : at + _LONGEST_VARINT]:
        number |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return number, at + shift // 7
    raise ProtocolError("a datagram has a malformed header")


def nearest(low_bits: int, known: int) -> int:
    """The number with these low 16 bits that is closest to `known`."""
    return known + (low_bits - known + 0x8000 & 0xFFFF) - 0x8000


class Packet(NamedTuple):
    tick: int
    entries: NDArray[np.int32]


class End:
    """What the two ends of one direction keep alike: slots, their baselines, and packets not yet committed."""

    def __init__(self, store: Store, limit: int) -> None:
        self.store, self.limit = store, limit
        self.slots = np.zeros(0, SLOT_RECORD)
        self.base = np.zeros((0, store.schema.width, 4), np.int32)
        self.lane_bits = np.zeros(store.schema.lanes.shape, np.int64)
        self.newest = self.committed = self.entries_held = 0

    def _enlarge(self) -> None:
        size = min(self.limit, max(8, len(self.slots) * 3 // 2))
        self.slots, self.base = grown(self.slots, size), grown(self.base, size)

    def _blank_entries(self, count: int) -> NDArray[np.int32]:
        return np.empty((count, LANES + 2 * self.store.schema.width), np.int32)


class Receiver(End):
    def __init__(self, store: Store, limit: int) -> None:
        super().__init__(store, limit)
        self.latest = np.zeros((0, store.schema.width), np.int32)
        self.owes_report = False
        self._reported = 0
        self._arrived = 0
        """Bit i is set if packet (newest - i) arrived."""
        self._held: dict[int, Packet] = {}

    def report(self) -> tuple[int, int]:
        """The acknowledged and missing fields. What they say is final."""
        self._reported, self.owes_report = self.newest, False
        return self.newest, ~self._arrived & (1 << self.newest - self.committed) - 1

    def receive(self, number: int, in_flight: int, count: int, data: bytes, at: int) -> bool:
        """Tells whether the packet brought new state."""
        settled, schema = number - in_flight, self.store.schema
        if settled > self._reported or in_flight > WINDOW or (count and not in_flight):
            raise ProtocolError("a datagram builds on packets that were never acknowledged")
        if settled < self.committed:
            return False
        while self.committed < settled:
            self.committed += 1
            if packet := self._held.pop(self.committed, None):
                commit(schema.lanes, schema.widths, self.slots, self.base, packet.entries, packet.tick)
                self.entries_held -= len(packet.entries)
        self.owes_report |= in_flight > 0
        if number > self.newest:
            self._arrived = self._arrived << number - self.newest & (1 << WINDOW) - 1
            self.newest = number
        if not count or number <= self._reported or number in self._held:
            return False
        tick, at = read_varint(data, at)
        if tick > MAX_TICK or count > 8 * len(data) or self.entries_held + count > ENTRIES_PER_SLOT * self.limit:
            raise ProtocolError("a datagram's tick or count of actors is out of range")
        entries = self._blank_entries(count)
        while problem := decode(
            schema.lanes, schema.widths, self.slots, self.base, self.latest, self.lane_bits,
            data, 8 * at, entries, number, tick,
        ):  # fmt: skip
            if problem != NEEDS_SLOTS or len(self.slots) == self.limit:
                raise ProtocolError("a datagram holds malformed actor state")
            self._enlarge()
            self.latest = grown(self.latest, len(self.slots))
        self._held[number] = Packet(tick, entries)
        self.entries_held += count
        self._arrived |= 1 << self.newest - number
        return True


class Sender(End):
    def __init__(self, store: Store, limit: int, rate: float) -> None:
        super().__init__(store, limit)
        self.slot_of: dict[int, int] = {}
        """The slot of each entity that this link carries."""
        self.loss = 0.0
        self.deferred = 0
        """Updates that were due and had to wait for the budget."""
        self._heartbeat = round(HEARTBEAT_SECONDS * rate)
        self._line = np.zeros((0, store.schema.width, 2))
        """For each lane, the value last sent and the slope at which the receiver extrapolates it."""
        self._chosen = np.zeros(0, np.int32)
        self._free: list[int] = []
        self._flying: deque[Packet] = deque()
        self._words = np.zeros(BUFFER_WORDS, "<u4")
        self._bytes = self._words.data.cast("B")

    def open(self, entity: int, cls: int, view: int) -> None:
        """Carry an entity from now on, in this view. The receiver learns its present state from a message."""
        if entity not in self.slot_of:
            if not self._free:
                first = len(self.slots)
                self._enlarge()
                self._line, self._chosen = grown(self._line, len(self.slots)), grown(self._chosen, len(self.slots))
                self._free = list(reversed(range(first, len(self.slots))))
            self.slot_of[entity] = self._free.pop()
        store, layout = self.store, cls * VIEWS + view
        begin(
            store.actors, store.schema.lanes, store.schema.widths, store.state, store.versions,
            self.slots, self._line, self.slot_of[entity], entity, layout,
        )  # fmt: skip

    def close(self, entity: int) -> None:
        index = self.slot_of.pop(entity)
        self.slots["entity"][index] = 0
        self._free.append(index)

    def acknowledge(self, number: int, missing: int) -> None:
        if number > self.newest:
            raise ProtocolError("a datagram acknowledges packets that were never sent")
        schema = self.store.schema
        while self.committed < number:
            self.committed += 1
            packet = self._flying.popleft()
            self.entries_held -= len(packet.entries)
            lost = missing >> number - self.committed & 1
            self.loss += (lost - self.loss) / 32
            if lost:
                # The receiver's line runs through the last two updates, so losing either spoils it.
                indices = packet.entries[:, SLOT]
                self.slots["lost"][indices] |= self.slots["earlier_packet"][indices] <= self.committed
            else:
                commit(schema.lanes, schema.widths, self.slots, self.base, packet.entries, packet.tick)

    def datagrams(self, tick: int, budget: float, receiver: Receiver) -> list[bytes]:
        """This tick's state, in about `budget` bytes, or a bare header if either end awaits one."""
        store, schema = self.store, self.store.schema
        datagrams: list[bytes] = []
        if budget > 0 and self.slot_of:
            count, bits = choose(
                store.actors, schema.settings, schema.lanes, schema.widths, store.state, store.versions,
                self.slots, self._line, self._chosen, tick, self._heartbeat,
            )  # fmt: skip
            chosen, room = self._chosen[:count], 8 * (budget - _USUAL_HEADER)
            if count and bits > room:
                chosen = most_urgent(self.slots, chosen, room)
            while len(chosen) and len(self._flying) < WINDOW:
                # No entry is shorter than a bit, and few are shorter than a byte.
                most = min(len(chosen), MAX_DATAGRAM, ENTRIES_PER_SLOT * self.limit - self.entries_held)
                if not most:
                    break
                self.newest += 1
                header, stamp, entries = self._header(receiver), varint(tick), self._blank_entries(most)
                written, bits = encode(
                    store.actors, schema.lanes, schema.widths, store.state, store.versions, store.tally,
                    self.slots, self.base, self._line, self.lane_bits, chosen, entries, self._words,
                    8 * (MAX_DATAGRAM - len(header) - len(stamp) - 2), self.newest, tick,
                )  # fmt: skip
                datagrams.append(b"".join((header, varint(written), stamp, self._bytes[: bits + 7 >> 3])))
                self._flying.append(Packet(tick, entries[:written]))
                self.entries_held += written
                chosen, count = chosen[written:], count - written
            self.deferred += count
        if not datagrams and (receiver.owes_report or (self._flying and budget > 0)):
            datagrams.append(self._header(receiver) + b"\0")
        return datagrams

    def _header(self, receiver: Receiver) -> bytes:
        acknowledged, missing = receiver.report()
        return _HEADER.pack(self.newest - self.committed, self.newest & 0xFFFF, acknowledged & 0xFFFF) + varint(missing)


def receive_state(data: bytes, sender: Sender, receiver: Receiver) -> bool:
    """Take in one state datagram. Tells whether it brought new state."""
    if len(data) < _HEADER.size + 2:
        raise ProtocolError("a datagram is too short")
    in_flight, number, acknowledged = _HEADER.unpack_from(data)
    missing, at = read_varint(data, _HEADER.size)
    count, at = read_varint(data, at)
    sender.acknowledge(nearest(acknowledged, sender.committed), missing)
    return receiver.receive(nearest(number, receiver.newest), in_flight, count, data, at)
