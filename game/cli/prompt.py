"""The lobby on the command line: prints what happens, and takes typed chat and commands."""

from __future__ import annotations

import os
import signal
import sys
from threading import Thread
from typing import TYPE_CHECKING

from ...net import ChatLine, Stage
from ..files import unknown
from .terminal import notices, print_summary

if TYPE_CHECKING:
    from ..session.session import Session
    from .traffic_table import TrafficTable

EVERYONE = {"players": "", "network": "", "profile": " [FILE]", "quit": ""}
PLAYERS = {"role": " ROLE", "ready": "", "wait": ""}
HOSTS = {"start": "", "end": "", "scenario": " NAME", "kick": " PLAYER", "ban": " PLAYER"}


class Prompt:
    """Call `report` from the driver's thread. Typed lines are carried out there too."""

    def __init__(self, session: Session, table: TrafficTable) -> None:
        self.session, self.table = session, table
        self.commands = EVERYONE | (HOSTS if session.host else PLAYERS)
        self._chat: tuple[ChatLine, ...] = ()
        self._stage = Stage.LOBBY
        self._connected: set[int] = set()

    def listen(self) -> None:
        if sys.stdin is None:
            return
        if sys.stdin.isatty():
            notices.print(f"Type to chat, or: {', '.join(f'/{name}{rest}' for name, rest in self.commands.items())}")
        if hasattr(signal, "SIGTTIN"):  # a background job that reads its terminal would be suspended
            signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        Thread(target=self._read, name="prompt", daemon=True).start()

    def report(self) -> None:
        state = self.session.node.game_state
        for player in state.players:
            if player.connected and player.id not in self._connected:
                notices.print(f"{player.name} is here, as {player.role}.")
        self._connected = {player.id for player in state.players if player.connected}
        if state.chat is not self._chat:
            printed = set(map(id, self._chat))
            for line in (line for line in state.chat if id(line) not in printed):
                notices.print(f"{line.sender}: {line.text}" if line.sender else line.text)
            self._chat = state.chat
        if state.stage != self._stage and state.stage is Stage.PLAYING:
            notices.print(f"{state.scenario} has started.")
        elif state.stage != self._stage and state.stage is Stage.LOBBY and not self.session.node.closing:
            print_summary(self.session)
        self._stage = state.stage

    def _read(self) -> None:
        # Not `sys.stdin`: a thread that waits on its buffer's lock aborts the interpreter at exit.
        try:
            with os.fdopen(os.dup(sys.stdin.fileno()), errors="replace") as lines:
                for line in lines:
                    self.session.driver.post(self._carry_out, line.strip())
        except (OSError, ValueError):
            pass  # there is nothing to read from

    def _carry_out(self, line: str) -> None:
        try:
            if line.startswith("/"):
                name, _, argument = line[1:].partition(" ")
                self._command(name, argument.strip())
            elif line:
                self.session.say(line)
        except ValueError as error:
            notices.print(str(error))

    def _command(self, name: str, argument: str) -> None:
        session, players = self.session, self.session.node.game_state.players
        if name not in self.commands:
            raise unknown("command", f"/{name}", (f"/{known}" for known in self.commands))
        match name:
            case "players":
                for player in players:
                    state = "away" if not player.connected else "ready" if player.ready else "not ready"
                    notices.print(f"{player.name}: {player.role}, {state}, {player.ping_ms} ms")
            case "network":
                self.table.toggle()
            case "profile":
                session.toggle_capture(argument)
            case "quit":
                session.leave()
            case "role":
                session.choose_role(argument)
            case "ready" | "wait":
                session.set_ready(name == "ready")
            case "start":
                session.start_match()
            case "end":
                session.end_match()
            case "scenario":
                session.choose_scenario(argument)
            case "kick" | "ban":
                ids = {player.name: player.id for player in players}
                if argument not in ids:
                    raise unknown("player", argument, ids)
                session.kick(ids[argument], ban=name == "ban")
