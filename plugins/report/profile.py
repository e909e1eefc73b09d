"""One pass over a trace, keeping what the findings and figures need."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np
from msgspec import json
from numpy.typing import NDArray

from ...net.profiler.blocks import SENT, Census, Kind
from ...net.profiler.books import FrameRow, LinkRow, Page, each_way, replication_seconds
from ...net.profiler.file import TraceReader

KINDS: tuple[str, ...] = get_args(Kind)
Floats = NDArray[np.float64]

#: Replication times are counted in bins, eight to a doubling, from 10 ns to 10 ms.
TIME_EDGES = 1e-8 * 2 ** (np.arange(161) / 8)
FOLLOWED_ACTORS = 2000  # the first this many have their update rates and times kept


@dataclass
class Second:
    """What is kept of a block. Amounts are bytes."""

    start: float
    end: float
    playing: bool
    census: Census
    kinds: Floats  # (kind, direction)
    updates: NDArray[np.int32]  # by actor: the frames in which it was updated
    links: dict[int, tuple[float, float]]  # by connection: sent, received

    @property
    def length(self) -> float:
        return max(self.end - self.start, 1e-6)

    @property
    def whole(self) -> bool:
        """Whether it is long enough for its rates to mean something."""
        return self.length > 0.25 or self.kinds.sum() > 250_000


class Profile:
    """With `keep_blocks`, the packets are kept for the page to drill into."""

    def __init__(self, path: Path, between: tuple[float, float] | None = None, keep_blocks: bool = False) -> None:
        reader = TraceReader(path, between)
        self.path, self.books = path, reader.books
        self.seconds: list[Second] = []
        self.frames: list[FrameRow] = []
        self.links: list[LinkRow] = []
        self.blocks: list[bytes] = []
        self.starved: dict[tuple[str, str], float] = {}  # by actor and connection: the longest wait
        self.times = np.zeros((FOLLOWED_ACTORS, len(TIME_EDGES) - 1), np.int64)
        self.scenario = self.session = ""
        self._spent = {playing: (Counter[int](), Counter[int]()) for playing in (False, True)}  # by owner, by actor
        for page in reader:
            self._take(page)
            if keep_blocks:
                self.blocks.append(json.encode({"columns": page.block.columns, "data": page.block.data}))
        if not self.seconds:
            raise ValueError(f"{path} holds no traffic in that range of time.")
        self.warning, self.extras, self.tables = reader.warning, reader.extras, self.books.tables()

    @cached_property
    def steady(self) -> list[Second]:
        """The whole seconds of play; or all seconds, if play never began."""
        return [second for second in self.seconds if second.playing and second.whole] or self.seconds

    @cached_property
    def duration(self) -> float:
        """The seconds of play, which rates are taken over."""
        playing = [second.length for second in self.seconds if second.playing]
        return sum(playing or [second.length for second in self.seconds])

    @cached_property
    def total(self) -> int:
        return sum(row["bytes_sent"] + row["bytes_received"] for row in self.tables["connections"])

    @cached_property
    def kinds(self) -> dict[str, float]:
        return dict(zip(KINDS, np.sum([s.kinds for s in self.seconds], axis=(0, 2)).tolist(), strict=True))

    @cached_property
    def rates(self) -> Floats:
        """(second, direction): bytes a second in steady play."""
        return np.array([second.kinds.sum(axis=0) / second.length for second in self.steady])

    @cached_property
    def mean_rates(self) -> Floats:
        return np.average(self.rates, axis=0, weights=[second.length for second in self.steady])

    @cached_property
    def link_rates(self) -> Floats:
        """Bytes a second sent, for each connection in each second of steady play."""
        return np.array([sent / s.length for s in self.steady for sent, _ in s.links.values() if sent] or [0.0])

    @cached_property
    def frame_fit(self) -> dict[str, Any] | None:
        """The paper's figure 13B: the bytes sent in a frame of play against its properties' bytes, and their line."""
        first, last = self.steady[0].start, self.steady[-1].end
        frames = (frame for frame in self.frames if first < frame.time <= last and frame.stage == "playing")
        pairs = [(frame.property_bytes_sent, frame.bytes_sent) for frame in frames if frame.bytes_sent]
        x, y = np.array(pairs).reshape(-1, 2).T
        if len(x) < 3 or not (np.ptp(x) and np.ptp(y)):
            return None
        slope, intercept = np.polyfit(x, y, 1).tolist()
        return {"x": x, "y": y, "slope": slope, "intercept": intercept, "r2": float(np.corrcoef(x, y)[0, 1] ** 2)}

    def ranked(self, table: str) -> list[dict[str, Any]]:
        """A table's rows that had traffic, the costliest first. `bytes` and the `rate` in play are of both ways."""
        spent: Counter[tuple[object, str]] = Counter()
        by_owner, by_actor = self._spent[any(second.playing for second in self.seconds)]
        for number, owner in enumerate(self.books.owners):
            spent[owner.kind, owner.name] += by_owner[number]
        for number, actor in enumerate(self.books.actors):
            spent[actor.match, actor.name] += by_actor[number]
        rows = [row | {"bytes": row["bytes_sent"] + row["bytes_received"]} for row in self.tables[table]]
        for row in rows:
            row["rate"] = spent[row.get("kind", row.get("match")), row["name"]] / self.duration
        return sorted((row for row in rows if row["bytes"]), key=lambda row: -row["bytes"])

    def health(self) -> dict[str, dict[str, float]]:
        """Each connection over the whole trace."""
        grouped: defaultdict[str, list[LinkRow]] = defaultdict(list)
        for link in self.links:
            grouped[link.connection].append(link)
        return {
            name: {
                "rtt": float(np.median([link.rtt for link in links])),
                "loss": min(sum(k.packets_lost for k in links) / max(sum(k.packets_sent for k in links), 1), 1.0),
                "budget_use": float(np.median([link.budget_use for link in links])),
                "deferred": sum(link.deferred for link in links),
                "saturated": sum(link.deferred > 0 for link in links) / len(links),
            }
            for name, links in grouped.items()
        }

    def update_rates(self, actor: int, seconds: Iterable[Second]) -> list[float]:
        """Its updates a second, from the block in which it first appears."""
        return [float(s.updates[actor] / s.length) for s in seconds if actor < len(s.updates)]

    def _take(self, page: Page) -> None:
        block, columns, lines, books = page.block, page.columns, page.ledger, self.books
        self.node, self.hosting, self.rate = block.node, block.host, block.rate
        self.scenario, self.session = block.scenario or self.scenario, block.session or self.session
        self.frames += page.frames
        self.links += page.links
        for link in block.health:
            for actor, wait in link.starved:
                key = books.actors[actor].name, books.name(link.connection)
                self.starved[key] = max(self.starved.get(key, 0.0), wait)

        kinds = np.zeros((len(KINDS), 2))
        by_owner = each_way(lines.owner, page.direction, lines.bits, len(books.owners)) / 8
        np.add.at(kinds, [KINDS.index(owner.kind) for owner in books.owners], by_owner)
        numbers, index = np.unique(columns["packet.connection"], return_inverse=True)
        sizes = each_way(index, columns["packet.direction"], columns["packet.size"], len(numbers)).tolist()
        links = {number: (sent, received) for number, (sent, received) in zip(numbers.tolist(), sizes, strict=True)}
        playing = all(frame.stage == "playing" for frame in page.frames)
        for spent, sums in zip(
            self._spent[playing], (by_owner.sum(1), np.bincount(lines.actor, lines.bits) / 8), strict=True
        ):
            spent.update(dict(zip(np.flatnonzero(sums).tolist(), sums[sums > 0].tolist(), strict=True)))
        self.seconds.append(Second(block.start, block.end, playing, block.census, kinds, self._updates(page), links))

    def _updates(self, page: Page) -> NDArray[np.int32]:
        """Count replication times. Gives the frames in which each actor was updated."""
        columns, count = page.columns, min(len(self.books.actors), FOLLOWED_ACTORS)
        frame, way = (np.repeat(columns[f"packet.{n}"], columns["packet.updates"]) for n in ("frame", "direction"))
        followed = columns["update.actor"] < count
        cells, index = np.unique((frame * count + columns["update.actor"])[followed], return_inverse=True)
        spent = np.bincount(index, replication_seconds(columns)[followed], len(cells))
        bins = (np.searchsorted(TIME_EDGES, spent[spent > 0]) - 1).clip(0, len(TIME_EDGES) - 2)
        np.add.at(self.times, (cells[spent > 0] % count, bins), 1)
        # Forwarding can lag arrival by a frame, so each way is counted apart, and the busier one stands.
        ways = [cells[np.bincount(index, way[followed] == each, len(cells)) > 0] for each in (SENT, 1 - SENT)]
        return np.maximum(*(np.bincount(each % count, minlength=count) for each in ways)).astype(np.int32)
