"""Hosts and browsers for the discovery tests. They multicast, so run them only in a network namespace."""

import dataclasses
import json
import sys
import time

from arena import Pawn, Pilot, Rules

from digital_battle.net import Announcer, Browser, Client, Host, UdpDriver, warm_up

CODE = "0123-4567-89AB-CDEF"


def host(name, players="1"):
    warm_up()
    session = Host(Rules(seconds=1), "arena", name=name, players=int(players), matches=1, code=CODE)
    with UdpDriver() as driver, Announcer(session, driver.listen(session, port=0, lan=True)[1]):
        driver.run()


def browse():
    """Print the list whenever it is looked at, until killed."""
    with Browser() as browser:
        while True:
            print(json.dumps([dataclasses.asdict(listing) for listing in browser.sessions]), flush=True)
            time.sleep(0.1)


def join(machine, port):
    warm_up()
    client = Client(Pilot(), (machine, int(port)), code=CODE)
    with UdpDriver() as driver:
        driver.connect(client)
        driver.run()
    if client.error:
        sys.exit(str(client.error))
    travelled = sorted(float(abs(pawn.position).max()) for pawn in client.world.actors(Pawn))
    print(json.dumps({"results": client.controller.results, "travelled": travelled}))


if __name__ == "__main__":
    {"host": host, "browse": browse, "join": join}[sys.argv[1]](*sys.argv[2:])
