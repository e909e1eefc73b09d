"""Names and chat, as the fonts draw them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from panda3d.core import NodePath

from digital_battle.game.view.lettering import fit, letter, wrap


def outline(text):
    low, high = NodePath(letter(text, 40).generate()).get_tight_bounds()
    return (*low, *high)


@pytest.mark.parametrize("pair", ["ëŁ", "ệő", "Жя", "Σφ", "دم", "דל", "अर", "สช", "李一", "김이", "さく"])
def test_letters_of_each_script_have_their_own_glyphs_and_not_the_missing_box(pair):
    missing = {outline("\U00010400"), outline("\U0003134a")}
    assert len({*map(outline, pair)} - missing) == 2


def test_panda3ds_markup_characters_are_shown_as_spaces():
    assert outline("a\1b\1c\2d\5e\5f\ng") == outline("a b c d e f g")


@given(st.text(max_size=60), st.integers(40, 300))
def test_any_text_can_be_cut_or_wrapped_to_a_width(text, width):
    assert fit(text, 16, False, width)[1] <= width
    printable = "".join(character for character in text if character.isprintable() and character != " ")
    assert "".join(wrap(text, 16, width)).replace(" ", "") == printable
