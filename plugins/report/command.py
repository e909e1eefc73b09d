"""The `report` and `experiments` commands. Nothing heavy is imported until one of them runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


@Parameter(name="*")
@dataclass(kw_only=True)
class Wanted:
    output: Annotated[Path | None, Parameter(name=["--output", "-o"], metavar="FILE.html")] = None
    """Write a web page that works offline. Without it, the summary is printed."""
    between: Annotated[tuple[float, float] | None, Parameter(metavar="FROM TO")] = None
    """Read only these seconds of the session."""
    compare: bool = False
    """Set the second of two traces against the first."""
    threshold: Annotated[float | None, Parameter(metavar="PERCENT")] = None
    """Compare, and exit with 3 if traffic grew by more than this."""
    predict: Annotated[int | None, Parameter(metavar="CLIENTS")] = None
    """Predict the host's bandwidth with this many clients."""
    properties: Annotated[int | None, Parameter(metavar="COUNT")] = None
    """For --predict: the replicated properties of all actors together. Without it, each client brings its own."""
    csv: Annotated[Path | None, Parameter(metavar="FOLDER")] = None
    """Write each table as CSV."""
    ledger: bool = False
    """With --csv, also write every share of every packet. It is large."""
    perfetto: Annotated[Path | None, Parameter(metavar="FILE")] = None
    """Write a timeline for Perfetto."""
    json: Annotated[Path | None, Parameter(metavar="FILE")] = None
    """Write a whole trace, with its tables, from one that ends early."""
    schema: bool = False
    """Print the JSON Schema of a trace."""


def report(
    *trace: Annotated[Path, Parameter(help="Files that --profile wrote, or a folder of them.")],
    wanted: Wanted | None = None,
) -> None:
    """Explain what used the network's bandwidth. Given a folder, write a page beside each trace in it.

    Example: `digital-battle report host.json -o report.html`
    """
    from .reporting import carry_out

    carry_out(list(trace), wanted or Wanted())


def experiments(
    folder: Annotated[Path, Parameter(help="Where the traces and the pages go.")] = Path("experiments"),
    /,
    *,
    duration: Annotated[float, Parameter(help="Of 5.2. 5.1 takes a quarter, and each run of 5.3 a twelfth.")] = 240.0,
) -> None:
    """Repeat the main paper's three network experiments, and draw its figures 11 to 15.

    Example: `digital-battle experiments results`
    """
    from .paper import repeat

    repeat(folder, duration)
