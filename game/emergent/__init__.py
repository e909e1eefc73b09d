"""Emergent frames: when an island spans owners, each of them simulates all of it.

The host's `Arbiter` finds such islands and sends each owner its frames. Each machine's `Participant` then keeps
a `SharedIsland` for every frame, reports its own bodies, and rewinds and replays on every report from a peer.
"""

from .actors import Channel, Tie
from .arbiter import Arbiter
from .hitch import Hitch
from .participant import Participant
from .shared_island import Clock

__all__ = ["Arbiter", "Channel", "Clock", "Hitch", "Participant", "Tie"]
