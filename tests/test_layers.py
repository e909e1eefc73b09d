"""Imports run one way: plugins -> game -> net."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {"net": {"net"}, "game": {"game", "net"}, "plugins": {"plugins", "game", "net"}}


def imports(path):
    """Each imported module, as a tuple of names. Ours start with their folder."""
    package = path.relative_to(ROOT).parent.parts
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            module = tuple(node.module.split(".")) if node.module else ()
            yield from ((*base, *module, alias.name) for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    for path in (ROOT / layer).rglob("*.py"):
        for module in imports(path):
            assert module[0] != "digital_battle", f"{path} must use relative imports"
            assert module[0] not in MAY_IMPORT.keys() - MAY_IMPORT[layer], f"{path} imports {module}"
            assert not (layer == "net" and module[0] in ("panda3d", "direct")), f"{path} imports Panda3D"
            assert module[0] not in ("pickle", "marshal", "shelve"), f"{path} could run what it receives"
            if module[0] == "plugins":
                assert module[1] == path.relative_to(ROOT).parts[1], f"{path} imports another plugin"


def modules_after(*arguments):
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from digital_battle.game.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_a_headless_run_imports_neither_the_view_nor_more_of_a_plugin_than_its_command():
    loaded = modules_after("run", "--duration", "0.5") - modules_after("--help")
    assert "digital_battle.game.simulation" in loaded
    assert not [name for name in loaded if name.startswith(("digital_battle.game.view", "digital_battle.plugins"))]


def test_help_imports_nothing_heavy():
    assert not modules_after("--help") & {"numpy", "numba", "panda3d", "qh3", "digital_battle.game.view"}
