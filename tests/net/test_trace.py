import json

import pytest
from arena import Arena

from digital_battle.net.trace import COUNTS


@pytest.fixture(scope="module")
def played():
    arena = Arena(seconds=3, players=2, matches=2, profile=True)
    ada, bob = arena.join("Ada", "delay=20ms", profile=True), arena.join("Bob", key=b"bob")
    arena.join("Eve", role="tank")
    arena.play(ada, bob)
    ada.controller.pawn.report(0, 0)
    arena.driver.kill(bob)
    arena.join("Bob", key=b"bob")
    arena.run(60)
    return arena.host, ada


def test_the_file_is_strict_json_with_the_documented_keys(played, tmp_path):
    played[0].trace.write(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text(), parse_constant=pytest.fail)
    assert " ".join(trace) == "schema_version node connections frames actors properties rpcs counters"
    assert sorted(row["name"] for row in trace["connections"]) == ["(unjoined)", "Ada", "Bob"]
    assert {frame["stage"] for frame in trace["frames"]} == {"lobby", "loading", "playing"}
    assert {row["match"] for row in trace["properties"] if "position" in row["name"]} == {1, 2}
    assert any("report" in row["name"] and row["bytes_received"] for row in trace["rpcs"])
    assert [path.name for path in tmp_path.iterdir()] == ["trace.json"]


def test_frames_and_seconds_each_add_up_to_the_totals(played):
    for node in played:
        trace = node.trace.as_dict()
        for key in COUNTS:
            assert sum(frame[key] for frame in trace["frames"]) == sum(row[key] for row in trace["connections"])
            for row in trace["connections"]:
                assert sum(row["seconds"][key]) == row[key] and min(row["seconds"][key]) >= 0


def test_what_one_end_sent_the_other_received(played):
    host, ada = played
    (there,) = [row for row in host.trace.connections() if row["name"] == "Ada"]
    (here,) = ada.trace.connections()
    assert (there["bytes_sent"], there["bytes_received"]) == (here["bytes_received"], here["bytes_sent"])


def test_a_path_that_cannot_be_written_is_named_and_nothing_is_left(played, tmp_path):
    (tmp_path / "folder").mkdir()
    for path in tmp_path / "missing" / "trace.json", tmp_path / "folder":
        with pytest.raises(ValueError, match=f"cannot write .*{path.name}"):
            played[0].trace.write(path)
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_a_game_adds_its_own_counters_and_sections():
    trace = Arena().host.trace
    trace.counters["late frames"] += 2
    trace.sections["weather"] = lambda: {"wind": 3}
    assert trace.as_dict().items() >= {"counters": {"late frames": 2}, "weather": {"wind": 3}}.items()
