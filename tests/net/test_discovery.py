import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digital_battle.net import GameState, Listing, PlayerState, Stage
from digital_battle.net.discovery import describe, read_listing

LAN = Path(__file__).parents[1] / "lan.py"


@pytest.fixture
def start():
    started = []

    def run(space, *arguments):
        command = [*space.prefix, sys.executable, LAN, *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


def cable(left, right, subnet):
    """Join two namespaces, as 10.subnet.0.1 and 10.subnet.0.2."""
    left.ip("link", "add", f"eth{subnet}", "type", "veth", "peer", "name", f"eth{subnet}", "netns", right.name)
    for number, space in enumerate((left, right), start=1):
        space.ip("address", "add", f"10.{subnet}.0.{number}/24", "dev", f"eth{subnet}")
        space.ip("link", "set", f"eth{subnet}", "up")


def watch(browser, condition):
    deadline = time.monotonic() + 90
    while not condition(sessions := json.loads(browser.stdout.readline())):
        assert time.monotonic() < deadline, sessions
    return sessions


def test_a_host_with_several_interfaces_is_listed_once_joined_and_played(namespace, start):
    teacher, pupil, virtual_machine = namespace(), namespace(), namespace()
    cable(teacher, virtual_machine, 1)  # the first adapter is one that the pupil cannot reach
    cable(teacher, pupil, 2)
    cable(teacher, pupil, 3)
    host, browser = start(teacher, "host", "Room 7", 2), start(pupil, "browse")

    (found,) = watch(browser, bool)
    assert (found["name"], found["scenario"], found["players"], found["compatible"]) == ("Room 7", "arena", 0, True)
    assert found["address"][0] in ("10.2.0.1", "10.3.0.1") and found["ping_ms"] > 0

    first = start(pupil, "join", *found["address"])
    assert len(watch(browser, lambda sessions: sessions and sessions[0]["players"] == 1)) == 1
    second = start(virtual_machine, "join", "10.1.0.1", found["address"][1])
    for client in first, second:
        seen = json.loads(client.communicate(timeout=90)[0])
        assert seen["results"] == [{"pawns": 2}]
        assert seen["travelled"][0] == 0 < seen["travelled"][1]  # the herald stood still, and both players moved
    assert host.wait(30) == 0
    watch(browser, lambda sessions: not sessions)


def test_two_hosts_and_two_browsers_share_one_machine_and_a_killed_host_disappears(namespace, start):
    machine = namespace()
    cable(machine, namespace(), 1)
    hosts = [start(machine, "host", "Same name") for _ in range(2)]
    browsers = [start(machine, "browse") for _ in range(2)]
    for browser in browsers:
        sessions = watch(browser, lambda sessions: len(sessions) == 2)
        assert len({session["address"][1] for session in sessions}) == 2
    hosts[0].kill()
    watch(browsers[0], lambda sessions: len(sessions) == 1)


def test_a_record_reads_back_as_the_session():
    players = PlayerState(1, "Ada", "drone"), PlayerState(2, "Eve", "spectator")
    state = GameState("😀" * 64, Stage.PLAYING, "flock", roles={"drone": 4, "spectator": 9}, players=players)
    record = {key.encode(): value.encode() for key, value in describe(state).items()}
    assert max(len(key + b"=" + value) for key, value in record.items()) <= 255  # RFC 6763, 6.1
    assert read_listing(record, ("a", 1), 2) == Listing("😀" * 60, ("a", 1), "flock", Stage.PLAYING, 1, 4, 2, True)


keys = st.sampled_from([key.encode() for key in describe(GameState())])


@given(st.dictionaries(keys, st.none() | st.binary() | st.text().map(str.encode)))
def test_any_record_gives_a_listing_that_is_safe_to_show(record):
    listing = read_listing(record, ("192.0.2.1", 1), 1.0)
    assert 0 <= listing.players <= 1024
    assert all(character >= " " for character in listing.name + listing.scenario)
