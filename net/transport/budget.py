"""How many bytes of state a link may carry in one tick.

qh3 sends datagrams whatever the congestion window says, yet counts them against it, so unchecked
state would starve the stream that carries RPCs. State therefore gets the least of three rates:

    the user's bandwidth
    a share of window / round trip, which falls with loss; a smaller share while the stream waits
    a ceiling that is cut to below what gets through whenever the round trip shows a queue, and then grows back
"""

SHARE = 0.7
SHARE_BEHIND_STREAM = 0.2
PACKET_OVERHEAD = 36  # QUIC header, frame header, acknowledgement and tag
SMALLEST_GRANT = 64  # a slow link sends fewer packets, not emptier ones

QUEUE_SECONDS = 0.1  # a round trip this far above the lowest is a queue
BASE_DRIFT = 0.005  # seconds a second: the lowest round trip is forgotten, as routes change
CUT = 0.7
GROWTH = 0.25  # of the ceiling, each second
LOWEST_CEILING = 2400.0


class Budget:
    """One link's allowance. Call `grant` each tick, then `spend` what was sent."""

    def __init__(self, bandwidth: float) -> None:
        self.bytes_per_second = bandwidth
        self._bandwidth = bandwidth
        self._ceiling = bandwidth
        self._credit = 0.0
        self._base_rtt = float("inf")
        # Recent traffic, fading with a time constant of one second.
        self._bytes = self._packets = self._losses = 0.0
        self._lost = 0
        self._until_next_cut = 0.0
        self._last_rtt = 0.0

    def grant(self, dt: float, window: int, rtt: float, lost: int, stream_waiting: bool) -> int:
        """The payload bytes allowed in a tick of `dt` seconds. `lost` counts all packets lost so far."""
        self._bytes *= 1 - dt
        self._packets *= 1 - dt
        self._losses = self._losses * (1 - dt) + lost - self._lost
        self._lost = lost
        self._until_next_cut -= dt
        self._base_rtt = min(rtt, self._base_rtt + BASE_DRIFT * dt)
        # Acknowledgements wait for the peer's tick, which adds up to dt with no queue at all.
        if rtt < self._base_rtt + dt + QUEUE_SECONDS:
            self._ceiling = min(self._bandwidth, self._ceiling * (1 + GROWTH * dt))
        elif self._until_next_cut <= 0 and rtt > self._last_rtt:  # a shrinking queue needs no further cut
            delivered = self._bytes * max(0.1, 1 - self._losses / (self._packets + 1))
            self._ceiling = max(LOWEST_CEILING, CUT * min(self._ceiling, delivered))
            self._until_next_cut = 2 * rtt  # one for the cut to show, and one for the smoothing
        self._last_rtt = rtt

        share = SHARE_BEHIND_STREAM if stream_waiting else SHARE
        self.bytes_per_second = min(self._bandwidth, self._ceiling, share * window / max(rtt, dt))
        earned = self.bytes_per_second * dt
        self._credit = min(self._credit + earned, earned + SMALLEST_GRANT + PACKET_OVERHEAD)
        payload = int(self._credit) - PACKET_OVERHEAD
        return payload if payload >= SMALLEST_GRANT else 0

    def spend(self, payload: int) -> None:
        """Account for one datagram."""
        self._credit = max(self._credit - payload - PACKET_OVERHEAD, -self.bytes_per_second)
        self._bytes += payload + PACKET_OVERHEAD
        self._packets += 1
