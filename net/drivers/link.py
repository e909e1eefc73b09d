"""A simulated network link, and the text that describes one."""

import re
from dataclasses import dataclass
from random import Random
from typing import Self

QUEUE_SECONDS = 1.0  # what a full link holds before it drops packets
UDP_IP_HEADER_BYTES = 28

_SHARE = {"": 1.0, "%": 0.01}, "0.05 or 5%"
_TIME = {"ms": 0.001, "s": 1.0}, "50ms or 0.5s"
_UNITS = {
    "loss": _SHARE,
    "delay": _TIME,
    "jitter": _TIME,
    "duplicate": _SHARE,
    "bandwidth": ({"kB/s": 1e3, "MB/s": 1e6}, "20kB/s or 1MB/s"),
}
_QUANTITY = re.compile(r"(-?(?:[0-9]{1,9}(?:\.[0-9]{0,18})?|\.[0-9]{1,18})) ?(\S*)")


@dataclass(frozen=True)
class Link:
    """Applies to each direction separately. Times are seconds, and `delay` is one way."""

    loss: float = 0.0
    delay: float = 0.0
    jitter: float = 0.0
    """Each packet's delay varies evenly by this much either way, which also reorders."""
    duplicate: float = 0.0
    bandwidth: float = float("inf")
    """Bytes a second, headers included."""

    def __post_init__(self) -> None:
        for key, most in ("loss", 1), ("duplicate", 1), ("delay", 60), ("jitter", 60):
            if not 0 <= (value := getattr(self, key)) <= most:
                unit = " s" if _UNITS[key] is _TIME else ""
                raise ValueError(f"link {key} must be from 0 to {most}{unit}, not {value:g}{unit}")
        if not self.bandwidth > 0:
            raise ValueError(f"link bandwidth must be above 0, not {self.bandwidth:g}")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `loss=0.05,delay=50ms,jitter=10ms,duplicate=0.01,bandwidth=1MB/s`, or a part."""
        values: dict[str, float] = {}
        for setting in filter(str.strip, text.split(",")):
            key, _, value = (part.strip() for part in setting.partition("="))
            if key not in _UNITS:
                raise ValueError(f"unknown link setting {key!r}; choose from {', '.join(_UNITS)}")
            if key in values:
                raise ValueError(f"link {key} is given twice")
            units, example = _UNITS[key]
            quantity = _QUANTITY.fullmatch(value)
            if not quantity or (quantity[2] not in units and quantity[0] != "0"):
                raise ValueError(f"link {key} must look like {example}, not {value!r}")
            values[key] = float(quantity[1]) * units.get(quantity[2], 0.0)
        return cls(**values)


class Wire:
    """One direction of a link. A packet's fate depends on the seed, never on its content."""

    def __init__(self, link: Link, seed: str) -> None:
        self.link = link
        self.down_until = -float("inf")
        self._random = Random(seed).random
        self._busy_until = 0.0

    def arrivals(self, size: int, now: float) -> list[float]:
        """When the copies of a packet sent now arrive: none, one or two."""
        link, random = self.link, self._random
        if now < self.down_until or random() < link.loss or self._busy_until > now + QUEUE_SECONDS:
            return []
        sent = max(now, self._busy_until) + (size + UDP_IP_HEADER_BYTES) / link.bandwidth
        self._busy_until = sent
        times = [sent + max(0.0, link.delay + link.jitter * (2 * random() - 1))]
        if random() < link.duplicate:
            times.append(sent + max(0.0, link.delay + link.jitter * (2 * random() - 1)))
        return times
