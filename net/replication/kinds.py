"""The types that a replicated property can have.

A value has three forms: what the user reads, what its column stores, and what crosses the wire.
Numeric kinds stream as integer *lanes*, in multiples of their precision.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .records import FIXED, INTEGER, LANE_LIMIT, TILT, TWIST

if TYPE_CHECKING:
    from .actor import Actor

Get = TypeVar("Get")
Set = TypeVar("Set")
Member = TypeVar("Member", bound=Enum)
Target = TypeVar("Target", bound="Actor")
Find = Callable[[int], Any]


class Kind(Generic[Get, Set]):
    """A property's type: it reads as `Get` and accepts `Set`."""

    dtype: Any = object
    shape: tuple[int, ...] = ()
    blank: Any = 0
    """The stored value of a property with no default."""
    lanes: tuple[tuple[int, int, int], ...] = ()
    """The form, lowest and highest value of each lane. A kind with none is always sent reliably."""
    step = 1.0
    tolerance = 0.0
    smooth = False
    signature = ""

    def store(self, value: Any) -> Any:
        """The stored form of a user's value. Raises ValueError if it does not fit."""
        raise NotImplementedError

    def read(self, stored: Any, find: Find) -> Get:
        return stored.item() if isinstance(stored, np.generic) else stored

    def to_wire(self, stored: Any) -> Any:
        return stored.tolist() if isinstance(stored, np.ndarray | np.generic) else stored

    def from_wire(self, value: Any) -> Any:
        return self.store(value)

    def targets(self, stored: Any) -> list[int]:
        """The ids of the actors that a value refers to."""
        return []

    def store_many(self, values: Any, count: int) -> NDArray[Any]:
        """A column from one value for each of `count` rows."""
        if not isinstance(values, Sequence | np.ndarray) or isinstance(values, str | bytes) or len(values) != count:
            raise ValueError(f"needs {count} values, one for each actor")
        column = np.empty((count, *self.shape), self.dtype)
        for row, value in enumerate(values):
            column[row] = self.store(value)
        return column


class Int(Kind[int, int]):
    """A whole number from `low` to `high`. A range wider than 32 bits is sent reliably."""

    dtype = np.int64

    def __init__(self, low: int = -LANE_LIMIT, high: int = LANE_LIMIT) -> None:
        if not -(2**63) <= low <= high < 2**63:
            raise ValueError(f"Int needs low <= high, within 64 bits, not {low} and {high}")
        self.low, self.high, self.blank = low, high, min(max(0, low), high)
        self.lanes = ((INTEGER, low, high),) if max(-low, high) <= LANE_LIMIT else ()
        self.signature = f"Int({low}, {high})"

    def store(self, value: Any) -> int:
        if not isinstance(value, numbers.Integral) or not self.low <= int(value) <= self.high:
            raise ValueError(f"must be a whole number from {self.low} to {self.high}, not {value!r:.40}")
        return int(value)


class Bool(Kind[bool, bool]):
    dtype = np.bool_
    lanes = ((INTEGER, 0, 1),)
    signature = "Bool()"

    def store(self, value: Any) -> bool:
        if not isinstance(value, bool | np.bool_):
            raise ValueError(f"must be True or False, not {value!r:.40}")
        return bool(value)


class Choice(Kind[Member, Member]):
    """A member of an enum. Its column holds the member's place in the enum, from 0."""

    dtype = np.int64

    def __init__(self, enum: type[Member]) -> None:
        self.enum, self.members = enum, list(enum)
        self._places = Int(0, len(self.members) - 1)
        self.lanes = self._places.lanes
        self.signature = f"Choice({'|'.join(member.name for member in self.members)})"

    def store(self, value: Any) -> int:
        if not isinstance(value, self.enum) or value not in self.members:
            raise ValueError(f"must be a member of {self.enum.__name__}, not {value!r:.40}")
        return self.members.index(value)

    def read(self, stored: Any, find: Find) -> Member:
        return self.members[stored]

    def from_wire(self, value: Any) -> int:
        return self._places.store(value)


class _Real(Kind[Get, Set]):
    dtype = np.float64

    def __init__(self, step: float, shape: tuple[int, ...], smooth: bool, tolerance: float) -> None:
        if not (0 < step < math.inf and 0 <= tolerance < math.inf):
            raise ValueError(f"{type(self).__name__} needs a positive precision, and a tolerance of 0 or more")
        self.step, self.shape, self.smooth, self.tolerance = float(step), shape, smooth, tolerance
        self.lanes = ((FIXED, -LANE_LIMIT, LANE_LIMIT),) * math.prod(shape)
        self.signature = f"{type(self).__name__}({step:.9g}, size={math.prod(shape)}, smooth={smooth})"

    def store(self, value: Any) -> Any:
        return self._checked(value, self.shape)

    def store_many(self, values: Any, count: int) -> NDArray[Any]:
        return self._checked(values, (count, *self.shape))

    def read(self, stored: Any, find: Find) -> Any:
        return np.array(stored) if self.shape else float(stored)

    def _checked(self, value: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
        try:
            array = np.asarray(value).astype(np.float64, casting="same_kind")
        except (TypeError, ValueError):
            raise ValueError(f"must be numeric, not {value!r:.40}") from None
        if array.shape != shape:
            raise ValueError(f"must have shape {shape}, not {array.shape}")
        if not (np.abs(array) <= self.step * LANE_LIMIT).all():
            raise ValueError(f"must be finite and within {self.step * LANE_LIMIT:.3g} of zero")
        return array


class Float(_Real[float, float]):
    """A number, in multiples of `precision`.

    A `smooth` value is interpolated and extrapolated. It is sent when observers would be wrong by more
    than `tolerance`: by default twice the precision if smooth, otherwise any change.
    """

    def __init__(self, precision: float = 0.01, *, smooth: bool = False, tolerance: float | None = None) -> None:
        super().__init__(precision, (), smooth, 2 * precision * smooth if tolerance is None else tolerance)


class Vector(_Real[NDArray[np.float64], ArrayLike]):
    """`size` numbers, each like a `Float`."""

    def __init__(
        self, precision: float = 0.01, size: int = 3, *, smooth: bool = True, tolerance: float | None = None
    ) -> None:
        if size < 1:
            raise ValueError(f"Vector needs a size of 1 or more, not {size}")
        super().__init__(precision, (size,), smooth, 2 * precision * smooth if tolerance is None else tolerance)


class Rotation(_Real[NDArray[np.float64], ArrayLike]):
    """A quaternion (w, x, y, z). `precision` and `tolerance` are in degrees."""

    blank = (1.0, 0.0, 0.0, 0.0)

    def __init__(self, precision: float = 0.2, *, tolerance: float | None = None) -> None:
        if not 0.001 <= precision <= 45:
            raise ValueError(f"Rotation needs a precision from 0.001 to 45 degrees, not {precision}")
        half_turn = math.ceil(180 / precision)
        allowed = math.radians(10 * precision if tolerance is None else tolerance)
        super().__init__(math.pi / half_turn, (4,), True, allowed)
        self.lanes = ((TWIST, -LANE_LIMIT, LANE_LIMIT), (TILT, -half_turn, half_turn), (TILT, -half_turn, half_turn))

    def _checked(self, value: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
        array = super()._checked(value, shape)
        length = np.linalg.norm(array, axis=-1, keepdims=True)
        if (length < 1e-6).any():
            raise ValueError("must not be the zero quaternion")
        return array / length


class Text(Kind[str, str]):
    """At most `max_length` characters."""

    blank = ""

    def __init__(self, max_length: int = 256) -> None:
        self.max_length, self.signature = max_length, f"Text({max_length})"

    def store(self, value: Any) -> str:
        if not isinstance(value, str) or len(value) > self.max_length:
            raise ValueError(f"must be text of at most {self.max_length} characters, not {value!r:.40}")
        value.encode()  # Refuses lone surrogates now, instead of in a later send.
        return str(value)


class Bytes(Kind[bytes, bytes]):
    """At most `max_length` bytes."""

    blank = b""

    def __init__(self, max_length: int = 256) -> None:
        self.max_length, self.signature = max_length, f"Bytes({max_length})"

    def store(self, value: Any) -> bytes:
        if not isinstance(value, bytes) or len(value) > self.max_length:
            raise ValueError(f"must be at most {self.max_length} bytes, not {value!r:.40}")
        return value


class Reference(Kind[Target | None, Target | None]):
    """Another actor. It reads as None while that actor is not loaded here. Its column holds the id, or 0.

    Give a class that is not yet defined as `lambda: Later`.
    """

    dtype = np.int64
    signature = "Reference()"

    def __init__(self, cls: type[Target] | Callable[[], type[Target]]) -> None:
        self._cls: Any = cls

    @property
    def cls(self) -> type[Target]:
        return cast(Any, self._cls if isinstance(self._cls, type) else self._cls())

    def store(self, value: Any) -> int:
        if value is not None and not isinstance(value, self.cls):
            raise ValueError(f"must be a {self.cls.__name__} or None, not {value!r:.40}")
        return 0 if value is None else value.id

    def read(self, stored: Any, find: Find) -> Target | None:
        actor = find(int(stored))
        return actor if isinstance(actor, self.cls) else None

    def from_wire(self, value: Any) -> int:
        return Int(0, 2**63 - 1).store(value)

    def targets(self, stored: Any) -> list[int]:
        return [int(stored)] if stored else []


class List(Kind[tuple[Get, ...], Sequence[Set]]):
    """At most `max_length` values of one kind. It reads as a tuple: assign a new list to change it."""

    blank = ()

    def __init__(self, item: Kind[Get, Set], max_length: int = 16) -> None:
        self.item, self.max_length = item, max_length
        self.signature = f"List({item.signature}, {max_length})"

    def store(self, value: Any) -> tuple[Any, ...]:
        return tuple(map(self.item.store, self._checked(value)))

    def read(self, stored: Any, find: Find) -> tuple[Get, ...]:
        return tuple(self.item.read(item, find) for item in stored)

    def to_wire(self, stored: Any) -> list[Any]:
        return list(map(self.item.to_wire, stored))

    def from_wire(self, value: Any) -> tuple[Any, ...]:
        return tuple(map(self.item.from_wire, self._checked(value)))

    def targets(self, stored: Any) -> list[int]:
        return [id for item in stored for id in self.item.targets(item)]

    def _checked(self, value: Any) -> Any:
        listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
        if not listed or len(value) > self.max_length:
            raise ValueError(f"must be a list of at most {self.max_length} items, not {value!r:.40}")
        return value
