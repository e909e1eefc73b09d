"""Tasks as the window's timeline shows them."""

from collections.abc import Callable

from ..session.snapshot import Span, Tone
from .protocol import State, Task
from .tasks import Tasks

LONGEST = 24  # tasks


def timeline(tasks: Tasks, label: Callable[[Task], str] = lambda task: task.kind) -> tuple[Span, ...]:
    """The latest tasks that a robot knows of, oldest first."""

    def tone(task: Task) -> Tone:
        if task.over:
            return "good" if task.state is State.DONE else "bad"
        return "mine" if tasks.name in (task.holder, task.requester) else "plain"

    return tuple(Span(label(task), tuple(task.history), task.ended, tone(task)) for task in tasks.known()[-LONGEST:])
