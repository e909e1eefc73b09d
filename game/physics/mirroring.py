"""Copies the network's poses into remote bodies, on every tick. The network has already checked them."""

from typing import Any

from ...net.kernels import kernel
from .bodies import SETTLED
from .graph import MARGIN
from .vectors import ZERO, length, put, put4, quaternion, sub, vector


@kernel(_nrt=False)
def mirror(bodies: Any, rows: Any, position: Any, rotation: Any, velocity: Any) -> bool:
    """Put remote bodies where their owners have them. True if that may have changed what is near what."""
    surprised = False
    for k in range(len(rows)):
        body, place, speed = bodies[rows[k]], vector(position[k]), vector(velocity[k])
        skip = length(sub(place, vector(body.position)))
        parked = skip == 0.0 and speed == ZERO
        surprised |= skip > MARGIN or length(sub(speed, vector(body.velocity))) > 1.0 or (body.asleep and not parked)
        put(body.position, place)
        put4(body.rotation, quaternion(rotation[k]))
        put(body.velocity, speed)
        put(body.angular_velocity, ZERO)
        body.still = SETTLED if parked else 0.0
        body.asleep &= parked
    return surprised
