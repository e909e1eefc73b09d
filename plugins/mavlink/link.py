"""MAVLink messages over a port. pymavlink packs and checks them; this finds where each one starts.

    version 2:  FD  length  flags  flags  sequence  system  component  id (3)  payload  checksum (2)  [signature (13)]
    version 1:  FE  length                sequence  system  component  id      payload  checksum (2)

After a bad frame the search resumes one byte on, so a truncated packet does not take the next ones with it.
"""

import logging
import re
from time import monotonic
from typing import Any

from pymavlink.dialects.v20 import all as mav  # every public dialect, as a frame is checked by its definition

from .ports import Port

log = logging.getLogger(__name__)

#: Any of pymavlink's message classes. Each has its own fields.
Message = Any

_START = re.compile(b"[\xfd\xfe]")
_SHORTEST = 8


class Complaints:
    """Logs faults, each at most once in five seconds, so that a flood of bad packets leaves a readable log."""

    def __init__(self) -> None:
        self._recent: dict[str, float] = {}

    def make(self, text: str) -> bool:
        """True if it was logged."""
        now = monotonic()
        self._recent = {said: when for said, when in self._recent.items() if now - when < 5.0}
        if text in self._recent or len(self._recent) >= 20:
            return False
        self._recent[text] = now
        log.warning("%s", text)
        return True


class Link:
    def __init__(self, port: Port) -> None:
        self.port = port
        self.codec = mav.MAVLink(port, srcSystem=1, srcComponent=mav.MAV_COMP_ID_AUTOPILOT1)
        self.complaints = Complaints()
        self._partial = b""
        self._losses = 0

    def send(self, message: Message) -> None:
        self.codec.send(message)

    def receive(self, timeout: float = 0.0) -> list[Message]:
        messages: list[Message] = []
        for chunk in self.port.read(timeout):
            self._partial = self._split(self._partial + chunk, messages)
        if self._losses != self.port.losses:
            self._losses, self._partial = self.port.losses, b""
        return messages

    def _split(self, data: bytes, messages: list[Message]) -> bytes:
        """Append the messages in `data`, and return the start of one that is still arriving."""
        at, damaged, rest = 0, 0, b""
        # Each false start costs a checksum, so a chunk that is full of them is given up.
        while damaged < 32 and (found := _START.search(data, at)):
            start = found.start()
            damaged += start > at
            end = start + _SHORTEST
            if end <= len(data):
                end += data[start + 1] + (4 + 13 * (data[start + 2] & 1) if data[start] == 0xFD else 0)
            if end > len(data) and not self.port.datagrams:
                rest, at = data[start:], len(data)
                break
            if end <= len(data) and (message := self._decode(data[start:end])):
                messages.append(message)
                at = end
            else:
                damaged, at = damaged + 1, start + 1
        if damaged or at < len(data):
            self.complaints.make(f"Dropped a truncated, damaged or unknown MAVLink packet on {self.port.name}.")
        return rest

    def _decode(self, frame: bytes) -> Message | None:
        try:
            message = self.codec.decode(bytearray(frame))
        except mav.MAVError:
            return None
        return None if isinstance(message, mav.MAVLink_unknown) else message
