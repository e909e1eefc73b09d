"""How far from the truth observers draw other actors: `remote_error_p99_m`.

For each observer and each remote actor within `NEAR` of its vehicle, on each network tick, the gap is
between the drawn position and where the actor's owner had it at the instant drawn. The instant falls
between two of the owner's ticks; a cubic through the four ticks round it gives the truth.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..scenarios.scenario import Observer
from .actors import Avatar, Person

if TYPE_CHECKING:
    from .match import Match

NEAR = 100.0  # metres
HISTORY = 512  # network ticks
MILLIMETRES = 100_000  # gaps are counted in bins of 1 mm, so memory stays flat


class RemoteError(Observer):
    def __init__(self) -> None:
        self._truth = np.full((HISTORY, 0, 3), np.nan)  # by tick and column
        self._ids = np.empty(0, np.int64)  # sorted: each column's actor
        self._counts = np.zeros(MILLIMETRES, np.int64)
        self._longest_trail = 0.0

    def look(self, host: Match, players: Sequence[Match]) -> None:
        known = np.concatenate([host.world.table(kind).ids for kind in (Avatar, Person)])
        if not np.array_equal(known := np.sort(known), self._ids):
            self._ids, self._truth = known, np.full((HISTORY, len(known), 3), np.nan)
        self._truth[(host.tick + 8) % HISTORY] = np.nan
        drawn = []
        for match in (host, *players):
            for kind in (Avatar, Person):
                table = match.world.table(kind)
                columns, owned = np.searchsorted(self._ids, table.ids).clip(max=len(known) - 1), table.owned
                self._truth[match.tick % HISTORY, columns[owned]] = table["position"][owned]
                if match is not host and len(match.own):
                    now = match.tick / match.world.rate
                    seen = match.world.smooth(kind, now)
                    near = ~owned & (np.linalg.norm(seen["position"] - match.own.position[0], axis=1) < NEAR)
                    drawn.append((columns[near], seen["position"][near], seen.time[near], now - seen.time[near]))
        if drawn:
            columns, positions, times, trails = map(np.concatenate, zip(*drawn, strict=True))
            gaps = np.linalg.norm(positions - self._truth_at(times * host.world.rate, columns), axis=1)
            # Instants before the match began have no truth.
            np.add.at(self._counts, (gaps[np.isfinite(gaps)] * 1000).astype(int).clip(max=MILLIMETRES - 1), 1)
            self._longest_trail = trails.max(initial=self._longest_trail)

    def _truth_at(self, ticks: np.ndarray, columns: np.ndarray) -> np.ndarray:
        whole, t = np.divmod(ticks[:, None], 1)
        a, b, c, d = (self._truth[(whole[:, 0].astype(int) + step) % HISTORY, columns] for step in (-1, 0, 1, 2))
        return b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2

    def metrics(self) -> dict[str, Any]:
        total = np.cumsum(self._counts)
        if not total[-1]:
            return {}
        return {
            "remote_error_p99_m": (int(np.searchsorted(total, 0.99 * total[-1])) + 1) / 1000,
            "remote_error_max_m": (int(np.flatnonzero(self._counts)[-1]) + 1) / 1000,
            "remote_trail_max_s": round(float(self._longest_trail), 4),
        }
