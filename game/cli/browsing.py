"""`digital-battle browse`."""

import time

from ...net import Browser, format_address
from .terminal import notices, print_table


def browse(duration: float) -> None:
    if not 0 < duration <= 3600:
        raise ValueError(f"--duration must be from 0 to 3600 seconds, not {duration}.")
    with Browser() as browser, notices.status("Listening for sessions"):
        time.sleep(duration)
        found = browser.sessions
    if not found:
        notices.print("No session was found. A host is listed only if it was started with --lan.")
        return
    rows = [
        [
            seen.name,
            format_address(seen.address),
            seen.scenario,
            seen.stage if seen.compatible else "another version",
            f"{seen.players}/{seen.seats}",
            f"{seen.ping_ms:.0f} ms",
        ]
        for seen in found
    ]
    left = dict.fromkeys(("Session", "Address", "Scenario", "Stage"), "left")
    print_table({**left, "Players": "right", "Ping": "right"}, rows)
