"""The last minute of a capture, for a window or a terminal to show."""

from typing import NamedTuple

import numpy as np

from .books import Books, LinkRow, Page, each_way

HISTORY = 60
TOP = 5

Rates = tuple[tuple[str, float], ...]


class Live(NamedTuple):
    """Immutable, so another thread may read it. Rates are bytes a second of UDP payload."""

    history: tuple[tuple[float, float], ...] = ()
    """Sent and received in each block, oldest first."""
    links: tuple[tuple[LinkRow, float, float], ...] = ()
    """Each connection's health, then its rates."""
    actors: Rates = ()
    properties: Rates = ()
    """The costliest properties, calls and topics."""

    @property
    def rtt(self) -> float:
        """The worst link's."""
        return max((link.rtt for link, _, _ in self.links), default=0.0)

    @property
    def loss(self) -> float:
        lost, sent = (sum(getattr(link, key) for link, _, _ in self.links) for key in ("packets_lost", "packets_sent"))
        return min(lost / max(sent, 1), 1.0)

    def after(self, page: Page, books: Books) -> "Live":
        seconds, columns, lines = page.block.end - page.block.start, page.columns, page.ledger
        if seconds < 0.05:  # the stub of a block, as a match begins
            return self
        numbers = [link.connection for link in page.block.health]
        count = 1 + max([int(columns["packet.connection"].max()), *numbers])
        rates = each_way(columns["packet.connection"], columns["packet.direction"], columns["packet.size"], count)
        rates /= seconds

        def costliest(keys: np.ndarray, names: list) -> Rates:
            spent = np.bincount(keys, lines.bits * (lines.actor > 0)) / 8 / seconds
            ranked = (key for key in np.argsort(-spent)[: 4 * TOP].tolist() if spent[key])
            shown = (key for key in ranked if getattr(names[key], "kind", "") != "actor")
            return tuple((names[key].name, float(spent[key])) for key in shown)[:TOP]

        return Live(
            (*self.history, tuple(rates.sum(axis=0).tolist()))[-HISTORY:],
            tuple((link, *rates[number].tolist()) for link, number in zip(page.links, numbers, strict=True)),
            costliest(lines.actor, books.actors),
            costliest(lines.owner, books.owners),
        )
