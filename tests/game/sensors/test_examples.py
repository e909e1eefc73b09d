import re
import tomllib
from pathlib import Path

import pytest

from digital_battle.game.sensors import check_sensors

DOCS = Path(__file__).parents[3] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_manuals_examples_run(carrier):
    names = {}
    for example in examples("sensors.md", "python") + examples("maps.md", "python"):
        exec(example, names)
    assert names["picture"].std() > 10 and len(names["cloud"]) > 1000
    assert names["ranges"][1] == pytest.approx(2)
    altimeter = names["Altimeter"](carrier()[1], names["AltimeterSettings"](kind="altimeter"), 1)
    assert altimeter.read() == pytest.approx(10, abs=0.5)
    assert list(check_sensors(tomllib.loads(examples("sensors.md", "toml")[0])["sensors"], "manual")) == ["belly"]
