"""What a driver needs of an endpoint, and what the two drivers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar

from ..address import Address, Packet

T = TypeVar("T")


class Endpoint(Protocol):
    """Takes packets and the time, and returns packets. `Host` and `Client` are endpoints."""

    @property
    def next_update(self) -> float: ...
    @property
    def finished(self) -> bool: ...
    def receive(self, data: bytes, address: Address, now: float) -> None: ...
    def update(self, now: float) -> list[Packet]: ...
    def close(self) -> None: ...


class Driver(ABC):
    """Runs endpoints on the thread that calls `run`. `post` and `stop` work from any thread."""

    def __init__(self) -> None:
        self._posted: SimpleQueue[Callable[[], None]] = SimpleQueue()

    @abstractmethod
    def now(self) -> float:
        """Seconds on the clock that the endpoints see."""

    def post(self, function: Callable[..., T], *args: Any) -> Future[T]:
        """Call `function` inside the loop. The future holds its result or its exception."""
        future: Future[T] = Future()

        def call() -> None:
            try:
                future.set_result(function(*args))
            except Exception as error:
                future.set_exception(error)

        self._posted.put(call)
        self._wake()
        return future

    def stop(self) -> None:
        """Close every endpoint. `run` returns once they have said goodbye."""
        self._posted.put(self._close_endpoints)
        self._wake()

    def run(self, until: Callable[[], object] | None = None, seconds: float | None = None) -> None:
        """Run until every endpoint has finished, `until()` is true, or `seconds` have passed."""
        end = float("inf") if seconds is None else self.now() + seconds
        while True:
            while not self._posted.empty():
                self._posted.get()()
            if (until and until()) or not self._step(end):
                return

    @abstractmethod
    def _step(self, end: float) -> bool:
        """Serve what is due next. False when nothing is left to run before `end`."""

    @abstractmethod
    def _wake(self) -> None: ...

    @abstractmethod
    def _close_endpoints(self) -> None: ...
