"""A world's actor classes, turned into the tables of fields that drive the kernels."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .actor import Actor, Condition, Replicated
from .kinds import Vector
from .limits import MAX_LANES
from .records import ALL, CLASS, HANDOVER, HOSTED, LANE, OBSERVER, OWNER, UPLINK, VIEWS
from .rpc import Rpc

Property = Replicated[Any, Any]

_IN_VIEW = {
    ALL: lambda prop: True,
    OBSERVER: lambda prop: prop.reaches(owner=False),
    OWNER: lambda prop: prop.follows(owner=True),
    UPLINK: lambda prop: prop.from_owner,
    HOSTED: lambda prop: not prop.from_owner,
    HANDOVER: lambda prop: prop.reaches(owner=True),
}


class ClassSchema:
    """One class's declaration. Members are numbered by name, so the order in the source does not matter."""

    def __init__(self, cls: type[Actor], number: int) -> None:
        self.cls, self.number, self.name = cls, number, cls.__name__
        members = {name: getattr(cls, name) for name in sorted(dir(cls), key=lambda name: (name != "position", name))}
        self.properties: dict[str, Property] = {
            name: member for name, member in members.items() if isinstance(member, Replicated)
        }
        self.rpcs: list[Rpc] = [m.rpc for m in members.values() if isinstance(getattr(m, "rpc", None), Rpc)]
        self.rpc_numbers = {rpc: number for number, rpc in enumerate(self.rpcs)}
        self.streamed = [prop for prop in self.properties.values() if not prop.reliable]
        self.reliable = [prop for prop in self.properties.values() if prop.reliable]
        self.notifying = [prop for prop in self.properties.values() if prop.on_rep]
        self.has_hooks = bool(self.notifying) or any(
            getattr(cls, hook) is not getattr(Actor, hook) for hook in ("begin_play", "end_play")
        )
        self.cell_of: dict[str, int] = {}
        self.cells = 0
        lanes: list[tuple[Property, tuple[Any, ...]]] = []
        for prop in self.streamed:
            kind = prop.kind
            self.cell_of[prop.name] = self.cells
            for axis, (form, low, high) in enumerate(kind.lanes):
                place = len(lanes), self.cells + axis
                tolerance = kind.tolerance / kind.step
                lanes.append((prop, (kind.step, tolerance, low, high, *place, form, kind.smooth, bool(prop.on_rep))))
            self.cells += math.prod(kind.shape)
        views = [_IN_VIEW[view] for view in range(VIEWS)]
        self.lanes = [np.array([lane for prop, lane in lanes if shown(prop)], LANE) for shown in views]
        self.lane_properties = [[prop for prop, _ in lanes if shown(prop)] for shown in views]
        self.reliable_in = [[prop for prop in self.reliable if shown(prop)] for shown in views]
        self.columns = [view["column"].tolist() for view in self.lanes]
        position = self.properties.get("position")
        self.dimensions = math.prod(position.kind.shape) if position else 0
        # One clock stamps an actor's whole state: that of the machine that moves it.
        movers = [position] if position else [prop for prop in self.streamed if prop.kind.smooth] or self.streamed
        self.owner_paces = any(prop.from_owner for prop in movers)
        self._check(position, len(lanes))

    def _check(self, position: Property | None, lanes: int) -> None:
        if lanes > MAX_LANES:
            raise ValueError(f"{self.name} streams {lanes} numbers, and the limit is {MAX_LANES}")
        if position and not (isinstance(position.kind, Vector) and self.dimensions in (2, 3) and not position.reliable):
            raise ValueError(f"{position.label} must be a Vector of size 2 or 3, and not reliable or INITIAL_ONLY")
        for name in [*self.properties, *(rpc.name for rpc in self.rpcs)]:
            taken = hasattr(Actor, name) and not hasattr(getattr(Actor, name), "rpc")
            if taken or name in ("id", "world"):
                raise ValueError(f"{self.name}.{name} hides Actor.{name}: choose another name")
        named = [(p.label, p.on_rep) for p in self.notifying] + [(rpc.label, rpc.validate) for rpc in self.rpcs]
        for label, method in named:
            if method is not None and not (isinstance(method, str) and callable(getattr(self.cls, method, None))):
                raise ValueError(f"{label} names the method {method!r}, which {self.name} does not have")
        for setting in (
            "net_cull_distance",
            "net_detail_distance",
            "net_priority",
            "net_update_frequency",
            "max_speed",
        ):
            if not getattr(self.cls, setting) > 0:
                raise ValueError(f"{self.name}.{setting} must be positive, not {getattr(self.cls, setting)}")

    def settings(self, rate: float) -> tuple[Any, ...]:
        """Its CLASS record."""
        cls = self.cls
        return (
            cls.net_cull_distance if self.dimensions and not cls.always_relevant else math.inf,
            cls.net_detail_distance if self.dimensions else math.inf,
            cls.hot_distance,
            cls.max_speed / rate,
            cls.net_priority,
            self.streamed[0].kind.step if self.dimensions else 0.0,
            math.ceil(rate / cls.net_update_frequency - 1e-9),
            round(rate / max(cls.net_min_update_frequency, Actor.net_min_update_frequency)),
            self.dimensions,
            self.cells,
            cls.only_relevant_to_owner,
            self.owner_paces,
        )

    def describe(self) -> str:
        def options(prop: Property) -> str:
            marks = {"reliable": prop.reliable, "from_owner": prop.from_owner}
            marks[prop.condition.name] = prop.condition is not Condition.NONE
            return "".join(f" {mark}" for mark, given in marks.items() if given)

        lines = [f"{name}: {prop.kind.signature}{options(prop)}" for name, prop in self.properties.items()]
        return "\n".join(lines + [f"{rpc.name}: {rpc.signature}" for rpc in self.rpcs])


class Schema:
    """All the classes of a world, numbered by name."""

    def __init__(self, classes: Iterable[type[Actor]], rate: float) -> None:
        named: dict[str, type[Actor]] = {}
        for cls in classes:
            if not (isinstance(cls, type) and issubclass(cls, Actor)):
                raise ValueError(f"{cls!r} is not an Actor class")
            if named.setdefault(cls.__name__, cls) is not cls:
                raise ValueError(f"two actor classes are named {cls.__name__}")
        self.classes = [ClassSchema(named[name], number) for number, name in enumerate(sorted(named))]
        for schema in self.classes:
            for rpc in schema.rpcs:
                rpc.resolve({**named, "Actor": Actor}, Actor)
        layouts = [lanes for schema in self.classes for lanes in schema.lanes]
        self.widths = np.array([len(lanes) for lanes in layouts], np.int64)
        self.width = int(self.widths.max(initial=1))
        self.lanes = np.zeros((len(layouts), self.width), LANE)
        for row, lanes in zip(self.lanes, layouts, strict=True):
            row[: len(lanes)] = lanes
        self.settings = np.array([schema.settings(rate) for schema in self.classes], CLASS)

    def describe(self) -> dict[str, str]:
        return {schema.name: schema.describe() for schema in self.classes}

    def differences(self, described: Mapping[str, str]) -> list[str]:
        ours = self.describe()
        found = [f"actor class {name} is missing here" for name in described if name not in ours]
        found += [f"actor class {name} is missing there" for name in ours if name not in described]
        for name in sorted(ours.keys() & described.keys()):
            here, there = _members(ours[name]), _members(described[name])
            for member in sorted(here.keys() | there.keys()):
                mine, theirs = here.get(member, "missing"), there.get(member, "missing")
                if mine != theirs:
                    found.append(f"{name}.{member} is {mine} here and {theirs} there")
        return found


def _members(description: str) -> dict[str, str]:
    return {name: signature for name, _, signature in (line.partition(": ") for line in description.splitlines())}
