import json

from puppet import until


def test_keys_show_the_overlay_and_capture_a_trace(window, tmp_path):
    player = window("play", "classroom", size=(960, 540))
    player.see("SPEED")
    player.keys("key", "n", "key", "p")
    player.see("ROUND TRIP"), player.see("CAPTURING"), player.see("Avatar.position")
    assert player.picture().any()
    player.keys("key", "p", "key", "n")
    until(lambda: not (player.shows("CAPTURING") or player.shows("ROUND TRIP")))
    (path,) = tmp_path.glob("trace-*.json")
    assert json.loads(path.read_text())["connections"][0]["bytes_sent"] > 0
