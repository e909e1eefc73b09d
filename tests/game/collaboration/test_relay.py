"""The default carrier, and none."""

import pytest
from carried import CarrierTests, Room

from digital_battle.game.session.launching import Launch


class TestSession(CarrierTests):
    bus = "session"


def test_a_player_who_drops_and_comes_back_is_on_the_bus_again():
    room = Room("session", None)
    ada, bo, _ = room.brains
    room.tune("chat", [ada], [bo])
    before = bo.bus
    room.driver.outage(room.players[1].client, 12)
    room.until(lambda: bo.bus is not before)
    room.tune("chat", [ada, bo], [ada, bo])
    assert len(room.referee.scenario.switchboard.carrier.wanted) == 2


def test_with_no_bus_nothing_is_heard():
    room = Room("none", None)
    ada = room.brains[0]
    ada.bus.subscribe("chat")
    assert not ada.bus.publish("chat", "hello")
    room.driver.run(seconds=1)
    assert not ada.heard


def test_an_unknown_bus_is_named():
    with pytest.raises(ValueError, match=r"Unknown bus 'dss'\. Did you mean 'dds'"):
        Launch(changes=["bus=dss"]).run("free-flight")
