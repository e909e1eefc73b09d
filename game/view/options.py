"""The settings screen: picture and sound, the controller, bindings, and the calibration wizard."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ..calibration import Wizard
from ..settings import BUTTONS, KEYS, settings
from .canvas import Rect
from .hud import control_name
from .inputs import Reading
from .palette import ACCENT, FAINT, GOOD, SUNK
from .widgets import Widgets

PAGES = ("Picture and sound", "Controller", "Keys", "Buttons")
ROW = 54
MOST_PADS = 4


def _shares(step: int, most: int) -> dict[float, str]:
    return {percent / 100: f"{percent}%" for percent in range(0, most + 1, step)}


#: For each page of steppers: a preference, its label, and each of its values with a name.
STEPPERS: dict[str, list[tuple[str, str, Mapping[Any, str]]]] = {
    "Picture and sound": [
        ("quality", "Quality", {"auto": "Automatic", "low": "Low", "medium": "Medium", "high": "High"}),
        ("hour", "Time of day", {half / 2: f"{half // 2}:{30 * (half % 2):02}" for half in range(48)}),
        ("volume", "Volume", _shares(10, 100)),
    ],
    "Controller": [
        ("stick_mode", "Sticks", {1: "Mode 1: throttle on the right", 2: "Mode 2: throttle on the left"}),
        ("dead_zone", "Dead zone", _shares(2, 40)),
        ("expo", "Expo", _shares(5, 100)),
        ("rumble", "Rumble", {False: "Off", True: "On"}),
    ],
}


class Options:
    """Changes apply and are saved at once."""

    def __init__(self) -> None:
        self._page = PAGES[0]
        self._binding = ""  # the control that is waiting for a key or button
        self._wizard: Wizard | None = None
        self._calibrated = False

    def draw(self, ui: Widgets) -> bool:
        """True once the player is done."""
        pad = ui.readings.get("gamepad", Reading())
        if self._wizard:
            self._calibrate(ui, self._wizard, pad)
            return False
        table = "keys" if self._page == "Keys" else "buttons"
        if self._binding:
            self._bind(ui, table, (ui.readings["keyboard"] if table == "keys" else pad).pressed)
            return False
        area = ui.sheet(900, 600, "Settings")
        for index, page in enumerate(PAGES):
            if ui.button(Rect(area.x + 211 * index, area.y, 203, 42), page, lit=page == self._page):
                self._page = page
        body, foot = area._replace(y=area.y + 66), Rect(area.x, area.y + area.height - 46, 140, 46)
        if self._page in STEPPERS:
            self._steppers(ui, body)
        else:
            self._bindings(ui, body, table)
            if ui.button(foot._replace(x=area.x + area.width - 200, width=200), "Restore defaults"):
                settings().change(**{table: {}})
        return ui.button(foot, "Back") or "back" in ui.actions

    def _steppers(self, ui: Widgets, area: Rect) -> None:
        rows = [Rect(area.x, area.y + ROW * index, area.width, 44) for index in range(6)]
        for row, (key, label, names) in zip(rows, STEPPERS[self._page], strict=False):
            value = getattr(settings().values, key)
            if (chosen := _stepper(ui, row, label, value, names)) != value:
                settings().change(**{key: chosen})
        if self._page == "Controller":
            pads = {0: "Every controller", **{n: f"Only controller {n}" for n in range(1, MOST_PADS + 1)}}
            settings().pad = _stepper(ui, rows[4], "This window takes", settings().pad, pads)
            ui.canvas.text(area.x, rows[5].centre[1], "RC transmitter or joystick", 18)
            label = "Calibrated. Calibrate again" if self._calibrated else "Calibrate"
            if ui.button(rows[5]._replace(x=area.x + area.width - 420, width=420), label):
                self._wizard = Wizard()

    def _bindings(self, ui: Widgets, area: Rect, table: Literal["keys", "buttons"]) -> None:
        bound, controls = getattr(settings(), table), KEYS if table == "keys" else BUTTONS
        for index, control in enumerate(controls):
            x, y = area.x + 286 * (index // 7), area.y + 50 * (index % 7)
            ui.canvas.text(x, y + 20, _label(control), 17)
            if ui.button(Rect(x + 124, y, 140, 40), control_name(bound[control])):
                self._binding = control

    def _bind(self, ui: Widgets, table: Literal["keys", "buttons"], pressed: Sequence[str]) -> None:
        area = ui.sheet(560, 170, _label(self._binding))
        ui.canvas.text(area.x, area.y + 16, f"Press a {table[:-1]}. Esc or Start keeps the old one.", 18, FAINT)
        if pressed and "pause" not in ui.actions:
            settings().bind(table, self._binding, pressed[0])
        if pressed or "pause" in ui.actions or "click" in ui.actions:
            self._binding = ""

    def _calibrate(self, ui: Widgets, wizard: Wizard, pad: Reading) -> None:
        wizard.watch(pad.joysticks)
        area = ui.sheet(700, 440, f"Calibration, step {wizard.step + 1} of {len(wizard.STEPS)}")
        ui.canvas.text(area.x, area.y + 12, wizard.STEPS[wizard.step][1] if wizard.axes else "Plug the device in.", 20)
        for index, value in enumerate(wizard.axes[:8]):
            y, middle = area.y + 56 + 26 * index, area.x + 80 + (area.width - 80) / 2
            ui.canvas.text(area.x, y + 6, f"Axis {index + 1}", 14, FAINT)
            ui.canvas.panel(Rect(area.x + 80, y, area.width - 80, 12), SUNK, 6)
            knob = Rect(middle + value * (area.width - 96) / 2 - 8, y - 2, 16, 16)
            ui.canvas.panel(knob, GOOD if wizard.can_confirm else ACCENT)
        foot = Rect(area.x, area.y + area.height - 46, 140, 46)
        cancelled = ui.button(foot, "Cancel") or "back" in ui.actions
        onward = foot._replace(x=area.x + area.width - 140)
        if wizard.step < 2 and ui.button(onward, "Next", lit=wizard.can_confirm, first=True):
            wizard.confirm()
        if wizard.result:
            settings().change(joysticks={**settings().values.joysticks, wizard.device: wizard.result})
            self._calibrated = True
        if wizard.result or cancelled:
            self._wizard = None


def _label(control: str) -> str:
    return {"mode": "Flight mode", "tilt": "Tilt gimbal"}.get(control) or control.replace("_", " ").capitalize()


def _stepper(ui: Widgets, row: Rect, label: str, value: Any, names: Mapping[Any, str]) -> Any:
    """A value between two arrows. Gives the value after any press."""
    x, values = row.x + row.width - 420, list(names)
    ui.canvas.text(row.x, row.centre[1], label, 18)
    ui.canvas.text(x + 210, row.centre[1], names.get(value, str(value)), 18, ACCENT, bold=True, align=0.5)
    # A number typed into the file may lie between two steps.
    index = values.index(value) if value in names else sum(step < value for step in values) - 0.5
    for offset, arrow, step in ((0, "←", -1), (368, "→", 1)):
        if ui.button(Rect(x + offset, row.y, 52, row.height), arrow):
            value = values[min(max(round(index + 0.6 * step), 0), len(values) - 1)]
    return value
