"""The third layer: brains publish and subscribe on a bus, and agree on tasks over it."""

from .bus import Bus, Message
from .carrier import Carrier, Parcel
from .protocol import State, Task
from .tasks import Tasks

__all__ = ["Bus", "Carrier", "Message", "Parcel", "State", "Task", "Tasks"]
