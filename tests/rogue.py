"""Peers that break the rules, to set against a real Host or Client."""

from digital_battle.net import PROTOCOL, Trace
from digital_battle.net.session import messages
from digital_battle.net.session.identity import new_key
from digital_battle.net.transport.connection import Connection
from digital_battle.net.transport.listener import Listener


class RogueClient:
    """Completes the QUIC handshake, and then sends whatever a test tells it to."""

    def __init__(self, arena):
        self.arena = arena
        self.connection = Connection.dial(arena.address, Trace("rogue").meter("host"), arena.driver.now())
        self.heard = []
        self.next_update, self.finished = 0.0, False
        arena.driver.connect(self)
        arena.wait(lambda: self.connection.established)

    def receive(self, data, address, now):
        for reliable, channel, payload in self.connection.receive(data, address, now):
            if reliable and channel == 0:
                self.heard.append(messages.decode_from_host(payload))

    def update(self, now):
        self.next_update = now + 0.02
        return self.connection.flush(now)

    def close(self):
        self.finished = True

    def say(self, message):
        self.connection.send_message(0, message if isinstance(message, bytes) else messages.encode(message))

    def hello(self, protocol=PROTOCOL, token=None, proof=None):
        self.say(messages.Hello(protocol, "Rogue", None, True, token or new_key(), proof))

    def expect(self, kind):
        self.arena.wait(lambda: any(isinstance(message, kind) for message in self.heard), seconds=5)
        return next(message for message in self.heard if isinstance(message, kind))

    def enter_match(self):
        self.hello()
        load = self.expect(messages.Load)
        self.say(messages.Loaded(load.match, {"map": "flat"}, self.arena.host.world.describe()))
        self.expect(messages.Start)
        return messages.match_channel(load.match)


class RogueHost:
    """Accepts QUIC connections, keeps each first message, and says nothing by itself."""

    def __init__(self):
        self.listener = Listener(Trace("rogue"))
        self.connection = self.hello = None
        self.next_update, self.finished = 0.0, False

    def receive(self, data, address, now):
        if connection := self.listener.route(data, address, now):
            for reliable, _, payload in connection.receive(data, address, now):
                if reliable and not self.hello:
                    self.connection, self.hello = connection, messages.decode_from_client(payload)

    def update(self, now):
        self.next_update = now + 0.02
        return self.listener.flush(now)

    def close(self):
        self.finished = True
