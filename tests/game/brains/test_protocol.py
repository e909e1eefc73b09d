"""Fuzzing: whatever arrives, the answer is a reply or a `ValueError`, and the vehicle's state stays finite."""

from contextlib import suppress
from typing import get_args

import numpy as np
import pytest
import zmq
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from msgspec import msgpack

from digital_battle.game.brains import protocol
from digital_battle.game.brains.remote import ZmqBrain
from digital_battle.game.session.launching import Launch

FIELDS = ["position", "velocity", "heading", "speed", "rotation", "rates", "thrust", "levels", "forward", "throttle"]
WORDS = ["imu", "lidar", "camera", "points", "cable", "news", "request", "bid", "finish", "lockstep", "paused"]
numbers = st.floats() | st.floats(-5, 5) | st.integers(-(2**63), 2**64 - 1)
words = st.sampled_from(WORDS) | st.text(max_size=4)
anything = st.recursive(
    st.none() | st.booleans() | numbers | words | st.binary(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words | numbers, inner, max_size=2),
    max_leaves=5,
)
values = numbers | st.lists(numbers, min_size=3, max_size=4) | anything


def tagged(name, keys):
    return st.fixed_dictionaries({"type": st.just(name)}, optional=dict.fromkeys(keys, words | values))


task_calls = st.fixed_dictionaries({"op": words}, optional=dict.fromkeys(["kind", "details", "timeout"], anything))
requests = st.fixed_dictionaries(
    {"version": st.just(1), "advance": st.sampled_from([0, 0.02])},
) | st.one_of(
    *(tagged(name, [key for key in FIELDS if hasattr(kind, key)]) for name, kind in protocol.COMMANDS.items())
).map(lambda command: {"version": 1, "command": command, "advance": 0.02})
requests |= st.one_of(
    *(tagged(kind.__name__, kind.__struct_fields__) for kind in get_args(protocol.Action)),
    task_calls.map(lambda call: {"type": "Tasks", "call": call}),
).map(lambda action: {"version": 1, "action": action})
requests |= st.dictionaries(words.filter(lambda word: word != "camera"), st.lists(words, max_size=2), max_size=2).map(
    lambda read: {"version": 1, "read": read}
)


@pytest.fixture(scope="module")
def socket():
    brain = ZmqBrain("0")
    session = Launch(brain=brain, changes=["map=flat"]).play("free-flight").start()
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.linger, socket.rcvtimeo = 0, 60_000
        socket.connect(brain.address)
        socket.send(msgpack.encode({"version": 1, "mode": "paused"}))
        socket.recv()
        yield socket
    session.wait()
    brain.close()


@settings(max_examples=600)
@given(requests.map(msgpack.encode) | anything.map(msgpack.encode) | st.binary(max_size=40))
@example(b"\x82\xa7version\x01\xa1x" + b"\x91" * 60_000)
@example(b"\x82\xa7version\x01\xa4read\xdf\xff\xff\xff\xff")
@example(b"\x82\xa7version\x01\xa6action\x83\xa4type\xa7Publish\xa5topic\xa1a\xa4data\xdd\x7f\xff\xff\xff")
@example(b"\x82\xa7version\x01\xa6action\x83\xa4type\xa7Publish\xa5topic\xa1a\xa4data\x81\x80\x01")
def test_a_live_vehicle_answers_anything(socket, data):
    socket.send(data)
    reply = protocol.decode_reply(socket.recv_multipart())
    assert reply.error or np.isfinite([*reply.state.position, *reply.state.rotation]).all()
    assert "internal" not in reply.error


@given(st.data())
def test_a_damaged_reply_is_a_value_error(data):
    reply = protocol.Reply(1, readings={"lidar": {"ranges": np.ones((2, 3), np.float32)}})
    header, array = protocol.encode_reply(reply)
    at = data.draw(st.integers(0, len(header) - 1))
    with suppress(ValueError):
        damaged = protocol.decode_reply([header[:at] + data.draw(st.binary(max_size=2)) + header[at + 1 :], array])
        assert isinstance(damaged, protocol.Reply)


@given(arrays.arrays(st.sampled_from(["u1", "<f4", ">f8", "<i8", "?"]), arrays.array_shapes(min_side=0)))
def test_arrays_travel_as_their_bytes_in_row_order(array):
    header, frame = protocol.encode_reply(protocol.Reply(1, readings={"a": {"b": array.T}}))
    assert frame.tobytes() == array.T.tobytes(order="C")
    received = protocol.decode_reply([header, frame.tobytes()]).readings["a"]["b"]
    np.testing.assert_array_equal(received, array.T, strict=True)
