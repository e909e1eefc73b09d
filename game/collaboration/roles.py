"""The two sides of the task protocol. Each turns messages into events, and carries out its table's actions."""

import math
from collections import deque
from typing import Any, ClassVar

from .bus import Bus, Message
from .protocol import (
    BIDDING_TIME,
    ENDS,
    PUBLIC,
    REPEAT,
    REQUESTER,
    RESPONDER,
    SILENCE,
    SLACK,
    Award,
    Bid,
    Close,
    Done,
    Note,
    Progress,
    Quit,
    Request,
    State,
    Task,
    table,
)

REMEMBERED = 256  # tasks that are over, on each side
MAX_HISTORY = 64


class Side:
    """Runs one state table over the tasks on one side."""

    rules: ClassVar[dict[tuple[State, str], tuple[State, str]]]
    paired: ClassVar[tuple[State, ...]]  # the states in which it listens on the task's own topic

    def __init__(self, bus: Bus, name: str, inbox: deque[Message]) -> None:
        self.bus, self.name, self._inbox = bus, name, inbox
        self.live: dict[str, Task] = {}
        self.past: dict[str, Task] = {}
        self.completed = 0

    def find(self, id: str) -> Task | None:
        return self.live.get(id) or self.past.get(id)

    def fire(self, task: Task, event: str, note: Note | None = None) -> bool:
        """Look the event up in the table. False if it means nothing in the task's state."""
        before = task.state
        if (before, event) not in self.rules:
            return False
        task.state, action = self.rules[before, event]
        if task.state is not before:
            self._move(task, before)
        if action:
            getattr(self, f"_{action}")(task, note)
        return True

    def run_timers(self, now: float) -> None:
        for task in list(self.live.values()):
            if now >= task.deadline:
                task.deadline = math.inf
                self.fire(task, "deadline")
            if now >= task.timeout:
                self.fire(task, "timeout")
            if now >= task.repeat:
                task.repeat = now + REPEAT
                self.fire(task, "repeat")

    def _move(self, task: Task, before: State) -> None:
        if not task.one_shot and (task.state in self.paired) != (before in self.paired):
            (self.bus.subscribe if task.state in self.paired else self.bus.unsubscribe)(task.topic, self._inbox)
        if task.state in (*ENDS, State.LOST):
            task.ended, self.past[task.id] = self.bus.clock(), task
            self.live.pop(task.id, None)
            self.completed += task.state is State.DONE
            if len(self.past) > REMEMBERED:
                del self.past[next(iter(self.past))]
        elif task.over:
            task.ended, self.live[task.id] = None, self.past.pop(task.id)

    def _set_holder(self, task: Task, holder: str | None) -> None:
        if holder != task.holder:
            task.holder = holder
            task.history.append((self.bus.clock(), holder))
            del task.history[1:-MAX_HISTORY]

    def _say(self, topic: str, note: type[Note], task: Task, /, **fields: Any) -> None:
        self.bus.publish(topic, note(task=task.id, round=task.round, sender=self.name, **fields))


class Requester(Side):
    rules = table(REQUESTER)
    paired = (State.AWARDED, State.WORKING)

    def hear(self, task: Task, note: Note) -> None:
        holding = note.round == task.round and note.sender == task.holder
        match note:
            case Bid() if note.round == task.round:
                self.fire(task, "bid", note)
            case Progress() if holding and not task.one_shot:
                self.fire(task, "progress", note)
            case Quit() if holding:
                self.fire(task, "quit")
            # The work of an earlier holder, whose report is late, is still done.
            case Done() if any(note.sender == holder for _, holder in task.history):
                task.result = task.result if task.over else note.result
                self.fire(task, "finished")

    def _announce(self, task: Task, _: None) -> None:
        task.repeat = self.bus.clock() + REPEAT
        terms = {"kind": task.kind, "one_shot": task.one_shot, "lease": task.lease}
        self._say(PUBLIC, Request, task, details=task.details, holder=task.holder, **terms)

    def _weigh(self, task: Task, bid: Bid) -> None:
        task.deadline = min(task.deadline, self.bus.clock() + BIDDING_TIME)
        if (bid.cost, bid.sender) <= (task.cost, task.bidder):
            task.cost, task.bidder, task.stamp = bid.cost, bid.sender, bid.stamp

    def _choose(self, task: Task, _: None) -> None:
        self._set_holder(task, task.bidder)
        task.deadline = self.bus.clock() + SLACK * task.lease
        self._award(task, None)

    def _award(self, task: Task, _: None) -> None:
        task.repeat = self.bus.clock() + REPEAT
        self._say(PUBLIC, Award, task, to=task.holder, stamp=task.stamp, details=task.details)

    def _renew(self, task: Task, note: Progress) -> None:
        if note.stamp >= task.stamp:
            task.stamp, task.progress, task.deadline = note.stamp, note.progress, self.bus.clock() + SLACK * task.lease
            self._say(task.topic, Award, task, to=task.holder, stamp=task.stamp, details=task.details)

    def _reopen(self, task: Task, _: None) -> None:
        task.round, task.cost, task.deadline, task.progress = task.round + 1, math.inf, math.inf, {}
        self._set_holder(task, None)
        self._announce(task, None)

    def _close(self, task: Task, _: Note | None) -> None:
        self._say(PUBLIC, Close, task, outcome=task.state.value)


class Responder(Side):
    rules = table(RESPONDER)
    paired = (State.HOLDING,)

    def hear(self, task: Task, note: Note) -> None:
        if note.sender != task.requester:
            return
        if isinstance(note, Close):
            self.fire(task, note.outcome)
        elif isinstance(note, Request | Award) and note.round >= task.round and task.state not in ENDS:
            self.fire(task, "new round" if note.round > task.round else "request", note)
            task.timeout = self.bus.clock() + SILENCE
            if note.round != task.round:  # we are still reporting the last one
                return
            task.details = note.details
            if holder := note.to if isinstance(note, Award) else note.holder:
                self._set_holder(task, holder)
                if holder != self.name:
                    self.fire(task, "beaten")
                elif isinstance(note, Award):
                    self._won(task, note)

    def _won(self, task: Task, award: Award) -> None:
        # An award counts only if it echoes something that we said in this round, and its lease has not run out.
        if not task.first_bid <= award.stamp <= self.bus.clock() < award.stamp + task.lease:
            self.fire(task, "withdraw")
            if task.state is State.HOLDING:
                return
        self.fire(task, "won", award)

    def _begin_round(self, task: Task, note: Note) -> None:
        task.round, task.first_bid, task.deadline, task.progress = note.round, math.inf, math.inf, {}
        self._set_holder(task, None)

    def _bid(self, task: Task, _: None) -> None:
        now = self.bus.clock()
        task.first_bid, task.repeat = min(task.first_bid, now), now + REPEAT
        self._say(PUBLIC, Bid, task, cost=task.cost, stamp=now)

    def _take(self, task: Task, award: Award) -> None:
        task.deadline, task.repeat = award.stamp + task.lease, self.bus.clock()
        for other in self.live.values():
            self.fire(other, "withdraw")

    def _extend(self, task: Task, award: Award) -> None:
        task.deadline = max(task.deadline, award.stamp + task.lease)

    def _progress(self, task: Task, _: None) -> None:
        if not task.one_shot:
            self._say(task.topic, Progress, task, stamp=self.bus.clock(), progress=task.progress)

    def _quit(self, task: Task, _: Note | None) -> None:
        task.first_bid = math.inf
        self._say(PUBLIC, Quit, task)

    def _done(self, task: Task, _: None) -> None:
        task.repeat = self.bus.clock() + REPEAT
        self._say(PUBLIC, Done, task, result=task.result)
