"""A headless host's live table of its traffic."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.console import Group
from rich.live import Live as Display
from rich.table import Table

from .terminal import notices

if TYPE_CHECKING:
    from ...net import Trace
    from ...net.profiler.live import Live

ROWS = 16
BARS = "▁▂▃▄▅▆▇█"


class TrafficTable:
    """It stays below whatever else is printed. Call its methods from the driver's thread."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self._shown = trace, trace.live
        self._display = Display(console=notices, auto_refresh=False, transient=True)

    def toggle(self) -> None:
        self.show(self._trace.live is None)

    def show(self, shown: bool) -> None:
        self._trace.watch(shown)
        if not shown:
            self._display.stop()

    def refresh(self) -> None:
        if (live := self._trace.live) is not self._shown and live and live.links:
            self._shown = live
            if notices.is_terminal:
                self._display.start()
                self._display.update(_tables(live), refresh=True)
            else:  # a log gets one table for each request
                notices.print(_tables(live))
                self.show(False)


def _tables(live: Live) -> Group:
    links = Table("Connection", "Sent KB/s", "Received", "Trip ms", "Loss", "Budget", "Deferred", box=None)
    for column in links.columns[1:]:
        column.justify = "right"
    for link, sent, received in sorted(live.links, key=lambda row: -row[1])[:ROWS]:
        loss = min(link.packets_lost / max(link.packets_sent, 1), 1)
        rates = f"{sent / 1000:.2f}", f"{received / 1000:.2f}", f"{1000 * link.rtt:.0f}"
        links.add_row(link.connection, *rates, f"{loss:.0%}", f"{link.budget_use:.0%}", str(link.deferred))
    sent = [rate for rate, _ in live.history[-40:]]
    graph = "".join(BARS[round(7 * rate / max(*sent, 1))] for rate in sent)
    lines = [f" Sending {sent[-1] / 1000:.1f} KB/s to {len(live.links)} {graph}"]
    for title, rates in (("Actors", live.actors), ("Properties", live.properties)):
        lines.append(f" {title}: " + ", ".join(f"{name} {rate / 1000:.2f}" for name, rate in rates[:3]))
    return Group(links, *lines)
