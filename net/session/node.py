"""What Host and Client have in common: a session clock that ticks, and a view of the lobby."""

from abc import ABC, abstractmethod

from ..address import Address, Packet
from ..trace import Trace
from .state import GameState, Stage

IDLE_RATE = 20.0  # updates a second outside a match
SILENCE_SECONDS = 8.0  # then a peer is taken for gone
LOADING_SILENCE_SECONDS = 60.0  # loading may compile kernels, and says nothing meanwhile


class Node(ABC):
    """An endpoint: it takes packets and the time, and returns packets."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.tick = -1
        """The latest network tick. Tick k is session time k / rate on every machine."""
        self.next_update = -float("inf")
        """When `update` is next due, on the driver's clock."""
        self.finished = False
        self._closing = False

    @property
    @abstractmethod
    def game_state(self) -> GameState: ...

    @abstractmethod
    def time(self, now: float) -> float:
        """The session time at a moment of the driver's clock."""

    @abstractmethod
    def receive(self, data: bytes, address: Address, now: float) -> None: ...

    @abstractmethod
    def update(self, now: float) -> list[Packet]: ...

    @property
    def stage(self) -> Stage:
        return self.game_state.stage

    @property
    def start_tick(self) -> int:
        return self.game_state.start_tick

    @property
    def rate(self) -> float:
        return self.game_state.rate

    @property
    def closing(self) -> bool:
        return self._closing

    def close(self) -> None:
        """Say goodbye. `finished` turns true once that is done."""
        self._closing = True

    def _tick_at(self, time: float) -> int:
        return int(time * self.game_state.rate + 1e-4)  # an update due on a tick must not round to the one before

    def _end_update(self, now: float, in_match: bool) -> None:
        time, state = self.time(now), self.game_state
        tick = self._tick_at(time)
        self.trace.frame(tick, now, time, state.stage)
        if self.finished:
            self.trace.stop()
        self.next_update = now + ((tick + 1) / state.rate - time if in_match else 1 / IDLE_RATE)
