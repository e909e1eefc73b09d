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

#: Between tries, doubling from the first to the second, since a runtime can be slow and noisy in failing.
RETRY_SECONDS = (2.0, 16.0)
ON_THE_DESKTOP = "Playing in the window, with mouse and keyboard."

# The loader and Monado would print pages of their own round our one line.
os.environ.setdefault("XR_LOADER_DEBUG", "none")
os.environ.setdefault("OXR_NO_PRINTING", "1")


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
        self._augmented, self._next_try, self._pause = augmented, 0.0, 0.0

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
            self._pause = min(2 * self._pause, RETRY_SECONDS[1]) if self.problem else RETRY_SECONDS[0]
            self._next_try = monotonic() + self._pause if failure.retry else float("inf")
            if not self.problem:
                self.problem = f"{failure} {ON_THE_DESKTOP}"
                log.warning("%s", self.problem)
