"""Actors, replicated properties and RPCs, after Unreal's model. No I/O, no clock.

A tick's state goes: columns -> state.capture -> schedule.choose -> codec.encode -> the wire ->
codec.decode -> arbitration.sweep -> columns, and is drawn through interpolation.interpolate.
"""

from .actor import Actor, Condition, Dormancy, NetRole, Replicated
from .authority import HostWorld
from .errors import ProtocolError
from .interpolation import Sample
from .kinds import Bool, Bytes, Choice, Float, Int, List, Reference, Rotation, Text, Vector
from .limits import MAX_DATAGRAM, MAX_HOST_MESSAGE, MAX_MESSAGE
from .link import Outgoing
from .records import HOST
from .replica import ClientWorld
from .rpc import client, multicast, server
from .table import Table
from .warming import warm_up
from .world import World

__all__ = [
    "HOST",
    "MAX_DATAGRAM",
    "MAX_HOST_MESSAGE",
    "MAX_MESSAGE",
    "Actor",
    "Bool",
    "Bytes",
    "Choice",
    "ClientWorld",
    "Condition",
    "Dormancy",
    "Float",
    "HostWorld",
    "Int",
    "List",
    "NetRole",
    "Outgoing",
    "ProtocolError",
    "Reference",
    "Replicated",
    "Rotation",
    "Sample",
    "Table",
    "Text",
    "Vector",
    "World",
    "client",
    "multicast",
    "server",
    "warm_up",
]
