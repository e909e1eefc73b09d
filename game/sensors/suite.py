"""The sensors of one vehicle, as its definition lists them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import registry
from ..files import convert, unknown
from .sensor import Sensor, Settings

if TYPE_CHECKING:
    from ..simulation import Fleet, Simulation

MAX_SENSORS = 32


def check_sensors(tables: Sequence[dict[str, Any]], source: str | Path) -> dict[str, Settings]:
    """The settings in a definition's `[[sensors]]` tables, by name. Errors name `source`."""
    if len(tables) > MAX_SENSORS:
        raise ValueError(f"{source} has {len(tables)} sensors, and the limit is {MAX_SENSORS}.")
    checked: dict[str, Settings] = {}
    for number, table in enumerate(tables, 1):
        place, kind = f"{source}, sensor {number}", table.get("kind")
        if kind not in registry.names("sensors"):
            raise ValueError(f"{place}, at `kind`: {unknown('sensor', kind, registry.names('sensors'))}")
        settings = convert(table, registry.load("sensors", str(kind)).schema, place)
        name = settings.name or settings.kind
        if name in checked:
            raise ValueError(f"{place}: there is already a sensor named {name!r}. Give this one another `name`.")
        checked[name] = settings
    return checked


class Sensors:
    """`vehicle` is a fleet of one. Vehicles with the same `number`, by default their id, have the same noise."""

    def __init__(self, simulation: Simulation, vehicle: Fleet, number: int | None = None) -> None:
        if len(vehicle) != 1:
            raise ValueError(f"Sensors belong to one vehicle, not {len(vehicle)}. Pick one, as in fleet[0].")
        if vehicle.simulation is not simulation:
            raise ValueError("This vehicle belongs to another simulation.")
        self._vehicle, self._number = vehicle, int(vehicle.ids[0]) if number is None else number
        self._settings = check_sensors(vehicle.definition.sensors, f"The {vehicle.definition.kind}'s definition")
        self._made: dict[str, Sensor] = {}

    @property
    def names(self) -> list[str]:
        return list(self._settings)

    def __getitem__(self, name: str) -> Any:
        """The sensor itself, for its `settings` or to point a gimbal."""
        if name not in self._made:
            if name not in self._settings:
                raise unknown("sensor", name, self._settings)
            settings = self._settings[name]
            self._made[name] = registry.load("sensors", settings.kind)(self._vehicle, settings, self._number)
        return self._made[name]

    def read(self, name: str) -> Any:
        """The sensor's latest reading."""
        return self[name].read()

    def forget(self) -> None:
        """Drop the held readings, after the vehicle has been reset or placed."""
        for sensor in self._made.values():
            sensor.forget()
