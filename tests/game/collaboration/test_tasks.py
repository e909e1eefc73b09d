"""The task protocol, among robots whose clocks disagree, on a network that loses, repeats and delays."""

import heapq
import itertools
import json
from collections import defaultdict
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from digital_battle.game.collaboration import Bus, State, Tasks
from digital_battle.game.collaboration.protocol import LEASE, REQUESTER, RESPONDER
from digital_battle.game.collaboration.roles import Requester, Responder
from digital_battle.game.collaboration.tasks import MAX_OFFERS, MAX_REQUESTS

STEP = 0.1


class Team:
    """`boss`, and workers who bid their own number."""

    def __init__(self, workers=2, seed=0, loss=0.0, repeat=0.0, delay=0.0):
        self.dice, self.loss, self.repeat, self.delay = Random(seed), loss, repeat, delay
        self.now, self.flying, self.order, self.said, self.dead = 0.0, [], itertools.count(), [], set()
        self.robots = []
        self.boss, *self.workers = (self.add(name) for name in ["boss", *(f"w{n}" for n in range(workers))])

    def add(self, name):
        start, rate = self.dice.uniform(0, 1000), self.dice.uniform(0.97, 1.03)
        self.robots.append(Tasks(Bus(lambda: start + rate * self.now, self.post), name))
        return self.robots[-1]

    def post(self, topic, text):
        self.said.append((topic, json.loads(text)))
        for robot in self.robots:
            for _ in range(1 + (self.dice.random() < self.repeat)):
                if self.dice.random() >= self.loss:
                    arrival = self.now + self.delay * self.dice.random() ** 4  # most are quick, and a few very late
                    heapq.heappush(self.flying, (arrival, next(self.order), robot, topic, text))
        return True

    def run(self, seconds, behave=None):
        for _ in range(round(seconds / STEP)):
            self.now += STEP
            while self.flying and self.flying[0][0] <= self.now:
                _, _, robot, topic, text = heapq.heappop(self.flying)
                robot.bus.deliver(topic, text)
            for robot in self.robots:
                if robot not in self.dead:
                    robot.update()
                    (behave or self.volunteer)(robot)
            held = [robot.held.id for robot in self.robots if robot.held]
            assert len(held) == len(set(held)), f"two holders at {self.now:.1f} s"

    def volunteer(self, robot):
        for task in robot.offers():
            robot.bid(task, self.robots.index(robot))


def test_the_tables_are_unambiguous_and_every_action_exists():
    for rules, side in ((REQUESTER, Requester), (RESPONDER, Responder)):
        assert len(side.rules) == sum(len(states) for states, *_ in rules)
        assert all(hasattr(side, f"_{action}") for *_, action in rules if action)
    assert {after for side in (Requester, Responder) for after, _ in side.rules.values()} == set(State)


def test_the_lowest_bid_wins_and_the_pair_talks_on_its_own_topic_until_done():
    team = Team()
    task = team.boss.request("fetch", {"what": "tea"})
    team.run(2)
    cheap, dear = team.workers
    assert (task.holder, cheap.held.details, dear.held) == ("w0", {"what": "tea"}, None)
    team.boss.describe(task, {"what": "coffee"})
    cheap.report({"cups": 1})
    team.run(3 * LEASE)
    assert (cheap.held.details, task.progress) == ({"what": "coffee"}, {"cups": 1})
    assert [task.topic in robot.bus.topics for robot in team.robots] == [True, True, False]
    cheap.finish({"spilt": False})
    team.run(1)
    assert (task.state, task.result) == ("done", {"spilt": False})
    assert all(list(robot.bus.topics) == ["tasks"] and robot.completed == 1 for robot in team.robots)
    assert {note["type"] for topic, note in team.said if topic != "tasks"} == {"progress", "award"}


def test_a_one_shot_task_never_leaves_the_public_topic():
    team = Team()
    task = team.boss.request("beep", one_shot=True)
    team.run(20)
    team.workers[0].finish()
    team.run(1)
    assert task.state == "done" and {topic for topic, _ in team.said} == {"tasks"}


@pytest.mark.parametrize("one_shot", [False, True])
def test_a_dead_holder_is_replaced_after_its_lease_and_not_before(one_shot):
    team = Team()
    task = team.boss.request("fetch", one_shot=one_shot, lease=8)
    team.run(1.2)
    team.dead.add(team.workers[0])
    team.run(7)
    assert task.holder == "w0"
    team.run(4)
    assert task.holder == "w1" and team.workers[1].held


def test_giving_up_hands_over_at_once():
    team = Team()
    task = team.boss.request("fetch")
    team.run(2)
    team.workers[0].give_up()
    team.dead.add(team.workers[0])
    team.run(1.2)
    assert task.holder == "w1"


def test_cancelling_and_timing_out_stop_the_holder():
    team = Team()
    cancelled, late = team.boss.request("a"), team.boss.request("b", timeout=6)
    team.run(4)
    assert all(worker.held for worker in team.workers)
    team.boss.cancel(cancelled)
    team.run(3)
    assert (cancelled.state, late.state) == ("cancelled", "expired")
    assert not any(worker.held or worker.others() for worker in team.workers)


def test_the_tasks_of_a_dead_requester_are_dropped():
    team = Team()
    team.boss.request("fetch")
    team.run(2)
    team.dead.add(team.boss)
    team.run(LEASE + 1)
    assert not team.workers[0].held
    team.run(6)
    assert not any(worker.others() for worker in team.workers)


def test_a_latecomer_learns_who_holds_what():
    team = Team()
    team.boss.request("fetch")
    team.run(3)
    late = team.add("late")
    team.run(1.5)
    assert [(task.state, task.holder) for task in late.others()] == [("taken", "w0")]


@settings(max_examples=80)
@given(st.integers(0, 2**32), st.floats(0, 0.6), st.floats(0, 0.5), st.sampled_from([0.3, 3.0, 12.0, 40.0]))
def test_a_task_has_at_most_one_holder_and_all_are_done_once_the_network_heals(seed, loss, repeat, delay):
    team = Team(3, seed, loss, repeat, delay)
    dice, tasks, finished = team.dice, [], defaultdict(set)

    def finish(robot):
        if robot.held:
            finished[robot.held.id].add(robot.name)
            robot.finish({"by": robot.name})

    def erratic(robot):
        team.volunteer(robot)
        roll = dice.random()
        if roll < 0.01 and len(tasks) < 8:
            tasks.append(robot.request("job", one_shot=dice.random() < 0.3, lease=dice.choice([2, 5])))
        elif 0.1 < roll < 0.11:
            robot.give_up()
        elif 0.2 < roll < 0.205:
            finish(robot)
        elif 0.3 < roll < 0.302 and robot.requests():
            robot.cancel(robot.requests()[0])

    for _ in range(6):
        team.dead = {robot for robot in team.robots if dice.random() < 0.2}  # stalled, to wake up later
        team.run(dice.uniform(2, 14), erratic)
    team.dead, team.loss, team.delay = set(), 0, 0
    team.run(45, lambda robot: (team.volunteer(robot), finish(robot)))
    assert all(task.state in ("done", "cancelled") for task in tasks)
    assert all(task.result["by"] in finished[task.id] for task in tasks if task.state == "done")


field = (
    st.none() | st.booleans() | st.integers(-2, 3) | st.floats(allow_nan=False) | st.sampled_from(["boss", "w0", []])
)
KEYS = ["from", "round", "stamp", "cost", "to", "lease", "holder", "details", "outcome", "progress", "one_shot", "task"]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 99), st.dictionaries(st.sampled_from(KEYS), field, max_size=2)), max_size=12))
def test_no_mangled_message_raises(mangling):
    team = Team()
    team.boss.request("fetch")
    team.run(2.5)
    team.workers[0].finish()
    team.boss.request("fetch")
    team.run(1)
    for index, changes in mangling:
        team.workers[1].bus.publish("tasks", team.said[index % len(team.said)][1] | changes)
        team.run(0.3)
    assert all(json.dumps(robot.summary(), allow_nan=False) for robot in team.robots)


def test_unknown_tasks_and_other_chatter_are_counted_and_dropped():
    team = Team(1)
    team.post("tasks", b'{"type": "award", "task": "ghost", "round": 1, "from": "x", "to": "w0", "stamp": 1}')
    team.post("tasks", b'["hello"]')
    for number in range(MAX_OFFERS + 3):
        team.post("tasks", b'{"type": "request", "task": "t%d", "round": 1, "from": "x", "kind": "spam"}' % number)
    team.run(0.2, lambda robot: None)
    assert team.workers[0].bus.dropped == {"unknown_task": 1, "not_a_task_message": 1, "too_many_tasks": 3}


def test_plain_data_calls_drive_the_protocol_and_bad_ones_say_why():
    team = Team(1)
    id, (worker,) = team.boss.call({"op": "request", "kind": "fetch"}), team.workers
    team.run(2, lambda robot: robot is worker and robot.call({"op": "bid", "task": id, "cost": 2}))
    assert worker.summary()["held"] == id
    for call, complaint in [
        ({"op": "finsh"}, "Did you mean 'finish'"),
        ({"op": "finish", "result": [1]}, "must be a dict"),
        ({"op": "report", "progress": {"x": "x" * 4000}}, "at most 3,072 bytes"),
        ({"op": "cancel", "task": id}, "Only boss"),
        ({"op": "bid", "task": id, "cost": float("nan")}, "cost must be a number"),
        ({"op": "request"}, "'kind'"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            worker.call(call)
    with pytest.raises(ValueError, match=f"at most {MAX_REQUESTS} requests"):
        for _ in range(MAX_REQUESTS):
            team.boss.request("more")
