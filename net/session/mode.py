"""What a game writes: a GameMode for the host and a PlayerController for each client."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..replication import Actor
from .state import MAX_PLAYERS, MAX_RATE, MAX_ROLES, MIN_RATE, NAME_LENGTH, SPECTATOR, PlayerState, Results, plain_text

if TYPE_CHECKING:
    from .client import Client
    from .host import Host

DATA_BYTES = 1 << 20


@dataclass(frozen=True)
class Level:
    """What a scenario means to the network. Of a client's, only `classes` and `digests` count."""

    classes: Sequence[type[Actor]]
    roles: Mapping[str, int] = field(default_factory=lambda: {"player": 16})
    """Seats by role. A player who names none gets the first with a free seat."""
    rate: float = 30
    """Network ticks a second."""
    data: bytes = b""
    """Handed to each client's `load`."""
    digests: Mapping[str, str] = field(default_factory=dict)
    """What must be the same everywhere, by name. A client that differs is told which."""
    name: str = ""
    """Shown in place of the name that was asked for."""
    max_players: int = MAX_PLAYERS
    """Seats over all the roles, where that is fewer than their sum."""

    def __post_init__(self) -> None:
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise ValueError(f"the network rate must be from {MIN_RATE} to {MAX_RATE} Hz, not {self.rate}")
        if len(self.data) > DATA_BYTES:
            raise ValueError(f"the scenario takes {len(self.data):,} bytes, and the limit is {DATA_BYTES:,}")
        if self.max_players < 0:
            raise ValueError(f"a scenario cannot have {self.max_players} players")
        if len(self.roles) > MAX_ROLES:
            raise ValueError(f"a scenario may have {MAX_ROLES} roles, not {len(self.roles)}")
        for role, seats in self.roles.items():
            if role in ("", SPECTATOR) or role != plain_text(role, NAME_LENGTH):
                raise ValueError(f"{role!r} cannot name a role: use 1 to {NAME_LENGTH} characters, and not {SPECTATOR}")
            if seats < 0:
                raise ValueError(f"the role {role} cannot have {seats} seats")


class GameMode:
    """The rules. It exists only on the host."""

    host: "Host"
    scenarios: Sequence[str] = ()
    """The names that the lobby offers."""

    def load(self, scenario: str) -> Level:
        """Prepare a scenario, or raise ValueError."""
        raise NotImplementedError

    def start_match(self) -> None:
        """`host.world` is new and `host.start_tick` is just ahead. Spawn what the match begins with."""

    def player_joined(self, player: PlayerState) -> None:
        """A player or spectator enters the match, at its start or later."""

    def player_dropped(self, player: PlayerState) -> None:
        """A player has crashed or gone silent. After this call its actors are the host's."""

    def player_rejoined(self, player: PlayerState) -> None:
        """A dropped player is back, with the same id. Hand its actors back."""

    def player_left(self, player: PlayerState) -> None:
        """A player has gone for good, perhaps after dropping. After this call its actors are the host's."""

    def tick(self, tick: int) -> None:
        """Bring the host's actors to this tick. Ticks are skipped after a stall."""

    def match_ended(self, results: Results) -> None:
        """`host.end_match` or `host.close` has taken effect."""


class PlayerController:
    """One player's side of the game. It exists only on that client."""

    client: "Client"

    def load(self, scenario: str, data: bytes) -> Level:
        """Prepare a match, or raise ValueError. Called again after a reconnection."""
        raise NotImplementedError

    def match_started(self) -> None:
        """Called once after each `load`, just before the first tick."""

    def tick(self, tick: int) -> None:
        """Bring this player's actors to this tick. They may come and go at any time."""

    def match_ended(self, results: Results) -> None:
        """The host has ended the match."""
