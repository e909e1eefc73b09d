"""The mission's keys, and the game's fixed numbers. None describes anything real."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from ...files import unknown
from ..scenario import Settings
from .sight import Eye

PERIOD = 0.2  # seconds from one turn of the rules to the next
BLAST_DAMAGE = 100
FALL_SECONDS = 1.0  # from a drop to its blast, which is straight below
HIGHEST_DROP = 40.0  # metres; a charge dropped from higher is wasted
SECONDS_BETWEEN_DROPS = 1.0
SECONDS_TO_NOTICE = 1.0
SECONDS_BETWEEN_SHOTS = 1.5
SHOT_DAMAGE = 5


class Trade(NamedTuple):
    """What a role's vehicle is like, and the most of them that the base has room for."""

    health: int
    eye: Eye
    most: int


class Rank(NamedTuple):
    """An enemy fires as far as it sees. Its chance to hit falls from `aim`, close up, to nothing there."""

    health: int
    eye: Eye
    aim: float
    pace: float  # m/s


TRADES = {
    "scout": Trade(100, Eye(reach=75, spread=60, tilt=-35), most=8),
    "strike": Trade(100, Eye(reach=40, spread=60, tilt=-65), most=16),
    "supply": Trade(400, Eye(reach=30, spread=60, tilt=0), most=6),
}
RANKS = {
    "commander": Rank(200, Eye(reach=25, spread=60, tilt=0), aim=0.5, pace=0.5),
    "sentry": Rank(100, Eye(reach=48, spread=65, tilt=15), aim=0.9, pace=0.0),
    "patrol": Rank(100, Eye(reach=30, spread=70, tilt=25), aim=0.8, pace=1.3),
}


class VillageSettings(Settings, frozen=True):
    time_limit: Annotated[float, Meta(gt=0, le=1e5)] = 480.0
    spares: Annotated[int, Meta(ge=0, le=10_000)] = 10
    patrols: Annotated[int, Meta(ge=0, le=100)] = 4
    charges: Annotated[int, Meta(ge=1, le=100)] = 2
    blast_radius: Annotated[float, Meta(ge=5, le=20)] = 6.0  # any less would not reach through a roof
    reload_seconds: Annotated[float, Meta(ge=0, le=60)] = 2.0
    assist: tuple[Literal["scout", "strike", "supply"], ...] = ()

    def __post_init__(self) -> None:
        for name in self.roles:
            if name not in TRADES:
                raise unknown("role", name, TRADES)
            if self.places(name) > TRADES[name].most:
                raise ValueError(f"the base has room for {TRADES[name].most} of {name}, not {self.places(name)}")

    def places(self, role: str) -> int:
        return max(self.roles[role].seats, self.roles[role].at_least) if role in self.roles else 0
