"""One end of the bus, and what it refuses. Python's own `json` is the judge of what is JSON."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from digital_battle.game.collaboration import Bus
from digital_battle.game.collaboration.bus import MAX_BYTES, MAX_DEPTH, MAX_TOPICS, MAX_UNREAD, fault_in

scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


def echoing(clock=lambda: 0.0):
    bus = Bus(clock, lambda topic, text: bus.deliver(topic, text) or True)
    bus.subscribe("echo")
    return bus


@given(values)
def test_any_json_value_arrives_as_it_was_sent(value):
    bus = echoing()
    assert bus.publish("echo", value) and bus.publish_json("echo", json.dumps(value).encode())
    assert bus.receive() == [("echo", value)] * 2 and not bus.receive()


def test_numpy_values_go_as_plain_ones():
    bus = echoing()
    bus.publish("echo", {"at": np.array([1.5, 2.0]), "count": np.int64(3)})
    assert bus.receive()[0].data == {"at": [1.5, 2.0], "count": 3}


@settings(max_examples=500)
@given(st.binary(max_size=12) | st.text('[]{}",:\\u0d8 1e9-.NaN', max_size=14).map(str.encode))
def test_whatever_passes_is_json(text):
    if fault_in(text) is None:
        json.loads(text.decode(), parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (b"", "not_json"),
        (b"{'a': 1}", "not_json"),
        (b'"\xff"', "not_json"),
        (b'"' + b"x" * (MAX_BYTES - 2) + b'"', None),
        (b'"' + b"x" * (MAX_BYTES - 1) + b'"', "too_large"),
        (b"[" * MAX_DEPTH + b'"[["' + b"]" * MAX_DEPTH, None),
        (b'{"a":' * MAX_DEPTH + b"[]" + b"}" * MAX_DEPTH, "too_deep"),
        (b"[" * 2000 + b"]" * 2000, "too_deep"),
    ],
    ids=range(8),
)
def test_a_bad_message_is_counted_and_dropped(text, fault, caplog):
    bus = echoing()
    assert [bus.publish_json("echo", text) for _ in range(2)] == [not fault] * 2
    assert bus.dropped == ({fault: 2} if fault else {}) and len(bus.receive()) == 2 * (not fault)


def test_values_that_json_cannot_hold_are_counted_and_dropped():
    bus, loop = echoing(), []
    loop.append(loop)
    assert not any(bus.publish("echo", value) for value in (object(), {(1, 2): 3}, "\ud800", loop))
    assert bus.dropped == {"not_json": 3, "too_deep": 1}


@pytest.mark.parametrize("topic", ["", "a b", "/a", "a/", "a//b", "1a", "a/1", "é", "a\n", "a" * 97, None])
def test_a_topic_that_ros_would_refuse_is_refused(topic):
    for use in (echoing().subscribe, lambda topic: echoing().publish(topic, 1)):
        with pytest.raises(ValueError, match="cannot name a topic"):
            use(topic)


def test_subscriptions_and_unread_messages_are_bounded():
    bus = echoing()
    for number in range(MAX_UNREAD + 5):
        bus.deliver("echo", str(number).encode())
    assert bus.receive()[0].data == 5 == bus.dropped["unread"]
    with pytest.raises(ValueError, match=f"at most {MAX_TOPICS}"):
        for number in range(MAX_TOPICS):
            bus.subscribe(f"t{number}")
