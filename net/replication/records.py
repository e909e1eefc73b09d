"""The record types that Python and the kernels share.

An *entity* is an actor's index in this node's arrays. Entity 0 is never used.
A *lane* is one quantised number. A *layout* is the lanes of one class in one view.
"""

import numpy as np

HOST = 0
"""The host's peer id."""

LANE_LIMIT = 2**31 - 1

CUTS = 15
"""The bits of an epoch that count teleports, so that one shows even when a handover follows it."""

# How a lane is made from a column.
INTEGER, FIXED, TWIST, TILT = range(4)

# Views. A layout's number is its class's number * VIEWS + its view.
ALL = 0
OBSERVER = 1  # host to a client that does not own the actor
OWNER = 2  # host to the owner
UPLINK = 3  # owner to host
HOSTED = 4  # what the host writes on a client's actor
HANDOVER = 5  # what a new owner starts from: OWNER and UPLINK
VIEWS = 6

# What the next capture must do for an actor, beyond the usual.
USUAL, FLUSH, HALT, HAND_OVER, PLACE = range(5)


def _record(**fields: str) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


LANE = _record(
    step="f8",
    tolerance="f4",  # in steps
    low="i4",
    high="i4",
    column="u2",  # in the actor's row of quantised state
    cell="i2",  # in the actor's row of its table
    form="i1",
    smooth="?",
    notifies="?",
)

CLASS = _record(
    cull_distance="f8",  # infinite for a class that is relevant everywhere
    detail_distance="f8",
    hot_distance="f8",
    max_step="f8",  # metres per tick
    priority="f8",
    position_step="f8",
    interval="i4",  # fewest ticks between updates
    heartbeat="i4",  # most ticks between updates, while it moves
    dimensions="i4",  # of `position`, which has the first lanes; 0 if there is none
    cells="i4",
    owner_only="?",
    owner_paces="?",
)

ACTOR = _record(
    id="i8",  # 0 for a free entity
    cell="i8",  # where its row starts in the arena
    cls="u4",
    writes="i4",  # the layout that this node captures, or -1
    hears="i4",  # the layout that this node accepts from the wire, or -1
    owner="i4",
    epoch="i4",  # grows with each handover and teleport
    paces="?",  # this node's ticks stamp its state
    resting="?",  # it holds still, so nobody extrapolates it
    dormant="?",
    pending="i1",
    hot="?",
    stamp="i8",  # the tick that its state describes, by the clock of the node that paces it
    moved="i8",  # this node's tick when it last moved, or was last heard from
    heard="i8",  # the number of the packet that its state came in
    allowance="f8",  # metres that it may yet move before the host objects
    lag="f4",  # ticks that its owner's updates spend on the way to the host
    row="i4",
    newest="i4",  # in its ring of samples
    samples="i4",
    observers="i4",
    observers_told="i4",
)

# The part of a sender's slot that is scanned on every tick, kept small for the cache's sake.
WATCH = _record(
    entity="u4",  # 0 for a free slot
    version="i4",  # of the state last sent
    lost="?",
)

SLOT = _record(
    # The last entry sent or received.
    resting="?",
    layout="u2",
    epoch="i4",
    id="i8",
    stamp="i8",
    tick="i8",
    packet="i8",
    earlier_packet="i8",
    per_tick="f4",  # the share of each lane's last change that the receiver adds on each tick
    priority="f4",
    looseness="f4",  # scales the tolerances
    bits="i4",  # sender: in the last entry; receiver: not yet put on the actor's tally
    updates="i4",  # receiver: likewise
    # The last entry that both ends know arrived.
    base_epoch="i4",
    base_id="i8",
    base_stamp="i8",
    base_age="i4",
    base_layout="u2",
    base_resting="?",
)

# One lane of one slot.
TRACK = _record(
    # The baseline. Its slope is per tick, in fixed point.
    value="i4",
    slope="i4",
    spread="u2",  # a running mean of the size of the residuals
    k="u1",  # the Rice parameter that suits the spread
    # The last value sent or received, and its change from the one before.
    last="i4",
    change="i4",
)

# Columns of the tally that each entity has for the trace.
BITS_SENT, BITS_RECEIVED, UPDATES_SENT, UPDATES_RECEIVED = range(4)
