"""A tiny game on net/ alone, which records every hook, for the session tests to play."""

import math

from digital_battle.net import (
    SPECTATOR,
    Actor,
    Client,
    GameMode,
    Host,
    Int,
    Level,
    Link,
    PlayerController,
    Replicated,
    Stage,
    Vector,
    VirtualDriver,
    client,
    multicast,
    server,
)

ROLES = {"drone": 2, "rover": 300}


def calls(world, rpc):
    """The arguments with which an RPC has run on this world."""
    return vars(world).setdefault(f"{rpc}_calls", [])


class Pawn(Actor):
    always_relevant = True
    position = Replicated(Vector(0.01), from_owner=True)
    player = Replicated(Int(0, 65535))
    points = Replicated(Int(0, 1_000_000))

    @server(reliable=True)
    def report(self, life: int, number: int) -> None:
        """Tell the host the next number of this life. The host sends it back."""
        calls(self.world, "report").append((life, number))
        self.points += 1
        self.confirm(life, number)

    @client(reliable=True)
    def confirm(self, life: int, number: int) -> None:
        calls(self.world, "confirm").append((life, number))

    @multicast(reliable=True)
    def announce(self, number: int) -> None:
        calls(self.world, "announce").append(number)


class Rules(GameMode):
    scenarios = ("arena", "duel")

    def __init__(self, seconds=None, rate=30):
        self.seconds, self.rate = seconds, rate
        self.events, self.ticks = [], []

    def load(self, scenario):
        if scenario not in self.scenarios:
            raise ValueError(f"unknown scenario {scenario!r}")
        roles = ROLES if scenario == "arena" else {"drone": 1, "knight": 1}
        return Level([Pawn], roles, self.rate, scenario.encode(), {"map": "flat"})

    def start_match(self):
        self.events.append("start")
        self.pawns = {}
        self.herald = self.host.world.spawn(Pawn)

    def player_joined(self, player):
        self.events.append(("joined", player.name))
        if player.role != SPECTATOR:
            self.pawns[player.id] = self.host.world.spawn(Pawn, owner=player.id, player=player.id)

    def player_dropped(self, player):
        self.events.append(("dropped", player.name))

    def player_rejoined(self, player):
        self.events.append(("rejoined", player.name))
        if player.id in self.pawns:
            self.host.world.set_owner(self.pawns[player.id], player.id)

    def player_left(self, player):
        self.events.append(("left", player.name))
        if player.id in self.pawns:
            self.host.world.destroy(self.pawns.pop(player.id))

    def tick(self, tick):
        self.ticks.append(tick)
        if self.seconds and tick >= self.host.start_tick + self.seconds * self.rate:
            self.host.end_match({"pawns": len(self.pawns)})

    def match_ended(self, results):
        self.events.append("end")


class Pilot(PlayerController):
    """Drives its pawn round a circle at 3 m/s."""

    def __init__(self, classes=(Pawn,), digest="flat"):
        self.level = Level(classes, digests={"map": digest})
        self.moving = True
        self.loaded, self.ticks, self.results = [], [], []

    def load(self, scenario, data):
        self.loaded.append((scenario, data))
        return self.level

    @property
    def pawn(self):
        world = self.client.world
        return world and next((pawn for pawn in world.actors(Pawn) if pawn.owner == world.peer), None)

    def tick(self, tick):
        self.ticks.append(tick)
        if self.moving and (pawn := self.pawn):
            angle, step = tick / self.client.rate, 3 / self.client.rate
            pawn.position = pawn.position + [step * math.cos(angle), step * math.sin(angle), 0]  # noqa: RUF005

    def match_ended(self, results):
        self.results.append(results)


class Arena:
    """A host on the virtual clock."""

    def __init__(self, seed=0, seconds=None, rules=None, **options):
        self.driver = VirtualDriver(seed)
        self.rules = rules or Rules(seconds)
        self.host = Host(self.rules, "arena", **options)
        self.address = self.driver.listen(self.host)

    def join(self, name="Ada", link="", pilot=None, ready=True, **options):
        client = Client(pilot or Pilot(), self.address, name=name, ready=ready, **options)
        self.driver.connect(client, Link.parse(link))
        return client

    def seat(self, *arguments, **options):
        """Join, and wait to be let in."""
        client = self.join(*arguments, **options)
        self.wait(lambda: client.connected)
        return client

    def run(self, seconds):
        self.driver.run(seconds=seconds)

    def wait(self, condition, seconds=60):
        self.driver.run(until=condition, seconds=seconds)
        assert condition(), f"still false after {seconds} s"

    def play(self, *clients):
        """Wait until these clients are playing, each with its pawn."""
        self.wait(lambda: all(c.stage is Stage.PLAYING and c.connected and c.controller.pawn for c in clients))

    def refusal(self, client):
        self.wait(lambda: client.finished)
        return str(client.error)

    @property
    def names(self):
        return [player.name for player in self.host.game_state.players]


def positions(world):
    table = world.table(Pawn)
    return {int(id): tuple(position) for id, position in zip(table.ids, table["position"], strict=True)}
