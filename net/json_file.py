"""Writing JSON that other programs can always read."""

import json
import os
from pathlib import Path


def write_json(path: str | os.PathLike[str], data: object) -> None:
    """Write strict JSON. A reader finds the old file or the whole new one, never a part."""
    path = Path(path)
    text = json.dumps(data, allow_nan=False, separators=(",", ":")) + "\n"
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_text(text, encoding="utf-8")
            return
        partial = path.parent / f".{path.name}.{os.getpid()}.partial"
        try:
            partial.write_text(text, encoding="utf-8")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None
