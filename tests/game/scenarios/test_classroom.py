from itertools import combinations

import numpy as np
import pytest

from digital_battle.game.session.actors import Avatar, Person
from digital_battle.game.session.launching import Launch


@pytest.mark.parametrize(("link", "bound"), [("", 0.05), ("delay=50ms,loss=0.05", 0.15)])
def test_everyone_moves_and_is_drawn_truly_within_the_bandwidth(link, bound):
    session = Launch(duration=20).run("classroom", link=link)
    session.driver.run(until=lambda: len(session.matches) == 16 and session.matches[0].time > 15)
    for match in session.matches[1:]:
        assert np.linalg.norm(match.own.velocity) > 3
        assert (len(match.world.table(Avatar)), len(match.world.table(Person))) == (15, 20)
    assert sum(match.own.position[0, 2] > 5 for match in session.matches[1:]) == 8
    session.run()
    metrics = session.report()["metrics"]
    assert 0 < metrics["remote_error_p99_m"] <= bound
    assert metrics["remote_trail_max_s"] <= 0.1 + (0.1 if link else 0) + 1e-3
    assert metrics["client_kb_per_s_median"] <= 4 and metrics["client_kb_per_s_peak"] <= 12.5


def test_a_class_may_have_no_rovers():
    session = Launch(duration=0.1, changes=["roles.rover.seats=0", "roles.rover.at_least=0"]).run("classroom", 1)
    session.run()
    assert session.report()["metrics"]["vehicles"] == 8


def test_no_two_rovers_share_a_start_in_whatever_order_players_come():
    session = Launch(changes=["roles.drone.at_least=0", "roles.rover.at_least=0"]).run("classroom", 0)
    session.driver.run(until=lambda: session.matches)
    avatars = [session.referee.spawn(role) for role in ["rover", *["drone"] * 6, *["rover"] * 6]]
    assert min(np.linalg.norm(a.position - b.position) for a, b in combinations(avatars, 2)) > 3
