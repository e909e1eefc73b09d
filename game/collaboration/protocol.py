"""The task protocol: its messages, and its rules as two state tables.

Every message is a JSON object with `type`, `task`, `round` and `from`. Other fields are ignored.

    type      sent by    on topic          also has
    request   requester  tasks             kind, details, one_shot, lease, holder (null while open to bids)
    bid       responder  tasks             cost, stamp
    award     requester  tasks             to, stamp, details
    progress  holder     task/<id>         stamp, progress
    award     requester  task/<id>         the same again: it renews the lease
    done      holder     tasks             result
    quit      holder     tasks
    close     requester  tasks             outcome

Whatever matters is repeated until it is answered, so any message may be lost, repeated or late.

A task has at most one holder. The requester awards each round to one robot, under a lease. A `stamp` is
the responder's own clock when it spoke, and an award echoes one. The holder stops `lease` seconds after
that stamp. The requester heard the stamp later than it was made, and waits longer than `lease` from then
before it opens the next round. So the clocks need not agree, and no delay can stretch a lease. The only
quicker way to a new round is `quit`, and a robot never holds a round that it has quit.
"""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

PUBLIC = "tasks"
REPEAT = 1.0  # seconds between repeats
BIDDING_TIME = 0.5  # from the first bid to the award
LEASE = 5.0
ONE_SHOT_LEASE = 60.0  # it is never renewed, so this is the time allowed for the work
SLACK = 1.1  # the requester waits this many leases, in case the clocks run at different rates
SILENCE = 10.0  # a requester that has said nothing for this long is gone

Name = Annotated[str, Meta(min_length=1, max_length=64)]
Json = dict[str, Any]


class Note(msgspec.Struct, tag_field="type", tag=str.lower, kw_only=True):
    task: Annotated[str, Meta(pattern=r"\A[A-Za-z][A-Za-z0-9_]{0,63}\Z")]
    round: Annotated[int, Meta(ge=1, le=2**31)]
    sender: Name = msgspec.field(name="from")


class Request(Note, kw_only=True):
    kind: Name
    details: Json = {}
    one_shot: bool = False
    lease: Annotated[float, Meta(gt=0, le=86_400)] = LEASE
    holder: Name | None = None


class Bid(Note, kw_only=True):
    cost: float
    stamp: float


class Award(Note, kw_only=True):
    to: Name
    stamp: float
    details: Json = {}


class Progress(Note, kw_only=True):
    stamp: float
    progress: Json = {}


class Done(Note, kw_only=True):
    result: Json = {}


class Quit(Note, kw_only=True):
    pass


class Close(Note, kw_only=True):
    outcome: Literal["done", "cancelled", "expired"]


AnyNote = Request | Bid | Award | Progress | Done | Quit | Close


class State(StrEnum):
    # As its requester sees a task.
    OPEN = "open"
    CHOOSING = "choosing"
    AWARDED = "awarded"
    WORKING = "working"
    # As everyone else sees it.
    OFFERED = "offered"
    BIDDING = "bidding"
    TAKEN = "taken"
    HOLDING = "holding"
    REPORTING = "reporting"
    LOST = "lost"
    # The ends.
    DONE = "done"
    CANCELLED = "cancelled"
    EXPIRED = "expired"


S = State
ENDS = (S.DONE, S.CANCELLED, S.EXPIRED)
LIVE = (S.OPEN, S.CHOOSING, S.AWARDED, S.WORKING)
HEARD = (S.OFFERED, S.BIDDING, S.TAKEN, S.HOLDING, S.REPORTING)

# fmt: off
#: From these states, on this event: go to this state (None stays), and do this. Anything else is ignored.
Rule = tuple[tuple[State, ...], str, State | None, str]

REQUESTER: list[Rule] = [
    ((S.OPEN, S.CHOOSING, S.WORKING),  "repeat",     None,         "announce"),
    ((S.OPEN, S.CHOOSING),             "bid",        S.CHOOSING,   "weigh"),
    ((S.CHOOSING,),                    "deadline",   S.AWARDED,    "choose"),
    ((S.AWARDED,),                     "repeat",     None,         "award"),
    ((S.AWARDED, S.WORKING),           "progress",   S.WORKING,    "renew"),
    ((S.AWARDED, S.WORKING),           "quit",       S.OPEN,       "reopen"),
    ((S.AWARDED, S.WORKING),           "deadline",   S.OPEN,       "reopen"),
    (LIVE,                             "finished",   S.DONE,       "close"),
    (LIVE,                             "cancel",     S.CANCELLED,  "close"),
    (LIVE,                             "timeout",    S.EXPIRED,    "close"),
    (ENDS,                             "bid",        None,         "close"),
    (ENDS,                             "finished",   None,         "close"),
]

RESPONDER: list[Rule] = [
    ((S.OFFERED, S.BIDDING, S.TAKEN, S.HOLDING, S.LOST),
                                       "new round",  S.OFFERED,    "begin_round"),
    ((S.OFFERED,),                     "volunteer",  S.BIDDING,    "bid"),
    ((S.BIDDING,),                     "repeat",     None,         "bid"),
    ((S.BIDDING,),                     "withdraw",   S.OFFERED,    ""),
    ((S.OFFERED, S.BIDDING),           "beaten",     S.TAKEN,      ""),
    ((S.BIDDING,),                     "won",        S.HOLDING,    "take"),
    ((S.OFFERED, S.TAKEN),             "won",        S.TAKEN,      "quit"),
    ((S.HOLDING,),                     "won",        None,         "extend"),
    ((S.HOLDING,),                     "repeat",     None,         "progress"),
    ((S.HOLDING,),                     "give up",    S.TAKEN,      "quit"),
    ((S.HOLDING,),                     "deadline",   S.TAKEN,      "quit"),
    ((S.HOLDING,),                     "finish",     S.REPORTING,  "done"),
    ((S.REPORTING,),                   "repeat",     None,         "done"),
    ((S.OFFERED, S.BIDDING, S.TAKEN, S.REPORTING),
                                       "timeout",    S.LOST,       ""),
    ((S.LOST,),                        "request",    S.OFFERED,    ""),
    ((*HEARD, S.LOST),                 "done",       S.DONE,       ""),
    ((*HEARD, S.LOST),                 "cancelled",  S.CANCELLED,  ""),
    ((*HEARD, S.LOST),                 "expired",    S.EXPIRED,    ""),
]
# fmt: on


def table(rules: list[Rule]) -> dict[tuple[State, str], tuple[State, str]]:
    return {(state, event): (after or state, action) for states, event, after, action in rules for state in states}


@dataclass(eq=False)
class Task:
    """A task as one robot knows it."""

    id: str
    kind: str
    requester: str
    state: State
    #: What the requester wants. It may change these, and the holder hears within a second or so.
    details: Json
    one_shot: bool
    lease: float
    #: How the holder is getting on. It may change this, and the requester hears within a second.
    progress: Json = field(default_factory=dict)
    result: Json = field(default_factory=dict)
    round: int = 1
    holder: str | None = None
    #: Each change of holder, with its time on this robot's clock. The first entry is when it was first known.
    history: list[tuple[float, str | None]] = field(default_factory=list)
    ended: float | None = None

    # When these events are next due.
    repeat: float = math.inf
    deadline: float = math.inf
    timeout: float = math.inf

    cost: float = math.inf  # of the best bid, or of our own
    bidder: str = ""  # who made the best
    stamp: float = 0.0  # the latest from the best bidder, or the holder
    first_bid: float = math.inf  # when we made it, in this round

    @property
    def topic(self) -> str:
        return f"task/{self.id}"

    @property
    def over(self) -> bool:
        return self.ended is not None
