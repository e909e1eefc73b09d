"""The state codec: residuals against a prediction from what the receiver has acknowledged.

    body    4 bits: g, then entries in rising order of slot
    entry   number(g): slots skipped * 2 + unusual
            if unusual, 4 bits: OPENS, RESTS, AGED, STIRS
            if OPENS, number(7) each: layout, index and generation of the id, epoch
            if AGED, number(1): change in age, where age = the packet's tick - the state's stamp
            each lane, number(k): residual, with k from the lane's recent residuals

Numbers are Rice codes (see bits.py), zigzagged if signed. A lane that has long been predicted exactly
is quiet, and is left out unless the entry STIRS. An entry OPENS until the receiver has acknowledged what
its slot stands for, and is then predicted as zero. Both ends run `commit` on the same entries in the
same order, in integers, so their baselines agree to the bit and an entry need not name its own.
"""

from typing import Any

from ..kernels import inline, kernel
from .bits import LONGEST, MAX_K, peek, read_number, unzigzag, write_bits, write_number, zigzag
from .limits import INDEX_BITS, MAX_ACTORS, MAX_DATAGRAM, MAX_LANES
from .records import BITS_SENT, LANE_LIMIT, UPDATES_SENT

Array = Any

OPENS, RESTS, AGED, STIRS = 1, 2, 4, 8
OPEN_K = 7

# Columns of an entry, as it is kept until it is committed. Pairs of a lane's value and its surprise follow.
SLOT, AGE, RESTING, LAYOUT, INDEX, GENERATION, EPOCH, LANES = range(8)
# Columns of a lane's baseline. Slope is per tick, bend per tick squared, both with FRACTION bits.
VALUE, SLOPE, BEND, SPREAD = range(4)
FRACTION = 12
ONE = 1 << FRACTION
SPREAD_ONE = 16
"""Spread is the running mean of the zigzagged residual, times this."""
FIRST_SURPRISE = 12
HORIZON = 128

BUFFER_WORDS = (8 * MAX_DATAGRAM + (MAX_LANES + 8) * LONGEST) // 32 + 2
MALFORMED, NEEDS_SLOTS = -1, -2


@inline
def clip(value: int, limit: int) -> int:
    return limit if value > limit else -limit if value < -limit else value


@inline
def ticks_ahead(slot: Any, stamp: int) -> int:
    return clip(stamp - slot.base_stamp, HORIZON)


@inline
def predict(base: Array, slot: int, lane: int, ticks: int) -> int:
    drift = (base[slot, lane, SLOPE] + base[slot, lane, BEND] * ticks) * ticks
    return base[slot, lane, VALUE] + clip((drift + ONE // 2) >> FRACTION, LANE_LIMIT)


@inline
def rice_parameter(spread: int) -> int:
    k = 0
    while spread >= (3 * SPREAD_ONE // 2) << k and k < MAX_K:
        k += 1
    return k


@inline
def surprise(number: int, opens: bool, smooth: bool) -> int:
    """What a residual teaches about the size of the next. An absolute value teaches nothing."""
    return FIRST_SURPRISE * smooth if opens else clip(number, 1 << 24)


@inline
def label(entry: Array, slot: int, age: int, resting: bool, layout: int, id: int, epoch: int) -> None:
    entry[SLOT], entry[AGE], entry[RESTING], entry[LAYOUT] = slot, age, resting, layout
    entry[INDEX], entry[GENERATION], entry[EPOCH] = id & MAX_ACTORS, id >> INDEX_BITS, epoch


@kernel(_nrt=False)
def encode(
    actors: Array,
    lanes: Array,
    widths: Array,
    state: Array,
    versions: Array,
    tally: Array,
    slots: Array,
    base: Array,
    line: Array,
    lane_bits: Array,
    chosen: Array,
    entries: Array,
    words: Array,
    room: int,
    packet: int,
    tick: int,
) -> tuple[int, int]:
    """Write as many chosen slots as surely fit in `room` bits. Gives the number of entries and of bits."""
    gap_k = rice_parameter(2 * SPREAD_ONE * (chosen[len(chosen) - 1] + 1 - len(chosen)) // len(chosen)) & 15
    words[0] = gap_k
    at, previous = 4, -1
    for count in range(len(entries)):
        index = int(chosen[count])
        slot = slots[index]
        entity, layout = slot.entity, int(slot.layout)
        actor, width = actors[entity], widths[layout]
        if at + (width + 7) * LONGEST > room:
            return count, at
        start, entry = at, entries[count]
        opens = slot.base_id != actor.id or slot.base_epoch != actor.epoch or slot.base_layout != layout
        age = clip(tick - actor.stamp, LANE_LIMIT)
        aged = age - (0 if opens else slot.base_age)
        ticks = ticks_ahead(slot, tick - age)
        label(entry, index, age, actor.resting, layout, actor.id, actor.epoch)

        # Observers will extrapolate along the line through this state and the last one sent.
        per_tick = 1 / (actor.stamp - slot.stamp) if actor.stamp > slot.stamp else 0.0
        turns = per_tick > 0 or actor.resting
        stirs = False
        for j in range(width):
            lane = lanes[layout, j]
            value = int(state[entity, lane.column])
            entry[LANES + 2 * j] = value
            if turns:
                line[index, j, 1] = (value - line[index, j, 0]) * per_tick if lane.smooth and not actor.resting else 0
            line[index, j, 0] = value
            if base[index, j, SPREAD] == 0:
                stirs |= value != predict(base, index, j, ticks)

        flags = OPENS * opens + RESTS * actor.resting + AGED * (aged != 0) + STIRS * stirs
        at = write_number(words, at, 2 * (index - previous - 1) + (flags != 0), gap_k)
        if flags:
            at = write_bits(words, at, flags, 4)
            if opens:
                for field in range(LAYOUT, LANES):
                    at = write_number(words, at, int(entry[field]), OPEN_K)
            if aged:
                at = write_number(words, at, zigzag(aged), 1)
        for j in range(width):
            spread, number = base[index, j, SPREAD], 0
            if opens or stirs or spread:
                number = zigzag(entry[LANES + 2 * j] - (0 if opens else predict(base, index, j, ticks)))
                end = write_number(words, at, number, OPEN_K if opens else rice_parameter(spread))
                lane_bits[layout, j] += end - at
                at = end
            entry[LANES + 2 * j + 1] = surprise(number, opens, lanes[layout, j].smooth)

        slot.version, slot.epoch, slot.stamp, slot.tick = versions[entity], actor.epoch, actor.stamp, tick
        slot.earlier_packet, slot.packet, slot.lost, slot.priority, slot.bits = (
            slot.packet,
            packet,
            False,
            0,
            at - start,
        )
        tally[entity, BITS_SENT] += at - start
        tally[entity, UPDATES_SENT] += 1
        previous = index
    return len(entries), at


@kernel(_nrt=False)
def decode(
    lanes: Array,
    widths: Array,
    slots: Array,
    base: Array,
    latest: Array,
    lane_bits: Array,
    data: bytes,
    at: int,
    entries: Array,
    packet: int,
    tick: int,
) -> int:
    """Read entries from bit `at`, and keep each as its slot's newest state. Gives 0, MALFORMED or NEEDS_SLOTS.

    Every index and value that comes from `data` is checked before it is used.
    """
    gap_k = peek(data, at) & 15
    at, index = at + 4, -1
    for count in range(len(entries)):
        start, entry = at, entries[count]
        number, at = read_number(data, at, gap_k)
        index += 1 + (number >> 1)
        if index >= len(slots):
            return NEEDS_SLOTS
        slot, flags = slots[index], 0
        if number & 1:
            flags, at = peek(data, at) & 15, at + 4
        opens, resting = flags & OPENS != 0, flags & RESTS != 0
        layout, id, epoch, age = int(slot.base_layout), slot.base_id, int(slot.base_epoch), int(slot.base_age)
        if opens:
            for field in range(LAYOUT, LANES):
                number, at = read_number(data, at, OPEN_K)
                if number > (MAX_ACTORS if field == INDEX else LANE_LIMIT):
                    return MALFORMED
                entry[field] = number
            layout, epoch, age = int(entry[LAYOUT]), int(entry[EPOCH]), 0
            id = int(entry[GENERATION]) << INDEX_BITS | entry[INDEX]
        if flags & AGED:
            number, at = read_number(data, at, 1)
            age += unzigzag(number)
        if id == 0 or layout >= len(widths) or age != clip(age, LANE_LIMIT):
            return MALFORMED
        label(entry, index, age, resting, layout, id, epoch)

        ticks, newest = ticks_ahead(slot, tick - age), packet > slot.packet
        for j in range(widths[layout]):
            lane, spread, number = lanes[layout, j], base[index, j, SPREAD], 0
            if opens or flags & STIRS or spread:
                number, end = read_number(data, at, OPEN_K if opens else rice_parameter(spread))
                lane_bits[layout, j] += end - at
                at = end
            value = unzigzag(number) + (0 if opens else predict(base, index, j, ticks))
            if not lane.low <= value <= lane.high:
                return MALFORMED
            entry[LANES + 2 * j], entry[LANES + 2 * j + 1] = value, surprise(number, opens, lane.smooth)
        if at > 8 * len(data):
            return MALFORMED
        if newest:
            for j in range(widths[layout]):
                latest[index, j] = entry[LANES + 2 * j]
            slot.id, slot.epoch, slot.layout, slot.resting = id, epoch, layout, resting
            slot.stamp, slot.tick, slot.packet = tick - age, tick, packet
            # Here these count the bits and updates that are yet to be put on the actor's tally.
            slot.bits += at - start
            slot.version += 1
    return 0 if 8 * len(data) - at < 8 else MALFORMED


@kernel(_nrt=False)
def commit(lanes: Array, widths: Array, slots: Array, base: Array, entries: Array, tick: int) -> None:
    """Fold a delivered packet's entries into the baselines: an alpha-beta-gamma filter for each lane."""
    for count in range(len(entries)):
        entry = entries[count]
        index, layout, stamp = entry[SLOT], entry[LAYOUT], tick - entry[AGE]
        slot, id = slots[index], int(entry[GENERATION]) << INDEX_BITS | entry[INDEX]
        opens = slot.base_id != id or slot.base_epoch != entry[EPOCH] or slot.base_layout != layout
        ticks = stamp - slot.base_stamp
        tracks = not opens and not entry[RESTING] and 0 <= ticks <= HORIZON
        # Close samples are mostly rounding noise, so they move the slope less.
        slope_gain = bend_gain = 0
        if tracks and ticks > 0:
            slope_gain = ONE // ticks if slot.base_resting else 5 * ONE // (4 * ticks + 2)
            bend_gain = 0 if slot.base_resting else ONE // (6 * ticks * ticks + 14)
        for j in range(widths[layout]):
            value, slope, bend = int(entry[LANES + 2 * j]), 0, 0
            if tracks and lanes[layout, j].smooth:
                slope, bend = int(base[index, j, SLOPE]), int(base[index, j, BEND])
                error = clip(((value - base[index, j, VALUE]) << FRACTION) - (slope + bend * ticks) * ticks, 1 << 40)
                slope += 2 * bend * ticks + (error * slope_gain >> FRACTION)
                bend += (error * bend_gain >> FRACTION) - (bend >> 3)
            spread = SPREAD_ONE * entry[LANES + 2 * j + 1]
            base[index, j, SPREAD] = spread if opens else (3 * base[index, j, SPREAD] + spread) >> 2
            base[index, j, VALUE] = value
            base[index, j, SLOPE], base[index, j, BEND] = clip(slope, LANE_LIMIT), clip(bend, LANE_LIMIT)
        slot.base_id, slot.base_epoch, slot.base_layout, slot.base_stamp = id, entry[EPOCH], layout, stamp
        slot.base_age, slot.base_resting = entry[AGE], opens or entry[RESTING] != 0
