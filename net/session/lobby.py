"""The host's GameState: who is here, in which role, and what has changed since clients were told."""

from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from ..errors import SessionError
from ..trace import UNJOINED
from ..transport.connection import Connection
from ..transport.rate_limit import RateLimit
from .messages import SESSION_CHANNEL, Change, encode, notice
from .state import CHAT_LENGTH, CHAT_LINES, NAME_LENGTH, SPECTATOR, ChatLine, GameState, PlayerState, plain_text

LAST_PLAYER_ID = 0xFFFF


@dataclass(eq=False)
class Seat:
    """A player, with what only the host knows of it."""

    player: PlayerState
    token: bytes
    always_ready: bool
    machine: str = ""
    connection: Connection | None = None
    dropped_at: float = 0.0
    ping: tuple[float, float] | None = None  # stamp and time received, until it is answered
    ping_shown_at: float = -float("inf")
    requests: RateLimit = field(default_factory=lambda: RateLimit(per_second=10, burst=100))
    chat: RateLimit = field(default_factory=lambda: RateLimit(per_second=1, burst=10))

    def send(self, message: bytes) -> None:
        if self.connection:
            self.connection.send_message(SESSION_CHANNEL, message)


class Lobby:
    def __init__(self, state: GameState) -> None:
        self.state = state
        self.seats: dict[int, Seat] = {}
        self._last_id = 0
        self._whole = False
        self._changed: dict[int, PlayerState] = {}
        self._gone: list[int] = []
        self._said: list[ChatLine] = []

    def set(self, **fields: Any) -> None:
        self.state = replace(self.state, **fields)
        self._whole = True

    def set_player(self, seat: Seat, **fields: Any) -> None:
        player = replace(seat.player, **fields)
        if player != seat.player:
            seat.player = self._changed[player.id] = player
            self._list_players()

    def add(self, name: str, role: str | None, token: bytes, always_ready: bool, local: bool) -> Seat:
        """Seat a newcomer, or raise SessionError with the reason."""
        if len(self.seats) >= self.state.roles[SPECTATOR] or self._last_id == LAST_PLAYER_ID:
            raise SessionError(f"the session is full, with {len(self.seats)} players")
        role = self.check_role(self._free_role() if role is None else role)
        self._last_id += 1
        player = PlayerState(self._last_id, self._unused_name(name), role, ready=always_ready, local=local)
        self.seats[player.id] = seat = Seat(player, token, always_ready)
        self._changed[player.id] = player
        self._list_players()
        return seat

    def remove(self, seat: Seat) -> None:
        del self.seats[seat.player.id]
        self._changed.pop(seat.player.id, None)
        self._gone.append(seat.player.id)
        self._list_players()

    def check_role(self, role: str | None, asker: int = 0) -> str:
        """The role, if it has a free seat. Otherwise SessionError."""
        if role is not None and self.state.free_seats(role, asker) > 0:
            return role
        if role is None:
            cause = "every role is taken"
        else:
            cause = f"the role {role!r} is full" if role in self.state.roles else f"unknown role {role!r}"
        free = [name for name in self.state.roles if self.state.free_seats(name, asker) > 0]
        raise SessionError(f"{cause}; choose from: {', '.join(free)}")

    def set_roles(self, roles: dict[str, int], max_players: int) -> None:
        """Change the roles. Players keep theirs where they can, first come first served."""
        self.set(roles=roles, max_players=max_players)
        held = {seat: seat.player.role for seat in self.seats.values() if seat.player.role != SPECTATOR}
        for seat in held:
            self.set_player(seat, role=SPECTATOR)
        for seat, role in held.items():
            if self.state.free_seats(role) > 0:
                self.set_player(seat, role=role)
        for seat in held:
            if seat.player.role == SPECTATOR:
                self.set_player(seat, role=self._free_role() or SPECTATOR)

    def clear_ready(self) -> None:
        for seat in self.seats.values():
            self.set_player(seat, ready=seat.always_ready)

    def say(self, sender: str, text: str) -> None:
        if text := plain_text(text, CHAT_LENGTH):
            self._said.append(ChatLine(sender, text))
            self.state = replace(self.state, chat=(*self.state.chat, self._said[-1])[-CHAT_LINES:])

    def tell(self, seat: Seat, text: str) -> None:
        """A line for one player, after all that has been said so far."""
        self.publish()
        seat.send(encode(notice(text)))

    def publish(self) -> None:
        """Tell every player what has changed, in one message."""
        if self._whole or self._changed or self._gone or self._said:
            news = replace(
                self.state if self._whole else GameState(),
                players=tuple(self._changed.values()),
                chat=tuple(self._said[-CHAT_LINES:]),
            )
            message = encode(Change(news, self._whole, tuple(self._gone)))
            for seat in self.seats.values():
                seat.send(message)
            self._whole, self._changed, self._gone, self._said = False, {}, [], []

    def _list_players(self) -> None:
        self.state = replace(self.state, players=tuple(seat.player for seat in self.seats.values()))

    def _free_role(self) -> str | None:
        return next((role for role in self.state.roles if role != SPECTATOR and self.state.free_seats(role) > 0), None)

    def _unused_name(self, wanted: str) -> str:
        name = wanted = plain_text(wanted, NAME_LENGTH) or "Player"
        taken = {UNJOINED, *(player.name for player in self.state.players)}
        number = 1
        while name in taken:
            number += 1
            name = f"{wanted[: NAME_LENGTH - 5]} {number}"
        return name


def apply_change(state: GameState, change: Change) -> GameState:
    """A client's GameState after a `Change`."""
    players = {player.id: player for player in (*state.players, *change.state.players)}
    for player_id in change.gone:
        players.pop(player_id, None)
    chat = (*state.chat, *change.state.chat)[-CHAT_LINES:]
    return replace(change.state if change.whole else state, players=tuple(players.values()), chat=chat)
