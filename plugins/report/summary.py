"""The report in a terminal."""

from collections.abc import Sequence

from ...game.cli.terminal import print_table, results
from .comparison import Change
from .findings import findings, size
from .profile import Profile
from .scale import Fit

ROWS = 12


def say(text: str, style: str = "") -> None:
    results.print(_plain(text), style=style)


def print_profile(profile: Profile) -> None:
    span = f"{profile.seconds[0].start:.1f} to {profile.seconds[-1].end:.1f} s"
    say(f"{profile.path.name}: {profile.node}, {profile.scenario or 'no scenario'}, {span}", "bold")
    for finding in findings(profile):
        say(f"{'!' if finding.trouble else '-'} {finding.text}", "yellow" if finding.trouble else "")
    for title, table in (("Owner", "owners"), ("Actor", "actors")):
        _table(
            [title, "Sent", "Received", "In play", "Share"],
            [
                [
                    row["name"],
                    size(row["bytes_sent"]),
                    size(row["bytes_received"]),
                    f"{size(row['rate'])}/s",
                    f"{row['bytes'] / profile.total:.1%}",
                ]
                for row in profile.ranked(table)[: ROWS if table == "owners" else ROWS // 2]
            ],
        )
    health = profile.health()
    _table(
        ["Connection", "Sent", "Received", "Round trip", "Loss", "Budget", "Deferred"],
        [
            [
                row["name"],
                size(row["bytes_sent"]),
                size(row["bytes_received"]),
                f"{1000 * link['rtt']:.0f} ms",
                f"{link['loss']:.1%}",
                f"{link['budget_use']:.0%}",
                link["deferred"],
            ]
            for row in profile.ranked("connections")[: 2 * ROWS]
            if (link := health.get(row["name"]))
        ],
    )
    say("")


def print_fit(fit: Fit) -> None:
    say(f"Equation 10, S = a n D - b n + c D + d, in KB/s. It misses its traces by {fit.scatter:.1%} RMS.", "bold")
    rows = [[row["name"], f"{row['value']:.4g}", f"{row['error']:.2g}", row["paper"]] for row in fit.table()]
    _table(["Coefficient", "Value", "Standard error", "Paper"], rows)
    say("")


def print_changes(changes: Sequence[Change]) -> None:
    shown = [change for index, change in enumerate(changes) if change.matters or index <= ROWS]
    rows = [[c.name, f"{size(c.before)}/s", f"{size(c.after)}/s", c.percent] for c in shown]
    _table(["Owner", "Before", "After", "Change"], rows)


def _table(headings: list[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        results.print()
        sides = {heading: "right" if index else "left" for index, heading in enumerate(headings)}
        print_table(sides, [[_plain(str(name)), *rest] for name, *rest in rows])


def _plain(text: str) -> str:
    """A trace may come from anyone, and its names must not command the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
