"""Two traces side by side, as rates, so that their lengths need not match."""

from collections import Counter
from typing import NamedTuple

from .profile import Profile

TOTAL = "all traffic"
SMALLEST = 0.01  # of all bytes: a smaller change is noise, whatever its own percentage


class Change(NamedTuple):
    """Bytes a second of play, both ways together."""

    name: str
    before: float
    after: float
    matters: bool

    @property
    def percent(self) -> str:
        return f"{self.after / self.before - 1:+.1%}" if self.before else "new"

    def exceeds(self, threshold: float) -> bool:
        return self.matters and self.after > self.before * (1 + threshold / 100)


def compare(before: Profile, after: Profile) -> list[Change]:
    """The total, then every owner by the size of its change."""
    old, new = _rates(before), _rates(after)
    total = Change(TOTAL, sum(old.values()), sum(new.values()), True)
    changes = [
        Change(name, old[name], new[name], abs(new[name] - old[name]) >= SMALLEST * total.before)
        for name in {**old, **new}
        if old[name] or new[name]
    ]
    return [total, *sorted(changes, key=lambda change: -abs(change.after - change.before))]


def _rates(profile: Profile) -> Counter[str]:
    rates: Counter[str] = Counter()
    for row in profile.ranked("owners"):
        rates[f"{row['name']} ({row['kind']})"] += row["rate"]
    return rates
