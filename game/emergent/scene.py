"""The host's view of every avatar at one tick, from which it works out the islands."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..physics.joints import End
from ..physics.pairs import States

if TYPE_CHECKING:
    from ...net import Sample
    from ..vehicles import Definition


class Scene:
    """Owners' poses, carried forward to the present."""

    def __init__(self, sample: Sample, owners: np.ndarray, definitions: Sequence[Definition]) -> None:
        self.ids, self.owners, self.definitions = sample.ids, owners, definitions
        self.position, self.velocity, self.rotation = sample["position"], sample.velocity, sample["rotation"]

    @cached_property
    def rows(self) -> dict[int, int]:
        return {id: row for row, id in enumerate(self.ids.tolist())}

    @property
    def states(self) -> States:
        return States(self.ids, self.position, self.velocity, self.rotation)

    def owner(self, id: int) -> int:
        return int(self.owners[self.rows[id]])

    def end(self, id: int) -> End:
        row = self.rows[id]
        pose = (tuple(column[row].tolist()) for column in (self.position, self.rotation, self.velocity))
        return End(self.definitions[row], *pose)
