import re
from pathlib import Path

from digital_battle.game.scenarios import classroom
from digital_battle.game.session import actors
from digital_battle.game.session.launching import Launch
from digital_battle.plugins.report.comparison import compare
from digital_battle.plugins.report.profile import Profile

TUTORIAL = Path(__file__).parents[3] / "docs" / "tutorials" / "property-cost.md"


def test_the_tutorials_lines_cost_what_it_says(monkeypatch, tmp_path):
    dear, setting, cheap = re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)
    walk = classroom.Classroom.tick

    def tick(self, referee):
        walk(self, referee)
        exec(setting, vars(classroom), {"referee": referee, "people": referee.world.table(actors.Person)})

    def play(name, declaration=None):
        if declaration:
            pulse = eval(declaration.partition("=")[2].strip(), vars(actors))
            pulse.__set_name__(actors.Person, "pulse")
            monkeypatch.setattr(actors.Person, "pulse", pulse, raising=False)
            monkeypatch.setattr(classroom.Classroom, "tick", tick)
        Launch(profile=tmp_path / name, duration=10).run("classroom", 3).run()
        return Profile(tmp_path / name)

    before = play("before.json")
    first, second = ({c.name: c for c in compare(before, play(*step))} for step in (("dear", dear), ("cheap", cheap)))
    assert first["Person.pulse (property)"].after > 10 * second["Person.pulse (property)"].after > 0
    assert first["Person update header (actor)"].exceeds(25) and first["all traffic"].exceeds(25)
    assert not second["all traffic"].exceeds(25)
