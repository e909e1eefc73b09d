"""A block: about a second of one machine's traffic, and the unit in which a trace is written.

`data` is base64 of zlib of the columns, one after another, as little-endian unsigned integers.
`columns` gives each one's bytes per value and its length. There are four tables:

    frame    tick, time (µs from the block's start), stage, replication (ns)
    packet   frame, connection, direction, count, size, transport (bytes), framing (bits), updates
    update   actor; and bits, a matrix of one row for each slot. Slot s belongs to owner (the actor's `owner` + s)
    part     packet, actor, owner, bits: whatever is not streamed state

Updates lie in packet order. Connections, actors and owners are numbered over the whole trace,
and each is defined in the first block that needs it. For every packet,

    8 * size == 8 * transport + framing + its updates' bits + its parts' bits
"""

import zlib
from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import ArrayLike, NDArray

Integers = NDArray[np.int64]
Columns = dict[str, Integers]
Count = Annotated[int, Meta(ge=0, lt=1 << 62)]
Amount = Annotated[float, Meta(ge=0, le=1e15)]
Seconds = Annotated[float, Meta(ge=-1e10, le=1e10)]
Kind = Literal["property", "rpc", "emergent", "topic", "actor", "session", "framing", "transport"]

SENT, RECEIVED = range(2)
DIRECTIONS = ("sent", "received")
STAGES = ("lobby", "loading", "playing")
TABLES = {
    "frame": ("tick", "time", "stage", "replication"),
    "packet": ("frame", "connection", "direction", "count", "size", "transport", "framing", "updates"),
    "update": ("actor",),
    "part": ("packet", "actor", "owner", "bits"),
}
MAX_COLUMN_BYTES = 256 << 20


class Owner(Struct, frozen=True, rename={"cls": "class"}):
    """What bytes are spent on."""

    kind: Kind
    name: str
    cls: str = ""


class Subject(Struct, frozen=True, rename={"cls": "class"}):
    """An actor. Id 0 stands for all of a class's actors past the capture's limit."""

    cls: str
    id: Count
    match: Count
    owner: Count
    """The owner of its updates' headers. Those of its streamed properties follow."""

    @property
    def name(self) -> str:
        return f"{self.cls} {self.id}" if self.cls else "(no actor)"


class Health(Struct):
    """One connection over one block. Loss, budget and deferral are of what this machine sends."""

    connection: Count
    rtt: Amount
    packets_lost: Count
    budget: Amount
    """Bytes a second that state may use."""
    deferred: Count
    starved: list[tuple[Count, Amount]]
    """The actors that have waited longest for the budget, with their seconds."""


class Census(Struct):
    """The size of the session, for the paper's equations 7 and 10."""

    clients: Count = 0
    properties: Count = 0
    """Replicated properties, summed over all actors."""
    client_properties: Count = 0
    """Of those, the ones on actors that clients own."""
    state_bytes: Count = 0
    """All streamed numbers, at four bytes each."""


class Block(Struct):
    start: Seconds
    end: Seconds
    node: str
    host: bool
    session: str
    scenario: str
    rate: Amount
    census: Census
    connections: dict[int, str]
    """New names. A connection is `(unjoined)` until it has one."""
    owners: list[Owner]
    actors: list[Subject]
    health: list[Health]
    errors: list[tuple[Count, Amount]]
    """Actors, each with the largest error of the codec's prediction of its position, in metres."""
    columns: dict[str, tuple[Literal[1, 2, 4, 8], Count]]
    data: bytes


# Owners 0 and 1, and actor 0, of every trace.
TRANSPORT, FRAMING = range(2)
FIRST_OWNERS = (Owner("transport", "QUIC"), Owner("framing", "headers and acknowledgements"))
NO_ACTOR = Subject("", 0, 0, 0)


class Ledger(NamedTuple):
    """Every bit of a block, once."""

    packet: Integers
    actor: Integers
    owner: Integers
    bits: Integers


def pack(columns: Mapping[str, ArrayLike]) -> tuple[dict[str, tuple[int, int]], bytes]:
    """A block's `columns` and `data`."""
    arrays = [np.asarray(column) for column in columns.values()]
    arrays = [array.astype(np.min_scalar_type(int(array.max(initial=0)))) for array in arrays]
    # The columns are runs and noise, so a search for longer repeats would cost time and find nothing.
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    data = deflate.compress(b"".join(array.tobytes() for array in arrays)) + deflate.flush()
    return {name: (array.itemsize, array.size) for name, array in zip(columns, arrays, strict=True)}, data


def unpack(block: Block) -> Columns:
    """Raises ValueError unless the columns make four whole tables."""
    size = sum(width * length for width, length in block.columns.values())
    if size > MAX_COLUMN_BYTES:
        raise ValueError(f"a block is over the limit of {MAX_COLUMN_BYTES >> 20} MiB")
    try:
        data = zlib.decompressobj().decompress(block.data, size + 1)
    except zlib.error as error:
        raise ValueError(f"a block is damaged ({error})") from None
    if len(data) != size:
        raise ValueError("a block's data does not fit its columns")
    columns, at = {}, 0
    for name, (width, length) in block.columns.items():
        columns[name] = np.frombuffer(data, f"<u{width}", length, at).astype(np.int64)
        at += width * length
    for table, names in TABLES.items():
        lengths = {block.columns.get(f"{table}.{name}", (0, -1))[1] for name in names}
        if len(lengths) > 1 or -1 in lengths or "update.bits" not in columns:
            raise ValueError(f"a block's table of {table}s is not whole")
    return columns


def ledger(columns: Columns, first_owners: Integers) -> Ledger:
    """`first_owners` holds each actor's `owner`."""
    packets, actors = np.arange(len(columns["packet.size"])), columns["update.actor"]
    carriers, none = np.repeat(packets, columns["packet.updates"]), np.zeros_like(packets)
    pieces = [
        (packets, none, none + TRANSPORT, 8 * columns["packet.transport"]),
        (packets, none, none + FRAMING, columns["packet.framing"]),
        tuple(columns[f"part.{name}"] for name in TABLES["part"]),
    ]
    if len(actors):
        firsts = first_owners[actors]
        for slot, bits in enumerate(columns["update.bits"].reshape(-1, len(actors))):
            spent = np.flatnonzero(bits > 0)
            pieces.append((carriers[spent], actors[spent], firsts[spent] + slot, bits[spent]))
    return Ledger(*(np.concatenate(column) for column in zip(*pieces, strict=True)))
