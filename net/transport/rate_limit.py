"""Token buckets."""


class RateLimit:
    """Allows `burst` at once, and `per_second` in the long run."""

    __slots__ = ("_burst", "_per_second", "_then", "_tokens")

    def __init__(self, per_second: float, burst: float) -> None:
        self._per_second = per_second
        self._burst = burst
        self._tokens = burst
        self._then = -float("inf")

    def allow(self, now: float, cost: float = 1) -> bool:
        """Spend `cost` if that much is left."""
        tokens = self._tokens + (now - self._then) * self._per_second
        if not tokens < self._burst:
            tokens = self._burst
        self._then = now
        allowed = tokens >= cost
        self._tokens = tokens - cost if allowed else tokens
        return allowed

    def refund(self) -> None:
        self._tokens += 1


class RateLimits:
    """A bucket for each machine. The least recently seen are forgotten, to bound memory."""

    MACHINES = 4096

    def __init__(self, per_second: float, burst: float) -> None:
        self._shape = per_second, burst
        self._buckets: dict[str, RateLimit] = {}

    def __getitem__(self, machine: str) -> RateLimit:
        bucket = self._buckets.pop(machine, None) or RateLimit(*self._shape)
        self._buckets[machine] = bucket
        if len(self._buckets) > self.MACHINES:
            del self._buckets[next(iter(self._buckets))]
        return bucket
