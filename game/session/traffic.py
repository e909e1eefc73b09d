"""A match's traffic, from the host's trace: whole seconds of play, with IP and UDP headers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...net.drivers.link import UDP_IP_HEADER_BYTES

if TYPE_CHECKING:
    from ...net import Host
    from .match import Match


def traffic_metrics(host: Host, match: Match) -> dict[str, float]:
    """In kilobytes (1,000 B) a second, from the host to its clients. The median and peak are over all their seconds."""
    first, end = math.ceil(match.start_tick / host.rate), math.floor(match.tick / host.rate)
    bins = [
        (size + UDP_IP_HEADER_BYTES * packets) / 1000
        for seconds in (connection["seconds"] for connection in host.trace.connections())
        for second, (size, packets) in enumerate(
            zip(seconds["bytes_sent"], seconds["packets_sent"], strict=True), seconds["start"]
        )
        if first <= second < end and packets
    ]
    if not bins:
        return {}
    return {
        "client_kb_per_s_median": round(float(np.median(bins)), 3),
        "client_kb_per_s_peak": max(bins),
        "host_kb_per_s": round(sum(bins) / (end - first), 3),
    }
