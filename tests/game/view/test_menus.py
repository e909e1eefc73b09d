"""The menu and the lobby, worked with real clicks and with a gamepad alone."""

from puppet import until


def test_players_host_find_join_chat_play_and_return_to_the_lobby_by_mouse(window, namespace):
    lan = namespace()
    lan.ip("link", "add", "lan", "type", "veth", "peer", "name", "far")
    lan.ip("address", "add", "10.77.0.1/24", "dev", "lan")
    for link in ("lan", "far"):
        lan.ip("link", "set", link, "up")
    host, guest = window(prefix=lan.prefix), window(prefix=lan.prefix)
    for player, name in ((host, "Ada"), (guest, "Bob")):
        x, y = player.see("YOUR NAME")
        player.xdotool("mousemove", x + 20, y + 18, "click", 1)
        player.settle()
        player.keys("key", *["BackSpace"] * 24, "type", name)

    host.click("Host"), host.click("The LAN"), host.click("Open the lobby")
    host.see("JOIN CODE")
    texts = [text for text, _ in host.texts()]
    code = texts[texts.index("JOIN CODE") + 1]

    guest.click("Browse the LAN")
    guest.see("10.77.0.1:"), guest.see("free-flight"), guest.see("1/")
    assert not guest.shows(code)
    guest.click("Join")
    guest.see("Shown in the host's lobby")
    guest.enter(code.lower())
    guest.see("Lobby"), host.see("Bob")
    assert not any(map(guest.shows, ("Kick", "Start now", code)))

    guest.click("Say something")
    guest.enter("hello")
    host.see("hello")
    host.click("→")
    until(lambda: not guest.shows("free-flight"))
    host.click("←")
    guest.see("free-flight")
    guest.click("Rover")
    host.see("Rover  1/")
    guest.click("Ready"), host.click("Ready")
    host.see("Climb"), guest.see("Steer")

    host.keys("key", "Escape")
    host.click("End the match")
    host.click("Back to the lobby"), guest.click("Back to the lobby")
    host.click("Kick")
    guest.see("That did not work")
    assert guest.shows("kick") or guest.shows("removed")
    guest.click("OK")
    guest.keys("key", "Return")
    host.click("Ban")
    guest.see("That did not work")
    assert guest.shows("ban")


def test_a_bad_address_is_explained_and_the_menu_carries_on(window):
    player = window()
    player.click("Join by address")
    player.see("host:port")
    player.enter("127.0.0.1:99999")
    player.see("That did not work")
    assert player.shows("99999")
    player.click("OK"), player.click("Back")
    player.xdotool("mousemove", *player.see("Quit"), "click", 1)
    assert player.process.wait(60) == 0


def test_a_gamepad_alone_goes_from_the_menu_through_a_lobby_to_a_landing(window, namespace):
    player = window(prefix=namespace().prefix)  # The default port is free there.
    player.see("Play solo")
    player.pad("plug")
    for button, then in (("dpdown", "Host"), ("a", "Open the lobby"), ("a", "Ready"), ("a", "SPEED")):
        player.settle()
        player.pad("tap", button)
        player.see(then)
    ground = player.state()["position"][2]
    player.pad("move", {"lefty": -1})
    until(lambda: player.state()["position"][2] > ground + 2)
    player.pad("move", {"lefty": 1})
    until(lambda: player.state()["position"][2] < ground + 0.05)
    player.settle()
    assert not player.shows("Crashed")

    player.break_gamepad_driver()  # With the stick still held down.
    player.see("W A S D")
    assert player.sticks() == [0] * 5
