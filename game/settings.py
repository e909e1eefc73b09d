"""A player's preferences, kept in `settings.json` in the user's configuration folder."""

import json
import logging
import os
from functools import cache
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import platformdirs
from msgspec import Meta

from ..net import write_json
from .calibration import Calibration
from .files import MAX_BYTES, Table, convert

log = logging.getLogger(__name__)

VERSION = 1

#: Each control's key, named by its place on a US keyboard.
KEYS = {
    "forward": "w", "backward": "s", "move_left": "a", "move_right": "d", "climb": "space", "descend": "lshift",
    "turn_left": "q", "turn_right": "e", "winch_in": "z", "winch_out": "x", "attach": "f", "task": "g",
    "respawn": "r", "mode": "m", "camera": "c", "tilt": "b", "colours": "v", "help": "h", "chat": "t",
    "network": "n", "capture": "p",
}  # fmt: skip
#: Each control's gamepad button, by SDL's name.
BUTTONS = {
    "winch_in": "rightshoulder", "winch_out": "leftshoulder", "attach": "a", "task": "b", "respawn": "y",
    "mode": "dpleft", "camera": "x", "tilt": "dpright", "colours": "back", "help": "dpup",
}  # fmt: skip


class Preferences(Table, frozen=True):
    quality: Literal["auto", "low", "medium", "high"] = "auto"
    hour: Annotated[float, Meta(ge=0, le=24)] = 16.0
    volume: Annotated[float, Meta(ge=0, le=1)] = 0.7
    stick_mode: Literal[1, 2] = 2
    dead_zone: Annotated[float, Meta(ge=0, le=0.5)] = 0.12
    expo: Annotated[float, Meta(ge=0, le=1)] = 0.35
    rumble: bool = True
    keys: dict[str, str] = {}  # noqa: RUF012  # over `KEYS`; msgspec copies an empty default
    buttons: dict[str, str] = {}  # noqa: RUF012
    joysticks: dict[str, Calibration] = {}  # noqa: RUF012  # by SDL's identifier for the model of device


class Settings:
    """The preferences in use. A file that cannot be read is never lost, and never stops play."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notice = ""  # why the file could not be read or written
        self.pad = 0  # which controller this window takes, from 1; 0 for all. Not saved: two windows differ in it
        self._writable = True
        self._use(self._read() or Preferences())

    def change(self, **changes: Any) -> None:
        """Apply and save, over whatever another window has saved meanwhile."""
        self._use(msgspec.structs.replace((self._writable and self._read()) or self.values, **changes))
        try:
            if self._writable:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                write_json(self.path, {"version": VERSION, **msgspec.to_builtins(self.values)})
        except (OSError, ValueError) as error:
            self._writable = False
            self._tell(f"Settings cannot be saved, and last until you quit: {error}")

    def bind(self, table: Literal["keys", "buttons"], control: str, name: str) -> None:
        """Give a control a key or button. A control that had it gets this one's old one."""
        bound = self.keys if table == "keys" else self.buttons
        swapped = {other: bound[control] for other in bound if bound[other] == name}
        self.change(**{table: {**bound, **swapped, control: name}})

    def _use(self, values: Preferences) -> None:
        self.values = values
        self.keys = {control: values.keys.get(control, key) for control, key in KEYS.items()}
        self.buttons = {control: values.buttons.get(control, button) for control, button in BUTTONS.items()}

    def _read(self) -> Preferences | None:
        try:
            with self.path.open("rb") as file:
                tables = json.loads(file.read(MAX_BYTES))
            if not isinstance(tables, dict) or not isinstance(version := tables.pop("version", None), int):
                raise ValueError("it has no version")
            if version <= VERSION:
                return convert(tables, Preferences, "a value is wrong")
            self._writable = False
            self._tell(f"{self.path} is from a newer release. It is left as it is, and the defaults apply.")
        except FileNotFoundError:
            pass
        except (OSError, ValueError, RecursionError) as error:
            self._set_aside(str(error).rstrip("."))
        return None

    def _set_aside(self, cause: str) -> None:
        kept = next(path for n in count(1) if not (path := self.path.with_suffix(f".damaged-{n}.json")).exists())
        try:
            self.path.rename(kept)
        except OSError:
            kept, self._writable = self.path, False
        self._tell(f"The settings could not be read ({cause}), so the defaults apply. The file is kept as {kept}.")

    def _tell(self, notice: str) -> None:
        self.notice = notice
        log.warning(notice)


@cache
def settings() -> Settings:
    """This process's settings."""
    folder = os.environ.get("DIGITAL_BATTLE_CONFIG") or platformdirs.user_config_path("digital-battle")
    return Settings(Path(folder) / "settings.json")
