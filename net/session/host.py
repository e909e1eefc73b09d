"""The host of a session: admits players, runs the lobby, and plays matches under a GameMode."""

from ..address import Address, Packet
from ..errors import SessionError
from ..replication import HostWorld, ProtocolError
from ..trace import Trace
from ..transport.budget import LOWEST_CEILING, Budget
from ..transport.connection import Connection
from ..transport.listener import Listener
from . import messages
from .client import Client
from .clock import make_pong, read_ping
from .gate import Gate
from .lobby import Lobby, Seat
from .match import Match
from .messages import SESSION_CHANNEL, ChooseRole, Goodbye, Loaded, Say, SetReady, Welcome
from .mode import GameMode, Level, PlayerController
from .node import LOADING_SILENCE_SECONDS, SILENCE_SECONDS, Node
from .state import MAX_PLAYERS, MAX_SCENARIOS, SPECTATOR, TITLE_LENGTH, GameState, Results, plain_text

SEAT_KEPT_SECONDS = 300.0
PING_SHOWN_SECONDS = 5.0
REPLY_SECONDS_PER_CONNECTION = 0.0005  # before a match, replies skip the wait for a tick, but each costs a full update


class Host(Node):
    """Call its methods from the driver's thread: in a hook, in an RPC, or through `driver.post`.

    `players`: start the first match once this many have joined, the host's own player aside.
    `matches`: close after this many. `bandwidth`: the most bytes a second of state to each client.
    """

    level: Level

    def __init__(
        self,
        mode: GameMode,
        scenario: str,
        *,
        name: str = "Digital Battle",
        players: int | None = None,
        matches: int | None = None,
        code: str | None = None,
        max_players: int = 256,
        bandwidth: float = 256_000,
    ) -> None:
        if not 1 <= max_players <= MAX_PLAYERS:
            raise ValueError(f"max_players must be from 1 to {MAX_PLAYERS}, not {max_players}")
        if players is not None and not 0 <= players <= max_players:
            raise ValueError(f"the number of players must be from 0 to {max_players}, not {players}")
        if not bandwidth >= LOWEST_CEILING:
            raise ValueError(f"bandwidth must be at least {LOWEST_CEILING:.0f} bytes a second, not {bandwidth}")
        super().__init__(Trace("host", hosting=True))
        self.mode = mode
        self.code = code
        self.world: HostWorld | None = None
        self._players_wanted = players
        self._matches = matches
        self._max_players = max_players
        self._bandwidth = bandwidth
        self._listener = Listener(self.trace)
        self.trace.identify(self._listener.fingerprint)
        self._gate = Gate(code, self._listener.fingerprint)
        offered = tuple(plain_text(title, TITLE_LENGTH) for title in mode.scenarios[:MAX_SCENARIOS])
        self._lobby = Lobby(GameState(plain_text(name, TITLE_LENGTH), scenarios=offered, players_wanted=players or 0))
        self._seats: dict[Connection, Seat] = {}
        self._match: Match | None = None
        self._epoch: float | None = None
        self._next_tick = self.next_update
        # Requests wait for the end of the tick, so that hooks and RPCs can make them.
        self._results: Results | None = None
        self._kicks: dict[int, str] = {}
        mode.host = self
        self.choose_scenario(scenario)

    @property
    def game_state(self) -> GameState:
        return self._lobby.state

    def time(self, now: float) -> float:
        return 0.0 if self._epoch is None else now - self._epoch

    def local_client(
        self,
        controller: PlayerController,
        address: Address,
        *,
        name: str = "Host",
        role: str | None = None,
        ready: bool = False,
    ) -> Client:
        """The client of the person at the host, who does not count towards `players`."""
        key = self._gate.local_key
        return Client(controller, address, name=name, role=role, ready=ready, code=self.code, key=key)

    def choose_scenario(self, scenario: str) -> None:
        if self._match:
            raise SessionError("the scenario cannot change during a match")
        self.level = level = self.mode.load(scenario)
        self._lobby.set(scenario=plain_text(level.name or scenario, TITLE_LENGTH), rate=float(level.rate))
        self._lobby.set_roles({**level.roles, SPECTATOR: self._max_players}, level.max_players)
        self._lobby.clear_ready()

    def start_match(self) -> None:
        """Start now, whether or not everyone is ready."""
        if not (self._match or self._closing):
            self._players_wanted, self.tick = None, -1
            self._match = Match(self.mode, self.level, self._lobby, self.trace)
            self.world = self._match.world
            self.trace.follow(self.world, self._match.number, self.game_state.scenario)

    def end_match(self, results: Results | None = None) -> None:
        """End the match after this tick, and show everyone the results."""
        if self._match and self._results is None:
            self._results = messages.plain_results(results or {})

    def kick(self, player_id: int, reason: str = "") -> None:
        self._kicks[self._seat(player_id).player.id] = "kicked by the host" + (reason and f": {reason}")

    def ban(self, player_id: int) -> None:
        """Kick a player, and refuse its key and its machine for the rest of the session."""
        seat = self._seat(player_id)
        self._gate.ban(seat.token, seat.machine)
        self._kicks[player_id] = "banned by the host"

    def say(self, text: str) -> None:
        self._lobby.say("", text)

    def set_score(self, player_id: int, score: int) -> None:
        self._lobby.set_player(self._seat(player_id), score=int(score))

    def receive(self, data: bytes, address: Address, now: float) -> None:
        if self._epoch is None:
            self._epoch = now
        connection = self._listener.route(data, address, now)
        if connection is None:
            if self._listener.has_answers:
                self.next_update = now
            return
        if not self._match or self._match.start_tick is None:
            soon = now + REPLY_SECONDS_PER_CONNECTION * len(self._listener.connections)
            self._next_tick = min(self._next_tick, soon)
            self.next_update = min(self.next_update, soon)
        try:
            for reliable, channel, payload in connection.receive(data, address, now):
                if connection in self._seats:
                    self._hear(self._seats[connection], reliable, channel, payload, now)
                elif connection.leaving:
                    if reliable and payload == messages.goodbye():
                        connection.close(now)
                elif reliable and not connection.closed:
                    self._admit(connection, payload, now)
        except SessionError as refusal:
            self._expel(connection, str(refusal), now)
        except ProtocolError as error:
            self._expel(connection, f"dropped for breaking the protocol: {error}", now)
        if connection.fault:
            self._expel(connection, f"dropped because this client {connection.fault}", now)

    def update(self, now: float) -> list[Packet]:
        """One tick: players who have gone, the rules and replication, the lobby, then one flush."""
        if now < self._next_tick:
            self.next_update = self._next_tick
            return self._listener.flush_answers()
        if self._epoch is None:
            self._epoch = now
        time = self.time(now)
        self.trace.advance(now, time)
        self._tend_seats(now)
        if not self._match and self._should_start():
            self.start_match()
        if self._match:
            if (tick := self._tick_at(time)) > self.tick:
                self.tick = tick
                self._match.tick(tick, time)
            if self._results is not None or self._closing:
                self._end_match(self._match)
        self._lobby.publish()
        if self._closing and self._listener.accepting:
            self._say_goodbye(now)
        packets = self._listener.flush(now)
        self.finished = not (self._listener.accepting or self._listener.connections)
        self._end_update(now, in_match=self._match is not None)
        self._next_tick = self.next_update
        return packets

    def _seat(self, player_id: int) -> Seat:
        if player_id not in self._lobby.seats:
            raise ValueError(f"no player has the id {player_id}")
        return self._lobby.seats[player_id]

    def _admit(self, connection: Connection, data: bytes, now: float) -> None:
        hello = self._gate.check(data, connection.address[0], now)
        seat = next((seat for seat in self._lobby.seats.values() if seat.token == hello.token), None)
        if seat is None:
            seat = self._lobby.add(hello.name, hello.role, hello.token, hello.always_ready, self._gate.is_local(hello))
        elif seat.connection:  # it restarted before we missed it
            self._disconnect(seat, "this player has joined again from somewhere else", now)
            if self._match:
                self._match.drop(seat)
        self._lobby.set_player(seat, connected=True, in_match=False)
        self._lobby.publish()
        self._listener.admit(connection, seat.player.name)
        connection.budget, connection.peer = Budget(self._bandwidth), seat.player.id
        seat.connection, seat.machine, seat.ping = connection, connection.address[0], None
        self._seats[connection] = seat
        seat.send(messages.encode(Welcome(seat.player.id, self._gate.proof_for(hello), self.game_state)))
        if self._match:
            self._match.invite(seat)

    def _hear(self, seat: Seat, reliable: bool, channel: int, payload: bytes, now: float) -> None:
        match, peer = self._match, seat.player.id
        if channel != SESSION_CHANNEL:
            if match and channel == match.channel and peer in match.playing:
                (match.world.receive_message if reliable else match.world.receive_datagram)(peer, payload)
        elif reliable:
            if not seat.requests.allow(now):
                raise ProtocolError("too many lobby requests")
            self._request(seat, messages.decode_from_client(payload), now)
        else:
            stamp, ping_ms = read_ping(payload)
            seat.ping = stamp, self.time(now)
            shown = seat.player.ping_ms
            if abs(ping_ms - shown) > 2 + shown / 5 and now > seat.ping_shown_at + PING_SHOWN_SECONDS:
                seat.ping_shown_at = now
                self._lobby.set_player(seat, ping_ms=ping_ms)

    def _request(self, seat: Seat, message: messages.FromClient, now: float) -> None:
        match message:
            case ChooseRole(role) if role != seat.player.role:
                try:
                    if self._match:
                        raise SessionError("roles change only in the lobby")
                    self._lobby.set_player(seat, role=self._lobby.check_role(role, seat.player.id))
                except SessionError as refusal:
                    self._lobby.tell(seat, str(refusal))
            case SetReady(ready):
                self._lobby.set_player(seat, ready=ready)
            case Say(text) if seat.chat.allow(now):
                self._lobby.say(seat.player.name, text)
            case Say():
                self._lobby.tell(seat, "you are typing too fast; that line was not sent")
            case Loaded() if self._match and message.match == self._match.number:
                self._match.loaded(seat, message)
            case Goodbye():
                assert seat.connection
                seat.connection.close(now)
                self._remove(seat, None, now)
            case ChooseRole() | Loaded():
                pass  # no change, or too late
            case _:
                raise ProtocolError("a second Hello")

    def _tend_seats(self, now: float) -> None:
        kicks, self._kicks = self._kicks, {}
        for seat in list(self._lobby.seats.values()):
            connection = seat.connection
            if seat.player.id in kicks:
                self._remove(seat, kicks[seat.player.id], now)
            elif connection is None:
                if now > seat.dropped_at + SEAT_KEPT_SECONDS:
                    self._remove(seat, None, now)
            elif connection.fault:
                self._expel(connection, f"dropped because this client {connection.fault}", now)
            elif connection.closed or (connection.silence > SILENCE_SECONDS and not self._is_loading(seat, connection)):
                connection.close(now)
                self._disconnect(seat, None, now)
                if self._match and self._match.drop(seat):
                    self._lobby.set_player(seat, connected=False, in_match=False)
                else:
                    self._lobby.remove(seat)
            elif seat.ping:
                connection.send_datagram(SESSION_CHANNEL, make_pong(*seat.ping, self.time(now)))
                seat.ping = None

    def _is_loading(self, seat: Seat, connection: Connection) -> bool:
        return bool(self._match and seat in self._match.loading and connection.silence < LOADING_SILENCE_SECONDS)

    def _should_start(self) -> bool:
        players = self.game_state.players
        if self._players_wanted is not None:
            return sum(not player.local for player in players) >= self._players_wanted
        active = [player for player in players if player.role != SPECTATOR or player.local]
        return bool(active) and all(player.ready for player in active)

    def _end_match(self, match: Match) -> None:
        results, self._results, self._match = self._results or {}, None, None
        for seat in [seat for seat in self._lobby.seats.values() if not seat.connection]:
            self._lobby.remove(seat)
        if self._matches is not None and match.number >= self._matches:
            self.close()
        match.end(results)

    def _say_goodbye(self, now: float) -> None:
        self._listener.accepting = False
        for seat in list(self._seats.values()):
            self._disconnect(seat, None, now)
        for connection in self._listener.connections:
            self._expel(connection, "the session has ended", now)

    def _expel(self, connection: Connection, reason: str, now: float) -> None:
        if connection in self._seats:
            self._remove(self._seats[connection], reason, now)
        else:
            connection.leave(SESSION_CHANNEL, messages.goodbye(reason), now)

    def _remove(self, seat: Seat, reason: str | None, now: float) -> None:
        self._disconnect(seat, reason, now)
        if self._match:
            self._match.leave(seat)
        self._lobby.remove(seat)
        self.say(f"{seat.player.name} left" + (f" ({reason})" if reason else ""))

    def _disconnect(self, seat: Seat, reason: str | None, now: float) -> None:
        if seat.connection:
            seat.connection.leave(SESSION_CHANNEL, messages.goodbye(reason), now)
            del self._seats[seat.connection]
            seat.connection, seat.dropped_at = None, now
