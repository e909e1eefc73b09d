"""A loose prop: a box with no motors, which vehicles push, lift and carry."""

from typing import Any, ClassVar

import numpy as np

from ...net.kernels import kernel
from .vehicle import Definition, Vehicle


class CrateDefinition(Definition, frozen=True, kw_only=True):
    loose: ClassVar[bool] = True


class Crate(Vehicle):
    schema = CrateDefinition

    def drive(self, bodies: np.ndarray) -> None:
        lie(bodies, self.rows)


@kernel(_nrt=False)
def lie(bodies: Any, rows: Any) -> None:
    for row in rows:
        bodies[row].landed = bodies[row].aloft < 0.1
