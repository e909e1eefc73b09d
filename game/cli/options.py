"""The options that several commands share, so that a flag means the same everywhere."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


@Parameter(name="*")
@dataclass(kw_only=True)
class Playing:
    role: str | None = None
    """The role to take, such as drone, rover or spectator."""
    brain: str | None = None
    """What controls the vehicle: keyboard, gamepad[:N], vr, auto, script:FILE, zmq[:ADDRESS], mavlink[:ADDRESS],
    ardupilot[:N], px4[:N] or village:FILE. Without it: keyboard and gamepad in a window, or else auto."""
    duration: Annotated[float | None, Parameter(metavar="SECONDS")] = None
    """Stop after this many seconds of play."""
    json: Annotated[Path | None, Parameter(metavar="FILE")] = None
    """Write the outcome and the metrics here."""
    profile: Annotated[Path | None, Parameter(metavar="FILE")] = None
    """Write a trace of the network's traffic here."""
    screenshot: Annotated[Path | None, Parameter(metavar="FILE")] = None
    """Save a PNG of the last moment here."""


@Parameter(name="*")
@dataclass(kw_only=True)
class Staging:
    seed: int | None = None
    """The seed of all randomness."""
    set: Annotated[list[str], Parameter(metavar="KEY=VALUE", show_default=False)] = field(default_factory=list)
    """Change a key of the scenario, such as network_rate=60. May be repeated."""
