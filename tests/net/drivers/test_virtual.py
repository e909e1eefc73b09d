import threading
import time
from contextlib import suppress

import numpy as np
import pytest
from arena import Pilot, Rules
from hypothesis import given
from hypothesis import strategies as st

from digital_battle.net import Client, Host, Link, Stage, VirtualDriver
from digital_battle.net.drivers.link import Wire


def test_a_link_is_read_with_its_units():
    assert Link.parse("loss=0.05,delay=50ms,jitter=10ms,duplicate=0.01") == Link(0.05, 0.05, 0.01, 0.01)
    assert Link.parse(" loss = 5% , delay=0.5s,jitter=0,bandwidth=2MB/s,") == Link(0.05, 0.5, bandwidth=2e6)
    assert Link.parse("") == Link()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("los=0.1", "unknown link setting 'los'; choose from loss, delay"),
        ("loss=1.5", "loss must be from 0 to 1"),
        ("loss=nan", "loss must look like"),
        ("loss", "loss must look like"),
        ("delay=50", "delay must look like 50ms"),
        ("delay=-5ms", "delay must be from 0 to 60 s"),
        ("bandwidth=0", "above 0"),
        ("loss=0,loss=1", "twice"),
    ],
)
def test_a_bad_link_names_the_setting(text, cause):
    with pytest.raises(ValueError, match=cause):
        Link.parse(text)


@given(st.text() | st.from_regex(r"((loss|delay|jitter|duplicate|bandwidth)=[-.0-9e]{0,5}(ms|s|%|kB/s)?,){1,3}"))
def test_any_text_is_a_usable_link_or_a_value_error(text):
    with suppress(ValueError):
        assert all(1 <= arrival < np.inf for arrival in Wire(Link.parse(text), "").arrivals(100, 1))


def test_a_wire_has_the_statistics_asked_for():
    wire = Wire(Link(loss=0.2, delay=0.05, jitter=0.01, duplicate=0.1), "seed")
    fates = [wire.arrivals(100, 0) for _ in range(20_000)]
    assert np.bincount([len(fate) for fate in fates]) / 20_000 == pytest.approx([0.2, 0.72, 0.08], abs=0.01)
    delays = np.concatenate(fates)
    assert (delays.min(), delays.mean(), delays.max()) == pytest.approx((0.04, 0.05, 0.06), abs=2e-4)


def test_a_narrow_wire_queues_for_a_second_and_then_drops():
    wire = Wire(Link(bandwidth=4000), "seed")
    assert [wire.arrivals(972, 0) for _ in range(6)] == [[0.25], [0.5], [0.75], [1.0], [1.25], []]


def solo(speed):
    driver = VirtualDriver(speed=speed)
    host = Host(Rules(), "arena")
    client = Client(Pilot(), driver.listen(host), ready=True)
    driver.connect(client)
    return driver, host, client


def test_a_paced_session_never_runs_ahead_of_the_wall_clock_and_plays_the_same():
    (paced, _, ada), (free, _, twin) = solo(speed=4), solo(speed=None)
    started = time.perf_counter()
    paced.run(seconds=2)
    assert time.perf_counter() - started >= 0.5
    free.run(seconds=2)
    assert ada.controller.ticks == twin.controller.ticks != []


def test_a_paused_session_serves_posts_and_can_be_stopped_from_another_thread():
    driver, host, ada = solo(speed=10)
    driver.run(until=lambda: ada.stage is Stage.PLAYING)
    driver.paused = True
    loop = threading.Thread(target=driver.run, daemon=True)
    loop.start()
    before = driver.post(driver.now).result(10)
    time.sleep(0.1)
    assert driver.post(driver.now).result(10) == before
    assert isinstance(driver.post(host.kick, 99).exception(10), ValueError)
    driver.stop()
    loop.join(10)
    assert host.finished and ada.finished and ada.error is None
