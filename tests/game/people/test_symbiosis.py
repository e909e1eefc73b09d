"""Whole sessions on the virtual clock."""

import json
import math

import numpy as np
import pytest
from pytest import approx

from digital_battle.game.brains.manual import ManualBrain
from digital_battle.game.people.console import Order
from digital_battle.game.people.handling import load_of
from digital_battle.game.people.navigation import KEEP_CLEAR
from digital_battle.game.people.presence import Presence
from digital_battle.game.scenarios import pack, unpack
from digital_battle.game.session.actors import Avatar
from digital_battle.game.session.launching import Launch

SMALL = ["map=flat", "supplies=1", "distance=[25,30]", "time_limit=150"]


class Field:
    """A session in which the test gives the person's orders, as their window would."""

    def __init__(self, *changes, link=""):
        self.session = Launch(brain=ManualBrain(), changes=[*SMALL, *changes]).run("symbiosis", 1, link)
        self.until(lambda: self.session.players[0].match and self.session.players[0].match.pilots)
        self.wait(1)
        self.match, self.host = self.session.players[0].match, self.session.referee.match
        self.person = next(iter(self.match.pilots.values())).brain

    def wait(self, seconds):
        self.session.driver.run(seconds=seconds)

    def until(self, condition):
        for _ in range(600):
            if condition():
                return
            self.wait(0.1)
        raise AssertionError("it never happened")

    def order(self, *order):
        self.person.console.orders.append(Order(*order))
        self.wait(1.5)

    def avatar(self, seat):
        return next(avatar for avatar in self.host.world.actors(Avatar) if avatar.seat == seat)

    def place(self, seat):
        return self.avatar(seat).position

    def teleport(self, goal):
        while math.dist(here := self.place("person")[:2], goal) > 0.1:
            self.order("teleport", "", (*(here + (goal - here) * min(1, 15 / math.dist(here, goal))).tolist(), 0.0))


def test_the_dry_run_is_won_with_no_participant(command, tmp_path):
    process = command("run", "symbiosis", "--json", "result.json")
    assert process.wait() == 0, process.stderr.read()
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["outcome"] == "won" and result["metrics"]["supplies_recovered"] == 2


def test_the_team_wins_from_three_machines_over_a_bad_link():
    session = Launch(changes=[*SMALL, "autonomy=full"]).run("symbiosis", 3, "loss=0.05,delay=100ms")
    session.run()
    assert session.report()["outcome"] == "won"
    assert session.report()["metrics"]["closest_approach_m"] > KEEP_CLEAR - 0.5


def test_a_crate_is_lifted_carried_through_a_teleport_handed_over_and_delivered():
    field = Field(link="delay=100ms")
    field.order("grab")
    assert field.session.picture().status == "There is no crate within reach."
    field.order("teleport", "", (100.0, 0.0, 0.0))
    assert field.session.picture().status == "That is too far to teleport."

    field.teleport(field.place("supply")[:2] - (1.2, 0))
    field.order("grab")
    goal = field.place("person")[:2] * 0.7
    field.teleport(goal)
    assert field.place("person") == approx([*goal, 0.85], abs=0.05)
    assert field.place("supply") - field.place("person") == approx([0.44, 0, 0.1], abs=0.03)
    field.order("grab")
    assert field.place("supply")[2] == approx(0.15, abs=0.02)

    field.order("grab")
    assert "Hand over crate" in [tool.label for tool in field.session.picture().tools]
    field.order("hand-over", "rover")
    field.until(lambda: load_of(field.host.world, field.avatar("rover").id))
    field.wait(2)
    assert field.place("supply") - field.place("rover") == approx([0, 0, 0.32], abs=0.04)
    field.until(lambda: field.session.referee.results)
    assert field.session.report()["outcome"] == "won"


def test_called_robots_stop_clear_of_the_person_and_a_new_order_replaces_the_last():
    field = Field()
    field.teleport(np.array([-12.0, 4.0]))
    field.order("send", "rover", (40.0, 0.0, 0.0))
    for robot in ("scout", "rover"):
        field.order("call", robot)
    field.until(lambda: field.session.picture().reports == ("Scout: done", "Rover: done"))
    field.wait(2)
    for robot in ("scout", "rover"):
        assert KEEP_CLEAR - 0.2 < math.dist(field.place(robot)[:2], field.place("person")[:2]) < 5.5


def test_in_manual_no_robot_answers_a_sending_and_odd_tasks_are_ignored():
    field = Field("autonomy=manual")
    start = field.place("scout")
    field.order("send", "scout", (20.0, 0.0, 0.0))
    tasks = next(iter(field.match.pilots.values())).senses.tasks
    for details in ({"robot": "scout", "person": "me"}, {"robot": 3}, {"robot": "scout", "person": 10**15}):
        tasks.request("take-over", details)
    field.wait(6)
    assert field.session.picture().reports[0] == "Scout: not answering"
    assert field.place("scout") == approx(start, abs=0.01)
    assert not any(pilot.failure for pilot in field.host.pilots.values())


def test_others_see_a_stand_ins_head_and_hands_and_brains_can_sense_people():
    session = Launch(role="rover", duration=1, changes=SMALL).run("symbiosis", 1)
    session.run()
    bodies, match = session.picture().bodies, session.players[0].match
    assert bodies.position[bodies.kinds.index("head")] == approx([0, 0, 1.62], abs=0.02)
    assert bodies.kinds.count("hand") == 2 and len(match.world.actors(Presence)) == 1
    assert next(iter(match.pilots.values())).senses.read("people") == approx(np.array([[0, 0, 0.85]]), abs=0.02)


def test_running_out_of_time_loses():
    session = Launch(changes=[*SMALL, "time_limit=1.01"]).run("symbiosis", 1)
    session.run()
    assert session.report()["outcome"] == "lost"


@pytest.mark.parametrize(
    ("changes", "message"),
    [(["roles.person.vehicle=rover"], "person .a walker."), (["distance=[12,12]", "supplies=12"], "room for only")],
)
def test_settings_that_cannot_be_played_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        unpack(pack("symbiosis", ["map=flat", *changes]))
