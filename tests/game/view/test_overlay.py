"""The village in a real window, with a real key."""


def test_a_request_shows_on_the_hud_and_one_key_accepts_it(window):
    pilot = window("play", "village", "--role", "strike", "--set", "patrols=0")
    pilot.see("Tower sentries  0 / 2")
    pilot.see("Scout 1 has a request.")
    pilot.keys("key", "g")
    pilot.see("strike 5")  # as the holder, on the timeline
    pilot.see("Drop a charge")


def test_solo_play_ends_on_the_results_with_the_objectives_and_tasks(window):
    pilot = window("play", "village", "--role", "strike", "--set", "time_limit=9")
    pilot.see("Targets total")
    assert pilot.shows("Commander  0 / 1") and pilot.shows("Strike the")
