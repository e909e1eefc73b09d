import pytest
from puppet import Puppet


@pytest.fixture
def window(display, needs, tmp_path):
    """`window("play", ...)` runs the command in a real window. Windows lie side by side, and are small for speed."""
    needs("xdotool", "xdotool")
    puppets = []

    def start(*arguments, size=(640, 360), prefix=()):
        puppets.append(Puppet(arguments, display, tmp_path, (960 * len(puppets), 0, *size), prefix))
        return puppets[-1]

    yield start
    for puppet in puppets:
        puppet.process.kill()
        puppet.process.communicate()
