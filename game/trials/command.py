"""The `trial` command. Nothing heavy is imported until it runs."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


def trial(
    protocol: Annotated[str, Parameter(help="The path of a protocol file, or the built-in three-conditions.")],
    /,
    *,
    participant: Annotated[str, Parameter(help="A code such as P07. Its number picks the order.", metavar="CODE")],
    brain: Annotated[str | None, Parameter(help="vr, vr:ar or auto. Without it: mouse and keyboard.")] = None,
    headless: Annotated[bool, Parameter(help="Rehearse with the auto brain: no window, and no waiting.")] = False,
    data: Annotated[Path, Parameter(help="Where studies are kept.", metavar="FOLDER")] = Path("trial-data"),
) -> None:
    """Take a participant through a study's trials. Run it again to resume.

    Example: `digital-battle trial three-conditions --participant P01 --brain vr`
    """
    from .study import conduct_study

    conduct_study(protocol, participant, brain, headless, data)
