"""One machine's side of replication with one other."""

from typing import NamedTuple

from .channel import Receiver, Sender, nearest, receive_state
from .errors import ProtocolError
from .limits import MAX_DATAGRAM, MAX_HOST_MESSAGE, MAX_KNOWN, MAX_MESSAGE, MAX_OWNED
from .messages import ARRAY_HEADER, CALLS, ONLY_CALLS, Call, bundle, unpack
from .records import HOST
from .store import Store

CALLS_HEADER = 3
_REMEMBERED_SERIALS = 256
MAX_UNRELIABLE_CALL = MAX_DATAGRAM - CALLS_HEADER - ARRAY_HEADER


class Outgoing(NamedTuple):
    """What to send to one peer: datagrams at most once each, messages reliably and in order."""

    datagrams: list[bytes]
    messages: list[bytes]


class Link:
    def __init__(self, store: Store, peer: int) -> None:
        self.peer = peer
        upward = peer == HOST
        self.sender = Sender(store, MAX_OWNED if upward else MAX_KNOWN)
        self.receiver = Receiver(store, MAX_KNOWN if upward else MAX_OWNED)
        self.reliable: list[bytes] = []
        self.unreliable: list[bytes] = []
        self.refused = 0
        """States, values and calls for actors that the peer did not own at the time."""
        self.corrections = 0
        self.waiting = False
        """Whether some state that has arrived is too early to apply."""
        self._message_limit = MAX_MESSAGE if upward else MAX_HOST_MESSAGE
        self._debt = 0
        self._serial = self._newest_serial = self._serials_seen = 0

    def queue(self, record: bytes, reliable: bool = True) -> None:
        (self.reliable if reliable else self.unreliable).append(record)

    def flush(self, tick: int, budget: int) -> Outgoing:
        """Calls go first, and state gets the budget that they and earlier overspending leave."""
        calls: list[bytes] = []
        messages: list[bytes] = []
        if self.unreliable:
            for batch in bundle(self.unreliable, MAX_DATAGRAM - CALLS_HEADER):
                self._serial += 1
                calls.append(bytes((CALLS, self._serial & 255, self._serial >> 8 & 255)) + batch)
            self.unreliable.clear()
            # Calls take at most three quarters from state, so a stream of them cannot starve it.
            budget -= min(sum(map(len, calls)), budget * 3 // 4)
        if self.reliable:
            messages += bundle(self.reliable, self._message_limit)
            self.reliable.clear()
        left = budget - self._debt
        state = self.sender.datagrams(tick, left, self.receiver)
        for datagram in state:
            left -= len(datagram)
        if budget:
            self._debt = 0 if left >= 0 else min(-left, MAX_DATAGRAM)
        return Outgoing(state + calls, messages)

    def receive(self, data: bytes) -> tuple[bool, list[Call]]:
        """Whether a datagram brought new state, and the calls in it that have not come before."""
        if len(data) > MAX_DATAGRAM:
            raise ProtocolError(f"a datagram of {len(data):,} bytes is over the limit of {MAX_DATAGRAM:,}")
        if not data or data[0] != CALLS:
            return receive_state(bytes(data), self.sender, self.receiver), []
        calls = unpack(ONLY_CALLS, data[CALLS_HEADER:], MAX_DATAGRAM)
        behind = self._newest_serial - nearest(data[1] | data[2] << 8, self._newest_serial)
        if behind < 0:
            self._serials_seen = self._serials_seen << -behind & (1 << _REMEMBERED_SERIALS) - 1
            self._newest_serial, behind = self._newest_serial - behind, 0
        if behind >= _REMEMBERED_SERIALS or self._serials_seen >> behind & 1:
            return False, []
        self._serials_seen |= 1 << behind
        return False, calls
