"""The host's one UDP port: finds each packet's connection, and accepts new ones at a safe rate."""

from qh3.quic.connection import QuicConnection

from ..address import Address, Packet
from ..trace import Trace
from .connection import FROM_CLIENT, FROM_STRANGER, Connection
from .probe import answer_probe
from .rate_limit import RateLimit, RateLimits
from .tls import HOST_ID_BYTES, PACKET_BYTES, fingerprint, host_configuration

JOIN_SECONDS = 20.0  # from a connection's first packet to its admission
IDS_PER_CONNECTION = 32

_LONG_HEADER = 0x80
_VERSION_1 = b"\0\0\0\1"


class Listener:
    def __init__(self, trace: Trace) -> None:
        self.accepting = True
        self.connections: dict[Connection, list[bytes]] = {}
        """Each with the connection ids that lead to it."""
        self._trace = trace
        self._configuration = host_configuration()
        assert self._configuration.certificate
        self.fingerprint = fingerprint(self._configuration.certificate.public_bytes())
        self._routes: dict[bytes, Connection] = {}
        self._strangers: set[Connection] = set()
        self._answers: list[Packet] = []
        self._probes = RateLimit(per_second=500, burst=500)
        # Admission refunds both, so only handshakes that lead nowhere use them up.
        self._handshakes = RateLimit(per_second=50, burst=512)
        self._handshakes_by_machine = RateLimits(per_second=2, burst=32)

    @property
    def has_answers(self) -> bool:
        return bool(self._answers)

    def route(self, data: bytes, address: Address, now: float) -> Connection | None:
        """The connection that should receive this packet, if any."""
        if data and data[0] & _LONG_HEADER:
            target = data[6 : 6 + HOST_ID_BYTES]
            connection = self._routes.get(target) or self._accept(target, data, address, now)
        else:
            connection = self._routes.get(data[1 : 1 + HOST_ID_BYTES])
        if connection is None:
            self._trace.stray(address, len(data), sent=False)
        return connection

    def admit(self, connection: Connection, name: str) -> None:
        """The peer has proved itself: trust it with a player's limits."""
        self._strangers.discard(connection)
        self._handshakes.refund()
        self._handshakes_by_machine[connection.address[0]].refund()
        connection.set_limits(FROM_CLIENT)
        connection.meter = self._trace.name_meter(connection.meter, connection.address, name)

    def flush(self, now: float) -> list[Packet]:
        packets = self.flush_answers()
        for connection in [c for c in self._strangers if now - c.opened > JOIN_SECONDS]:
            connection.close(now)
        finished: list[Connection] = []
        for connection in self.connections:
            packets += connection.flush(now)
            if connection.ids:
                self._learn_ids(connection)
            if connection.finished:
                finished.append(connection)
        for connection in finished:
            self._strangers.discard(connection)
            for connection_id in self.connections.pop(connection):
                self._routes.pop(connection_id, None)
            if not any(other.meter is connection.meter for other in self._strangers):
                self._trace.close_meter(connection.meter)
        return packets

    def flush_answers(self) -> list[Packet]:
        """Answers to probes, which cannot wait for the tick: they measure the ping."""
        answers, self._answers = self._answers, []
        for data, address in answers:
            self._trace.stray(address, len(data), sent=True)
        return answers

    def _accept(self, target: bytes, data: bytes, address: Address, now: float) -> Connection | None:
        if not self.accepting or len(data) < PACKET_BYTES:
            return None
        if (answer := answer_probe(data)) and self._probes.allow(now):
            self._answers.append((answer, address))
        is_initial = data[0] & 0x30 == 0 and data[1:5] == _VERSION_1 and data[5] == HOST_ID_BYTES
        if not (is_initial and self._handshakes_by_machine[address[0]].allow(now) and self._handshakes.allow(now)):
            return None
        quic = QuicConnection(configuration=self._configuration, original_destination_connection_id=target)
        connection = Connection(quic, address, self._trace.open_meter(address), FROM_STRANGER, now)
        connection.ids += target, quic.host_cid
        self.connections[connection] = []
        self._strangers.add(connection)
        self._learn_ids(connection)
        return connection

    def _learn_ids(self, connection: Connection) -> None:
        known = self.connections[connection]
        for connection_id in connection.ids:
            self._routes[connection_id] = connection
            known.append(connection_id)
        connection.ids.clear()
        while len(known) > IDS_PER_CONNECTION:
            self._routes.pop(known.pop(0), None)
