import json
import shutil
import time
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest

from digital_battle.game.session.launching import Launch
from digital_battle.plugins.report import exports, scale
from digital_battle.plugins.report.profile import Profile

DOCS = Path(__file__).parents[3] / "docs"
TABLES = ("connections", "frames", "links", "actors", "properties", "rpcs", "owners")


def play(path, scenario, clients, seconds, *changes):
    Launch(profile=path, duration=seconds, changes=list(changes)).run(scenario, clients).run()
    return path


def test_a_trace_meets_the_published_schema_and_its_tables_load_into_pandas(traces):
    published, trace = json.loads((DOCS / "trace.schema.json").read_text()), json.loads(traces[0].read_text())
    assert published == json.loads(exports.schema()), "run: digital-battle report --schema > docs/trace.schema.json"
    jsonschema.validate(trace, published)
    for table in TABLES:
        frame = pd.DataFrame(trace[table])
        assert len(frame) and not frame.map(lambda cell: isinstance(cell, list | dict)).any(axis=None)


def test_the_summary_names_the_costliest_property_and_the_lossy_link(traces, report):
    printed = report(traces[0])
    assert "costliest property is Pawn.position" in printed and "lost on the way to </script><b>&amp; (" in printed


def test_csv_keeps_names_as_text_and_every_level_adds_up(traces, report, tmp_path):
    report(traces[0], "--csv", tmp_path, "--ledger")
    connections, packets, ledger = (pd.read_csv(tmp_path / f"{n}.csv") for n in ("connections", "packets", "ledger"))
    assert "'=1+1" in set(connections["name"]) == set(packets["connection"]) and "<script>alert(1)" in set(
        connections["name"]
    )
    assert packets["bytes"].sum() == connections[["bytes_sent", "bytes_received"]].sum(axis=None)
    assert (ledger.groupby("packet")["bytes"].sum() == packets["bytes"]).all()
    assert (packets.filter(like="_bytes").sum(axis=1) == packets["bytes"]).all()


def test_the_perfetto_timeline_has_a_process_for_each_machine_and_slices_that_do_not_overlap(traces, report, tmp_path):
    report(*traces, "--perfetto", tmp_path / "timeline.json")
    events = pd.DataFrame(json.loads((tmp_path / "timeline.json").read_text())["traceEvents"])
    assert (events["name"] == "process_name").sum() == 4 and events["ts"].min() >= 0
    for _, slices in events[events["ph"] == "X"].groupby("pid"):
        assert (np.diff(slices["ts"]) >= slices["dur"][:-1]).all()
    assert np.median(np.diff(slices["ts"])) == pytest.approx(1e6 / 30, abs=100)


def test_a_killed_host_leaves_a_trace_that_opens_and_can_be_made_whole(command, report, tmp_path):
    path = tmp_path / "killed.json"
    process = command("run", "--duration", 100_000, "--profile", path)
    while not path.exists() or path.stat().st_size < 10_000:
        assert process.poll() is None
        time.sleep(0.05)
    process.kill(), process.wait()
    assert "killed.json ends early, at " in report(path, "--json", tmp_path / "whole.json")
    assert json.loads((tmp_path / "whole.json").read_text())["connections"][0]["name"] == "Client 1"
    assert "ends early" not in report(tmp_path / "whole.json")


def test_a_trace_that_another_program_laid_out_reads_the_same(traces, report, tmp_path):
    (tmp_path / "host.json").write_text(json.dumps(json.loads(traces[0].read_text()), indent=1))
    assert report(tmp_path / "host.json") == report(traces[0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\x89PNG\xff\x00", "is not a trace"),
        (b'{"schema_version": 1, "scenario": "flock"}', "is not a trace"),
        (b'{"blocks":' + b"[" * 100_000, "is not a trace"),
        (
            b'{"schema_version":2,"format":"digital-battle trace","blocks":[]}',
            "schema_version 2, and this program reads 1",
        ),
        (b'{"schema_version":2,"format":"digital-battle trace","blocks":[\n{"a"', "schema_version 2, and this"),
        (b'{"schema_version":1,"format":"digital-battle trace","blocks":[\n]}\n', "holds no traffic"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_trace_of_ours_is_named(content, message, report, tmp_path):
    (tmp_path / "odd.json").write_bytes(content)
    with pytest.raises(ValueError, match=f"odd.json.* {message}"):
        report(tmp_path / "odd.json")


def test_mistaken_requests_are_refused(traces, report, tmp_path):
    for arguments, message in [
        (["-o", traces[0]], "would destroy"),
        (["-o", tmp_path / "missing" / "page.html"], "Cannot write"),
        ([tmp_path / "missing.json"], "Cannot read"),
        (["--compare"], "takes two traces"),
        (["--between", 500, 600], "no traffic in that range"),
        (["--predict", 0], "must be from 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            report(traces[0], *arguments)


def test_a_folder_gets_a_page_for_each_trace(traces, report, tmp_path):
    for path in traces[:2]:
        shutil.copy(path, tmp_path)
    (tmp_path / "results.json").write_text("{}")
    assert "Skipped" in report(tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.html")) == ["a.html", "host.html"]


def test_a_comparison_fails_only_when_traffic_grows_past_the_threshold(report, tmp_path, capsys):
    few, many = (play(tmp_path / f"{n}.json", "classroom", 1, 4, f"people={n}") for n in (5, 60))
    for pair in (few, few), (many, few):
        assert "all traffic" in report(*pair, "--threshold", 10)
    with pytest.raises(SystemExit) as exit:
        report(few, many, "--threshold", 10)
    assert exit.value.code == 3 and "Person.position" in capsys.readouterr().out.partition("Grew")[2]


def test_emergent_frames_and_bus_topics_are_owners_of_their_own(tmp_path):
    def kinds(path):
        return {row["kind"] for row in Profile(path).ranked("rpcs")}

    assert "emergent" in kinds(play(tmp_path / "load.json", "shared-load", 2, 3))
    assert "topic" in kinds(play(tmp_path / "village.json", "village", 3, 2))


def test_students_t_matches_the_tables():
    assert [scale.student(n) for n in (1, 2, 8, 100)] == pytest.approx([12.706, 4.303, 2.306, 1.984], abs=0.002)


def test_the_fit_recovers_the_papers_equation_and_its_interval_covers_95_percent():
    def paper(n, d):
        return 0.002083 * n * d - 0.1818 * n + 0.013199 * d + 2.257655

    def fit(noise):
        grid = [(n, d) for n in (2, 6, 10) for d in (100, 200, 400)]
        return scale.Fit.of(
            [scale.Run(n, d, 0, 0, np.array([paper(n, d) * random.normal(1, noise)]), 0) for n, d in grid]
        )

    random = np.random.default_rng(0)
    assert fit(0).coefficients == pytest.approx(list(scale.PAPER.values()))
    predictions = [fit(0.03).predict(15, 300) for _ in range(400)]
    assert np.mean([p.low < paper(15, 300) * random.normal(1, 0.03) < p.high for p in predictions]) == pytest.approx(
        0.95, abs=0.03
    )
    assert scale.Fit.of([run._replace(clients=4) for run in fit(0).runs]) is None
