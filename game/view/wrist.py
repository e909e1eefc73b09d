"""The wrist panel: the objective, what the robots are doing, and a choice of what pointing does.

In a headset it floats over the left wrist. On a desktop it lies in a corner of the window.
"""

from ..people.console import Outlook
from ..people.poses import Pose, facing
from ..session.snapshot import Snapshot
from .canvas import Canvas, Rect
from .palette import ACCENT, BAD, FAINT, INK, NIGHT, PANEL, RAISED

WIDTH, HEIGHT = 0.28, 0.21  # m
#: From the left hand. The panel is looked at along its x axis.
MOUNT = Pose((-0.08, 0.0, 0.15), facing(0.0, -0.6))
_FIRST, _PITCH = 0.5, 0.16  # of the buttons' rows, as shares of the height


def button(index: int) -> Rect:
    """A tool's place, as shares of the panel's width and height."""
    return Rect(0.04 + 0.47 * (index % 2), _FIRST + _PITCH * (index // 2), 0.45, _PITCH - 0.025)


def tool_at(across: float, down: float, snapshot: Snapshot) -> int | None:
    tools = snapshot.tools if isinstance(snapshot, Outlook) else ()
    return next((index for index in range(len(tools)) if button(index).holds(across, down)), None)


def touched(left: Pose, right: Pose) -> tuple[float, float]:
    """Where the right hand's beam meets the panel's face, as shares across and down. Outside 0 to 1 is a miss."""
    hand = left.carry(MOUNT).see(right)
    (x, y, z), (ahead, aside, up) = hand.position, hand.forward
    if x > 0.05 or ahead < 0.1:
        return -1.0, -1.0
    return 0.5 - (y - aside * x / ahead) / WIDTH, 0.5 - (z - up * x / ahead) / HEIGHT


def draw(canvas: Canvas, rect: Rect, snapshot: Snapshot, chosen: int, hovered: int | None) -> None:
    """Fill a rectangle of the panel's shape."""
    size, left, width = rect.height / 16, rect.x + 0.04 * rect.width, 0.92 * rect.width
    canvas.panel(rect, PANEL, 0.6 * size)
    canvas.paragraph(Rect(left, rect.y + 0.4 * size, width, 2.9 * size), snapshot.objective or "No objective", size)
    outlook = snapshot if isinstance(snapshot, Outlook) else Outlook(reports=(f"Battery {snapshot.battery:.0%}",))
    for line, report in enumerate(outlook.reports[:2]):
        canvas.text(left, rect.y + (4.2 + 1.3 * line) * size, report, 0.95 * size, FAINT, width=width)
    canvas.text(left, rect.y + 6.9 * size, snapshot.status, 0.95 * size, BAD, width=width)
    for index, tool in enumerate(outlook.tools):
        x, y, wide, high = button(index)
        place = Rect(rect.x + x * rect.width, rect.y + y * rect.height, wide * rect.width, high * rect.height)
        if index == hovered:
            canvas.panel(place.grown(0.15 * size), INK, 0.55 * size)
        canvas.panel(place, ACCENT if index == chosen else RAISED, 0.4 * size)
        colour = NIGHT if index == chosen else INK
        canvas.text(*place.centre, f"{index + 1}  {tool.label}", size, colour, bold=True, align=0.5, width=place.width)
