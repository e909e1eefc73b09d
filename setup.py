"""Maps the five top-level folders into the one `digital_battle` namespace.

Packages named `net` or `game` would collide with a user's own `net.py` or `game.py`.
"""

from setuptools import find_namespace_packages, setup

FOLDERS = ["net", "game", "plugins", "maps", "assets"]

packages = find_namespace_packages(include=[f"{folder}*" for folder in FOLDERS], exclude=["*__pycache__"])
setup(
    packages=[f"digital_battle.{package}" for package in packages],
    package_dir={f"digital_battle.{folder}": folder for folder in FOLDERS},
    package_data={"": ["*.toml", "*.glsl", "*.vert", "*.frag", "*.html", "*.css", "*.js"]},
)
