"""What every machine knows about the session. Immutable, so any thread may read it without a lock."""

import re
from enum import StrEnum
from typing import Annotated, Any

from msgspec import Meta, Struct

SPECTATOR = "spectator"
MAX_PLAYERS = 1024
MAX_ROLES = 64
MAX_SCENARIOS = 256
NAME_LENGTH = 32
TITLE_LENGTH = 64
CHAT_LENGTH = 300
CHAT_LINES = 100
MIN_RATE, MAX_RATE = 1, 240

# Control characters drive terminals and Panda3D's text markup; direction overrides disguise text.
_UNSAFE = "\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_SAFE_TEXT = Meta(pattern=f"^[^{_UNSAFE}]*\\Z")

Name = Annotated[str, Meta(max_length=NAME_LENGTH), _SAFE_TEXT]
Title = Annotated[str, Meta(max_length=TITLE_LENGTH), _SAFE_TEXT]
Sentence = Annotated[str, Meta(max_length=CHAT_LENGTH), _SAFE_TEXT]
Count = Annotated[int, Meta(ge=0, lt=2**53)]
PlayerId = Annotated[int, Meta(ge=1, lt=2**16)]
Results = dict[str, Any]


def plain_text(text: str, length: int) -> str:
    """`text` as one line of at most `length` characters that is safe to print."""
    return re.sub(f"[{_UNSAFE}]", " ", text).strip()[:length].rstrip()


class Stage(StrEnum):
    LOBBY = "lobby"
    LOADING = "loading"
    PLAYING = "playing"


class PlayerState(Struct, frozen=True, array_like=True):
    id: PlayerId
    """Also the peer that owns this player's actors."""
    name: Name
    role: Name
    ready: bool = False
    connected: bool = True
    in_match: bool = False
    local: bool = False
    """Whether this is the person at the host."""
    ping_ms: Count = 0
    score: int = 0


class ChatLine(Struct, frozen=True, array_like=True):
    sender: Name
    """Empty when the session itself speaks."""
    text: Sentence


class GameState(Struct, frozen=True, omit_defaults=True):
    name: Title = ""
    stage: Stage = Stage.LOBBY
    scenario: Title = ""
    scenarios: Annotated[tuple[Title, ...], Meta(max_length=MAX_SCENARIOS)] = ()
    roles: Annotated[dict[Name, Count], Meta(max_length=MAX_ROLES + 1)] = {}
    """Seats by role, ending with the spectators'."""
    max_players: Count = MAX_PLAYERS
    """Seats over all the roles, the spectators' aside."""
    rate: Annotated[float, Meta(ge=MIN_RATE, le=MAX_RATE)] = 30.0
    match: Count = 0
    """How many matches have been started."""
    start_tick: Count = 0
    players_wanted: Count = 0
    """The match starts by itself with this many players. 0: when everyone is ready."""
    results: Results | None = None
    """Those of the last match."""
    players: Annotated[tuple[PlayerState, ...], Meta(max_length=MAX_PLAYERS)] = ()
    chat: Annotated[tuple[ChatLine, ...], Meta(max_length=CHAT_LINES)] = ()

    def player(self, player_id: int) -> PlayerState | None:
        return next((player for player in self.players if player.id == player_id), None)

    def free_seats(self, role: str, asker: int = 0) -> int:
        """Seats open in a role, counting the one that the player `asker` would give up."""
        taken = [player.role for player in self.players if player.id != asker]
        free = self.roles.get(role, 0) - taken.count(role)
        return free if role == SPECTATOR else min(free, self.max_players - len(taken) + taken.count(SPECTATOR))
