"""Fuzzing: whatever arrives, a decoder gives a value or its one kind of error."""

import json
import math
from contextlib import suppress

import pytest
from arena import Arena
from hypothesis import given, settings
from hypothesis import strategies as st
from rogue import RogueClient

from digital_battle.net import ChatLine, GameState, PlayerState, ProtocolError, SessionError, parse_address
from digital_battle.net.session import messages as m
from digital_battle.net.session.clock import PONG, Clock, read_ping

STATE = GameState("Room", roles={"drone": 2}, players=(PlayerState(1, "Ada", "drone"),), chat=(ChatLine("Ada", "hi"),))
FROM_CLIENT = [
    m.Hello(1, "Ada", "drone", True, bytes(32), bytes(32)),
    m.ChooseRole("rover"),
    m.SetReady(True),
    m.Say("hello"),
    m.Loaded(1, {"map": "flat"}, {"Pawn": "x"}),
    m.Goodbye("why"),
]
FROM_HOST = [m.Welcome(1, None, STATE), m.Change(STATE, True, (2,)), m.Load(1, "a", b"d"), m.Start(5), m.End({"a": 1})]

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=40),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


@st.composite
def damaged(draw, messages):
    """A real message with one value replaced at any depth, or with bytes spliced in."""
    data = m.encode(draw(st.sampled_from(messages)))
    if draw(st.booleans()):
        cut = draw(st.integers(0, len(data)))
        return data[:cut] + draw(st.binary(max_size=3)) + data[cut + draw(st.integers(0, 3)) :]
    root = holder = json.loads(data)
    while True:
        key = draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and draw(st.booleans())):
            holder[key] = draw(values)
            return json.dumps(root).encode()
        holder = holder[key]


def test_every_message_survives_the_wire():
    assert [m.decode_from_client(m.encode(message)) for message in FROM_CLIENT] == FROM_CLIENT
    assert [m.decode_from_host(m.encode(message)) for message in FROM_HOST] == FROM_HOST


@settings(max_examples=500)
@given(damaged(FROM_CLIENT + FROM_HOST) | st.binary())
def test_decoders_give_a_message_or_a_protocol_error(data):
    for decode, kind in (m.decode_from_client, m.Message), (m.decode_from_host, m.Message), (m.protocol_of, int):
        with suppress(ProtocolError):
            assert isinstance(decode(data), kind)


@given(st.booleans(), st.lists(damaged(FROM_CLIENT), max_size=4), st.binary(max_size=20))
def test_a_host_plays_on_whatever_a_client_says(greeted, said, raw):
    arena = Arena()
    ada, rogue = arena.seat(), RogueClient(arena)
    if greeted:
        rogue.hello()
    for message in said:
        rogue.say(message)
    rogue.connection._quic.send_stream_data(0, raw)
    arena.play(ada)
    assert ada.error is None


@settings(max_examples=100)
@given(st.booleans(), st.lists(damaged(FROM_HOST), max_size=4), st.binary(max_size=20))
def test_a_client_ends_in_one_line_or_none_whatever_a_host_says(playing, said, raw):
    arena = Arena()
    ada = arena.seat(ready=playing)
    arena.run(0.6)
    (connection,) = arena.host._seats
    connection.send(0, [], said)
    connection._quic.send_stream_data(0, raw)
    arena.run(0.3)
    ada.close()
    arena.wait(lambda: ada.finished)
    assert str(ada.error).isprintable()


@settings(max_examples=300)
@given(st.lists(st.binary(max_size=24) | st.builds(PONG.pack, st.floats(), st.floats(), st.floats(width=32))))
def test_no_pong_can_make_the_clock_infinite(pongs):
    clock = Clock()
    for now, pong in enumerate(pongs):
        with suppress(ProtocolError):
            read_ping(pong)
        with suppress(ProtocolError):
            clock.pong(pong, now)
        clock.advance(now, gently=False)
        assert math.isfinite(clock.offset) and read_ping(clock.ping(now + 1e6 * (now + 1)) or bytes(10))[1] >= 0


def test_addresses_are_read_as_typed():
    assert parse_address("127.0.0.2:9") == ("127.0.0.2", 9)
    assert parse_address("localhost") == parse_address(":47800") == ("127.0.0.1", 47800)


@pytest.mark.parametrize("text", ["a:", "a:0", "a:65536", "a:-1", "a:b", "a:1:2", "a:" + "9" * 5000, "a\0", "a..b"])
def test_a_bad_address_is_quoted_back(text):
    with pytest.raises(SessionError, match=r"is not HOST:PORT|cannot find a machine"):
        parse_address(text)
