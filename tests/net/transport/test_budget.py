"""A host with far more state than the link can carry."""

import numpy as np
import pytest
from arena import Arena, Pawn, Rules, calls

from digital_battle.net import Link


class Crowd(Rules):
    """Two thousand pawns that never stop jostling."""

    def start_match(self):
        super().start_match()
        self.host.world.spawn_many(Pawn, 2000)
        self.random = np.random.default_rng(0)

    def tick(self, tick):
        table = self.host.world.table(Pawn)
        table["position"][table.owned] += self.random.normal(0, 0.1, (table.owned.sum(), 3))


def crowded(link, **options):
    arena = Arena(rules=Crowd(), **options)
    ada = arena.join(link="delay=50ms")
    arena.play(ada)
    arena.run(2)
    arena.driver.set_link(ada, Link.parse(link))
    arena.run(10)
    return arena, ada


def bytes_a_second(arena):
    return np.mean(arena.host.trace.connections()[0]["seconds"]["bytes_sent"][-6:-1])


def rpc_round_trips(arena, ada):
    times = []
    for number in range(20):
        asked = arena.driver.now()
        ada.controller.pawn.report(0, number)
        arena.wait(lambda number=number: len(calls(ada.world, "confirm")) > number)
        times.append(arena.driver.now() - asked)
        arena.run(0.2)
    return times


def test_a_clean_link_carries_the_bandwidth_asked_for_and_no_more():
    arena, _ = crowded("delay=50ms", bandwidth=50_000)
    assert bytes_a_second(arena) == pytest.approx(50_000, rel=0.05)


@pytest.mark.parametrize(("loss", "seconds"), [(0.05, 0.3), (0.2, 0.7)])
def test_state_gives_way_to_rpcs_under_loss(loss, seconds):
    arena, ada = crowded(f"delay=50ms,loss={loss}")
    assert np.mean(rpc_round_trips(arena, ada)) < seconds
    assert 5_000 < bytes_a_second(arena) < 80_000


def test_state_backs_off_until_a_narrow_links_queue_is_gone():
    arena, ada = crowded("delay=50ms,bandwidth=30kB/s")
    assert np.mean(rpc_round_trips(arena, ada)) < 0.35  # a full queue would add a second
    assert 15_000 < bytes_a_second(arena) < 31_000


def test_the_budget_recovers_with_the_link():
    arena, ada = crowded("delay=50ms,bandwidth=10kB/s", bandwidth=50_000)
    arena.driver.set_link(ada, Link(delay=0.05))
    arena.run(20)
    assert bytes_a_second(arena) > 45_000
