"""What the window's menu starts sessions through."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from ...net import format_address
from ..scenarios import built_in
from .launching import Launch
from .session import Session
from .snapshot import Listing

if TYPE_CHECKING:
    from ...net import Browser


class Launcher(ExitStack):
    """Runs one session at a time. Leaving the `with` block ends it, and stops browsing."""

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        self.name = launch.name
        self.session: Session | None = None  # the latest
        self._launch = launch
        self._browser: Browser | None = None
        self.callback(lambda: self.session and self.session.wait())

    def scenarios(self) -> dict[str, str]:
        return built_in()

    def play(self, scenario: str, role: str | None = None) -> Session:
        return self.start(lambda launch: replace(launch, role=role).play(scenario))

    def host(self, scenario: str, lan: bool) -> Session:
        return self.start(lambda launch: launch.host(scenario, lan=lan))

    def join(self, address: str, code: str = "") -> Session:
        return self.start(lambda launch: launch.join(address, code or None))

    def start(self, make: Callable[[Launch], Session]) -> Session:
        if self.session:
            self.session.wait()
        if self._launch.brain:
            self._launch.brain.finished = False
        self.session = make(replace(self._launch, name=self.name)).start()
        return self.session

    def browse(self) -> list[Listing]:
        from ...net import Browser

        self._browser = self._browser or self.enter_context(Browser())
        return [
            Listing(
                seen.name, format_address(seen.address), seen.scenario, seen.players, seen.seats, seen.ping_ms / 1000
            )
            for seen in self._browser.sessions
        ]
