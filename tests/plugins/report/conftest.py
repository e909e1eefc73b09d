import pytest
from arena import Arena

from digital_battle.game.cli.app import app
from digital_battle.plugins.report.command import report as command

NAMES = ["<script>alert(1)", "=1+1", "</script><b>&amp;"]


@pytest.fixture(scope="session")
def traces(tmp_path_factory):
    """The host's trace and each client's, of a session among awkward names. The last link loses packets."""
    folder = tmp_path_factory.mktemp("traces")
    arena = Arena(seconds=10, players=3, matches=1)
    clients = [arena.join(name, f"delay=20ms,loss={0.1 * (name == NAMES[2])}") for name in NAMES]
    paths = [folder / f"{name}.json" for name in ("host", "a", "b", "c")]
    for node, path in zip((arena.host, *clients), paths, strict=True):
        node.trace.start(path)
    arena.play(*clients)
    clients[1].controller.pawn.report(0, 0)
    arena.run(60)
    return paths


@pytest.fixture
def report(capsys):
    """Runs `report` through the command line's parser. Gives all that it printed, on one line."""
    parser = type(app)(default_command=command, default_parameter=app.default_parameter, result_action="return_value")

    def run(*arguments):
        parser(list(map(str, arguments)))
        return " ".join(" ".join(capsys.readouterr()).split())

    return run
