import base64
import json
import math
import os
import subprocess
import sys
import zlib
from contextlib import suppress

import pytest
from arena import Arena, Pilot
from hypothesis import given
from hypothesis import strategies as st
from rogue import RogueClient, RogueHost

from digital_battle.net import Client, GameState, SessionError, new_join_code, player_key
from digital_battle.net.discovery import describe
from digital_battle.net.session import messages
from digital_battle.net.session.gate import Gate
from digital_battle.net.session.join_code import ALPHABET, LENGTH, code_key, prove

CODE = "01AB-CDEF-GHJK-MNPQ"
WRONG = "11AB-CDEF-GHJK-MNPQ"


def test_codes_have_eighty_random_bits():
    codes = [code_key(new_join_code()).decode() for _ in range(1000)]
    assert LENGTH * math.log2(len(set(ALPHABET))) == 80
    assert all({code[place] for code in codes} == set(ALPHABET) for place in range(LENGTH))


@pytest.mark.parametrize("typed", [CODE, "01abcdefghjkmnpq", " oIab cdef-GHJK--mnpq\n", "OLAB-CDEF-GHJK-MNPQ"])
def test_a_code_may_be_typed_as_it_was_heard(typed):
    assert Arena(code=CODE).seat(code=typed).error is None


@given(st.text())
def test_any_text_is_a_code_or_a_clear_error(text):
    with suppress(SessionError):
        assert len(code_key(text)) == LENGTH


def test_a_missing_or_wrong_code_is_refused_and_learns_nothing():
    arena = Arena(code=CODE, name="Secret room")
    assert "needs a join code" in arena.refusal(arena.join())
    guesser = arena.join(code=WRONG)
    assert arena.refusal(guesser) == "wrong join code"
    assert guesser.game_state == GameState() and arena.names == []


def test_a_client_with_a_code_refuses_a_host_without_it():
    arena = Arena()
    ada = arena.join(code=CODE)
    assert "does not know this join code" in arena.refusal(ada)
    assert ada.controller.loaded == []


def test_a_machine_in_the_middle_fools_neither_end():
    arena, middle = Arena(code=CODE), RogueHost()
    ada = Client(Pilot(), arena.driver.listen(middle), code=CODE)
    arena.driver.connect(ada)
    arena.wait(lambda: middle.hello)

    relay = RogueClient(arena)
    relay.say(middle.hello)
    assert relay.expect(messages.Goodbye).error == "wrong join code"

    middle.connection.send_message(0, messages.encode(messages.Welcome(1, middle.hello.proof, GameState())))
    assert "does not know this join code" in arena.refusal(ada)


def hello(code, token=bytes(32)):
    proof = prove(code_key(code), "client", b"certificate", token)
    return messages.encode(messages.Hello(messages.PROTOCOL, "Ada", None, False, token, proof))


def test_wrong_guesses_lock_out_one_machine_for_a_while():
    gate = Gate(CODE, b"certificate")
    for _ in range(20):
        gate.check(hello(CODE), "192.0.2.7", 0)
    for _ in range(5):
        with pytest.raises(SessionError, match=r"^wrong join code"):
            gate.check(hello(WRONG), "192.0.2.7", 0)
    with pytest.raises(SessionError, match="too many wrong"):
        gate.check(hello(CODE), "192.0.2.7", 9)
    assert gate.check(hello(CODE), "192.0.2.8", 9).name == gate.check(hello(CODE), "192.0.2.7", 10.1).name == "Ada"


def test_a_ban_covers_the_machine_unless_it_is_the_hosts_own():
    gate = Gate(CODE, b"certificate")
    gate.ban(b"one", "192.0.2.7")
    gate.ban(b"two", "127.0.0.1")
    with pytest.raises(SessionError, match="banned"):
        gate.check(hello(CODE), "192.0.2.7", 0)
    assert gate.check(hello(CODE), "127.0.0.1", 0).name == "Ada"


def test_traces_and_announcements_never_hold_the_code(tmp_path):
    arena = Arena(code=CODE)
    ada = arena.join(code=CODE)
    for node in arena.host, ada:
        node.trace.start(tmp_path / node.trace.node)
    arena.play(ada)
    ada.say(CODE)
    arena.run(1)
    arena.host.trace.stop(), ada.trace.stop()
    traces = [json.loads(path.read_text()) for path in tmp_path.iterdir()]
    packed = [zlib.decompress(base64.b64decode(block.pop("data"))) for trace in traces for block in trace["blocks"]]
    public = json.dumps([traces, str(packed), describe(arena.host.game_state)])
    assert "Ada" in public and "GHJK" not in public.upper()


@pytest.mark.skipif(sys.platform != "linux", reason="moves the state folder by XDG_STATE_HOME")
def test_a_key_outlives_its_process_but_is_never_shared_by_two(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    script = "from digital_battle.net import player_key; print(player_key('Ada').hex(), flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        key = bytes.fromhex(first.stdout.readline().decode())
        assert player_key("Ada") != key
        first.kill()
    assert player_key("Ada") == key != player_key("../Bob")
    assert {os.stat(path).st_mode & 0o077 for path in tmp_path.rglob("*.key")} == {0}
