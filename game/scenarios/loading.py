"""From a scenario file to the data that a host sends, and from that data to a `Scenario`.

The host reads every file. Clients get the contents, never a path, and all machines unpack alike.
"""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from ...net import SPECTATOR
from .. import registry
from ..files import ASSETS, MAPS, Table, convert, locate, read_toml
from ..vehicles.vehicle import build_definition
from ..world import build_map, read_map
from .scenario import Scenario, Settings

SCENARIOS = MAPS / "scenarios"


class _Package(Table, frozen=True):
    name: str
    settings: dict[str, Any]
    map: dict[str, Any]
    vehicles: dict[str, dict[str, Any]]  # by role


def built_in() -> dict[str, str]:
    """Each built-in scenario's name and description, the default first."""
    paths = sorted(SCENARIOS.glob("*.toml"), key=lambda path: (path.stem != "free-flight", path.stem))
    return {path.stem: read_toml(path)["description"] for path in paths}


def pack(name: str, changes: Sequence[str] = ()) -> bytes:
    """Read a scenario, by built-in name or path, with its map and vehicles. Each change is `KEY=VALUE`."""
    path = locate("scenario", name, SCENARIOS)
    tables = read_toml(path)
    _, settings = _check(tables, name)
    if changes:
        for change in changes:
            _apply(change, tables)
        _, settings = _check(tables, f"{name} with {' '.join(changes)}")

    def find(what: str, name: str, folder: Path) -> Path:
        beside = path.parent / name
        return locate(what, beside if beside.suffix and beside.is_file() else name, folder)

    files = {name: find("vehicle", role.vehicle, ASSETS / "vehicles") for name, role in settings.roles.items()}
    vehicles = {name: read_toml(file) for name, file in files.items()}
    return msgspec.msgpack.encode(_Package(path.stem, tables, read_map(find("map", settings.map, MAPS)), vehicles))


def unpack(data: bytes) -> Scenario:
    try:
        package = msgspec.msgpack.decode(data, type=_Package)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The host sent a scenario that cannot be read: {error}.") from None
    rules, settings = _check(package.settings, package.name)
    if package.vehicles.keys() != settings.roles.keys():
        raise ValueError("The host sent a scenario whose roles and vehicles do not match.")
    vehicles = {name: build_definition(package.vehicles[name], role.vehicle) for name, role in settings.roles.items()}
    return rules(package.name, settings, build_map(package.map, settings.map), vehicles)


def _check(tables: dict[str, Any], source: str) -> tuple[type[Scenario], Settings]:
    tables.setdefault("rules", "free-flight")
    try:
        rules = registry.load("scenarios", str(tables["rules"]))
    except ValueError as error:
        raise ValueError(f"{source}, at `rules`: {error}") from None
    settings = convert(tables, rules.schema, source)
    if SPECTATOR in settings.roles:
        raise ValueError(f"{source}, at `roles`: {SPECTATOR!r} is always a role, and has no vehicle.")
    return rules, settings


def _apply(change: str, tables: dict[str, Any]) -> None:
    path, equals, text = change.partition("=")
    if not equals:
        raise ValueError(f"--set takes KEY=VALUE, such as network_rate=60, but was given {change!r}.")
    *parents, key = path.strip().split(".")
    for parent in parents:
        tables = tables.setdefault(parent, {})
        if not isinstance(tables, dict):
            raise ValueError(f"--set {change}: {parent!r} is a value, not a table.")
    try:
        tables[key] = tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        tables[key] = text.strip()  # a word needs no quotes
