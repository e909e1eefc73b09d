"""Rotations as three lanes: a twist about the vertical, then a tilt about a horizontal axis.

The twist counts whole turns, so the lanes are smooth for anything that is not upside down, and can be
predicted like a position. A walker on level ground moves only one of them.
"""

import math

from ..kernels import inline

Quaternion = tuple[float, float, float, float]


@inline
def to_angles(w: float, x: float, y: float, z: float) -> tuple[float, float, float]:
    """The twist, and the tilt as a rotation vector, in radians. The quaternion may have any length."""
    upright, tipped = math.sqrt(w * w + z * z), math.sqrt(x * x + y * y)
    cosine, sine = (w / upright, z / upright) if upright > 0 else (1.0, 0.0)
    scale = 2 * math.atan2(tipped, upright) / tipped if tipped > 0 else 0.0
    return 2 * math.atan2(sine, cosine), scale * (x * cosine - y * sine), scale * (y * cosine + x * sine)


@inline
def from_angles(twist: float, tilt_x: float, tilt_y: float) -> Quaternion:
    """The unit quaternion with w >= 0."""
    tilt = math.sqrt(tilt_x * tilt_x + tilt_y * tilt_y)
    upright, scale = math.cos(tilt / 2), math.sin(tilt / 2) / tilt if tilt > 0 else 0.0
    cosine, sine = math.cos(twist / 2), math.sin(twist / 2)
    if upright * cosine < 0:
        cosine, sine = -cosine, -sine
    x, y = scale * tilt_x, scale * tilt_y
    return upright * cosine, x * cosine + y * sine, y * cosine - x * sine, upright * sine


@inline
def blend(a: Quaternion, b: Quaternion, share: float) -> Quaternion:
    """From `a` towards `b` by the short way."""
    keep = 1 - share
    if a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] < 0:
        share = -share
    w, x = keep * a[0] + share * b[0], keep * a[1] + share * b[1]
    y, z = keep * a[2] + share * b[2], keep * a[3] + share * b[3]
    length = math.sqrt(w * w + x * x + y * y + z * z)
    return w / length, x / length, y / length, z / length
