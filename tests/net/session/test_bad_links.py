import os
import subprocess
import sys

import numpy as np
import pytest
from arena import Arena, Pawn, Pilot, Rules, calls, positions

from digital_battle.net import HOST, Host, Stage


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("link", ["loss=0.3,delay=20ms", "delay=500ms,loss=0.25,duplicate=0.25"])
def test_sessions_start_and_finish_on_terrible_links(link, seed):
    arena = Arena(seed, seconds=10, players=3, matches=1)
    clients = [arena.join(link=link) for _ in range(3)]
    arena.run(120)
    assert arena.host.finished
    for client in clients:
        assert client.finished and client.error is None
        assert client.controller.results == [{"pawns": 3}]


def test_a_five_second_outage_loses_nothing():
    arena = Arena(players=2)
    ada, bob = arena.join("Ada", "delay=30ms,loss=0.05"), arena.join("Bob")
    arena.play(ada, bob)
    arena.driver.outage(ada, 5)
    for number in range(50):
        ada.controller.pawn.report(0, number)
        arena.run(0.1)
    ada.controller.moving = bob.controller.moving = False
    arena.run(3)
    assert arena.rules.events[1:] == [("joined", "Bob"), ("joined", "Ada")]
    assert calls(ada.world, "confirm") == [(0, number) for number in range(50)]
    for actor, position in positions(ada.world).items():
        assert positions(bob.world)[actor] == pytest.approx(position, abs=0.01)


def test_a_longer_outage_drops_the_player_who_then_rejoins_by_itself():
    arena = Arena()
    ada = arena.join()
    arena.play(ada)
    pawn = ada.controller.pawn.id
    arena.driver.outage(ada, 12)
    arena.run(11)
    assert arena.host.world.find(pawn).owner == HOST
    assert not ada.connected and not arena.host.game_state.players[0].connected
    arena.play(ada)
    assert ada.controller.pawn.id == pawn
    assert arena.rules.events[-2:] == [("dropped", "Ada"), ("rejoined", "Ada")]


def test_a_change_of_address_does_not_interrupt_play():
    arena = Arena()
    ada = arena.join(link="delay=40ms,jitter=40ms,loss=0.1,duplicate=0.2")
    arena.play(ada)
    for number in range(12):
        arena.driver.move(ada)
        ada.controller.pawn.report(0, number)
        arena.run(1)
    assert calls(ada.world, "confirm") == [(0, number) for number in range(12)]
    assert arena.rules.events == ["start", ("joined", "Ada")]


@pytest.mark.parametrize("away", [0, 20], ids=["before the host notices", "after"])
def test_a_restarted_process_gets_its_own_pawn_back(away):
    arena = Arena()
    ada = arena.join(key=b"ada")
    arena.play(ada)
    pawn = ada.controller.pawn.id
    arena.driver.kill(ada)
    arena.run(away)
    impostor, again = arena.seat("Ada"), arena.join("Ada", key=b"ada")
    arena.play(impostor, again)
    assert (again.player_id, again.player.name, again.controller.pawn.id) == (ada.player_id, "Ada", pawn)
    assert impostor.player.name == "Ada 2" and impostor.controller.pawn.id != pawn
    assert [event for event, name in arena.rules.events[1:] if name == "Ada"] == ["joined", "dropped", "rejoined"]


def test_a_seat_is_kept_for_five_minutes():
    arena = Arena(rules=Rules(rate=5))
    ada = arena.join()
    arena.play(ada)
    arena.driver.kill(ada)
    arena.run(300)
    assert arena.names == ["Ada"]
    arena.run(10)
    assert arena.names == [] and arena.rules.events[-1] == ("left", "Ada")


def test_the_rest_keep_every_tick_while_one_client_stalls_dies_and_rejoins():
    arena = Arena(players=2)
    ada, bob = arena.join("Ada", key=b"ada"), arena.join("Bob")
    arena.play(ada, bob)
    arena.driver.outage(ada, 4)
    arena.run(5)
    arena.driver.kill(ada)
    arena.run(10)
    arena.play(arena.join("Ada", key=b"ada"))
    for ticks in arena.rules.ticks, bob.controller.ticks:
        assert len(ticks) > 15 * 30 and set(np.diff(ticks)) == {1}


def test_a_client_that_never_finishes_loading_holds_the_others_for_half_a_minute_at_most():
    class Hangs(Pilot):
        def load(self, scenario, data):
            arena.driver.outage(self.client, 1000)
            return super().load(scenario, data)

    arena = Arena(players=2)
    ada, _ = arena.join("Ada"), arena.join("Bob", pilot=Hangs())
    arena.run(29)
    assert ada.stage is Stage.LOADING
    arena.run(2)
    assert ada.stage is Stage.PLAYING


def test_an_unreachable_host_is_named_within_ten_seconds():
    arena = Arena()
    ada = arena.join(link="loss=1")
    assert arena.refusal(ada).startswith("cannot reach a host at 192.0.2.1:47800")
    assert arena.driver.now() < 10.5


def test_a_killed_host_is_reported():
    arena = Arena()
    ada = arena.join()
    arena.play(ada)
    arena.driver.kill(arena.host)
    assert arena.refusal(ada) == "lost the connection to the host at 192.0.2.1:47800"
    assert arena.driver.now() < 20


def test_a_client_does_not_wander_into_a_new_session_at_the_same_address():
    arena = Arena()
    ada = arena.join()
    arena.play(ada)
    successor = Host(Rules(), "arena")
    arena.driver._node(arena.host).endpoint = successor
    assert "has started another" in arena.refusal(ada)
    assert successor.game_state.players == ()


@pytest.mark.parametrize(("link", "error"), [("delay=100ms", 1e-6), ("delay=50ms,jitter=20ms,loss=0.1", 0.012)])
def test_clients_agree_with_the_hosts_clock(link, error):
    arena = Arena()
    ada = arena.join(link=link)
    arena.play(ada)
    arena.run(5)
    now = arena.driver.now()
    assert ada.time(now) == pytest.approx(arena.host.time(now), abs=error)


def test_a_match_sends_one_packet_a_tick_each_way():
    arena = Arena(players=2)
    ada, bob = arena.join("Ada", "delay=50ms,jitter=10ms"), arena.join("Bob")
    arena.play(ada, bob)
    arena.run(12)
    for connection in arena.host.trace.connections():
        for way in "packets_sent", "packets_received":
            assert 25 <= np.mean(connection["seconds"][way][-10:-1]) <= 31


def test_a_seed_repeats_in_another_process_although_tls_is_random():
    script = "import soak; print([soak.soak(seed) for seed in (1, 2)])"
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    first, second = (
        subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=True).stdout
        for _ in range(2)
    )
    assert first == second and len(set(first.strip("[]\n").split(", "))) == 2


def test_stragglers_from_one_match_do_not_disturb_the_next():
    arena = Arena(seconds=1, matches=2)
    ada = arena.join(link="delay=100ms,jitter=90ms,duplicate=0.3")
    arena.run(30)
    assert ada.finished and ada.error is None and len(ada.controller.results) == 2
    assert len(ada.world.table(Pawn)) == 2


def test_a_stall_of_the_whole_process_is_nobodys_silence():
    arena = Arena()
    ada = arena.join()
    arena.play(ada)
    arena.driver._time += 30
    arena.run(1)
    assert arena.rules.events == ["start", ("joined", "Ada")] and ada.tick >= arena.host.tick - 1 > 900


def test_no_pattern_of_loss_stalls_the_handshake():
    for seed in range(150):
        arena = Arena(seed, players=9)
        ada = arena.join(link="loss=0.3")
        arena.wait(lambda ada=ada: ada.connected, seconds=9)
