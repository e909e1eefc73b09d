"""Compiling the kernels before a session needs them."""

from functools import cache

from .actor import Actor, Replicated
from .authority import HostWorld
from .kinds import Vector
from .replica import ClientWorld


class _Probe(Actor):
    position = Replicated(Vector(), from_owner=True)


@cache
def warm_up() -> None:
    """Compile or load every kernel, by replicating one actor for a few ticks."""
    host, replica = HostWorld([_Probe], 30), ClientWorld([_Probe], 30, 1)
    host.add_peer(1)
    host.spawn(_Probe, owner=1)
    for tick in range(4):
        datagrams, messages = host.send(tick, {1: 100})[1]
        for message in messages:
            replica.receive_message(message)
        for datagram in datagrams:
            replica.receive_datagram(datagram)
        replica.table(_Probe)["position"][:] += 1
        for datagram in replica.send(tick, 100).datagrams:
            host.receive_datagram(1, datagram)
    replica.smooth(_Probe, 0.0)
    replica.hot(_Probe)
