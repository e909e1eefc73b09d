"""Adding a built-in scenario enrols it in these tests."""

import json

import pytest

from digital_battle.game.scenarios import built_in
from digital_battle.game.session.launching import Launch


@pytest.mark.parametrize("scenario", built_in())
def test_a_seed_repeats_in_another_process(scenario, command, tmp_path):
    link = "loss=0.05,delay=30ms,jitter=10ms,duplicate=0.01"
    other = command("run", scenario, "--seed", 3, "--duration", 4, "--link", link, "--json", "run.json")
    session = Launch(seed=3, duration=4).run(scenario, link=link)
    session.run()
    assert other.wait() == 0, other.stderr.read()
    theirs, ours = json.loads((tmp_path / "run.json").read_text()), session.report()
    assert theirs.keys() >= {"scenario", "seed", "sim_seconds", "wall_seconds", "outcome", "state_hash", "metrics"}
    assert (theirs["scenario"], theirs["seed"], theirs["sim_seconds"]) == (scenario, 3, 4)
    assert (theirs["state_hash"], theirs["metrics"]) == (ours["state_hash"], ours["metrics"])
