"""The headset as the window sees it. Whatever goes wrong with the runtime becomes one message, and play goes on."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...game.view.headset import Frame
    from .session import Session

log = logging.getLogger(__name__)

RETRY_SECONDS = 3.0
ON_THE_DESKTOP = "Playing in the window, with mouse and keyboard."

# The loader would print pages of its own before our one line.
os.environ.setdefault("XR_LOADER_DEBUG", "none")


class Unavailable(Exception):
    """There is no session, for the reason given. `retry` if one may yet come by itself."""

    def __init__(self, reason: str, retry: bool = False) -> None:
        super().__init__(reason)
        self.retry = retry


def require_openxr() -> None:
    if sys.platform == "darwin":
        raise Unavailable("macOS has no OpenXR.")
    try:
        import xr  # noqa: F401
    except (ImportError, OSError) as error:
        raise Unavailable(f"OpenXR cannot be loaded: {error}.") from None


class OpenXrHeadset:
    """Connects on its first frame, and again after the headset has been unplugged or the runtime restarted."""

    def __init__(self, augmented: bool = False) -> None:
        self.size, self.see_through, self.problem = (0, 0), False, ""
        self.session: Session | None = None
        self._augmented, self._next_try = augmented, 0.0

    def begin(self) -> Frame | None:
        with self._guard():
            if not self.session and monotonic() >= self._next_try:
                require_openxr()
                from .session import Session

                self.session = Session(self._augmented)
                self.size, self.see_through, self.problem = self.session.size, self.session.see_through, ""
            return self.session and self.session.begin()
        return None

    def end(self, textures: Sequence[int]) -> None:
        with self._guard():
            if self.session:
                self.session.end(textures)

    def close(self) -> None:
        session, self.session, self._next_try = self.session, None, 0.0
        if session:
            session.close()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Unavailable as failure:
            self.close()
            self._next_try = monotonic() + RETRY_SECONDS if failure.retry else float("inf")
            if not self.problem:
                self.problem = f"{failure} {ON_THE_DESKTOP}"
                log.warning("%s", self.problem)
