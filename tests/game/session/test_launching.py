import pytest

from digital_battle.game.session.launching import Launch


@pytest.mark.parametrize(("headless", "players", "warned"), [(True, 16, False), (True, 17, True), (False, 16, True)])
def test_a_host_that_waits_for_more_players_than_it_seats_says_so(headless, players, warned, monkeypatch):
    said = []
    monkeypatch.setattr("digital_battle.game.session.launching.log.warning", lambda *words: said.append(words))
    with Launch(headless=headless).host("free-flight", port=0, players=players).resources:
        assert bool(said) == warned
