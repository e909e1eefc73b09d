"""Answers the parts of a request that take no time: state, sensor readings and actions."""

from typing import Any

from ..files import unknown
from ..physics.vectors import heading_of
from . import protocol
from .brain import Senses
from .protocol import COMMANDS, Action, Description, State


def state_of(senses: Senses, failsafe: str) -> State:
    body = senses.simulation.bodies[senses.vehicle.index][0]
    rotation = body["rotation"].tolist()
    return State(
        senses.time,
        body["position"].tolist(),
        body["velocity"].tolist(),
        rotation,
        body["angular_velocity"].tolist(),
        heading_of(rotation),
        float(body["battery"]),
        bool(body["landed"]),
        bool(body["crashed"]),
        failsafe,
    )


def reading_of(senses: Senses, sensor: str, names: list[str]) -> dict[str, Any]:
    """A reading's fields, or only the named ones, which may also be derived, as `world_points` is."""
    reading = senses.read(sensor)
    if isinstance(reading, list):
        return {"value": [item._asdict() if hasattr(item, "_asdict") else item for item in reading]}
    if not hasattr(reading, "_fields"):
        return {"value": reading}
    derived = [name for name, member in vars(type(reading)).items() if isinstance(member, property)]
    for name in names:
        if name not in reading._fields and name not in derived:
            raise unknown(f"{sensor} field", name, [*reading._fields, *derived])
    return {name: getattr(reading, name) for name in dict.fromkeys(names or reading._fields)}


def describe(senses: Senses, solo: bool) -> Description:
    vehicle, simulation = senses.vehicle, senses.simulation
    return Description(
        kind=vehicle.definition.kind,
        number=senses.number,
        rate=simulation.rate,
        solo=solo,
        commands=[name for name, kind in COMMANDS.items() if vehicle.accepts(kind)],
        sensors=[*senses.sensors.names, *senses.instruments],
        actions=list(senses.actions),
        landmarks={name: (float(x), float(y), float(z)) for name, (x, y, z) in simulation.map.landmarks.items()},
    )


def carry_out(action: Action, senses: Senses, solo: bool) -> Any:
    """Returns the action's result."""
    match action:
        case protocol.Describe():
            return describe(senses, solo)
        case protocol.Point(sensor, pitch, yaw):
            if not hasattr(senses.sensors[sensor], "point"):
                raise ValueError(f"The sensor {sensor!r} has no gimbal.")
            senses.sensors[sensor].point(pitch, yaw)
        case protocol.Act(name):
            senses.act(name)
        case protocol.Subscribe(topic):
            senses.bus.subscribe(topic)
        case protocol.Unsubscribe(topic):
            senses.bus.unsubscribe(topic)
        case protocol.Publish(topic, data):
            return senses.bus.publish(topic, data)
        case protocol.Receive():
            return [message._asdict() for message in senses.bus.receive()]
        case protocol.Tasks(call):
            return senses.tasks.summary() if call is None else senses.tasks.call(call)
        case protocol.Attach(kind, target, length):
            senses.hitch.attach(kind, target, length)
        case protocol.Release():
            senses.hitch.release()
        case protocol.Winch(speed):
            senses.hitch.winch(speed)
        case protocol.Ties():
            hitch = senses.hitch
            ties = [{key: getattr(tie, key) for key in ("kind", "first", "second", "length")} for tie in hitch.ties]
            return {"id": hitch.id, "ties": ties, "refusal": hitch.refusal}
