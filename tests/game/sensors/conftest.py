import msgspec
import pytest

from digital_battle.game import Simulation
from digital_battle.game.sensors import Sensors
from digital_battle.game.vehicles import load_definition


@pytest.fixture
def carrier():
    """`carrier(table, ...)` gives a simulation, a vehicle with those sensors, and its `Sensors`."""

    def make(*tables, at=(0, 0, 10), kind="quadcopter", map="flat", seed=0, rate=240):
        simulation = Simulation(map, rate=rate, seed=seed)
        vehicle = simulation.spawn(msgspec.structs.replace(load_definition(kind), sensors=tables), [at])
        return simulation, vehicle, Sensors(simulation, vehicle)

    return make
