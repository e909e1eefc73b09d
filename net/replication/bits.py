"""Bit streams, least significant bit first, and the one code for numbers that they use.

Rice code with parameter k: (n >> k) zeros, a one, then the low k bits of n. When that would take
ESCAPE zeros or more: ESCAPE zeros, 2 bits for a count of 10-bit groups less one, then n in those groups.
"""

from typing import Any

from ..kernels import inline

ESCAPE = 10
LONGEST = ESCAPE + 2 + 40
BUFFER_WORDS = 513
"""More than a datagram takes."""


@inline
def zigzag(value: int) -> int:
    """0, -1, 1, -2 ... become 0, 1, 2, 3 ..."""
    return (value << 1) ^ (value >> 63)


@inline
def unzigzag(number: int) -> int:
    return (number >> 1) ^ -(number & 1)


@inline
def write_bits(words: Any, at: int, value: int, count: int) -> int:
    """Append up to 31 bits to 32-bit words, whose bits from `at` to the end of that word are clear."""
    word, shifted = at >> 5 & (BUFFER_WORDS - 2), value << (at & 31)
    words[word] |= shifted
    words[word + 1] = shifted >> 32
    return at + count


@inline
def write_number(words: Any, at: int, number: int, k: int) -> int:
    """Append a number below 2**40, with k below 16."""
    zeros = number >> k
    if zeros < ESCAPE:
        return write_bits(words, at, ((number & ((1 << k) - 1)) << 1 | 1) << zeros, zeros + 1 + k)
    groups = (number >> 10 > 0) + (number >> 20 > 0) + (number >> 30 > 0)
    at = write_bits(words, at, groups << ESCAPE, ESCAPE + 2)
    for group in range(groups + 1):
        at = write_bits(words, at, number >> 10 * group & 1023, 10)
    return at


@inline
def peek(data: Any, at: int) -> int:
    """The next 57 bits or more. Past the end they are zeros: the caller compares `at` with the length."""
    bits, first = 0, at >> 3
    for offset in range(8 if first + 8 < len(data) else len(data) - first):
        bits |= int(data[first + offset]) << 8 * offset
    return bits >> (at & 7)


@inline
def read_number(data: Any, at: int, k: int) -> tuple[int, int]:
    """A number, and where the next thing starts."""
    bits = peek(data, at)
    for zeros in range(ESCAPE):
        if bits >> zeros & 1:
            return zeros << k | bits >> (zeros + 1) & ((1 << k) - 1), at + zeros + 1 + k
    count = 10 * (bits >> ESCAPE & 3) + 10
    return bits >> (ESCAPE + 2) & ((1 << count) - 1), at + ESCAPE + 2 + count
