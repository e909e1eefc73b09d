"""The driver for real networks: UDP sockets and the wall clock."""

import errno
import selectors
import socket
import time
from contextlib import suppress
from typing import Self

from ..address import DEFAULT_PORT, LOOPBACK, Address
from ..errors import SessionError
from ..session.client import Client
from ..session.host import Host
from .loop import Driver, Endpoint

BUFFER_BYTES = 2 << 20  # a tick's packets from hundreds of clients; the system may grant less
READS_PER_STEP = 2048  # a flood must not keep the tick waiting
LONGEST_WAIT = 0.25  # Windows handles Ctrl-C only between waits


class UdpDriver(Driver):
    def __init__(self) -> None:
        super().__init__()
        self._epoch = time.perf_counter()
        self._endpoints: dict[socket.socket, Endpoint] = {}
        self._selector = selectors.DefaultSelector()
        self._bell, self._clapper = socket.socketpair()
        self._clapper.setblocking(False)
        self._selector.register(self._bell, selectors.EVENT_READ)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._selector.close()
        for sock in (self._bell, self._clapper, *self._endpoints):
            sock.close()

    def now(self) -> float:
        return time.perf_counter() - self._epoch

    def listen(self, host: Host, port: int = DEFAULT_PORT, lan: bool = False) -> Address:
        """Serve on loopback, or with `lan` on every interface. Returns the loopback address."""
        if lan and not host.code:
            raise SessionError("a session on the LAN needs a join code")
        return LOOPBACK, self.attach(host, ("0.0.0.0" if lan else LOOPBACK, port))[1]

    def connect(self, client: Client) -> None:
        # Bound to no one interface, a client survives a move from Wi-Fi to cable.
        self.attach(client, (LOOPBACK if client.address[0].startswith("127.") else "0.0.0.0", 0))

    def attach(self, endpoint: Endpoint, address: Address) -> Address:
        """Give any endpoint a socket of its own, and return where it is bound."""
        port = address[1]
        if not 0 <= port < 65536:
            raise SessionError(f"the port must be from 0 to 65535, not {port}")
        sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            sock.bind(address)
        except OSError as error:
            sock.close()
            cause = "it is already in use" if error.errno == errno.EADDRINUSE else error.strerror
            raise SessionError(f"cannot listen on UDP port {port}: {cause}") from None
        sock.setblocking(False)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
        self._endpoints[sock] = endpoint
        self._selector.register(sock, selectors.EVENT_READ)
        return sock.getsockname()

    def _step(self, end: float) -> bool:
        if not self._endpoints or self.now() >= end:
            return False
        due = min(end, *(endpoint.next_update for endpoint in self._endpoints.values()))
        ready = self._selector.select(min(due - self.now(), LONGEST_WAIT))
        readable = {key.fileobj for key, _ in ready}
        if self._bell in readable:
            self._bell.recv(4096)
        for sock, endpoint in list(self._endpoints.items()):
            if sock in readable:
                self._read(sock, endpoint)
            if endpoint.next_update <= (now := self.now()):
                for data, address in endpoint.update(now):
                    with suppress(OSError):  # no route, or a full buffer: loss like any other
                        sock.sendto(data, address)
            if endpoint.finished:
                self._selector.unregister(sock)
                del self._endpoints[sock]
                sock.close()
        return True

    def _read(self, sock: socket.socket, endpoint: Endpoint) -> None:
        for _ in range(READS_PER_STEP):
            try:
                data, address = sock.recvfrom(65536)
            except BlockingIOError:
                return
            except OSError:  # Windows reports here that some earlier packet found nobody
                continue
            endpoint.receive(data, address, self.now())

    def _wake(self) -> None:
        with suppress(OSError):  # already ringing, or the driver has closed
            self._clapper.send(b"\0")

    def _close_endpoints(self) -> None:
        for endpoint in self._endpoints.values():
            endpoint.close()
