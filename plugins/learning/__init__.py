"""Gymnasium and PettingZoo environments. Importing this package registers them with Gymnasium."""

try:
    import gymnasium
    import pettingzoo  # noqa: F401
except ModuleNotFoundError as error:
    advice = 'The learning environments need an extra: pip install "digital-battle[learning]"'
    raise ModuleNotFoundError(advice, name=error.name) from None

from .environments import Environment, VectorEnvironment
from .parallel import ParallelEnvironment
from .tasks import Hover, Reach, Swap, Task

__all__ = ["Environment", "Hover", "ParallelEnvironment", "Reach", "Swap", "Task", "VectorEnvironment"]

for _task in (Hover, Reach):
    gymnasium.register(
        f"DigitalBattle/{_task.__name__}-v0",
        entry_point=f"{__name__}:Environment",
        vector_entry_point=f"{__name__}:VectorEnvironment",
        kwargs={"task": _task},
    )
