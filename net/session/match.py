"""One match on the host: everyone loads, all start on one tick, and players come and go.

A player is in at most one of these, and moves only downwards or out:

    loading     has been sent the level
    waiting     has loaded it, and waits for the others
    playing     is a peer of the world
"""

import math

from ..errors import SessionError
from ..replication import HostWorld, ProtocolError
from ..trace import Trace
from .lobby import Lobby, Seat
from .messages import End, Load, Loaded, Start, encode, match_channel
from .mode import GameMode, Level
from .state import Results, Stage

LOAD_WAIT_SECONDS = 30.0  # those still loading by then join late
COUNTDOWN_SECONDS = 0.25
COUNTDOWN_ROUND_TRIPS = 6  # time for Start and the first spawns to be sent again, and again
LONGEST_COUNTDOWN = 6.0


class Match:
    def __init__(self, mode: GameMode, level: Level, lobby: Lobby, trace: Trace) -> None:
        self.world = HostWorld(level.classes, level.rate)
        self.number = lobby.state.match + 1
        self.channel = match_channel(self.number)
        self.start_tick: int | None = None
        self.loading: set[Seat] = set()
        self.playing: dict[int, Seat] = {}
        self._waiting: list[Seat] = []
        self._entered: set[Seat] = set()  # those that the mode knows of, connected or not
        self._mode = mode
        self._level = level
        self._lobby = lobby
        self._trace = trace
        self._load = encode(Load(self.number, lobby.state.scenario, level.data))
        self._load_until: float | None = None
        self._dt = 1 / level.rate
        lobby.set(stage=Stage.LOADING, match=self.number, start_tick=0, players_wanted=0)
        for seat in lobby.seats.values():
            lobby.set_player(seat, score=0)
        for seat in lobby.seats.values():
            self.invite(seat)

    def invite(self, seat: Seat) -> None:
        self._lobby.publish()
        self.loading.add(seat)
        seat.send(self._load)

    def loaded(self, seat: Seat, message: Loaded) -> None:
        """Let a player in, or raise SessionError naming what differs on its machine."""
        if seat not in self.loading:
            raise ProtocolError("Loaded was not asked for")
        ours = self._level.digests
        if names := [name for name in sorted({*ours, *message.digests}) if ours.get(name) != message.digests.get(name)]:
            raise SessionError(f"your {' and '.join(names)} differ{'s' * (len(names) == 1)} from the host's")
        if differences := self.world.differences(message.classes):
            raise SessionError(f"your actor classes (there) differ from the host's (here): {'; '.join(differences)}")
        self.loading.remove(seat)
        if self.start_tick is None:
            self._waiting.append(seat)
        else:
            self._add_peer(seat, self.start_tick)
            self._enter(seat)

    def drop(self, seat: Seat) -> bool:
        """A player's connection is gone. True if it has a place in the match to come back to."""
        if self._withdraw(seat):
            self._mode.player_dropped(seat.player)
            self.world.remove_peer(seat.player.id)
        return seat in self._entered

    def leave(self, seat: Seat) -> None:
        was_playing = self._withdraw(seat)
        if seat in self._entered:
            self._entered.remove(seat)
            self._mode.player_left(seat.player)
        if was_playing:
            self.world.remove_peer(seat.player.id)

    def tick(self, tick: int, time: float) -> None:
        """Run the rules, then replicate."""
        if self.start_tick is None:
            self._load_until = self._load_until or time + LOAD_WAIT_SECONDS
            if self.loading and time < self._load_until:
                return
            self._start(tick)
        elif tick >= self.start_tick:
            if self._lobby.state.stage is Stage.LOADING:
                self._lobby.set(stage=Stage.PLAYING)
            self._mode.tick(tick)

        connections = {peer: seat.connection for peer, seat in self.playing.items() if seat.connection}
        budgets = {peer: connection.grant(self._dt) for peer, connection in connections.items()}
        for peer, (datagrams, messages) in self._trace.timed(self.world.send, tick, budgets).items():
            connections[peer].send(self.channel, datagrams, messages)

    def end(self, results: Results) -> None:
        self._lobby.set(stage=Stage.LOBBY, results=results)
        for seat in self._lobby.seats.values():
            self._lobby.set_player(seat, in_match=False)
        self._lobby.clear_ready()
        self._lobby.publish()
        message = encode(End(results))
        for seat in self._lobby.seats.values():
            seat.send(message)
        if self.start_tick is not None:
            self._mode.match_ended(results)

    def _start(self, tick: int) -> None:
        seats, self._waiting = sorted(self._waiting, key=lambda seat: seat.player.id), []
        rtt = max((seat.connection.rtt for seat in seats if seat.connection), default=0.0)
        countdown = min(COUNTDOWN_SECONDS + COUNTDOWN_ROUND_TRIPS * rtt, LONGEST_COUNTDOWN)
        self.start_tick = tick + math.ceil(countdown * self._level.rate)
        self._lobby.set(start_tick=self.start_tick)
        for seat in seats:
            self._lobby.set_player(seat, in_match=True)
        for seat in seats:
            self._add_peer(seat, self.start_tick)
        self._mode.start_match()
        for seat in seats:
            self._enter(seat)

    def _add_peer(self, seat: Seat, start_tick: int) -> None:
        self._lobby.set_player(seat, in_match=True)
        self._lobby.publish()
        seat.send(encode(Start(start_tick)))
        self.playing[seat.player.id] = seat
        self.world.add_peer(seat.player.id)

    def _enter(self, seat: Seat) -> None:
        if seat in self._entered:
            self._mode.player_rejoined(seat.player)
        else:
            self._entered.add(seat)
            self._mode.player_joined(seat.player)

    def _withdraw(self, seat: Seat) -> bool:
        self.loading.discard(seat)
        if seat in self._waiting:
            self._waiting.remove(seat)
        return self.playing.pop(seat.player.id, None) is not None
