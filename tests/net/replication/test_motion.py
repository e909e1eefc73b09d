"""What an observer draws, against the path that the owner really took."""

import math

import numpy as np
import pytest
from replication_rig import Drone, Rig, about, degrees_between

from digital_battle.net.replication import Actor, Dormancy, Replicated, Vector


def circle(time):
    """10 m/s and 5 m/s² on a level circle, with a bob."""
    return np.array([20 * math.cos(time / 2), 20 * math.sin(time / 2), 10 + math.sin(time)])


def fly(rig, path, seconds, turn=lambda time: about([0, 0, 1], time / 2)):
    """Client 1 flies a drone. Gives the instants, positions and rotations that client 2 draws, twice a tick."""
    drone = rig.host.spawn(Drone, owner=1, position=path(0), rotation=turn(0))
    while not (rig.on(1, drone) and rig.on(2, drone)):
        rig.step()
    start, drawn = rig.now, []

    def move(time):
        rig.on(1, drone).position, rig.on(1, drone).rotation = path(time - start), turn(time - start)

    for _ in range(seconds * rig.rate):
        rig.step(before=move)
        for now in (rig.now, rig.now + 0.5 / rig.rate):
            sample = rig.clients[2].smooth(Drone, now)
            assert now - sample.time[0] <= 0.1 + 2 * rig.delay / rig.rate + 0.02
            drawn.append((sample.time[0] - start, sample["position"][0], sample["rotation"][0]))
    return [np.array(column) for column in zip(*drawn[4 * rig.rate :], strict=True)]


@pytest.mark.parametrize(
    ("link", "bound"), [({}, 0.05), ({"rate": 150}, 0.05), ({"delay": 2, "loss": 0.05}, 0.15)], ids=str
)
def test_an_observer_draws_the_owners_path_without_jumps(link, bound):
    rig = Rig(Drone, **link)
    times, positions, rotations = fly(rig, circle, 20)
    errors = positions - [circle(time) for time in times]
    assert np.quantile(np.linalg.norm(errors, axis=1), 0.99) < bound
    assert np.linalg.norm(np.diff(errors, axis=0), axis=1).max() < 2 * bound
    assert (np.diff(times) > 0).all()
    assert degrees_between(rotations, np.array([about([0, 0, 1], time / 2) for time in times])).max() < 3


@pytest.mark.parametrize("axis", [[1, 0, 0], [1, 2, 0.05], [1, 1, 1]])
def test_a_tumbling_actor_is_drawn_right_while_upside_down(axis):
    times, _, rotations = fly(Rig(Drone), circle, 10, turn=lambda time: about(axis, 4 * time))
    assert degrees_between(rotations, np.array([about(axis, 4 * time) for time in times])).max() < 8


def test_a_sample_has_the_velocity_and_extrapolates_to_the_present():
    rig = Rig(Drone, delay=2)
    fly(rig, lambda time: np.array([12.0, -5.0, 0.0]) * time, 3)
    sample, truth = rig.clients[2].sample(Drone, rig.now), rig.clients[1].table(Drone)["position"]
    assert sample.velocity[0] == pytest.approx([12, -5, 0], abs=0.2)
    assert sample["position"] == pytest.approx(truth, abs=0.05)


def test_an_actor_that_sets_off_after_a_long_rest_does_not_creep_beforehand():
    def path(time):
        return np.array([10 * max(0, time - 6), 0, 0])

    times, positions, _ = fly(Rig(Drone), path, 8, turn=lambda time: [1, 0, 0, 0])
    assert positions == pytest.approx(np.array([path(time) for time in times]), abs=0.05)


def test_motion_below_the_send_threshold_keeps_a_bounded_error():
    def path(time):
        return np.array([0.004 * time, 0.03 * time, 0])

    times, positions, _ = fly(Rig(Drone, loss=0.1), path, 60, turn=lambda time: [1, 0, 0, 0])
    assert np.abs(positions - [path(time) for time in times]).max() < 0.04


def updates(world):
    return sum(row["updates_sent"] for row in world.traffic.actors())


def test_the_rate_rises_with_motion_from_nothing_to_every_tick():
    def rate_for(path):
        rig = Rig(Drone, clients=1, rate=150)
        drone = rig.host.spawn(Drone, position=path(0))
        rig.step(300, lambda time: setattr(drone, "position", path(time)))
        return updates(rig.host) / 2

    still, straight = rate_for(lambda time: [1, 2, 3]), rate_for(lambda time: [time, 0, 0])
    curved, shaking = rate_for(circle), rate_for(lambda time: [round(time * 150) % 2, 0, 0])
    assert still == 0 < straight < curved < 149 < shaking <= 150


def test_an_owner_sends_more_often_for_more_observers():
    def sent(clients):
        rig = Rig(Drone, clients=clients)
        drone = rig.host.spawn(Drone, owner=1, position=circle(0))
        rig.step()
        rig.step(150, lambda time: setattr(rig.on(1, drone), "position", circle(time)))
        return updates(rig.clients[1])

    assert sent(1) < sent(2) < sent(8)


def test_update_frequency_caps_the_rate():
    class Slow(Drone):
        net_update_frequency = 5

    rig = Rig(Slow, clients=1)
    slow = rig.host.spawn(Slow)
    rig.step(60, lambda time: setattr(slow, "position", [rig.random.random(), 0, 0]))
    assert updates(rig.host) == 10


def test_a_full_link_keeps_its_budget_shares_by_priority_and_starves_nobody():
    class Urgent(Drone):
        net_priority = 4.0

    rig, random = Rig(Drone, Urgent, clients=1, delay=1), np.random.default_rng(0)
    for cls in (Drone, Urgent):
        rig.host.spawn_many(cls, 50)
    rig.step(3)
    rig.budget = 100
    rig.bytes_to.clear()

    def shake(time):
        for cls in (Drone, Urgent):
            rig.host.table(cls)["position"][:] = random.normal(size=(50, 3))

    rig.step(600, shake)
    assert 0.9 * 60_000 < rig.bytes_to[1] < 1.005 * 60_000
    counts = {
        cls: [r["updates_sent"] for r in rig.host.traffic.actors() if r["class"] == cls] for cls in ("Drone", "Urgent")
    }
    assert min(counts["Drone"]) > 0.8 * max(counts["Drone"])
    assert np.mean(counts["Urgent"]) / np.mean(counts["Drone"]) == pytest.approx(4, rel=0.2)
    rig.settle()
    for cls in (Drone, Urgent):
        assert rig.clients[1].table(cls)["position"] == pytest.approx(rig.host.table(cls)["position"], abs=0.00501)


@pytest.mark.parametrize("seed", range(5))
def test_the_last_state_arrives_through_heavy_loss_and_holds_still(seed):
    rig = Rig(Drone, delay=2, loss=0.5, seed=seed)
    fly(rig, lambda time: circle(min(time, 3)), 12, turn=lambda time: [1, 0, 0, 0])
    assert rig.clients[2].sample(Drone, rig.now + 100)["position"][0] == pytest.approx(circle(3), abs=0.00501)


@pytest.mark.parametrize("start", [2**15 - 20, 2**16 - 20, 2**31 - 20, 2**32 - 20])
def test_ticks_pass_any_power_of_two_and_an_actor_may_idle_for_longer(start):
    rig = Rig(Drone, tick=start)
    times, positions, _ = fly(rig, circle, 3)
    assert positions == pytest.approx(np.array([circle(time) for time in times]), abs=0.05)
    rig.settle()
    rig.tick += start
    rig.step()
    rig.clients[1].actors(Drone)[0].position = [1, 2, 3]
    rig.settle()
    assert rig.clients[2].smooth(Drone, rig.now)["position"][0] == pytest.approx([1, 2, 3])


def test_packet_numbers_wrap():
    rig = Rig(Drone, clients=1, delay=1, loss=0.1)
    drone = rig.host.spawn(Drone)
    rig.step(70_000, lambda time: rig.host.table(Drone)["position"].fill(rig.tick % 2))
    assert updates(rig.host) > 2**16
    drone.position = [4, 5, 6]
    rig.settle()
    assert rig.on(1, drone).position == pytest.approx([4, 5, 6])


def test_state_resumes_after_an_outage_longer_than_the_window():
    rig = Rig(Drone, rate=150, delay=3)
    drone = rig.host.spawn(Drone, owner=1, position=circle(0))
    rig.settle()
    for cut, ticks in (({1, 2}, 1500), ({2}, 1500), (set(), 60)):
        rig.cut = cut
        rig.step(ticks, lambda time: setattr(rig.on(1, drone), "position", circle(time) + rig.tick % 2 / 20))
    assert rig.clients[2].sample(Drone, rig.now - 0.1)["position"][0] == pytest.approx(circle(rig.now - 0.1), abs=0.1)


def test_a_dormant_actor_changes_only_when_flushed():
    class Door(Actor):
        net_dormancy = Dormancy.DORMANT
        position = Replicated(Vector())

    rig = Rig(Door)
    door = rig.host.spawn(Door, position=[1, 1, 1])
    rig.settle()
    door.position = [2, 2, 2]
    rig.settle()
    assert rig.on(1, door).position[0] == 1
    door.flush_net_dormancy()
    rig.settle()
    assert rig.on(1, door).position[0] == 2
    door.set_net_dormancy(Dormancy.AWAKE)
    rig.settle()
    door.position = [3, 3, 3]
    rig.settle()
    assert rig.on(1, door).position[0] == 3
