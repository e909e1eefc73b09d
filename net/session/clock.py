"""A client's copy of the host's clock, by NTP's exchange of four time stamps.

    ping, a datagram on channel 0:   sent f64 | the client's round trip in ms u16
    pong:                            the ping's stamp f64 | received f64 | seconds held f32

The exchange with the shortest round trip waited least in queues, so its offset is the one used.
"""

import struct
from collections import deque

from ..replication import ProtocolError

PING = struct.Struct("<dH")
PONG = struct.Struct("<ddf")

SAMPLES_TO_START = 3
SAMPLES_KEPT = 16
PING_SECONDS = 1.0
RETRY_SECONDS = 0.2  # pings double as the heartbeat, so an unanswered one is soon repeated
FIRST_PING_SECONDS = 0.04
SLEW = 0.02  # in a match the clock runs at most this much fast or slow
JUMP_SECONDS = 1.0  # unless it is this far out, as after a laptop's sleep
LATEST_TIME = 1e9


def read_ping(data: bytes) -> tuple[float, int]:
    """The stamp to echo, and the client's round trip in milliseconds."""
    if len(data) != PING.size:
        raise ProtocolError("malformed clock ping")
    return PING.unpack(data)


def make_pong(stamp: float, received: float, sent: float) -> bytes:
    return PONG.pack(stamp, received, sent - received)


class Clock:
    def __init__(self) -> None:
        self.offset = 0.0
        """Session time less the driver's time."""
        self.rtt = 0.0
        self.synchronised = False
        self._target = 0.0
        self._samples: deque[tuple[float, float]] = deque(maxlen=SAMPLES_KEPT)  # round trip, offset
        self._next_ping = -float("inf")
        self._slewed = 0.0

    def ping(self, now: float) -> bytes | None:
        """A ping, if one is due."""
        if now < self._next_ping:
            return None
        self._next_ping = now + (RETRY_SECONDS if self.synchronised else FIRST_PING_SECONDS + self.rtt / 8)
        return PING.pack(now, min(round(self.rtt * 1000), 0xFFFF))

    def pong(self, data: bytes, now: float) -> None:
        if len(data) != PONG.size:
            raise ProtocolError("malformed clock pong")
        sent, received, held = PONG.unpack(data)
        if not (-LATEST_TIME < sent <= now and 0 <= received < LATEST_TIME and 0 <= held < LATEST_TIME):
            raise ProtocolError("impossible time in a clock pong")
        rtt = max(0.0, now - sent - held)
        offset = received - sent - rtt / 2
        # Each sample is right to half its round trip. If two cannot both be right, a clock has jumped.
        if abs(offset - self._target) > (rtt + self.rtt) / 2 + 0.05:
            self._samples.clear()
        self._samples.append((rtt, offset))
        self.rtt, self._target = min(self._samples)
        self.synchronised |= len(self._samples) >= SAMPLES_TO_START
        if len(self._samples) >= SAMPLES_KEPT // 2:
            self._next_ping = now + PING_SECONDS

    def advance(self, now: float, gently: bool) -> None:
        """Move towards the best estimate: at once, or `gently` so that no tick is lost or repeated."""
        error = self._target - self.offset
        if error and gently and abs(error) < JUMP_SECONDS:
            most = SLEW * (now - self._slewed)
            error = max(-most, min(error, most))
        self.offset += error
        self._slewed = now
