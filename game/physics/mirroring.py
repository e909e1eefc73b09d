"""Copies poses between bodies and a replicated table, on every tick. The network has already checked what arrives.

`cells` is the table as one block of numbers, and `columns` says where in a row each of PUBLISHED begins.
The body in `rows[k]` goes with the table's row `actors[k]`.
"""

from typing import Any

from ...net.kernels import kernel
from .bodies import SETTLED
from .graph import MARGIN
from .vectors import ZERO, length, put, put4, quaternion, sub, vector

PUBLISHED = ("position", "rotation", "actuators", "battery")


@kernel(_nrt=False)
def publish(bodies: Any, rows: Any, actors: Any, cells: Any, columns: Any) -> None:
    """Write own bodies into the table."""
    position, rotation, actuators, battery = columns[0], columns[1], columns[2], columns[3]
    for k in range(len(rows)):
        body, actor = bodies[rows[k]], cells[actors[k]]
        put(actor[position:], vector(body.position))
        put4(actor[rotation:], quaternion(body.rotation))
        put4(actor[actuators:], quaternion(body.actuators))
        actor[battery] = body.battery


@kernel(_nrt=False)
def mirror(bodies: Any, rows: Any, actors: Any, cells: Any, columns: Any, velocity: Any) -> bool:
    """Put remote bodies where their owners have them. True if that may have changed what is near what."""
    position, rotation, surprised = columns[0], columns[1], False
    for k in range(len(rows)):
        body, actor = bodies[rows[k]], cells[actors[k]]
        place, speed = vector(actor[position:]), vector(velocity[actors[k]])
        skip = length(sub(place, vector(body.position)))
        parked = skip == 0.0 and speed == ZERO
        surprised |= skip > MARGIN or length(sub(speed, vector(body.velocity))) > 1.0 or (body.asleep and not parked)
        put(body.position, place)
        put4(body.rotation, quaternion(actor[rotation:]))
        put(body.velocity, speed)
        put(body.angular_velocity, ZERO)
        body.still = SETTLED if parked else 0.0
        body.asleep &= parked
    return surprised
