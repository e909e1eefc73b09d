import json
import os
import subprocess
import sys

import pytest


def test_a_host_in_a_terminal_shows_its_table_and_captures_on_request(command, free_port, tmp_path):
    ours, theirs = pytest.importorskip("pty").openpty()
    port, seen = free_port(), b""

    def see(text):
        nonlocal seen
        while text.encode() not in seen:
            seen += os.read(ours, 65536)

    arguments = [sys.executable, "-m", "digital_battle.game", "host", "--headless", "--port", str(port)]
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    host = subprocess.Popen(arguments, cwd=tmp_path, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    try:
        see("Hosting")
        command("join", f"127.0.0.1:{port}", "--headless", "--name", "[red]Ada")
        see("has started")
        os.write(ours, b"/profile part.json\n")
        see("Capturing")
        seen = b""
        see("Trip ms"), see("[red]Ada"), see("Avatar.position")
        os.write(ours, b"/profile\n")
        see("Saved")
    finally:
        host.kill(), host.wait(), os.close(ours)
    assert json.loads((tmp_path / "part.json").read_text())["connections"][0]["name"] == "[red]Ada"
