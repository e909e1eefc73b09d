"""The mission protocol. A mission replaces the old one only when all of it has arrived and is good.

    upload     MISSION_COUNT ->   <- MISSION_REQUEST_INT   MISSION_ITEM_INT ->   ...   <- MISSION_ACK
    download   MISSION_REQUEST_LIST ->   <- MISSION_COUNT   MISSION_REQUEST_INT ->   <- MISSION_ITEM_INT   ...

There are no fences or rally points: those lists are empty, and only an empty one can be uploaded.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from .flight import Flight, Mode
from .link import Message, mav
from .mission import MOST_ITEMS, Mission
from .orders import Order, Refusal

ASK_AGAIN_SECONDS = 0.5
MOST_ASKS = 10

Sender = tuple[int, int]


def sender(message: Message) -> Sender:
    return message.get_srcSystem(), message.get_srcComponent()


@dataclass
class _Upload:
    source: Sender
    count: int
    items: list[Order] = field(default_factory=list)
    asks: int = 0
    asked_at: float = 0.0


class Transfer:
    def __init__(self, mission: Mission, flight: Flight, send: Callable[[Message], None]) -> None:
        self._mission, self._flight, self._send = mission, flight, send
        self._upload: _Upload | None = None

    def update(self) -> None:
        upload = self._upload
        if upload and self._flight.senses.time - upload.asked_at > ASK_AGAIN_SECONDS:
            if upload.asks >= MOST_ASKS:
                raise self._abandon(upload, f"item {len(upload.items)} never came", mav.MAV_MISSION_OPERATION_CANCELLED)
            self._ask(upload)

    def _acknowledge(self, to: Sender, result: int, mission_type: int = mav.MAV_MISSION_TYPE_MISSION) -> None:
        self._send(mav.MAVLink_mission_ack_message(*to, result, mission_type))

    def _ask(self, upload: _Upload) -> None:
        upload.asks, upload.asked_at = upload.asks + 1, self._flight.senses.time
        self._send(mav.MAVLink_mission_request_int_message(*upload.source, len(upload.items)))

    def _abandon(self, upload: _Upload, reason: str, result: int) -> Refusal:
        self._upload = None
        self._acknowledge(upload.source, result)
        # Whoever sent this no longer wants the old mission flown.
        if self._flight.mode is Mode.MISSION:
            self._flight.fail("a new mission was refused")
        return Refusal(reason)

    def begin(self, message: Message) -> None:
        """MISSION_COUNT, or MISSION_CLEAR_ALL as a count of none."""
        count = getattr(message, "count", 0)
        ours = message.mission_type in (mav.MAV_MISSION_TYPE_MISSION, mav.MAV_MISSION_TYPE_ALL)
        if count == 0:
            if ours:
                self._upload = None
                self._mission.replace([])
            self._acknowledge(sender(message), mav.MAV_MISSION_ACCEPTED, message.mission_type)
        elif message.mission_type != mav.MAV_MISSION_TYPE_MISSION:
            self._acknowledge(sender(message), mav.MAV_MISSION_UNSUPPORTED, message.mission_type)
            raise Refusal("fences and rally points are not supported")
        else:
            self._upload = _Upload(sender(message), count)
            if count > MOST_ITEMS:
                raise self._abandon(self._upload, f"it has over {MOST_ITEMS} items", mav.MAV_MISSION_NO_SPACE)
            self._ask(self._upload)

    def take_item(self, message: Message) -> None:
        upload, item = self._upload, Order.of(message)
        if upload is None or upload.source != sender(message):
            # The last item again means that its acknowledgement was lost. NaN fields are why this compares text.
            items = self._mission.items
            if upload is None and message.seq == len(items) - 1 and repr(item) == repr(items[-1]):
                self._acknowledge(sender(message), mav.MAV_MISSION_ACCEPTED)
            return
        wanted = len(upload.items)
        if message.seq < wanted:
            return
        if message.seq > wanted:
            gap = f"a gap: item {message.seq} came in place of {wanted}"
            raise self._abandon(upload, gap, mav.MAV_MISSION_INVALID_SEQUENCE)
        try:
            self._mission.check(item, upload.count)
        except Refusal as refusal:
            result = refusal.result or mav.MAV_MISSION_INVALID
            raise self._abandon(upload, f"item {wanted}: {refusal}", result) from None
        upload.items.append(item)
        upload.asks = 0
        if len(upload.items) < upload.count:
            self._ask(upload)
        else:
            self._upload = None
            self._mission.replace(upload.items)
            self._acknowledge(upload.source, mav.MAV_MISSION_ACCEPTED)

    def cancel(self, message: Message) -> None:
        """MISSION_ACK, which ends a download, or with an error ends an upload."""
        if message.type != mav.MAV_MISSION_ACCEPTED and self._upload and self._upload.source == sender(message):
            self._upload = None

    def _listed(self, message: Message) -> list[Order]:
        return self._mission.items if message.mission_type == mav.MAV_MISSION_TYPE_MISSION else []

    def give_count(self, message: Message) -> None:
        self._send(
            mav.MAVLink_mission_count_message(*sender(message), len(self._listed(message)), message.mission_type)
        )

    def give_item(self, message: Message) -> None:
        if message.seq >= len(self._listed(message)):
            self._acknowledge(sender(message), mav.MAV_MISSION_INVALID_SEQUENCE, message.mission_type)
            raise Refusal(f"there is no item {message.seq}")
        item = self._mission.items[message.seq]
        head = *sender(message), message.seq, item.frame, item.command, int(message.seq == self._mission.current), 1
        first = item.p1, item.p2, item.p3, item.p4
        if message.msgname == "MISSION_REQUEST":
            self._send(mav.MAVLink_mission_item_message(*head, *first, item.x, item.y, item.z))
        else:
            x, y = item.whole_xy()
            self._send(mav.MAVLink_mission_item_int_message(*head, *first, x, y, item.z))
