import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from digital_battle.game.world import build_map, load_map

RING = {"circuit": True, "points": [(30, 0), (0, 30), (-30, 0), (0, -30)]}
WELL = {"name": "well", "kind": "well", "at": (30, 0)}


def test_the_manuals_map_loads_and_follows_edits(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/maps.md").read_text("utf-8")
    text = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)[0]
    path = tmp_path / "oasis.toml"
    path.write_text(text)
    oasis = load_map(path)
    assert oasis.name == "oasis" and "lookout.platform" in oasis.landmarks
    path.write_text(text.replace("seed = 3", "seed = 4"))
    assert load_map(str(path)).digest != oasis.digest


def test_an_unknown_map_and_a_mistyped_key_are_named(tmp_path):
    with pytest.raises(ValueError, match="Did you mean 'desert-village'"):
        load_map("desert_village")
    (tmp_path / "typo.toml").write_text("version = 1\n[terrain]\nhils = 3\n")
    with pytest.raises(ValueError, match=r"typo\.toml.*terrain.*Did you mean 'hills'"):
        load_map(tmp_path / "typo.toml")


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        ({"terrain": {"size": 1001}}, "whole number of cells"),
        ({"terrain": {"size": 16384, "cell": 1}}, "at most 1024"),
        ({"start": {"at": (600, 0)}}, "off the map"),
        ({"village": {"houses": 3}}, "need a road"),
        ({"buildings": [WELL, WELL]}, "'well' is already in use"),
        ({"buildings": [WELL], "roads": [RING]}, r"road 1 is a circuit, but is blocked near \[30, 0\]"),
        ({"buildings": [WELL], "footpaths": [[(20, 0), (40, 0)]]}, "footpath 1 is blocked"),
        ({"roads": [{"points": [(0, 0), (0, 0)]}]}, "within 2 m"),
        ({"roads": [{"points": [(0, 0), (9, 0)], "circuit": True}]}, "three points"),
        ({"roads": [{"points": [(-500, 0), (500, 0)] * 30}]}, "the limit is 20,000"),
        ({"blocks": [{"at": (0, 0), "size": (500, 500, 1)}] * 100}, "the limit is 1,000,000"),
    ],
)
def test_impossible_maps_are_refused(tables, complaint):
    with pytest.raises(ValueError, match=f"map 'bad'.*{complaint}"):
        build_map(tables, "bad")


places = st.tuples(*[st.floats(-64, 64) | st.sampled_from([-64, 0, 64])] * 2)
paths = st.lists(places, min_size=2, max_size=5)


def table(required, **optional):
    return st.fixed_dictionaries(required, optional=optional)


def few(item):
    return st.lists(item, max_size=2)


@given(
    table(
        {
            "terrain": table(
                {"size": st.just(128)},
                cell=st.sampled_from([2, 8, 64]),
                hills=st.floats(0, 100),
                mountains=st.floats(0, 1000),
            )
        },
        seed=st.integers(0, 2**32 - 1),
        start=table({"at": places}),
        roads=few(table({"points": paths}, circuit=st.booleans(), kind=st.sampled_from(["road", "track"]))),
        village=table({}, houses=st.integers(0, 3), palms=st.integers(0, 3), square=st.floats(0, 40)),
        buildings=few(
            table(
                {
                    "name": st.text(min_size=1),
                    "kind": st.sampled_from(["command_post", "house", "market"]),
                    "at": places,
                }
            )
        ),
        blocks=few(table({"at": places, "size": st.tuples(*[st.floats(0.01, 500)] * 3)}, heading=st.floats(-360, 360))),
        footpaths=few(paths),
    )
)
def test_any_layout_gives_a_sound_map_or_a_message(tables):
    try:
        world = build_map(tables, "fuzzed")
    except ValueError as error:
        assert re.search("within 2 m|three points|blocked near|need a road|already in use", str(error))
        return
    assert np.isfinite(world.triangles()[0]).all() and (world.boxes["half"] > 0).all()
    xy = np.random.default_rng(0).uniform(-64, 64, (50, 2))
    tops = 5000 - world.cast_rays(np.column_stack([xy, np.full(50, 5000)]), (0, 0, -1))
    np.testing.assert_allclose(tops, world.top_at(xy), atol=1e-6)
