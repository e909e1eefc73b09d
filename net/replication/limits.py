"""Sizes that both ends of a link enforce."""

MAX_DATAGRAM = 1150
MAX_MESSAGE = 64 * 1024
"""Bytes in a client's message, and so in one reliable call."""
MAX_HOST_MESSAGE = 4 * 1024 * 1024
"""Bytes in the host's message, which may hold a late joiner's whole view."""

MAX_CALLS_A_SECOND, MAX_CALLS_AT_ONCE = 2000, 10_000
"""From one client, reliable assignments included. One message can hold thousands."""

INDEX_BITS = 20
"""An actor's id is its index on the host, below a count of that index's earlier users."""
MAX_ACTORS = (1 << INDEX_BITS) - 1
MAX_KNOWN = 16384
"""Actors loaded on one client."""
MAX_OWNED = 4096
"""Actors owned by one client."""
MAX_LANES = 64
"""Streamed numbers in one class."""
MAX_TICK = 1 << 52
