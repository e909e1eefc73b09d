"""What a scenario adds to the window."""

from ..session.snapshot import Snapshot
from .canvas import Canvas
from .scene import Scene


def draw(canvas: Canvas, scene: Scene, snapshot: Snapshot, gamepad: bool) -> None: ...
def debrief(canvas: Canvas, snapshot: Snapshot) -> None: ...
