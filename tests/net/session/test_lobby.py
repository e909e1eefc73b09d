import math

import numpy as np
import pytest
from arena import Arena, Pawn, Pilot, Rules

from digital_battle.net import SPECTATOR, Actor, ChatLine, Host, Level, Replicated, SessionError, Stage, Vector


def test_a_session_runs_from_joining_to_a_normal_end():
    arena = Arena(seconds=2, players=2, matches=1)
    clients = arena.join("Ada"), arena.join("Bob", "delay=40ms")
    arena.run(30)
    assert arena.host.finished
    assert arena.rules.events == ["start", ("joined", "Ada"), ("joined", "Bob"), "end"]
    for client in clients:
        assert client.finished and client.error is None
        assert client.controller.loaded == [("arena", b"arena")]
        assert client.controller.results == [{"pawns": 2}]


def test_everyone_starts_on_one_tick_and_misses_none():
    arena = Arena(seconds=3, players=3, matches=1)
    clients = [arena.join(link=link) for link in ("", "delay=80ms,jitter=20ms,loss=0.05", "delay=300ms")]
    arena.run(30)
    start = arena.host.start_tick
    for ticks in arena.rules.ticks, *(client.controller.ticks for client in clients):
        assert ticks[:90] == list(range(start, start + 90))


def test_the_stages_come_in_order_and_return_to_the_lobby_with_results():
    arena = Arena(seconds=1)
    ada = arena.seat(ready=False)
    for match in 1, 2:
        assert ada.stage is Stage.LOBBY
        ada.set_ready()
        arena.wait(lambda: ada.stage is Stage.LOADING)
        arena.play(ada)
        arena.wait(lambda: ada.stage is Stage.LOBBY)
        arena.run(2)
        assert (ada.game_state.match, ada.game_state.results, ada.player.ready) == (match, {"pawns": 1}, False)
    assert ada.controller.results == [{"pawns": 1}] * 2


def test_the_match_waits_for_every_player_but_not_for_spectators():
    arena = Arena()
    ada, bob = arena.seat("Ada", ready=False), arena.seat("Bob", ready=False)
    arena.seat("Eve", role=SPECTATOR, ready=False)
    ada.set_ready()
    arena.run(2)
    assert arena.host.stage is Stage.LOBBY
    bob.set_ready()
    arena.play(ada, bob)


def test_the_hosts_own_player_is_not_counted_and_needs_no_code():
    arena = Arena(players=1, code="0000-0000-0000-0000")
    own = arena.host.local_client(Pilot(), arena.address, ready=True)
    arena.driver.connect(own)
    arena.run(2)
    assert own.player.local and arena.host.stage is Stage.LOBBY
    arena.play(own, arena.join(ready=False, code=arena.host.code))


def test_a_client_takes_the_first_free_role():
    arena = Arena(players=9)
    assert [arena.seat().player.role for _ in range(3)] == ["drone", "drone", "rover"]
    assert arena.names == ["Ada", "Ada 2", "Ada 3"]


def test_an_unknown_or_full_role_is_refused_naming_the_free_ones():
    arena = Arena(players=9)
    assert arena.refusal(arena.join(role="tank")) == "unknown role 'tank'; choose from: drone, rover, spectator"
    arena.seat(), arena.seat()
    assert arena.refusal(arena.join(role="drone")) == "the role 'drone' is full; choose from: rover, spectator"
    arena.host.choose_scenario("duel")
    assert arena.refusal(arena.join()) == "every role is taken; choose from: spectator"


def test_a_full_session_says_so():
    arena = Arena(max_players=1)
    arena.seat()
    assert "the session is full" in arena.refusal(arena.join())


def test_two_requests_for_the_last_seat_have_one_winner():
    arena = Arena(players=9)
    arena.seat(role="drone")
    rivals = arena.seat(role="rover"), arena.seat(role="rover", link="delay=5ms")
    for rival in rivals:
        rival.choose_role("drone")
    arena.run(1)
    winner, loser = sorted(rivals, key=lambda rival: rival.player.role)
    assert (winner.player.role, loser.player.role) == ("drone", "rover")
    assert loser.game_state.chat[-1] == ChatLine("", "the role 'drone' is full; choose from: rover, spectator")


def test_a_new_scenario_reseats_players_and_asks_them_to_be_ready_again():
    arena = Arena(players=9)
    clients = [arena.seat(ready=False) for _ in range(3)]
    clients[0].set_ready()
    arena.run(1)
    arena.host.choose_scenario("duel")
    arena.run(1)
    state = clients[2].game_state
    assert state.scenario == "duel"
    assert [(p.role, p.ready) for p in state.players] == [("drone", False), ("knight", False), (SPECTATOR, False)]
    with pytest.raises(ValueError, match="unknown scenario"):
        arena.host.choose_scenario("moon")
    arena.host.start_match()
    with pytest.raises(SessionError, match="during a match"):
        arena.host.choose_scenario("arena")
    arena.play(*clients[:2])
    assert clients[0].controller.loaded == [("duel", b"duel")]


def test_every_client_holds_the_hosts_game_state():
    arena = Arena(players=9)
    ada, bob = arena.seat("Ada", "delay=50ms,loss=0.2"), arena.seat("Bob")
    ada.say("hello")
    bob.close()
    arena.host.set_score(ada.player_id, 7)
    eve = arena.seat("Eve")
    arena.run(7)
    assert ada.game_state == eve.game_state == arena.host.game_state
    assert ada.player.score == 7
    assert ada.player.ping_ms == 100


def test_names_and_chat_stay_text_but_lose_control_characters():
    arena = Arena(players=9)
    ada = arena.seat("<script>=1+1 李\x1b[2J")
    ada.say("a\nb\x01red\x01 \ud800" + "x" * 1000)
    arena.run(1)
    (line,) = ada.game_state.chat
    assert line.sender == "<script>=1+1 李 [2J"
    assert line.text.startswith("a b red   x") and len(line.text) == 300


def test_fast_chat_is_held_back_and_the_player_stays():
    arena = Arena(players=9)
    ada, bob = arena.seat("Ada"), arena.seat("Bob")
    for number in range(30):
        ada.say(str(number))
    arena.run(1)
    assert [line.text for line in bob.game_state.chat] == [str(number) for number in range(10)]
    assert "too fast" in ada.game_state.chat[-1].text and ada.connected


def test_a_kicked_player_is_told_why_and_may_come_back():
    arena = Arena()
    ada = arena.join(key=b"ada")
    arena.play(ada)
    arena.host.kick(ada.player_id, "wrong room")
    assert arena.refusal(ada) == "kicked by the host: wrong room"
    assert arena.rules.events[-1] == ("left", "Ada")
    arena.play(arena.join(key=b"ada"))


def test_a_banned_player_is_refused_from_any_address():
    arena = Arena(players=9)
    ada = arena.seat(key=b"ada")
    arena.host.ban(ada.player_id)
    assert arena.refusal(ada) == "banned by the host"
    assert arena.refusal(arena.join("Not Ada", key=b"ada")) == "you are banned from this session"
    assert arena.seat("Bob").error is None


def test_a_client_with_another_map_is_told_so_and_the_rest_start():
    arena = Arena(players=2)
    ada, bob = arena.join("Ada"), arena.join("Bob", pilot=Pilot(digest="hilly"))
    assert arena.refusal(bob) == "your map differs from the host's"
    arena.play(ada)


def test_a_client_with_other_classes_is_told_which():
    class Crate(Actor):
        position = Replicated(Vector(0.01))

    arena = Arena()
    refusal = arena.refusal(arena.join(pilot=Pilot(classes=(Pawn, Crate))))
    assert "differ from the host" in refusal and "Crate" in refusal and "Pawn" not in refusal


def test_a_client_that_cannot_load_says_why():
    class Lost(Pilot):
        def load(self, scenario, data):
            raise ValueError("unknown map 'moon'")

    arena = Arena()
    assert arena.refusal(arena.join(pilot=Lost())) == "cannot load the host's scenario: unknown map 'moon'"


def test_late_joiners_and_spectators_see_the_match():
    arena = Arena()
    arena.play(arena.join("Ada"))
    arena.run(3)
    bob, eve = arena.join("Bob"), arena.join("Eve", role=SPECTATOR)
    arena.play(bob)
    arena.run(1)
    assert eve.stage is Stage.PLAYING and eve.controller.pawn is None
    assert len(bob.world.table(Pawn)) == len(eve.world.table(Pawn)) == 3
    assert bob.start_tick == arena.host.start_tick < bob.controller.ticks[0]


def test_closing_the_host_in_mid_match_is_a_normal_end():
    arena = Arena()
    ada = arena.join()
    arena.play(ada)
    arena.host.close()
    arena.run(1)
    assert arena.host.finished and ada.finished and ada.error is None
    assert ada.controller.results == [{}] and arena.rules.events[-1] == "end"


def test_results_reach_clients_as_json_values():
    arena = Arena()
    ada = arena.join(ready=False)
    arena.host.start_match()
    arena.play(ada)
    with pytest.raises(ValueError, match="JSON values"):
        arena.host.end_match({"rules": object()})
    arena.host.end_match({"path": np.arange(2), "error": np.float64(0.5), "gap": math.nan})
    arena.run(1)
    assert ada.game_state.results == {"path": [0, 1], "error": 0.5, "gap": None}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Level([Pawn], rate=math.nan), "rate"),
        (lambda: Level([Pawn], roles={SPECTATOR: 1}), "cannot name a role"),
        (lambda: Level([Pawn], data=bytes(2 << 20)), "limit"),
        (lambda: Host(Rules(), "arena", players=-1), "number of players"),
        (lambda: Host(Rules(), "arena").kick(7), "no player"),
    ],
)
def test_bad_settings_name_the_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_level_of_the_largest_size_reaches_a_client():
    class Large(Rules):
        def load(self, scenario):
            return Level([Pawn], data=bytes(1 << 20), digests={"map": "flat"})

    arena = Arena(rules=Large())
    ada = arena.join(link="delay=10ms")
    arena.play(ada)
    assert ada.controller.loaded[0][1] == bytes(1 << 20)


def test_a_cap_on_players_spans_the_roles_but_lets_those_seated_swap():
    class Capped(Rules):
        def load(self, scenario):
            return Level([Pawn], {"drone": 1, "rover": 1}, max_players=1)

    arena = Arena(rules=Capped(), players=9)
    ada = arena.seat()
    assert arena.refusal(arena.join(role="rover")) == "the role 'rover' is full; choose from: spectator"
    ada.choose_role("rover")
    arena.wait(lambda: ada.player.role == "rover")
