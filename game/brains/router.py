"""The vehicle's end of the ZeroMQ link: a ROUTER socket that also knows whether anyone is connected."""

import logging
import math
from pathlib import Path
from typing import Any, cast

import zmq
from zmq.utils.monitor import recv_monitor_message

from .protocol import MAX_REQUEST_BYTES, Reply, encode_reply

log = logging.getLogger(__name__)

#: The frames that lead a reply back to its client, whose identity is the first.
Envelope = list[bytes]

# Plain numbers, because arithmetic on pyzmq's enumerations costs more than the calls themselves.
EVENTS, READABLE, MORE = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.SNDMORE)


class Router:
    def __init__(self, address: str) -> None:
        path = Path(address.removeprefix("ipc://"))
        if address == "ipc://":
            raise ValueError("Cannot listen on ipc://: it needs a path, as in ipc:///tmp/brain.")
        if address.startswith("ipc://") and path.exists() and not path.is_socket():
            raise ValueError(f"Cannot listen on {address}: that would delete the file {path}.")
        self._socket = socket = zmq.Context.instance().socket(zmq.ROUTER)
        socket.linger, socket.rcvhwm, socket.sndhwm = 200, 8, 8
        socket.maxmsgsize = 16 * MAX_REQUEST_BYTES  # a little too much gets an answer; this much, a disconnection
        self._monitor = socket.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self._poller = zmq.Poller()
        self._poller.register(socket, zmq.POLLIN)
        self._connections = 0
        try:
            socket.bind(address)
        except zmq.ZMQError as error:
            self.close()
            raise ValueError(f"Cannot listen for a brain on {address}: {zmq.strerror(error.errno or 0)}.") from None
        self.address = socket.getsockopt_string(zmq.LAST_ENDPOINT)
        if self.address.startswith("tcp://") and not self.address.startswith("tcp://127."):
            log.warning("Anyone who can reach %s can control this vehicle: the link has no password.", self.address)

    def receive(self, seconds: float) -> tuple[Envelope, bytes] | None:
        """The next request, if one comes in time. With no time to wait, this keeps hold of the interpreter."""
        socket = self._socket
        if not (self._poller.poll(math.ceil(1000 * seconds)) if seconds > 0 else _readable(socket)):
            return None
        frames = [socket.recv(copy=False)]
        while frames[-1].more:
            frames.append(socket.recv(copy=False))
        return [frame.bytes for frame in frames[:-1]], frames[-1].bytes

    def send(self, envelope: Envelope, reply: Reply) -> None:
        """Never blocks: a reply to a client that has gone, or does not read, is dropped."""
        *frames, last = *envelope, *encode_reply(reply)
        for frame in frames:
            self._socket.send(frame, MORE)
        self._socket.send(last)

    def deserted(self) -> bool:
        """True once each time that the last connection closes, however its process ended."""
        closed = False
        while _readable(self._monitor):
            closed = recv_monitor_message(self._monitor)["event"] == zmq.EVENT_DISCONNECTED
            self._connections += -1 if closed else 1
        return closed and self._connections <= 0

    def close(self) -> None:
        if not self._socket.closed:
            self._socket.disable_monitor()
            self._monitor.close(0)
            self._socket.close()


def _readable(socket: Any) -> bool:
    return bool(cast(int, socket.get(EVENTS)) & READABLE)
