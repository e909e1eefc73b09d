import pytest

from digital_battle.game.settings import Preferences, Settings


def test_two_windows_keep_each_others_changes(tmp_path):
    first, second = Settings(path := tmp_path / "new/settings.json"), Settings(path)
    first.change(volume=0.2)
    second.bind("keys", "climb", "w")
    saved = Settings(path)
    assert (saved.values.volume, saved.keys["climb"], saved.keys["forward"]) == (0.2, "w", "space")


def test_a_file_saved_by_notepad_is_read(tmp_path):
    (path := tmp_path / "settings.json").write_text('{\r\n"version": 1, "expo": 0}\r\n', "utf-8-sig")
    assert Settings(path).values.expo == 0


@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00\x01", b"[]", b"[" * 9999, b'{"version": 1, "dead_zone": 1}'], ids=range(5)
)
def test_a_damaged_file_is_kept_and_explained_and_the_defaults_apply(content, tmp_path):
    (path := tmp_path / "settings.json").write_bytes(content)
    settings = Settings(path)
    assert settings.values == Preferences() and "could not be read" in settings.notice
    settings.change(rumble=False)
    assert (tmp_path / "settings.damaged-1.json").read_bytes() == content
    assert Settings(path).values.rumble is False


def test_a_newer_releases_file_is_never_written_over(tmp_path):
    (path := tmp_path / "settings.json").write_text(content := '{"version": 2}')
    settings = Settings(path)
    settings.change(rumble=False)
    assert "newer" in settings.notice and not settings.values.rumble and path.read_text() == content
