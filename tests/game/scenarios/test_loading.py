import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digital_battle.game.files import ASSETS, MAPS
from digital_battle.game.scenarios import pack, unpack


def test_set_changes_numbers_words_and_nested_keys():
    settings = unpack(pack("free-flight", ["network_rate=150", "map=flat", "roles.rover.seats = 2"])).settings
    assert (settings.network_rate, settings.map, settings.roles["rover"].seats) == (150, "flat", 2)


def test_a_client_needs_none_of_the_hosts_files(tmp_path):
    shutil.copy(MAPS / "flat.toml", tmp_path / "field.toml")
    drone = (ASSETS / "vehicles/quadcopter.toml").read_text("utf-8")
    (tmp_path / "brittle.toml").write_text("friction = 0.123\n" + drone.replace("\nfriction", "\n# "), "utf-8")
    (tmp_path / "mine.toml").write_text('version = 1\nmap = "field.toml"\n[roles.scout]\nvehicle = "brittle.toml"')
    data = pack(str(tmp_path / "mine.toml"))
    shutil.rmtree(tmp_path)
    scenario = unpack(data)
    assert (scenario.name, scenario.vehicles["scout"].friction, scenario.map.heights.max()) == ("mine", 0.123, 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("netwrk_rate=60", "Did you mean 'network_rate'"),
        ("network_rate=151", "<= 150"),
        ("map=desert", "Unknown map 'desert'"),
        ("roles.drone.vehicle=quadkopter", "Did you mean 'quadcopter'"),
        ("seed", "KEY=VALUE"),
        ("seed.x=1", "not a table"),
        ("rules=chess", "Unknown scenario 'chess'"),
    ],
)
def test_a_bad_change_names_its_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        pack("free-flight", [change])


@given(st.data())
def test_a_damaged_scenario_from_a_host_loads_or_is_refused(data):
    packed = bytearray(pack("free-flight", ["map=flat"]))
    packed[data.draw(st.integers(0, len(packed) - 1))] = data.draw(st.integers(0, 255))
    try:
        assert unpack(bytes(packed)).vehicles
    except ValueError as error:
        assert str(error)
