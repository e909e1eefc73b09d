"""Gradient noise from an integer hash, and the fractals built on it."""

import numpy as np

from .exact import Floats

_PERIOD = 64


def _gradients(seed: int) -> tuple[Floats, Floats]:
    """A repeating lattice of gradients, hashed with SplitMix64."""
    bits = np.arange(_PERIOD * _PERIOD, dtype=np.uint64) + np.uint64(seed * _PERIOD * _PERIOD)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    east, north = ((bits >> np.uint64(shift)) & np.uint64(0xFFFF) for shift in (32, 48))
    return east / 32768.0 - 1, north / 32768.0 - 1


def noise(x: Floats, y: Floats, seed: int) -> Floats:
    """Perlin noise of wavelength about 2, within about -1 to 1."""
    east, north = _gradients(seed)
    column, row = np.floor(x), np.floor(y)
    u, v = x - column, y - row
    columns = [(column.astype(np.int64) + step) & (_PERIOD - 1) for step in (0, 1)]
    rows = [((row.astype(np.int64) + step) & (_PERIOD - 1)) * _PERIOD for step in (0, 1)]

    def ramp(i: int, j: int) -> Floats:
        corner = rows[j] + columns[i]
        return east[corner] * (u - i) + north[corner] * (v - j)

    ease_u, ease_v = u * u * (3 - 2 * u), v * v * (3 - 2 * v)
    lower = ramp(0, 0) * (1 - ease_u) + ramp(1, 0) * ease_u
    upper = ramp(0, 1) * (1 - ease_u) + ramp(1, 1) * ease_u
    return 1.7 * (lower + (upper - lower) * ease_v)


def _next_octave(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Double the frequency, and turn so that no two octaves share a lattice direction."""
    return 1.6 * x - 1.2 * y + 5.3, 1.2 * x + 1.6 * y + 1.7


def rolling(x: Floats, y: Floats, seed: int, octaves: int) -> Floats:
    """Soft hills, within about -1 to 1."""
    total, amplitude = np.zeros_like(x), 1.0
    for octave in range(octaves):
        total += amplitude * noise(x, y, seed + octave)
        x, y = _next_octave(x, y)
        amplitude *= 0.42
    return total


def ridged(x: Floats, y: Floats, seed: int, octaves: int) -> Floats:
    """Sharp crests with smooth valleys between them, within about 0 to 1."""
    total, amplitude, weight = np.zeros_like(x), 0.55, np.ones_like(x)
    for octave in range(octaves):
        crest = 1 - np.abs(noise(x, y, seed + octave))
        crest = crest * crest * weight
        total += amplitude * crest
        # Detail gathers on the crests, as if debris had filled the valleys.
        weight = np.clip(1.5 * crest, 0.0, 1.0)
        x, y = _next_octave(x, y)
        amplitude *= 0.5
    return total
