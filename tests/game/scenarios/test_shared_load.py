import pytest

from digital_battle.game.session.launching import Launch

LINK = "delay=50ms,loss=0.05"


def play(duration, *changes):
    session = Launch(duration=duration, changes=list(changes)).run("shared-load", 3, LINK)
    session.run()
    return session.report()


def test_three_players_win_and_the_load_keeps_within_2_cm_of_one_process():
    report = play(120)
    assert report["outcome"] == "won" and report["metrics"]["crate_to_rover_m"] < 0.5
    assert 0 < report["metrics"]["load_error_rms_m"] < 0.02


def test_the_error_measure_shows_up_kinematic_proxies():
    assert play(8, "method=proxy")["metrics"]["load_error_rms_m"] > 0.2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("route=[[0,0]]", "route"),
        ("route=[[0,0],[0,0]]", "follows itself"),
        ("roles.drone.seats=5", "up to four drones"),
        ("roles.crate.seats=1", "one crate"),
        ("roles.rover.vehicle=crate", "exactly these roles"),
        ("wind.gust=1", "Did you mean 'gusts'"),
    ],
)
def test_a_bad_setting_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        play(1, change)
