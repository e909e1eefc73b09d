import pytest

from digital_battle.game.view.quality import PRESETS, Governor


def presets_used(first, frame_times, stall_every=10**9):
    governor, used = Governor(PRESETS[first]), [first]
    for frame in range(1, 3000):
        governor.count(frame_times[governor.preset.name] if frame % stall_every else 2.0)
        used += [governor.preset.name] * (governor.preset.name != used[-1])
    return used


@pytest.mark.parametrize(
    ("first", "milliseconds", "used"),
    [
        ("high", (50, 100, 200), ["high", "medium", "low"]),
        ("high", (10, 25, 50), ["high", "medium"]),
        ("low", (16.7, 16.7, 16.7), ["low", "medium", "high"]),
        ("low", (10, 60, 90), ["low", "medium", "low"]),
    ],
)
def test_the_preset_settles_on_the_best_that_is_quick_enough(first, milliseconds, used):
    assert presets_used(first, {name: time / 1000 for name, time in zip(PRESETS, milliseconds, strict=True)}) == used


def test_stalls_do_not_lower_the_preset():
    assert presets_used("high", {"high": 0.01}, stall_every=5) == ["high"]
