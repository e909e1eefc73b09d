import numpy as np
import pytest
from replication_rig import Drone, Rig

from digital_battle.net.replication import HOST, Actor, Int, NetRole, Replicated, Text, Vector


class Watched(Drone):
    label = Replicated(Text(), from_owner=True)
    health = Replicated(Int(0, 100), default=100)
    corrections = 0

    def on_corrected(self):
        self.corrections += 1


def owners_move(rig, velocity):
    """Whoever believes that it owns a drone moves it on by a tick."""
    for world in (rig.host, *rig.clients.values()):
        table = world.table(Watched)
        table["position"][table.owned] += np.array(velocity) / rig.rate


def test_roles_and_who_may_write():
    rig = Rig(Watched)
    drone = rig.host.spawn(Watched, owner=1)
    rig.step()
    own, other = rig.on(1, drone), rig.on(2, drone)
    assert [drone.role, own.role, other.role] == [NetRole.AUTHORITY, NetRole.AUTONOMOUS_PROXY, NetRole.SIMULATED_PROXY]
    for actor, name, value in ((other, "position", [1, 1, 1]), (drone, "label", "x"), (own, "health", 5)):
        with pytest.raises(ValueError, match=f"{name} of <Watched 1> is written by"):
            setattr(actor, name, value)
    rig.clients[2].table(Watched)["position"][:] = rig.clients[1].table(Watched)["health"][:] = 9
    own.label, own.position, drone.health = "mine", [0, 0, 1], 50
    rig.settle()
    for actor in (drone, own, other):
        assert (actor.label, actor.position.tolist(), actor.health) == ("mine", [0, 0, 1], 50)


def test_the_host_refuses_state_for_anothers_actor():
    rig = Rig(Watched)
    drone = rig.host.spawn(Watched, owner=1)
    rig.step()
    rig.on(1, drone).position, rig.on(1, drone).label = [1, 0, 0], "stolen"
    datagrams, messages = rig.clients[1].send(1, 1000)
    rig.host.receive_datagram(2, datagrams[0])
    rig.host.receive_message(2, messages[0])
    assert drone.position[0] == 0 and drone.label == "" and rig.host.traffic.links()[1]["refused"] == 2


@pytest.mark.parametrize("message_delay", [0, 4])
def test_handing_over_and_back_while_moving_makes_no_jump(message_delay):
    rig = Rig(Watched, clients=3, delay=3)
    drone = rig.host.spawn(Watched, owner=1)
    rig.step(30, lambda _: owners_move(rig, [10, 0, 0]))
    rig.message_delay, offsets = message_delay, []
    for owner in (2, 1, HOST, 2, HOST, 1):
        rig.host.set_owner(drone, owner)
        for _ in range(25):
            rig.step(before=lambda _: owners_move(rig, [10, 0, 0]))
            seen = rig.clients[3].smooth(Watched, rig.now)
            offsets.append(seen["position"][0, 0] - 10 * seen.time[0])
        assert {rig.on(peer, drone).owner for peer in rig.clients} == {owner}
    assert np.abs(np.diff(offsets)).max() < 0.05 and np.ptp(offsets) < 0.15
    assert not any(rig.on(peer, drone).corrections for peer in rig.clients)


def test_a_packet_from_an_earlier_spell_of_ownership_is_refused():
    rig = Rig(Watched)
    drone = rig.host.spawn(Watched, owner=1)
    rig.settle()
    rig.on(1, drone).position, rig.on(1, drone).label = [1, 0, 0], "old"
    datagrams, messages = rig.clients[1].send(rig.tick, 1000)
    rig.host.set_owner(drone, HOST)
    drone.position = [0, 2, 0]
    rig.host.set_owner(drone, 1)
    rig.host.receive_datagram(1, datagrams[0])
    rig.host.receive_message(1, messages[0])
    rig.settle()
    for actor in (drone, rig.on(1, drone), rig.on(2, drone)):
        assert (actor.position.tolist(), actor.label) == ([0, 2, 0], "")


@pytest.mark.parametrize("seed", range(4))
def test_simultaneous_claims_get_one_winner(seed):
    rig = Rig(Watched, clients=4, delay=2, loss=0.3, seed=seed)
    drone = rig.host.spawn(Watched)
    rig.settle()
    rig.loss = 0.3
    for peer in rig.clients:
        rig.on(peer, drone).request_ownership()
    rig.step(5)
    rig.settle()
    assert [peer for peer in rig.clients if rig.on(peer, drone).is_locally_owned] == [drone.owner]
    rig.on(drone.owner, drone).release_ownership()
    rig.settle()
    assert drone.owner == HOST


def test_an_actor_is_not_claimable_by_default():
    rig = Rig(Actor)
    actor = rig.host.spawn(Actor)
    rig.step()
    rig.on(1, actor).request_ownership()
    rig.settle()
    assert actor.owner == HOST


@pytest.mark.parametrize("link", [{}, {"delay": 15, "jitter": 5, "loss": 0.25, "duplicate": 0.25}], ids=str)
def test_an_honest_owner_is_never_corrected_in_crashes_stalls_or_outages(link):
    rig = Rig(Watched, **link)
    drone = rig.host.spawn(Watched, owner=1)
    rig.step(100)
    own, velocity = rig.on(1, drone), np.zeros(3)
    for tick in range(900):
        if tick % 40 == 0:  # Top speed, turned in an instant, and pushed a metre out of the wall.
            velocity = np.random.default_rng(tick).normal(size=3)
            velocity *= Watched.max_speed / np.linalg.norm(velocity)
            own.position = own.position - velocity / Watched.max_speed
        rig.cut = {1} if 300 < tick < 450 else set()
        stall = 90 * (tick == 600)
        rig.tick += stall
        rig.step(before=lambda _, moved=velocity * (1 + stall): owners_move(rig, moved))
    rig.settle()
    assert own.corrections == 0 and drone.position == pytest.approx(own.position, abs=0.00501)


def test_a_leap_is_undone_and_never_shown():
    rig = Rig(Watched, delay=2)
    drone = rig.host.spawn(Watched, owner=1)
    rig.step(60, lambda _: owners_move(rig, [1, 0, 0]))
    rig.on(1, drone).position = [40, 0, 0]
    for _ in range(30):
        rig.step()
        assert rig.on(2, drone).position[0] < 2.1
    assert rig.on(1, drone).corrections == 1 and rig.on(1, drone).position == pytest.approx(drone.position)


def test_being_corrected_again_and_again_gains_no_ground():
    rig = Rig(Watched)
    drone = rig.host.spawn(Watched, owner=1)
    rig.step(600, lambda _: owners_move(rig, [3 * Watched.max_speed, 0, 0]))
    assert rig.on(1, drone).corrections > 10 and drone.position[0] < Watched.max_speed * (20 + 1.1)


def test_a_teleport_moves_the_owner_and_observers_do_not_glide():
    rig = Rig(Watched, delay=2)
    drone = rig.host.spawn(Watched, owner=1)
    rig.step(30, lambda _: owners_move(rig, [0, 1, 0]))
    rig.host.teleport(drone, position=[150, 0, 0])
    drawn = set()
    for _ in range(30):
        rig.step(before=lambda _: owners_move(rig, [0, 1, 0]))
        drawn |= {round(rig.clients[2].smooth(Watched, rig.now + part / 90)["position"][0, 0]) for part in range(3)}
    assert drawn == {0, 150} and rig.on(1, drone).corrections == 1 and rig.on(1, drone).position[0] == 150


def test_a_silent_owners_actor_stops_and_a_lost_owners_goes_to_the_host_and_back():
    rig = Rig(Watched)
    drone = rig.host.spawn(Watched, owner=1)
    rig.step(30, lambda _: owners_move(rig, [10, 0, 0]))
    rig.cut = {1}
    rig.step(90)
    assert rig.clients[2].smooth(Watched, rig.now)["position"][0] == pytest.approx(drone.position)
    assert rig.kill(1) == [drone] and drone.owner == HOST
    drone.position = [3, 4, 5]
    rig.join(1)
    rig.host.set_owner(drone, 1)
    rig.settle()
    assert rig.on(1, drone).is_locally_owned and rig.on(1, drone).position == pytest.approx([3, 4, 5])


def test_the_host_may_move_a_clients_pawn_from_its_input():
    class Pawn(Actor):
        position = Replicated(Vector())
        stick = Replicated(Vector(size=2), from_owner=True)

    rig = Rig(Pawn, delay=2)
    pawn, path = rig.host.spawn(Pawn, owner=1), {}
    rig.step(3)
    for tick in range(3, 200):
        rig.on(1, pawn).stick = [tick / 100, 0]
        pawn.position = path[tick] = pawn.position + np.array([pawn.stick[0], 0, 0]) / 3
        rig.step()
        assert pawn.stick[0] == pytest.approx(max(0, tick - 2) / 100, abs=0.021)
        for world in rig.clients.values() if tick > 20 else []:
            seen = world.smooth(Pawn, rig.now)
            assert seen["position"][0] == pytest.approx(path[round(seen.time[0] * 30)], abs=0.05)


def test_an_owner_that_leaves_at_the_edge_of_a_range_does_not_break_the_host():
    class Gauge(Actor):
        reading = Replicated(Vector(1.0, size=1), from_owner=True)

    rig = Rig(Gauge)
    gauge = rig.host.spawn(Gauge, owner=1)
    for reading in (1, 2**31 - 1):
        rig.step()
        rig.on(1, gauge).reading = [reading]
    rig.step(1)
    rig.cut = {1}
    rig.step(5)
    rig.kill(1)
    rig.settle()
    assert rig.on(2, gauge).reading == 2**31 - 1


def test_a_new_owner_that_missed_a_teleport_does_not_take_it_for_speed():
    rig = Rig(Watched, delay=3)
    drone = rig.host.spawn(Watched)
    rig.step(30, lambda _: owners_move(rig, [0, 1, 0]))
    rig.loss = 1.0
    rig.host.teleport(drone, position=[150, 0, 0])
    rig.step(3, lambda _: owners_move(rig, [0, 1, 0]))
    rig.loss = 0.0
    rig.host.set_owner(drone, 1)
    rig.settle()
    assert rig.on(1, drone).corrections == 0 and drone.position[0] == 150
