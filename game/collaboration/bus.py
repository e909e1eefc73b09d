"""One vehicle's end of the bus: JSON messages on named topics."""

import logging
import re
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ...net import RateLimit

log = logging.getLogger(__name__)

MAX_BYTES = 4096
MAX_DEPTH = 16
MAX_TOPICS = 128  # subscriptions of one vehicle
MAX_UNREAD = 1024
BYTES_PER_SECOND = 16_384  # from one vehicle
BURST_BYTES = 2 * BYTES_PER_SECOND
LEAST_COST = 256  # so that tiny messages are limited too

#: What ROS 2 allows, so that every topic has the same name on every carrier.
TOPIC = re.compile(r"(?=.{1,96}\Z)[A-Za-z]\w*(/[A-Za-z]\w*)*", re.ASCII)

#: Why a message is dropped: the name that is counted, and what its sender is told.
FAULTS = {
    "not_json": "it is not JSON",
    "too_large": f"it is larger than {MAX_BYTES:,} bytes",
    "too_deep": f"it is nested deeper than {MAX_DEPTH}",
    "throttled": f"a vehicle may send {BYTES_PER_SECOND // LEAST_COST} messages or {BYTES_PER_SECOND:,} bytes a second",
}


class Message(NamedTuple):
    topic: str
    data: Any


def fault_in(text: bytes) -> str | None:
    """Which of `FAULTS` keeps this text off the bus, if any."""
    if len(text) > MAX_BYTES:
        return "too_large"
    try:
        level = [msgspec.json.decode(text)]
    except RecursionError:
        return "too_deep"
    except ValueError:
        return "not_json"
    if text.count(b"[") + text.count(b"{") <= MAX_DEPTH:
        return None
    for _ in range(MAX_DEPTH):
        nests = (value.values() if type(value) is dict else value for value in level if type(value) in (dict, list))
        level = [value for nest in nests for value in nest]
    return "too_deep" if any(type(value) in (dict, list) for value in level) else None


def cost_of(text: bytes) -> int:
    """What a message takes from its sender's allowance."""
    return max(len(text), LEAST_COST)


def _plain(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")


to_json = msgspec.json.Encoder(enc_hook=_plain).encode


class Bus:
    """`senses.bus`. A subscriber hears everything on its topic, its own messages included.

    `clock` gives seconds. `post` takes a checked message, and says whether it will go out.
    """

    def __init__(
        self,
        clock: Callable[[], float],
        post: Callable[[str, bytes], bool] = lambda topic, text: False,
        retune: Callable[[], None] = lambda: None,
        dropped: Counter[str] | None = None,
    ) -> None:
        self.clock = clock
        self.dropped = Counter[str]() if dropped is None else dropped  # on this machine, by reason
        self.topics: dict[str, list[deque[Message]]] = {}
        self._post, self._retune = post, retune
        self._inbox: deque[Message] = deque()
        self._allowance = RateLimit(BYTES_PER_SECOND, BURST_BYTES)
        self._warned: set[str] = set()

    def subscribe(self, topic: str, inbox: deque[Message] | None = None) -> None:
        """Hear a topic from now on: through `receive`, or in an `inbox` of the caller's own."""
        inbox = self._inbox if inbox is None else inbox
        if _checked(topic) not in self.topics and len(self.topics) >= MAX_TOPICS:
            raise ValueError(f"A vehicle may subscribe to at most {MAX_TOPICS} topics.")
        inboxes = self.topics.setdefault(topic, [])
        if not any(inbox is known for known in inboxes):
            inboxes.append(inbox)
            self._retune()

    def unsubscribe(self, topic: str, inbox: deque[Message] | None = None) -> None:
        inbox = self._inbox if inbox is None else inbox
        if others := [known for known in self.topics.pop(_checked(topic), ()) if known is not inbox]:
            self.topics[topic] = others
        self._retune()

    def publish(self, topic: str, data: Any) -> bool:
        """Send any JSON value. NumPy arrays go as lists. False if it was dropped, or the bus is off."""
        try:
            text = to_json(data)
        except RecursionError:
            return self._refuse(topic, "too_deep")
        except (TypeError, ValueError, OverflowError):
            return self._refuse(topic, "not_json")
        return self.publish_json(topic, text)

    def publish_json(self, topic: str, text: bytes) -> bool:
        """As `publish`, for a message that is already UTF-8 text."""
        _checked(topic)
        if len(text) <= MAX_BYTES and not self._allowance.allow(self.clock(), cost_of(text)):
            return self._refuse(topic, "throttled")
        if fault := fault_in(text):
            return self._refuse(topic, fault)
        return self._post(topic, bytes(text))

    def receive(self) -> list[Message]:
        """What has arrived since the last call, oldest first."""
        messages = list(self._inbox)
        self._inbox.clear()
        return messages

    def deliver(self, topic: str, text: bytes) -> None:
        """Called with each checked message that arrives. Every inbox gets its own copy."""
        for inbox in self.topics.get(topic, ()):
            inbox.append(Message(topic, msgspec.json.decode(text)))
            if len(inbox) > MAX_UNREAD:
                inbox.popleft()
                self.dropped["unread"] += 1

    def _refuse(self, topic: str, fault: str) -> bool:
        self.dropped[fault] += 1
        if fault not in self._warned:
            self._warned.add(fault)
            log.warning("A message on %.96r was dropped: %s. More like it are only counted.", topic, FAULTS[fault])
        return False


def _checked(topic: str) -> str:
    if not (isinstance(topic, str) and TOPIC.fullmatch(topic)):
        raise ValueError(
            f"{topic!r:.100} cannot name a topic. Use up to 96 letters, digits, _ and /, "
            "and begin each part with a letter, as in team/red."
        )
    return topic
