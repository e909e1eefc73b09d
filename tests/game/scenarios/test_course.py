import numpy as np
import pytest

from digital_battle.game.scenarios import pack, unpack
from digital_battle.game.session.launching import Launch


@pytest.mark.parametrize("name", ["lesson", "race"])
def test_the_built_in_pilot_finishes_no_sooner_than_its_speed_allows(name):
    session = Launch().run(name, link="delay=50ms,loss=0.05")
    session.run()
    report, scenario = session.report(), session.referee.scenario
    length = np.linalg.norm(np.diff(scenario.centres, axis=0), axis=1).sum()
    assert report["outcome"] == "won"
    assert 0.85 * length / scenario.vehicles["drone"].cruise_speed < report["metrics"]["best_time_s"] < 120


def test_only_a_path_through_the_opening_passes_a_hoop():
    race = unpack(pack("race"))  # its first hoop is 20 m north, 4 m up, and faces north

    def passing(start, end):
        return race.passing(0, np.array(start), np.array(end), np.zeros(3))

    assert passing((2, 19, 4), (2, 23, 4)) == pytest.approx(0.25)
    assert passing((3, 19, 4), (3, 23, 4)) is None
    assert passing((0, 18, 4), (0, 19.9, 4)) is None
    assert passing((0, 40, 4), (0, 0, 4)) is None  # a respawn
