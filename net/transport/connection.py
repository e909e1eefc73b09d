"""One QUIC connection, as reliable messages and unreliable datagrams on numbered channels.

    message, on stream 0:   length u24 little-endian | channel u8 | payload
    datagram:               channel u8 | payload

Packets leave only in `flush`. Called once a tick, it puts acknowledgements, messages and state
in one packet.

Replies go to wherever the peer's last authentic data came from, as in WireGuard, and qh3 is never
told of a move. Its own migration follows only three, and under loss its probes of the old path
multiply until they starve the stream.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from qh3.quic import events
from qh3.quic.connection import QuicConnection, QuicConnectionError

from ..address import Address, Packet
from ..replication import MAX_HOST_MESSAGE, MAX_MESSAGE
from .budget import Budget
from .rate_limit import RateLimit
from .tls import HOST_ID_BYTES, client_configuration, fingerprint

if TYPE_CHECKING:
    from ..trace import Meter

STREAM = 0
HEADER_BYTES = 4
BACKLOG_BYTES = 16 << 20
BURST_SECONDS = 10  # a stall at either end delivers this much traffic at once
FAREWELL_SECONDS = 3.0  # plus several round trips
LINGER_SECONDS = 0.15  # plus two round trips

Delivery = tuple[bool, int, bytes]  # reliable, channel, payload


@dataclass(frozen=True)
class Limits:
    """What one end accepts from the other."""

    message_bytes: int
    items_per_second: int  # messages and datagrams
    bytes_per_second: int


FROM_STRANGER = Limits(message_bytes=4 << 10, items_per_second=20, bytes_per_second=4 << 10)
FROM_CLIENT = Limits(message_bytes=MAX_MESSAGE, items_per_second=1_000, bytes_per_second=1 << 20)
FROM_HOST = Limits(message_bytes=MAX_HOST_MESSAGE, items_per_second=20_000, bytes_per_second=16 << 20)


class Connection:
    """Open, then `leaving` while last words get through, then `closed`, then `finished`."""

    def __init__(self, quic: QuicConnection, address: Address, meter: Meter, limits: Limits, now: float) -> None:
        self.address = self._first_address = address
        self.meter = meter
        self.peer: int | None = None
        """The other end's id in a world, once it has one."""
        self.opened = now
        self.established = False
        self.leaving = False
        self.closed = False
        self.finished = False
        self.fault: str | None = None
        """What the peer did wrong, worded to follow "it". Nothing more is delivered."""
        self.silence = 0.0
        """Seconds that we have listened since the peer last said anything."""
        self.ids: list[bytes] = []
        """Connection ids issued to the peer, for the listener to take."""
        self.budget = Budget(float("inf"))
        self._quic = quic
        self._trace = meter.trace
        self._stream = bytearray()
        self._backlog = 0
        self._wrote = False  # to the stream, since the last flush
        self._flushed = now
        self._deadline = float("inf")
        self.set_limits(limits)

    @classmethod
    def dial(cls, address: Address, meter: Meter, now: float) -> Connection:
        quic = QuicConnection(configuration=client_configuration())
        # qh3 would make this as short as our own id. RFC 9000 (7.2) wants eight bytes.
        quic._original_destination_connection_id = os.urandom(HOST_ID_BYTES)
        quic.connect(address, now)
        return cls(quic, address, meter, FROM_HOST, now)

    def set_limits(self, limits: Limits) -> None:
        self._limits = limits
        self._items = RateLimit(limits.items_per_second, limits.items_per_second * BURST_SECONDS)
        self._bytes = RateLimit(limits.bytes_per_second, limits.bytes_per_second * BURST_SECONDS)

    @property
    def peer_fingerprint(self) -> bytes:
        certificate = self._quic.get_peercert()
        return fingerprint(certificate.public_bytes()) if certificate else b""

    @property
    def rtt(self) -> float:
        """QUIC's smoothed round trip, which includes the wait for the peer's tick."""
        core = self._quic._core
        return (core and core.smoothed_rtt) or 0.0

    @property
    def packets_lost(self) -> int:
        core = self._quic._core
        return core.loss_total if core else 0

    @property
    def under_way(self) -> tuple[int, int]:
        """The stream's bytes that are yet to be sent, and those of a message that has partly arrived."""
        return self._quic.get_send_buffer_size(), len(self._stream)

    def receive(self, data: bytes, address: Address, now: float) -> list[Delivery]:
        tap = self._trace.capture and self._trace.capture.tap(self)
        self.meter.bytes_received += len(data)
        self.meter.packets_received += 1
        quic = self._quic
        try:
            quic.receive_datagram(data, self._first_address, now)
        except Exception:  # qh3's TLS parser lets many kinds of exception escape
            self._abandon()
            if tap:
                tap.received(len(data), [], 0)
            return []
        deliveries: list[Delivery] = []
        streamed = size = 0  # of what decrypted, so that forged packets cannot get an honest peer dropped
        while event := quic.next_event():
            if type(event) is events.DatagramFrameReceived:
                size += len(event.data)
                self._read_datagram(event.data, deliveries)
            elif type(event) is events.StreamDataReceived:
                size += len(event.data)
                streamed += len(event.data)
                self._read_stream(event, deliveries)
            elif type(event) is events.ConnectionIdIssued:
                self.ids.append(event.connection_id)
            elif type(event) is events.HandshakeCompleted:
                self.established = True
                self.silence = 0.0
            elif type(event) in (events.StreamReset, events.StopSendingReceived):
                self.fault = "closed the session's stream"
        if tap:
            tap.received(len(data), deliveries, streamed)
        if quic._close_event:  # the public event comes only after three more timeouts
            self.close(now)
        if size:
            self.silence = 0.0
            self.address = address
            if not self._items.allow(now, len(deliveries)):
                self.fault = f"sent more than {self._limits.items_per_second:,} messages a second"
            elif not self._bytes.allow(now, size):
                self.fault = f"sent more than {self._limits.bytes_per_second:,} bytes a second"
        return [] if self.fault else deliveries

    def send(self, channel: int, datagrams: list[bytes], messages: list[bytes]) -> None:
        for message in messages:
            self.send_message(channel, message)
        for datagram in datagrams:
            self.send_datagram(channel, datagram)

    def send_message(self, channel: int, payload: bytes) -> None:
        if not self.closed:
            if capture := self._trace.capture:
                capture.tap(self).message(channel, payload)
            self._wrote = True
            header = (len(payload) | channel << 24).to_bytes(HEADER_BYTES, "little")
            try:
                self._quic.send_stream_data(STREAM, header + payload)
            except (QuicConnectionError, ValueError):  # the peer never opened the stream, or has stopped it
                self.close(self._flushed)

    def send_datagram(self, channel: int, payload: bytes) -> None:
        if not self.closed:
            self.budget.spend(len(payload))
            if capture := self._trace.capture:
                capture.tap(self).datagrams.append((channel, payload))
            try:
                self._quic.send_datagram_frame(channel.to_bytes() + payload)
            except QuicConnectionError:
                self._abandon()

    def grant(self, dt: float) -> int:
        """The bytes of state that this tick may send."""
        core = self._quic._core
        assert core
        window = core.congestion_window
        # qh3's backlog leaves out lost bytes that wait to be sent again, so a full window counts too.
        stream_waiting = self._backlog > 0 or core.bytes_in_flight > window
        return self.budget.grant(dt, window, core.smoothed_rtt or 0.0, core.loss_total, stream_waiting)

    def flush(self, now: float) -> list[Packet]:
        # Time that we spent stalled is not the peer's silence.
        self.silence += min(now - self._flushed, 1.0)
        self._flushed = now
        if now >= self._deadline:
            self.finished = self.closed
            self.close(now)
        if self.finished:
            return []
        quic, tap = self._quic, self._trace.capture and self._trace.capture.tap(self)
        packets: list[Packet] = []
        size = 0
        try:
            if self.leaving and not self.closed:
                quic.send_ping(0)  # its acknowledgement reveals a lost goodbye at once
            timer = quic.get_timer()
            if timer is not None and timer <= now and not self.closed:  # it could end qh3 before the close is sent
                quic.handle_timer(now)
            for data, _ in quic.datagrams_to_send(now):
                packets.append((data, self.address))
                size += len(data)
            if self._wrote or self._backlog:
                self._backlog, self._wrote = quic.get_send_buffer_size(), False
        except QuicConnectionError:
            self._abandon()
            return []
        if self._backlog > BACKLOG_BYTES:
            self.fault = f"fell more than {BACKLOG_BYTES >> 20} MiB behind"
        self.meter.bytes_sent += size
        self.meter.packets_sent += len(packets)
        if tap and packets:
            tap.sent(len(packets), size, self._backlog)
        return packets

    def leave(self, channel: int, last_words: bytes, now: float) -> None:
        """Send a last message, and wait for the peer to close. QUIC's own close is never sent again."""
        if not self.established:
            self.close(now)
        elif not (self.leaving or self.closed):
            self.leaving = True
            self._deadline = now + FAREWELL_SECONDS + 10 * min(self.rtt, 2.0)
            self.send_message(channel, last_words)

    def close(self, now: float) -> None:
        """Close, and stay for the packets still under way, so that both ends count the same."""
        if not self.closed:
            self.closed = True
            self._deadline = now + LINGER_SECONDS + 2 * min(self.rtt, 2.0)
            self._quic.close()

    def _abandon(self) -> None:
        self.closed = self.finished = True
        self._deadline = -float("inf")

    def _read_datagram(self, data: bytes, deliveries: list[Delivery]) -> None:
        if data:
            deliveries.append((False, data[0], data[1:]))
        else:
            self.fault = "sent an empty datagram"

    def _read_stream(self, event: events.StreamDataReceived, deliveries: list[Delivery]) -> None:
        if event.stream_id != STREAM or event.end_stream:
            self.fault = "misused a QUIC stream"
        if self.fault:
            return
        stream, limit = self._stream, self._limits.message_bytes
        stream += event.data
        while len(stream) >= HEADER_BYTES:
            length = int.from_bytes(stream[:3], "little")
            if length > limit:
                self.fault = f"sent a message of {length:,} bytes, and the limit is {limit:,}"
                return
            end = HEADER_BYTES + length
            if len(stream) < end:
                return
            deliveries.append((True, stream[3], bytes(stream[HEADER_BYTES:end])))
            del stream[:end]
