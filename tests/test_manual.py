"""The manual's links lead somewhere, and its commands are ones that the program accepts."""

import re
import shlex
from pathlib import Path

import pytest

from digital_battle.game.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = {str(path.relative_to(ROOT)): path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_every_link_has_a_target(name):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", PAGES[name].read_text("utf-8")):
        target = PAGES[name].parent / file if file else PAGES[name]
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_command_parses():
    text = "\n".join(path.read_text("utf-8") for path in PAGES.values()).replace("\\\n", " ")
    lines = re.findall(r"^digital-battle (.*?)(?:\s\s+[^-\s].*| [#&>|].*)?$", text, re.MULTILINE)
    assert len(lines) > 20
    for line in (line for line in lines if "[" not in line):  # one with brackets is a synopsis
        app.parse_args(shlex.split(line), exit_on_error=False)


def test_the_readmes_drones_reach_their_targets():
    (program,) = re.findall(r"```python\n(.*?)```", PAGES["README.md"].read_text("utf-8"), re.DOTALL)
    exec(program, names := {})
    assert abs(names["drones"].position - [(30, 0, 25), (35, 0, 25)]).max() < 0.1
