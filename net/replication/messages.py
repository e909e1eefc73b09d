"""What travels as MessagePack: reliable messages, and datagrams of unreliable calls.

message        an array of records; each record is an array that starts with its tag
call datagram  u8 255, which no state datagram starts with; u16 serial; an array of Call records
"""

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec

from .errors import ProtocolError
from .limits import INDEX_BITS, MAX_TICK
from .records import LANE_LIMIT

CALLS = 255
ARRAY_HEADER = 5

Id = Annotated[int, msgspec.Meta(gt=0, lt=1 << INDEX_BITS + 31)]
Count = Annotated[int, msgspec.Meta(ge=0, le=LANE_LIMIT)]
Tick = Annotated[int, msgspec.Meta(ge=-MAX_TICK, le=MAX_TICK)]


class Record(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    id: Id


class Load(Record, tag=0):
    """All that a client may know of an actor: it has become relevant, changed owner, or been corrected."""

    cls: Count
    owner: Count
    epoch: Count
    stamp: Tick
    resting: bool
    packet: Tick
    """The last state packet that is older than this."""
    lanes: list[int]
    values: list[Any]


class Unload(Record, tag=1):
    pass


class Assign(Record, tag=2):
    """A new value of a reliable property."""

    epoch: Count
    property: Count
    value: Any


class Call(Record, tag=3):
    rpc: Count
    arguments: msgspec.Raw


class Observers(Record, tag=4):
    """How many other clients see an actor. Its owner sends more closely as they grow."""

    count: Count


pack = msgspec.msgpack.Encoder().encode
FROM_HOST = msgspec.msgpack.Decoder(list[Load | Unload | Assign | Call | Observers])
FROM_CLIENT = msgspec.msgpack.Decoder(list[Assign | Call])
ONLY_CALLS = msgspec.msgpack.Decoder(list[Call])


def unpack(decoder: msgspec.msgpack.Decoder[Any], data: bytes, limit: int) -> list[Any]:
    if len(data) > limit:
        raise ProtocolError(f"a message of {len(data):,} bytes is over the limit of {limit:,}")
    try:
        return decoder.decode(data)
    except (msgspec.MsgspecError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ProtocolError(f"a message is malformed: {error!s:.200}") from None


def bundle(records: list[bytes], limit: int) -> Iterator[bytes]:
    """Packed records, in order, as arrays of at most `limit` bytes."""
    batch: list[msgspec.Raw] = []
    size = ARRAY_HEADER
    for record in records:
        if batch and size + len(record) > limit:
            yield pack(batch)
            batch, size = [], ARRAY_HEADER
        batch.append(msgspec.Raw(record))
        size += len(record)
    if batch:
        yield pack(batch)
