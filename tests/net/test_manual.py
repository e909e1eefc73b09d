import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "sessions.md"


def test_the_first_example_prints_what_it_says(capsys):
    example = re.search(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    exec(example, {"__name__": "__main__"})
    assert capsys.readouterr().out == example.rpartition("# ")[2]
