"""Every carrier's tests, over real DDS. It binds all interfaces, so test_dds.py runs this in a network namespace."""

import socket

from carried import CarrierTests

assert "lan0" in [name for _, name in socket.if_nameindex()], "this is not a namespace made by test_dds.py"


class TestDds(CarrierTests):
    bus = "dds"
    speed = 4

    def test_text_that_is_not_utf8_costs_no_other_message(self, room):
        from cyclonedds._clayer import ddspy_write

        ada, bo, _ = room.brains
        room.tune("chat", [ada], [bo])
        (writer,) = room.players[0].scenario.switchboard.carrier._writers.values()
        for text in (b"\xff\xfe1\0", b"123\0"):
            assert ddspy_write(writer._ref, b"\0\1\0\0\4\0\0\0" + text) == 0
        room.until(lambda: bo.got("chat") == [123])
        assert bo.bus.dropped == {"not_json": 1}
