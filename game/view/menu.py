"""The menu: play solo, host, browse the LAN, or join by address."""

from collections.abc import Callable

from ..session.snapshot import Game, Launcher
from ..settings import settings
from .canvas import Rect
from .options import Options
from .palette import ACCENT, FAINT, PANEL
from .widgets import Widgets

MOST_NAME = 24
ROWS = 6


class Menu:
    """Each page is a method. When one starts a session, it leaves it in `game`."""

    def __init__(self, launcher: Launcher) -> None:
        self.game: Game | None = None
        self.error = settings().notice
        self.quit = False
        self._launcher = launcher
        self._page: Callable[[Widgets], None] = self._front
        self._scenarios = launcher.scenarios()
        self._scenario = next(iter(self._scenarios))
        self._name = launcher.name
        self._lan = False
        self._options = Options()
        self._address = self._code = ""
        self._first_row = 0

    def draw(self, ui: Widgets) -> None:
        """Show the current page, or the last error until it is dismissed."""
        if not self.error:
            self._page(ui)
            return
        height = 25 * len(ui.canvas.lines(self.error, 17, 556)[:14])
        area = ui.sheet(620, 186 + height, "That did not work")
        ui.canvas.paragraph(area._replace(height=height), self.error, 17)
        if ui.button(Rect(area.x, area.y + area.height - 46, 140, 46), "OK", lit=True) or "back" in ui.actions:
            self.error = ""

    def _front(self, ui: Widgets) -> None:
        rect = Rect(56, (ui.canvas.height - 580) / 2, 400, 580)
        x, y, width = rect.x + 36, rect.y, rect.width - 72
        ui.canvas.panel(rect, PANEL, 16)
        ui.canvas.text(x, y + 62, "DIGITAL", 52, bold=True)
        ui.canvas.text(x, y + 112, "BATTLE", 52, ACCENT, bold=True)
        ui.canvas.text(x, y + 156, "Robots and people in one world", 17, FAINT)
        pages = {
            "Play solo": self._solo,
            "Host": self._host,
            "Browse the LAN": self._browse,
            "Join by address": self._join,
        }
        for index, (label, page) in enumerate(pages.items()):
            if ui.button(Rect(x, y + 192 + 54 * index, width, 46), label, lit=index == 0):
                self._page, self._first_row = page, 0
        if ui.button(Rect(x, y + 408, width / 2 - 4, 46), "Settings"):
            self._page = self._settings
        self.quit = ui.button(Rect(x + width / 2 + 4, y + 408, width / 2 - 4, 46), "Quit")
        ui.heading(x, y + 478, "Your name")
        self._name, _ = ui.field(Rect(x, y + 502, width, 42), self._name, self._launcher.name, MOST_NAME)

    def _settings(self, ui: Widgets) -> None:
        if self._options.draw(ui):
            self._page = self._front

    def _solo(self, ui: Widgets) -> None:
        area = self._choose_scenario(ui, "Play solo")
        if self._footer(ui, area, "Play"):
            self._start(lambda: self._launcher.play(self._scenario))

    def _host(self, ui: Widgets) -> None:
        area = self._choose_scenario(ui, "Host")
        x, y = area.x + 290, area.y + 196
        ui.heading(x, y, "Who can join")
        for offset, label, lan in ((0, "This computer", False), (228, "The LAN", True)):
            if ui.button(Rect(x + offset, y + 26, 218, 44), label, lit=self._lan == lan):
                self._lan = lan
        note = "Others on your network can find it, and need the code shown in the lobby."
        ui.canvas.paragraph(
            Rect(x, y + 78, 446, 48), note if self._lan else "Nothing is opened to the network.", 15, FAINT
        )
        if self._footer(ui, area, "Open the lobby"):
            self._start(lambda: self._launcher.host(self._scenario, self._lan))

    def _choose_scenario(self, ui: Widgets, title: str) -> Rect:
        area = ui.sheet(800, 530, title)
        for index, name in enumerate(self._visible(ui, area, list(self._scenarios))):
            if ui.button(Rect(area.x, area.y + 54 * index, 260, 46), name, lit=name == self._scenario):
                self._scenario = name
        ui.canvas.text(area.x + 290, area.y + 22, self._scenario, 24, bold=True, width=446)
        ui.canvas.paragraph(Rect(area.x + 290, area.y + 50, 446, 130), self._scenarios[self._scenario], 17, FAINT)
        return area

    def _browse(self, ui: Widgets) -> None:
        area = ui.sheet(900, 560, "Sessions on the LAN")
        try:
            listings = self._launcher.browse()
        except ValueError as error:
            self.error, self._page = str(error), self._front
            return
        for x, title in ((14, "Host"), (290, "Scenario"), (500, "Players"), (610, "Ping")):
            ui.heading(area.x + x, area.y, title)
        if not listings:
            ui.canvas.text(area.centre[0], area.y + 170, "Listening. No session found yet.", 18, FAINT, align=0.5)
        for index, listing in enumerate(self._visible(ui, area, listings)):
            row = Rect(area.x, area.y + 28 + 56 * index, area.width, 50)
            ping = "…" if listing.ping is None else f"{1000 * listing.ping:.0f} ms"
            ui.canvas.panel(row, (1, 1, 1, 0.06))
            ui.canvas.text(row.x + 14, row.y + 16, listing.name, 17, bold=True, width=260)
            ui.canvas.text(row.x + 14, row.y + 36, listing.address, 13, FAINT, width=260)
            for x, text in ((290, listing.scenario), (500, f"{listing.players}/{listing.seats}"), (610, ping)):
                ui.canvas.text(row.x + x, row.centre[1], text, 17, width=200)
            if ui.button(Rect(row.x + row.width - 112, row.y + 6, 106, 38), "Join", lit=True):
                self._address, self._page = listing.address, self._join
        self._footer(ui, area)

    def _join(self, ui: Widgets) -> None:
        area = ui.sheet(560, 370, "Join")
        ui.heading(area.x, area.y, "Address")
        field = Rect(area.x, area.y + 24, area.width, 44)
        self._address, entered = ui.field(field, self._address, "host:port", 260, first=not self._address)
        ui.heading(area.x, area.y + 88, "Join code")
        hint = "Shown in the host's lobby; none on this computer"
        self._code, sent = ui.field(field._replace(y=area.y + 112), self._code, hint, 40, first=bool(self._address))
        if self._footer(ui, area, "Join", first=False) or entered or sent:
            self._start(lambda: self._launcher.join(self._address.strip(), self._code.strip()))

    def _visible(self, ui: Widgets, area: Rect, items: list) -> list:
        """One page of a list, with a button to turn to the next if it is long."""
        if len(items) > ROWS and ui.button(Rect(area.x + 150, area.y + area.height - 46, 110, 46), "More"):
            self._first_row += ROWS
        self._first_row *= self._first_row < len(items)
        return items[self._first_row :][:ROWS]

    def _footer(self, ui: Widgets, area: Rect, label: str = "", first: bool = True) -> bool:
        """Back on the left, and the page's main button on the right. True when that is pressed."""
        y = area.y + area.height - 46
        if ui.button(Rect(area.x, y, 140, 46), "Back") or "back" in ui.actions:
            self._page = self._front
        return bool(label) and ui.button(Rect(area.x + area.width - 218, y, 218, 46), label, lit=True, first=first)

    def _start(self, launch: Callable[[], Game]) -> None:
        try:
            self._launcher.name = self._name.strip() or self._launcher.name
            self.game = launch()
        except ValueError as error:
            self.error = str(error)
