import numpy as np
import pytest
from replication_rig import Drone, Rig

from digital_battle.net.replication import Actor, Int, Replicated, Vector
from digital_battle.net.replication.limits import MAX_KNOWN, MAX_OWNED


class Pebble(Actor):
    net_cull_distance = 60.0
    position = Replicated(Vector(size=2))


def test_the_grid_loads_what_a_search_of_every_actor_would():
    rig, random = Rig(Drone, Pebble, clients=6), np.random.default_rng(1)
    rig.host.spawn_many(Drone, 1500, position=random.uniform(-900, 900, (1500, 3)) * [1, 1, 0.1])
    rig.host.spawn_many(Pebble, 3000, position=random.uniform(-900, 900, (3000, 2)))
    eyes = {peer: random.uniform(-800, 800, (peer // 2 + 1, 3)) * [1, 1, 0.1] for peer in rig.clients}
    for peer, places in eyes.items():
        rig.host.set_viewpoint(peer, places[0])
        rig.host.spawn_many(Drone, len(places) - 1, owner=peer, position=places[1:])
    rig.settle()
    for peer, world in rig.clients.items():
        for cls, size in ((Drone, 3), (Pebble, 2)):
            table = rig.host.table(cls)
            distances = np.linalg.norm(table["position"][:, None] - eyes[peer][:, :size], axis=2).min(axis=1)
            assert set(world.table(cls).ids) == set(table.ids[distances <= cls.net_cull_distance]) != set()


def test_three_tiers_with_no_flicker_at_their_edges():
    rig = Rig(Drone, clients=1)
    rig.host.spawn(Drone, owner=1)
    other, world, tiers = rig.host.spawn(Drone, position=[400, 0, 0]), rig.clients[1], []
    for centre in (400, 200, 50, 120, 400):
        for tick in range(90):
            other.position = [centre + 4 * (-1) ** (tick // 11), 0, 0]
            rig.step()
            hot = dict(zip(world.table(Drone).ids.tolist(), world.hot(Drone).tolist(), strict=True))
            tier = {None: "unloaded", False: "known", True: "hot"}[hot.pop(other.id, None)]
            tiers += [tier] * (tiers[-1:] != [tier])
            assert list(hot.values()) == [True]
    assert tiers == ["unloaded", "known", "hot", "known", "unloaded"]


def test_always_relevant_and_owner_only_classes():
    class Beacon(Drone):
        always_relevant = True

    class Score(Actor):
        points = Replicated(Int())

    class Diary(Actor):
        only_relevant_to_owner = True

    def loaded(peer):
        return {type(actor) for actor in rig.clients[peer].actors(Actor)}

    rig = Rig(Drone, Beacon, Score, Diary)
    for peer in rig.clients:
        rig.host.set_viewpoint(peer, [9000, 0, 0])
    *_, diary = (rig.host.spawn(cls, owner=int(cls is Diary)) for cls in (Drone, Beacon, Score, Diary))
    rig.step()
    assert (loaded(1), loaded(2)) == ({Beacon, Score, Diary}, {Beacon, Score})
    rig.host.set_owner(diary, 2)
    rig.step()
    assert (loaded(1), loaded(2)) == ({Beacon, Score}, {Beacon, Score, Diary})


def test_a_spectator_with_no_viewpoint_sees_everything_and_a_spawn_shows_at_once():
    rig = Rig(Drone)
    rig.host.spawn_many(Drone, 100, position=np.full((100, 3), 5000.0))
    rig.host.set_viewpoint(2, [0, 0, 0])
    rig.step(3)
    near, far = rig.host.spawn(Drone, position=[10, 0, 0]), rig.host.spawn(Drone, position=[1000, 0, 0])
    rig.step()
    assert len(rig.clients[1].table(Drone)) == 102 and rig.on(2, near) and not rig.on(2, far)


def test_a_far_actor_is_sent_less_often():
    class Kite(Drone):
        net_cull_distance = 2000.0

    rig = Rig(Kite)
    rig.host.set_viewpoint(1, [0, 0, 0])
    rig.host.set_viewpoint(2, [1000, 0, 0])
    kite = rig.host.spawn(Kite)
    rig.step(300, lambda time: setattr(kite, "position", [np.sin(3 * time), np.cos(3 * time), 0]))
    near, far = (world.traffic.actors()[0]["updates_received"] for world in rig.clients.values())
    assert far < near / 2


def test_a_crowd_past_the_limit_leaves_room_for_ones_own_actors():
    rig = Rig(Pebble, clients=1)
    rig.host.spawn_many(Pebble, MAX_KNOWN + 10)
    rig.step()
    own = rig.host.spawn(Pebble, owner=1)
    rig.step()
    assert len(rig.clients[1].table(Pebble)) == MAX_KNOWN - MAX_OWNED + 1 and rig.on(1, own)
    with pytest.raises(ValueError, match="at most 4,096"):
        rig.host.spawn_many(Pebble, MAX_OWNED, owner=1)
