import numpy as np
import pytest

from digital_battle.game import Brain
from digital_battle.game.commands import Hold
from digital_battle.game.session.actors import Avatar
from digital_battle.game.session.player import Player
from digital_battle.game.session.publishing import snapshot_of
from digital_battle.game.session.referee import Referee
from digital_battle.game.session.snapshot import Lobby
from digital_battle.net import Client, Host, Link, VirtualDriver

YARD = """
version = 1
map = "flat"
[roles.drone]
vehicle = "quadcopter"
seats = 12
[roles.rover]
vehicle = "rover"
seats = 4
[roles.crate]
vehicle = "crate"
seats = 0
at_least = 1
"""


class Puppet(Brain):
    command = Hold()

    def start(self, senses):
        self.senses = senses

    def think(self, senses):
        return self.command(senses) if callable(self.command) else self.command


class Owner(Player):
    """A player on a machine of its own, steered by the test."""

    def __init__(self, rate):
        super().__init__(Puppet())
        self.brain.rate = rate

    id = property(lambda self: self.match.own_ids[0])
    body = property(lambda self: self.match.bodies[self.id])
    hitch = property(lambda self: self.brain.senses.hitch)
    counters = property(lambda self: self.client.trace.counters)

    def order(self, command):
        self.brain.command = command

    def sees(self, other):
        """The body that stands for another avatar on this machine."""
        return self.match.bodies[other.id]

    def draws(self):
        return snapshot_of(self.match, self.match.tick / self.match.world.rate, Lobby())


class Yard:
    """A real host and clients, 100 ms from owner to owner with 5% loss, on flat ground with one crate."""

    def __init__(self, path, changes=(), link="delay=50ms,loss=0.05", seed=0):
        self.referee, self.driver, self.link = Referee(path, changes), VirtualDriver(seed), Link.parse(link)
        self.host = Host(self.referee, path, players=0)
        self.address = self.driver.listen(self.host)
        self.until(lambda: self.host.stage == "playing")
        self.arbiter, self.counters = self.referee.match.arbiter, self.host.trace.counters
        (self.crate,) = self.host.world.actors(Avatar)
        self.put(self.crate, (0, 50, 0.15))
        self._players = 0

    def join(self, *places, role="drone", rate=30):
        owners = [Owner(rate) for _ in places]
        for owner in owners:
            self._players += 1
            client = Client(owner, self.address, name=f"P{self._players}", role=role, ready=True)
            self.driver.connect(client, self.link)
        self.until(lambda: all(owner.match and (owner.match.pilots or role == "spectator") for owner in owners))
        if role != "spectator":
            for owner, place in zip(owners, places, strict=True):
                self.put(owner, place)
            self.until(
                lambda: all(np.abs(o.body.position - p).max() < 0.2 for o, p in zip(owners, places, strict=True))
            )
        self.run(1.0)
        return owners

    def put(self, who, position):
        self.arbiter.isolate(who.id)
        avatar = self.host.world.find(who.id)
        self.host.world.teleport(avatar, position=position, rotation=(1, 0, 0, 0))
        if avatar.is_locally_owned:
            avatar.on_corrected()

    def run(self, seconds):
        self.driver.run(seconds=seconds)

    def until(self, condition, seconds=15):
        self.driver.run(until=condition, seconds=seconds)
        assert condition()

    def watch(self, seconds, measure):
        """A measurement on every network tick."""
        return np.array([(self.run(1 / 30), measure())[1] for _ in range(round(30 * seconds))])

    def tie(self, owner, target, kind="cable", length=None):
        count = len(owner.hitch.ties)
        owner.hitch.attach(kind, target.id, length)
        self.until(lambda: len(owner.hitch.ties) > count or owner.hitch.refusal)
        assert not owner.hitch.refusal
        self.run(0.3)


@pytest.fixture
def make_yard(tmp_path):
    (tmp_path / "yard.toml").write_text(YARD)
    return lambda *changes, **options: Yard(str(tmp_path / "yard.toml"), changes, **options)


@pytest.fixture
def yard(make_yard):
    return make_yard()
