import re
from pathlib import Path

from digital_battle import net

DOCS = Path(__file__).parents[3] / "docs"


def test_the_example_prints_what_the_manual_says(capsys):
    example, output = re.findall(r"```(?:python|text)\n(.*?)```", (DOCS / "replication.md").read_text("utf-8"), re.S)
    exec(example, {"__name__": "__main__"})
    assert capsys.readouterr().out == output


def test_every_name_that_unreals_are_mapped_to_exists():
    rows = re.findall(r"^\|.*?\|(.*)\|$", (DOCS / "unreal.md").read_text("utf-8"), re.M)
    names = {name for row in rows for name in re.findall(r"`@?(?:\w+\.)?(\w+)[`(]", row)}
    holders = [net, net.HostWorld([]), *(getattr(net, name) for name in net.__all__)]
    known = {name for holder in holders for name in [*dir(holder), *getattr(holder, "__annotations__", ())]}
    assert len(names) > 50 and names - known == {"position", "rotation"}
