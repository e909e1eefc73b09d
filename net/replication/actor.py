"""Actors, and the declaration of their replicated properties."""

from __future__ import annotations

import inspect
import math
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, overload

from .kinds import Get, Kind, Set
from .records import FLUSH, HOST
from .rpc import server

if TYPE_CHECKING:
    from .table import Table
    from .world import World


class NetRole(Enum):
    """What this machine is to an actor."""

    AUTHORITY = auto()
    AUTONOMOUS_PROXY = auto()
    SIMULATED_PROXY = auto()


class Condition(Enum):
    """Which clients get a property."""

    NONE = auto()
    OWNER_ONLY = auto()
    SKIP_OWNER = auto()
    INITIAL_ONLY = auto()


class Dormancy(Enum):
    """A dormant actor's streamed properties are not looked at until `flush_net_dormancy`."""

    AWAKE = auto()
    DORMANT = auto()


class Replicated(Generic[Get, Set]):
    """A replicated property: `health = Replicated(Int(0, 100), default=100, on_rep="on_rep_health")`.

    The host writes it, or with `from_owner` the actor's owner does. Numbers stream in datagrams, where only
    the newest value matters. With `reliable`, every assignment arrives, in order with reliable RPCs.
    `on_rep` names a method to call when a new value arrives; it may take the old value.
    """

    def __init__(
        self,
        kind: Kind[Get, Set],
        *,
        default: Set | None = None,
        condition: Condition = Condition.NONE,
        on_rep: str | None = None,
        from_owner: bool = False,
        reliable: bool = False,
    ) -> None:
        if not isinstance(kind, Kind):
            raise ValueError(f"Replicated needs a kind such as Int() or Vector(0.01), not {kind!r}")
        if from_owner and condition is Condition.INITIAL_ONLY:
            raise ValueError("an INITIAL_ONLY property is set by the host when it spawns, so it cannot be from_owner")
        self.kind, self.condition, self.on_rep, self.from_owner = kind, condition, on_rep, from_owner
        self.reliable = reliable or not kind.lanes or condition is Condition.INITIAL_ONLY
        self.name = self.label = "the default"
        self.default = kind.blank if default is None else self.store(default)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.label = name, f"{owner.__name__}.{name}"

    @overload
    def __get__(self, actor: None, owner: type) -> Self: ...
    @overload
    def __get__(self, actor: Actor, owner: type) -> Get: ...
    def __get__(self, actor: Actor | None, owner: type) -> Get | Self:
        if actor is None:
            return self
        return self.kind.read(actor._table.columns[self.name][actor._row()], actor.world.find)

    def __set__(self, actor: Actor, value: Set) -> None:
        actor.world._assign(actor, self, self.store(value))

    def store(self, value: Any) -> Any:
        try:
            return self.kind.store(value)
        except ValueError as error:
            raise ValueError(f"{self.label} {error}") from None

    def reaches(self, owner: bool) -> bool:
        """Whether the host sends it to a client that does, or does not, own the actor."""
        if owner:
            return self.from_owner or self.condition is not Condition.SKIP_OWNER
        return self.condition is not Condition.OWNER_ONLY

    def follows(self, owner: bool) -> bool:
        """Whether the host sends such a client its changes too. An owner is not told what it wrote."""
        return self.reaches(owner) and not (owner and self.from_owner)

    def notify(self, actor: Actor, old: Any) -> None:
        callback = getattr(actor, self.on_rep or "")
        callback(old) if _takes_argument(callback.__func__) else callback()


def _takes_argument(method: Any) -> bool:
    return inspect.unwrap(method).__code__.co_argcount > 1


class Actor:
    """A replicated object: a handle on one row of its class's table. `HostWorld.spawn` makes them."""

    net_cull_distance: ClassVar[float] = 500.0
    """Metres within which a client loads it. A class with no `position` is relevant everywhere."""
    net_detail_distance: ClassVar[float] = 100.0
    """Metres beyond which its tolerances grow, and its priority falls, in proportion to distance."""
    hot_distance: ClassVar[float] = 50.0
    """Metres from one of this machine's own actors within which `World.hot` marks it."""
    always_relevant: ClassVar[bool] = False
    only_relevant_to_owner: ClassVar[bool] = False
    net_priority: ClassVar[float] = 1.0
    """Its share of a full link, against other actors'."""
    net_update_frequency: ClassVar[float] = math.inf
    """Most updates a second. The world's rate is a limit too."""
    net_min_update_frequency: ClassVar[float] = 2.0
    """Fewest updates a second while it moves, however well it is predicted. At least 2."""
    net_dormancy: ClassVar[Dormancy] = Dormancy.AWAKE
    max_speed: ClassVar[float] = 1000.0
    """Metres a second. The host corrects an owner that moves `position` faster."""
    claimable: ClassVar[bool] = False
    """Whether clients may take it from the host with `request_ownership`."""

    id: int
    """The same on every machine, and never used again."""
    world: World
    _entity: int
    _table: Table
    _notified: dict[str, Any]

    def __init__(self) -> None:
        raise ValueError(f"actors are made by the host: call world.spawn({type(self).__name__})")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    @property
    def alive(self) -> bool:
        """False once it is destroyed, or no longer loaded on this client."""
        return self._entity != 0

    @property
    def owner(self) -> int:
        return self._table.owner.item(self._row())

    @property
    def is_locally_owned(self) -> bool:
        return self.owner == self.world.peer

    @property
    def has_authority(self) -> bool:
        return self.world.peer == HOST

    @property
    def role(self) -> NetRole:
        if self.has_authority:
            return NetRole.AUTHORITY
        return NetRole.AUTONOMOUS_PROXY if self.is_locally_owned else NetRole.SIMULATED_PROXY

    def begin_play(self) -> None:
        """Called when it appears on this machine, with its properties set."""

    def end_play(self) -> None:
        """Called just before it leaves this machine."""

    def on_owner_changed(self, previous: int) -> None:
        """Called on every machine that has it. A new owner finds its columns brought up to the present."""

    def on_corrected(self) -> None:
        """Called on the owner when the host has teleported it or refused its motion. Its columns are the host's."""

    def can_be_claimed_by(self, peer: int) -> bool:
        """Asked on the host for each `request_ownership`. The first claim to pass takes it."""
        return self.claimable and self.owner == HOST

    @server(any_peer=True)
    def request_ownership(self) -> None:
        """Ask for this actor. `on_owner_changed` tells who won."""
        if self.can_be_claimed_by(self.world.caller):
            self.world._grant(self, self.world.caller)

    @server()
    def release_ownership(self) -> None:
        """Give a claimable actor back to the host."""
        if self.claimable:
            self.world._grant(self, HOST)

    def set_net_dormancy(self, dormancy: Dormancy) -> None:
        self.flush_net_dormancy()
        self.world.store.actors["dormant"][self._entity] = dormancy is Dormancy.DORMANT

    def flush_net_dormancy(self) -> None:
        """Send a dormant actor's changes on the next tick."""
        self._row()
        pending = self.world.store.actors["pending"]
        pending[self._entity] = max(pending[self._entity], FLUSH)

    def _row(self) -> int:
        if not self._entity:
            raise ValueError(f"{self!r} is gone: it was destroyed, or is no longer relevant here")
        return self.world.store.rows[self._entity]
