"""The host's side of the game: gives players their vehicles, and runs the scenario's rules."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, Literal

from ...net import HOST, SPECTATOR, GameMode, HostWorld, Level, PlayerState
from ..brains.brain import Brain, Decision, Senses
from ..commands import Hold
from ..scenarios import Observer, Scenario, built_in, pack, unpack
from .actors import Avatar, Person
from .match import Match
from .traffic import traffic_metrics

if TYPE_CHECKING:
    from .player import Player

Outcome = Literal["won", "lost", "ended"]


def level_of(scenario: Scenario, data: bytes = b"") -> Level:
    settings = scenario.settings
    seats = {name: role.seats for name, role in settings.roles.items()}
    classes = (Avatar, Person, *scenario.actors)
    digests = {"map": scenario.map.digest}
    return Level(classes, seats, settings.network_rate, data, digests, scenario.name, max_players=settings.players)


class Caretaker(Brain):
    """Holds a dropped player's vehicle until they are back."""

    rate = 2.0

    def think(self, senses: Senses) -> Decision:
        return Hold()


class Referee(GameMode):
    """`changes` are `KEY=VALUE` settings for the `first` scenario; `everywhere` also for any that the lobby chooses."""

    scenario: Scenario
    match: Match

    def __init__(self, first: str, changes: Sequence[str] = (), everywhere: Sequence[str] = ()) -> None:
        self.scenarios = list(dict.fromkeys([*built_in(), first]))
        self.results: dict[str, Any] | None = None  # of the latest match
        self.default_duration: float | None = None
        self.observer: Observer | None = None
        self._observed: Sequence[Player] = ()
        self._first, self._changes, self._everywhere = first, changes, everywhere

    @property
    def world(self) -> HostWorld:
        assert self.host.world
        return self.host.world

    def load(self, scenario: str) -> Level:
        self._data = pack(scenario, [*(self._changes if scenario == self._first else ()), *self._everywhere])
        self.scenario = unpack(self._data)
        for name, role in self.scenario.settings.roles.items():  # a map with too little room fails now, not in play
            self.scenario.start(name, max(1, role.seats, role.at_least))
        return level_of(self.scenario, self._data)

    def start_match(self) -> None:
        self.scenario, self.results = unpack(self._data), None  # rules keep state, so each match has its own
        self.match = Match(self.scenario, self.world, self.host.start_tick, self._brain_for)
        self.avatars: dict[int, Avatar] = {}  # by player id
        self._understudies: list[Avatar] = []  # the vehicles that built-in brains play
        self._numbers: set[int] = set()
        for name, role in self.scenario.settings.roles.items():
            self._understudies += [self.spawn(name) for _ in range(role.at_least)]
        self.scenario.begin(self)

    def spawn(self, seat: str, owner: int = HOST) -> Avatar:
        """A new vehicle for a role, at its start."""
        number = len(self._numbers) + 1
        number = next(
            n for n in count(number if max(self._numbers, default=0) < number else 1) if n not in self._numbers
        )
        self._numbers.add(number)
        pose = self.match.start_pose(seat, number)
        return self.world.spawn(Avatar, owner, seat=seat, number=number, **pose)

    def player_joined(self, player: PlayerState) -> None:
        if player.role == SPECTATOR:
            return
        if avatar := next((avatar for avatar in self._understudies if avatar.seat == player.role), None):
            self._understudies.remove(avatar)
            self.world.set_owner(avatar, player.id)
        else:
            avatar = self.spawn(player.role, player.id)
        avatar.driver, self.avatars[player.id] = player.name, avatar

    def player_rejoined(self, player: PlayerState) -> None:
        if player.id in self.avatars:
            self.world.set_owner(self.avatars[player.id], player.id)

    def player_left(self, player: PlayerState) -> None:
        if not (avatar := self.avatars.pop(player.id, None)):
            return
        others = sum(other.seat == avatar.seat for other in (*self.avatars.values(), *self._understudies))
        if others < self.scenario.settings.roles[avatar.seat].at_least:
            avatar.driver = ""
            self._understudies.append(avatar)
            self.match.give_brain(avatar)
        else:
            self._numbers.remove(avatar.number)
            self.world.destroy(avatar)

    def tick(self, tick: int) -> None:
        if self.observer and tick > self.match.start_tick:
            self.observer.look(
                self.match, [player.match for player in self._observed if player.match and player.playing]
            )
        duration = self.scenario.settings.duration or self.default_duration
        last = tick + 1 if duration is None else self.match.start_tick + round(duration * self.world.rate)
        self.match.step(min(tick, last))
        self.scenario.tick(self)
        if tick >= last:
            self.finish()

    def observe(self, observer: Observer, players: Sequence[Player]) -> None:
        """Show an observer the players who run in this process."""
        self.observer, self._observed = observer, players

    def finish(self, outcome: Outcome = "ended") -> None:
        """End the match, and send everyone its results."""
        if self.results is None:
            metrics = {
                "vehicles": len(self.world.table(Avatar)),
                **self.scenario.metrics(self),
                **(self.observer.metrics() if self.observer else {}),
                **traffic_metrics(self.host, self.match),
            }
            self.results = {"outcome": outcome, "sim_seconds": self.match.time, "metrics": metrics}
            self.host.end_match(self.results)

    def _brain_for(self, avatar: Avatar) -> Brain | None:
        return Caretaker() if avatar in self.avatars.values() else self.scenario.brain(avatar, self.match)
