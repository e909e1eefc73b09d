"""ROS 2's `std_msgs/String`, in CDR.

u8 0, u8 encoding (odd for little-endian), u16 options, u32 length with the final NUL, UTF-8 text, NUL
"""

from dataclasses import dataclass
from typing import Any

from cyclonedds.idl import IdlStruct  # pyright: ignore[reportMissingImports]

HEADER = 8


@dataclass
class String(IdlStruct, typename="std_msgs::msg::dds_::String_"):
    data: str

    @classmethod
    def deserialize(cls, data: bytes, *_: Any, **__: Any) -> "Unchecked":  # pyright: ignore[reportIncompatibleMethodOverride]
        """Cyclone's own would raise on bad UTF-8, and so lose every other sample of the same batch."""
        length = int.from_bytes(data[4:HEADER], "little" if data[1] & 1 else "big")
        return Unchecked(data[HEADER : HEADER + length - 1])

    @classmethod
    def deserialize_key(cls, *_: Any, **__: Any) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Asked for when a writer leaves. The type has no key."""


@dataclass
class Unchecked:
    text: bytes
    sample_info: Any = None
