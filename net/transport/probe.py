"""Ping a host without connecting, by QUIC's version negotiation (RFC 9000, section 6).

    probe:    0xC0 | reserved version u32 | 8 | token | 0 | padding to 1,200 bytes
    answer:   long header | version 0 | 0 | 8 | token | the versions spoken

The answer is far smaller than the probe, so it is of no use for amplifying a flood.
"""

from qh3.quic.packet import QuicProtocolVersion, encode_quic_version_negotiation

from .tls import PACKET_BYTES

TOKEN_BYTES = 8
_PREFIX = b"\xc0\x1a\x1a\x1a\x1a\x08"


def make_probe(token: bytes) -> bytes:
    return (_PREFIX + token).ljust(PACKET_BYTES, b"\0")


def answer_probe(data: bytes) -> bytes | None:
    """The answer, if this packet is a probe."""
    if len(data) < PACKET_BYTES or not data.startswith(_PREFIX):
        return None
    token = data[len(_PREFIX) :][:TOKEN_BYTES]
    return encode_quic_version_negotiation(token, b"", [QuicProtocolVersion.VERSION_1])


def answered_token(answer: bytes) -> bytes:
    return answer[7:][:TOKEN_BYTES]
