"""Players come and go, and their vehicles carry on."""

import numpy as np
import pytest

from digital_battle.game import Brain
from digital_battle.game.brains.brain import Respawn
from digital_battle.game.commands import Motors, Velocity
from digital_battle.game.scenarios import pack
from digital_battle.game.session.actors import Avatar
from digital_battle.game.session.player import Player
from digital_battle.game.session.referee import Referee
from digital_battle.net import HOST, Client, Host, Link, VirtualDriver


class Ordered(Brain):
    def __init__(self, command):
        self.command = command

    def think(self, senses):
        command = self.command
        self.command = None if isinstance(command, Respawn) else command
        return command


class Class:
    def __init__(self, *changes):
        self.referee, self.driver = Referee("free-flight", changes), VirtualDriver(1)
        self.host = Host(self.referee, "free-flight", players=1)
        self.address = self.driver.listen(self.host)

    def join(self, name, command=None, **options):
        player = Player(command and Ordered(command))
        client = Client(player, self.address, name=name, ready=True, **options)
        self.driver.connect(client, Link.parse("delay=20ms,loss=0.02"))
        self.driver.run(until=lambda: client.error or player.match, seconds=10)
        self.driver.run(seconds=0.5)
        return player

    def avatar(self, name):
        return next(avatar for avatar in self.host.world.actors(Avatar) if avatar.driver == name)


def test_vehicles_start_on_the_ground_and_a_built_in_brain_plays_the_untaken_role():
    room = Class()
    ada = room.join("Ada", Velocity((0, 0, 0)))
    room.driver.run(seconds=5)
    assert ada.match.own.landed[0] and ada.match.own.position[0, 2] < 0.3
    (rover,) = (avatar for avatar in room.host.world.actors(Avatar) if avatar.seat == "rover")
    assert rover.owner == HOST
    assert np.linalg.norm(ada.match.mirrored.velocity[0]) == pytest.approx(5, abs=0.5)


def test_sixteen_auto_brains_tour_without_a_crash_and_the_seventeenth_is_refused():
    room = Class()
    players = [room.join(f"P{index}", role=("drone", "rover")[index % 2]) for index in range(17)]
    assert "full" in str(players.pop().client.error)
    room.driver.run(seconds=15)
    assert all(np.linalg.norm(player.match.own.velocity) > 3 for player in players)
    assert not any(player.match.own.crashed[0] for player in players)


def test_a_crashed_players_drone_hovers_until_they_rejoin_it():
    room, key = Class(), b"k" * 32
    ada = room.join("Ada", Velocity((0, 1, 3)), key=key)
    room.driver.run(seconds=5)
    room.driver.kill(ada.client)
    left_at = ada.match.own.position[0]
    room.driver.run(seconds=20)
    assert room.avatar("Ada").owner == HOST
    held_at = np.array(room.avatar("Ada").position)
    assert np.linalg.norm(held_at - left_at) < 5
    again = room.join("Ada", Velocity((0, 0, 0)), key=key)
    room.driver.run(seconds=2)
    assert again.match.own.position[0] == pytest.approx(held_at, abs=0.1)
    assert again.match.own.battery[0] < 1


def test_a_leavers_vehicle_goes_to_a_built_in_brain_only_if_its_role_would_be_empty():
    room = Class()
    ada, bob = room.join("Ada", Velocity((0, 0, 0))), room.join("Bob", Velocity((0, 0, 0)))
    for player in (ada, bob):
        player.client.close()
        room.driver.run(seconds=4)
        assert sorted(avatar.seat for avatar in room.host.world.actors(Avatar)) == ["drone", "rover"]
    assert room.referee.match.own.position[:, 2].max() > 5


def test_a_crash_is_never_corrected_and_respawning_repairs_it():
    room = Class()
    ada = room.join("Ada", Velocity((0, 0, 5)))
    start = ada.match.start_pose("drone", room.avatar("Ada").number)["position"]
    room.driver.run(seconds=8)
    ada.brain.command = Motors((0, 0, 0, 0))
    room.driver.run(seconds=8)
    assert ada.match.own.crashed[0]
    assert [link["corrections"] for link in room.host.world.traffic.links()] == [0]
    ada.brain.command = Respawn()
    room.driver.run(seconds=1)
    assert not ada.match.own.crashed[0]
    assert ada.match.own.position[0] == pytest.approx(start, abs=0.02)
    assert room.avatar("Ada").position == pytest.approx(start, abs=0.02)


def test_the_network_rate_can_be_150_hz():
    room = Class("network_rate=150")
    ada = room.join("Ada", Velocity((0, 0, 2)))
    room.driver.run(seconds=3)
    assert ada.match.simulation.rate == 300
    seen = room.host.world.sample(Avatar, ada.match.tick / 150)
    assert seen["position"][seen.ids == room.avatar("Ada").id] == pytest.approx(ada.match.own.position, abs=0.05)
    assert ada.match.own.velocity[0, 2] == pytest.approx(2, abs=0.05)


def own_avatar(player):
    return player.match.world.find(player.match.own_ids[0])


def test_respawning_onto_an_occupied_start_lands_beside_it():
    room = Class()
    ada, bob = room.join("Ada", Velocity((0, 0, 3))), room.join("Bob", Velocity((0, 0, 0)))
    home = ada.match.start_pose("drone", room.avatar("Ada").number)["position"]
    room.driver.run(seconds=2)
    room.host.world.teleport(room.avatar("Bob"), position=home)
    room.driver.run(seconds=1)
    ada.brain.command = Respawn()
    room.driver.run(seconds=3)
    assert not (ada.match.own.crashed[0] or bob.match.own.crashed[0])
    assert 0.8 < np.linalg.norm(ada.match.own.position - bob.match.own.position) < 3


def test_a_burst_of_respawns_counts_once_and_a_flood_is_dropped():
    room = Class()
    ada, bob = room.join("Ada", Velocity((0, 0, 0))), room.join("Bob", Velocity((0, 0, 0)))
    for player, calls in ((ada, 50), (bob, 30_000)):
        for _ in range(calls):
            own_avatar(player).respawn()
    room.driver.run(seconds=12)
    assert ada.match.crew.pilots[0].senses.resets == 1 and not ada.client.error
    assert "too many calls" in str(bob.client.error)


def test_the_host_can_hold_a_vehicle_that_its_owner_left_beyond_the_fence():
    room = Class()
    ada = room.join("Ada", Velocity((0, 0, 0)))
    room.host.world.teleport(room.avatar("Ada"), position=(9990, 0, 400))
    room.driver.run(seconds=1)
    ada.tick = lambda tick: setattr(own_avatar(ada), "position", np.add(own_avatar(ada).position, (2, 0, 0)))
    room.driver.run(seconds=1)
    room.driver.kill(ada.client)
    room.driver.run(seconds=10)
    assert room.avatar("Ada").owner == HOST and room.avatar("Ada").position[0] <= 10_000


def test_a_refused_scenario_leaves_the_chosen_one_playable(tmp_path):
    (path := tmp_path / "bad.toml").write_text('version = 1\nmap = "flat"\n[roles." x"]\nvehicle = "rover"')
    room = Class()
    with pytest.raises(ValueError, match="cannot name a role"):
        room.host.choose_scenario(str(path))
    assert len(room.join("Ada").match.own) == 1


def test_a_client_names_what_a_broken_host_sent():
    room = Class()
    ada = room.join("Ada")
    room.host.end_match({"sim_seconds": None})
    room.driver.run(seconds=1)
    assert "results are malformed" in str(ada.client.error)

    room = Class()
    room.join("Ada")
    room.referee.tick = lambda tick: None
    room.host.world.spawn(Avatar, seat="tank")
    with pytest.raises(ValueError, match="role 'tank'"):
        room.driver.run(seconds=1)


def test_a_host_cannot_make_a_client_open_dds_unless_it_joined_with_a_code():
    player = Player()
    Client(player, ("127.0.0.1", 1))
    with pytest.raises(ValueError, match="join code"):
        player.load("village", pack("village", ["bus=dds"]))
