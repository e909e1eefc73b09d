"""Which packets carried a connection's datagrams and messages.

qh3 does not tell what it put in a packet. Datagrams leave in the next flush, and the fall in its send
buffer gives the stream's new bytes. So a row of the packet table is one flush, or one arrival.
Whatever else the row holds is transport: headers, tags, acknowledgements, padding and bytes sent again.
"""

from __future__ import annotations

from collections import deque

from ..replication.link import CALLS_HEADER
from ..replication.messages import CALLS
from ..session.messages import SESSION_CHANNEL
from ..transport.connection import HEADER_BYTES, Delivery
from .attribution import Attribution, Share
from .blocks import FRAMING, RECEIVED, SENT

LEAST_OVERHEAD = 20  # of a QUIC packet: flags, packet number, a frame's header and the tag
LOOK_BACK = 2048  # rows that are searched for stream bytes that came out of order
NOWHERE = -1


class Sheet:
    """The block that is being gathered, as lists that are cheap to append to."""

    def __init__(self) -> None:
        self.frames: list[tuple[int, float, int, int]] = []  # tick, the driver's time, stage, nanoseconds
        self.packets: list[int] = []  # five for each row: frame, connection, direction, count, size
        self.room: list[int] = []  # each row's bytes that nothing has claimed
        self.states: list[bytes] = []
        self.state_rows: list[int] = []
        self.parts: list[tuple[int, int, int, int]] = []  # row, actor, owner, bytes

    def add(self, connection: int, direction: int, count: int, size: int) -> int:
        self.packets += len(self.frames), connection, direction, count, size
        self.room.append(size)
        return len(self.room) - 1


class Stream:
    """Pairs a stream's bytes, as rows carry them, with their owners, as messages explain them."""

    def __init__(self) -> None:
        self.carried: deque[tuple[int, int]] = deque()  # row, bytes
        self.explained: deque[Share] = deque()

    def settle(self, sheet: Sheet) -> None:
        while self.carried and self.explained:
            (row, carried), (actor, owner, explained) = self.carried.popleft(), self.explained.popleft()
            size = min(carried, explained)
            if row != NOWHERE:
                sheet.parts.append((row, actor, owner, size))
            if carried > size:
                self.carried.appendleft((row, carried - size))
            if explained > size:
                self.explained.appendleft((actor, owner, explained - size))


class Tap:
    """`unsent` and `unread` are the stream's bytes that were under way when the capture began."""

    def __init__(self, connection: int, sheet: Sheet, attribution: Attribution, unsent: int, unread: int) -> None:
        self.connection, self.sheet = connection, sheet
        self.datagrams: list[tuple[int, bytes]] = []
        """Channels and payloads that wait for the flush."""
        self._attribution = attribution
        self._out, self._in = Stream(), Stream()
        self._unsent = unsent
        self._out.explained += [(0, self._unfinished(), unsent)] if unsent else []
        self._in.carried += [(NOWHERE, unread)] if unread else []

    def message(self, channel: int, payload: bytes) -> None:
        self._out.explained += (0, FRAMING, HEADER_BYTES), *self._attribution.records(channel, payload, {})
        self._unsent += HEADER_BYTES + len(payload)

    def sent(self, count: int, size: int, unsent: int) -> None:
        row = self.sheet.add(self.connection, SENT, count, size)
        waiting, self.datagrams = self.datagrams, []
        for channel, payload in waiting:
            if self.datagrams or len(payload) + LEAST_OVERHEAD > self.sheet.room[row]:
                self.datagrams.append((channel, payload))
            else:
                self._datagram(row, channel, payload)
        if unsent < self._unsent:
            self._carry(self._out, row, self._unsent - unsent)
            self._unsent = unsent

    def received(self, size: int, deliveries: list[Delivery], streamed: int) -> None:
        row, loaded = self.sheet.add(self.connection, RECEIVED, 1, size), {}
        for reliable, channel, payload in deliveries:
            if reliable:
                self._in.explained += (0, FRAMING, HEADER_BYTES), *self._attribution.records(channel, payload, loaded)
            elif len(payload) < self.sheet.room[row]:
                self._datagram(row, channel, payload)
        if streamed:
            self._carry(self._in, row, streamed)

    def turn(self, sheet: Sheet) -> None:
        """The block is closing, and cannot wait for the rest of a message."""
        for stream in (self._out, self._in):
            if carried := stream.carried:
                self.sheet.parts += [(row, 0, self._unfinished(), size) for row, size in carried if row != NOWHERE]
                stream.carried = deque([(NOWHERE, sum(size for _, size in carried))])
        self.sheet = sheet

    def _unfinished(self) -> int:
        return self._attribution.owner("session", "unfinished message")

    def _datagram(self, row: int, channel: int, payload: bytes) -> None:
        sheet = self.sheet
        sheet.room[row] -= 1 + len(payload)
        if channel == SESSION_CHANNEL:
            sheet.parts.append((row, 0, self._attribution.owner("session", "clock"), len(payload)))
        elif len(payload) > CALLS_HEADER and payload[0] == CALLS:
            sheet.parts += [(row, *share) for share in self._attribution.records(channel, payload[CALLS_HEADER:], {})]
        else:
            sheet.states.append(payload)
            sheet.state_rows.append(row)

    def _carry(self, stream: Stream, row: int, size: int) -> None:
        """A packet that fills a gap delivers the bytes behind it too. Those go back to earlier rows that have room."""
        packets, room, carriers = self.sheet.packets, self.sheet.room, []
        link = packets[5 * row + 1 : 5 * row + 3]
        for earlier in range(row, max(row - LOOK_BACK, -1), -1):
            if packets[5 * earlier + 1 : 5 * earlier + 3] == link and room[earlier] > LEAST_OVERHEAD:
                taken = min(size, room[earlier] - LEAST_OVERHEAD)
                room[earlier] -= taken
                carriers.append((earlier, taken))
                if not (size := size - taken):
                    break
        stream.carried += [*carriers[:1], *[(NOWHERE, size)] * bool(size), *reversed(carriers[1:])]
        stream.settle(self.sheet)
