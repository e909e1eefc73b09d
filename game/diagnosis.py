"""What `doctor` looks at. A plugin adds a check by registering a function under `digital_battle.checks`."""

import socket
from typing import NamedTuple


class Finding(NamedTuple):
    #: What was found, in a sentence.
    text: str
    #: What to do about it. Empty when all is well.
    remedy: str = ""
    #: Playing in a window needs this.
    essential: bool = False


def graphics() -> Finding:
    from .view import NoDisplay, describe_graphics

    try:
        return Finding(describe_graphics())
    except NoDisplay as error:
        remedy = "Run from a desktop, with the graphics driver installed (Debian: apt install libgl1 libgl1-mesa-dri)."
        return Finding(str(error), remedy, essential=True)


def session_port() -> Finding:
    from ..net import DEFAULT_PORT

    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(("127.0.0.1", DEFAULT_PORT))
        except OSError as error:
            return Finding(f"UDP port {DEFAULT_PORT}: {error.strerror}.", "End the other host, or use `host --port N`.")
    return Finding(f"UDP port {DEFAULT_PORT} is free. With --lan, the firewall must let it in, and mDNS on 5353.")
