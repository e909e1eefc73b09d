"""A screenshot with no window."""

from pathlib import Path

from ..commands import Sticks
from ..session.snapshot import Snapshot
from .cameras import overview
from .canvas import Canvas
from .graphics import SIZE, close, open_buffer, save_png
from .match import MatchView
from .scene import Scene

OVERSAMPLING = 2


def save_picture(snapshot: Snapshot, path: Path) -> None:
    """Save a PNG of what the snapshot's player would see."""
    if snapshot.map is None:
        raise ValueError("There is nothing to take a screenshot of: no match was played.")
    surface = open_buffer((OVERSAMPLING * SIZE[0], OVERSAMPLING * SIZE[1]))
    try:
        match, canvas = MatchView(Scene(surface, snapshot.map)), Canvas(surface)
        match.show_controls = False
        match.scene.look(overview(snapshot.map))
        canvas.begin()
        match.draw(canvas, snapshot, Sticks(), False, snapshot.published, 0.0)
        match.scene.render()
        save_png(surface, Path(path), OVERSAMPLING)
    finally:
        close(surface)
