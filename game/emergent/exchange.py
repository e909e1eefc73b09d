"""What one machine hears and says about one frame, tick by tick.

Owners report their orders every tick, and all machines replay with them, so all follow the same path. States are
exchanged only on keyframes, and each is published once the orders and the keyframe before it are in. With a fresh
state every tick, each machine would pull on a cable whose far end is another's guess, and the errors would feed back.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..physics.bodies import BODY
from .messages import ORDER, REPEATS, STATE, Frame, Keyframe, Report
from .shared_island import Clock, SharedIsland

PATIENCE = 0.3  # s without orders for a body, after which it is taken to hover or brake
RESTING_PERIOD = 0.1  # s between reports of a sleeping body
HOLD = ORDER.unpack(ORDER.pack(np.zeros(1, BODY)))[0]


@dataclass
class Thread:
    """One body's reports, in either direction."""

    heard_at: float  # our tick when orders last came
    keyed: int  # the tick of its latest keyframe
    ordered: int = 0  # the tick up to which its orders are known
    sent_at: float = -math.inf
    inbox: deque[Report] = field(default_factory=lambda: deque(maxlen=64))
    recent: deque[bytes] = field(default_factory=lambda: deque(maxlen=REPEATS))  # own orders, tick by tick
    outbox: list[Keyframe] = field(default_factory=list)


class Exchange:
    """For an island that every owner replays. `peer` is this machine, and `rate` the session's."""

    _repeats = REPEATS

    def __init__(self, frame: Frame, island: SharedIsland, clock: Clock, peer: int, rate: float) -> None:
        self.frame, self.island = frame, island
        # A keyframe from before the island formed is staler than what each machine already has.
        self.threads = {id: Thread(clock.now + frame.period, frame.since - 1) for id in island.bodies}
        self._clock, self._peer, self._rate = clock, peer, rate

    def step(self) -> Iterator[Report]:
        """Take in what has arrived, and give the reports to send."""
        now, island = math.floor(self._clock.now), self.island
        reported = [m.body for m in self.frame.members if m.reporter == self._peer and m.body in self.threads]
        self._listen(now, reported)
        if (tick := self._keyframe_due(now, reported)) is not None:
            for id in reported:
                self.threads[id].keyed, self.threads[id].outbox = tick, [self._keyframe(id, tick)] * self._repeats
        for id, thread in self.threads.items():
            if id in island.owned:
                thread.recent += [
                    island.orders(id, tick) for tick in range(max(thread.ordered, now - REPEATS) + 1, now + 1)
                ]
                thread.ordered = now
            resting = island.bodies[id].asleep[0] and now - thread.sent_at < RESTING_PERIOD * self._rate
            if thread.outbox or (id in island.owned and not resting):
                thread.sent_at = now
                orders = b"".join(thread.recent) if id in island.owned else b""
                yield Report(id, now, orders, thread.outbox.pop() if thread.outbox else None)

    def _listen(self, now: int, reported: list[int]) -> None:
        island = self.island
        island.record()
        for id, thread in self.threads.items():
            for report in sorted((report for report in thread.inbox if report.tick <= now), key=lambda r: r.tick):
                thread.inbox.remove(report)
                if report.orders and id not in island.owned and report.tick > thread.ordered:
                    orders = ORDER.unpack(report.orders)
                    for tick, order in enumerate(orders, report.tick - len(orders)):
                        if tick >= thread.ordered:
                            self._order(id, tick, order)
                    thread.ordered, thread.heard_at = report.tick, max(now, thread.heard_at)
                if report.keyframe and id not in reported and report.keyframe.tick > thread.keyed:
                    thread.keyed = report.keyframe.tick
                    self._correct(report.keyframe)
            if id not in island.owned and self._silent(thread, now):
                self._order(id, now, HOLD)
        island.settle()

    def _silent(self, thread: Thread, now: int) -> bool:
        return now - thread.heard_at > PATIENCE * self._rate

    def _keyframe_due(self, now: int, reported: list[int]) -> int | None:
        """The tick of the next keyframe, once nothing that bears on it is still on its way, or is worth the wait."""
        since, period = self.frame.since, self.frame.period
        keyed = min((self.threads[id].keyed for id in reported), default=math.inf)
        if now < since or not reported:
            return None
        if keyed < since:
            return now
        tick = since + max((keyed - since) // period + 1, (now - since) // period - 2) * period
        awaited = [t for id, t in self.threads.items() if id not in self.island.owned and not self._silent(t, now)]
        complete = all(thread.ordered >= tick and thread.keyed >= tick - period for thread in awaited)
        return int(tick) if now >= tick + (0 if complete else 2 * period) else None

    def _keyframe(self, id: int, tick: int) -> Keyframe:
        return self.island.keyframe(id, tick)

    def _order(self, id: int, tick: int, order: np.void) -> None:
        self.island.order(id, tick, order)

    def _correct(self, keyframe: Keyframe) -> None:
        self.island.correct(keyframe)


class SingleExchange(Exchange):
    """For an island too large to replay. The host takes orders as they come, and owners go where it says."""

    _repeats = 1

    def _keyframe_due(self, now: int, reported: list[int]) -> int | None:
        return now

    def _order(self, id: int, tick: int, order: np.void) -> None:
        ORDER.write(self._clock.simulation.bodies, self.island.bodies[id].rows[0], order)

    def _correct(self, keyframe: Keyframe) -> None:
        simulation, fleet = self._clock.simulation, self.island.bodies[keyframe.body]
        bodies, row = simulation.bodies, fleet.rows[0]
        order = ORDER.unpack(ORDER.pack(bodies[fleet.index]))[0]
        STATE.write(bodies, row, keyframe.record)
        ORDER.write(bodies, row, order)
        bodies["position"][row] += bodies["velocity"][row] * min((self._clock.now - keyframe.tick) / self._rate, 1.0)
        simulation.disturb()
