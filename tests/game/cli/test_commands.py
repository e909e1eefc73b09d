"""The real command, in real processes, over real sockets."""

import json
import re
import select
import signal
import socket
import subprocess
import sys
import threading
from collections import Counter

import pytest


def finish(process, code=0):
    out, err = process.communicate(timeout=180)
    assert process.returncode == code and "Traceback" not in err, err
    return out + err


def wait_for(process, text):
    for line in process.stderr:
        if text in line:
            return line
    pytest.fail(f"the process ended without saying {text!r}")


class Relay(threading.Thread):
    """Stands between one client and the host, and counts UDP payload by itself."""

    def __init__(self, host_port):
        super().__init__(daemon=True)
        self.host, self.counts, self.stopping = ("127.0.0.1", host_port), Counter(), False
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.socket.getsockname()[1]}"
        self.start()

    def run(self):
        with self.socket:
            while not self.stopping:
                if select.select([self.socket], [], [], 0.1)[0]:
                    data, source = self.socket.recvfrom(65536)
                    way = "down" if source == self.host else "up"
                    self.counts.update({f"bytes {way}": len(data), f"packets {way}": 1})
                    if way == "up":
                        client = source
                    self.socket.sendto(data, self.host if way == "up" else client)


def test_two_clients_play_and_every_trace_agrees_with_an_independent_count(command, free_port, tmp_path):
    port = free_port()
    host = command("host", "--headless", "--port", port, "--players", 2, "--duration", 10, "--profile", "host.json")
    wait_for(host, "Hosting on")
    relays = {name: Relay(port) for name in ("Ada", "Bob")}
    clients = [
        command("join", relay.address, "--headless", "--brain", "auto", "--name", name, "--profile", f"{name}.json")
        for name, relay in relays.items()
    ]
    for process in (*clients, host):
        assert "ended after 10.0 s" in finish(process)

    trace = json.loads((tmp_path / "host.json").read_text())
    assert all(trace[key] for key in ("schema_version", "connections", "frames", "actors", "properties"))
    assert "rpcs" in trace
    for name, relay in relays.items():
        relay.stopping = True
        (hosts,) = (link for link in trace["connections"] if link["name"] == name)
        (clients,) = json.loads((tmp_path / f"{name}.json").read_text())["connections"]
        for unit, last_words in (("bytes", 200), ("packets", 3)):
            up, down = relay.counts[f"{unit} up"], relay.counts[f"{unit} down"]
            assert (clients[f"{unit}_sent"], hosts[f"{unit}_sent"]) == (up, down)
            # What was sent to a socket that had just closed was never received.
            assert 0 <= up - hosts[f"{unit}_received"] <= last_words
            assert 0 <= down - clients[f"{unit}_received"] <= last_words


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_ends_the_session_and_still_writes_the_files(command, free_port, tmp_path):
    port = free_port()
    host = command("host", "--headless", "--port", port, "--profile", "trace.json", "--json", "result.json")
    wait_for(host, "Hosting on")
    client = command("join", f":{port}", "--headless")
    wait_for(host, "has started")
    wait_for(client, "has started")
    host.send_signal(signal.SIGINT)
    finish(host)
    finish(client)
    assert json.loads((tmp_path / "trace.json").read_text())["connections"][0]["bytes_received"] > 0
    assert json.loads((tmp_path / "result.json").read_text())["outcome"] == "ended"


def test_a_headless_host_runs_its_lobby_from_typed_lines(command, free_port):
    port = free_port()
    arguments = [sys.executable, "-m", "digital_battle.game", "host", "--headless", f"--port={port}", "--players=9"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(arguments, **pipes, encoding="utf-8", bufsize=1) as host:
        try:
            wait_for(host, "Hosting on")
            client = command("join", f":{port}", "--headless", "--name", "[bold]Ada")
            wait_for(host, "[bold]Ada is here, as drone")
            host.stdin.write("/kik\n/scenario classroom\nGood morning\n/start\n")
            wait_for(host, "Did you mean '/kick'")
            wait_for(client, "Good morning")
            wait_for(client, "classroom has started")
            host.stdin.write("/kick [bold]Ada\n")
            assert "kicked" in finish(client, code=1)
            host.stdin.write("/quit\n")
            assert host.wait(60) == 0
        finally:
            host.kill()


def test_a_lan_host_shows_a_code_is_listed_and_admits_only_that_code(command, namespace):
    inside = {"prefix": namespace().prefix}
    host = command("host", "--headless", "--lan", "--duration", 1, **inside)
    code = re.search(r"Join code: (\S+)", wait_for(host, "Hosting on"))[1]
    wrong, listing = command("join", "--headless", **inside), command("browse", **inside)
    assert "code" in finish(wrong, code=1)
    listed = finish(listing)
    assert re.search(r"47800 +free-flight +lobby +0/16", listed) and code not in listed
    finish(command("join", "--headless", "--code", code.lower().replace("-", ""), **inside))
    finish(host)


def test_with_no_display_the_bare_command_says_so_and_prints_a_sessions_traffic(command):
    output = finish(command())
    assert "--headless" in output
    assert re.search(r"Client 1 +[\d,]{5,}.*\nClient 2 +[\d,]{5,}", output)


def test_solo_play_keeps_real_time(command, tmp_path):
    finish(
        command("play", "--headless", "--role", "rover", "--duration", 2, "--json", "out.json", "--profile", "t.json")
    )
    result = json.loads((tmp_path / "out.json").read_text())
    assert result["sim_seconds"] == 2 and result["wall_seconds"] > 1.5
    assert json.loads((tmp_path / "t.json").read_text())["connections"][0]["bytes_sent"] > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("play", "--headless"),
        ("host", "--headless"),
        ("join", "--headless"),
        ("run free-fligth", "Did you mean 'free-flight'"),
        ("run --role tank", "Unknown role 'tank'"),
        ("run --brain autoo", "Did you mean 'auto'"),
        ("run --brain keyboard", "needs a window"),
        ("run --clients 17", "0 to 16 clients"),
        ("run --link loss=2", "loss"),
        ("run --duration nan", "--duration"),
        ("run --profile missing/trace.json", "folder does not exist"),
        ("run mistyped.toml", "Did you mean 'physics_rate'"),
        ("host --headless --port {busy}", "already in use"),
        ("join 127.0.0.1:{busy} --headless", "cannot reach a host"),
    ],
)
def test_bad_input_gets_one_clear_message(arguments, cause, command, tmp_path):
    if cause == "--headless" and sys.platform != "linux":
        pytest.skip("only Linux can be without a display")
    (tmp_path / "mistyped.toml").write_text('version = 1\nphysic_rate = 240\n[roles.drone]\nvehicle = "quadcopter"')
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        output = finish(command(*arguments.format(busy=silent.getsockname()[1]).split()), code=1)
    (error,) = (line for line in output.splitlines() if not line.startswith("Compiling"))
    assert error.startswith("Error: ") and cause in error
