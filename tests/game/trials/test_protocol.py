from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digital_battle.game.trials.protocol import PROTOCOL, load_protocol, participant_code, williams

ONE = '[[conditions]]\nname = "a"\n'


@pytest.mark.parametrize("count", range(1, 10))
def test_each_condition_is_equally_often_in_each_place_and_after_each_other(count):
    rows = williams(count)
    assert all(sorted(row) == list(range(count)) for row in rows)
    places, pairs = (
        Counter(p for row in rows for p in enumerate(row)),
        Counter(p for row in rows for p in pairwise(row)),
    )
    assert list(places.values()) == [len(rows) // count] * count**2
    assert list(pairs.values()) == [len(rows) // count] * (count * (count - 1))


def test_six_participants_get_the_six_orders_of_three_conditions_on_the_same_layouts():
    protocol, path = load_protocol("three-conditions")
    plans = [protocol.trials(f"P{number:02}") for number in range(1, 8)]
    assert len({tuple(trial.condition.name for trial in plan) for plan in plans[:6]}) == 6 and plans[6] == plans[0]
    assert {tuple(trial.seed for trial in plan) for plan in plans} == {(1, 2, 3)}
    assert PROTOCOL.check(path) == "with 3 trials, 8 questions after each, and balance every 6 participants"


def test_a_code_has_one_spelling():
    assert {participant_code(text) for text in ("P07", "p7", " P007 ")} == {"P07"}


@given(st.text() | st.sampled_from(["Ada", "Ada1", "../P1", "=P1", "7", "P\N{ARABIC-INDIC DIGIT ONE}"]))
def test_whatever_is_not_a_code_is_refused(text):
    try:
        code = participant_code(text)
    except ValueError as error:
        assert "never a name" in str(error)
    else:
        assert code.isascii() and code.isalnum() and sum(map(str.isalpha, code)) in (1, 2) and code[-1].isdigit()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("conditions = []", "conditions"),
        (ONE + ONE.replace('"a"', '"A"'), "two have the name 'a'"),
        (ONE.replace('"a"', '"../a"'), r"conditions\[0\].name"),
        (ONE + 'autonomy = "some"', "autonomy"),
        (ONE + "delay = 5", "Did you mean 'delay_ms'"),
        (ONE + "delay_ms = 9000", "delay_ms"),
        (ONE + '[[questions]]\nname = "tlx_effort"\ntext = "?"', "two have the name 'tlx_effort'"),
        (ONE + '[[questions]]\nname = "q"\ntext = "?"\nscale = [7, 1]', "from low to high"),
        (ONE + "[settings]\nsuplies = 2", "Did you mean 'supplies'"),
        (ONE + "[settings]\nseed = 2", "belongs at the top"),
        (ONE + "[settings]\nduration = 2", "no `duration`"),
        ('scenario = "nowhere.toml"\n' + ONE, "Cannot read"),
    ],
)
def test_a_bad_protocol_is_refused_with_its_file_and_the_cause(tmp_path, text, message):
    (path := tmp_path / "study.toml").write_text(f"version = 1\n{text}")
    with pytest.raises(ValueError, match=f"(?s)study.toml.*{message}"):
        load_protocol(path)
