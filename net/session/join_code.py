"""The code that a host reads aloud, and the proofs that both ends know it.

    proof = HMAC-SHA256(code, side | SHA-256 of the host's certificate | the client's token)

The client uses the certificate that TLS showed it. A machine in the middle has to show its own,
so a proof that it passes on is wrong for the real host. It could still try codes against that
proof offline, which is why a code has 80 bits.
"""

import hmac
import secrets
from typing import Literal

from ..errors import SessionError

ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's base 32: no I, L, O or U
LENGTH = 16
_LOOK_ALIKES = str.maketrans("ILO", "110", "-\u2010\u2011\u2012\u2013\u2014 \t\r\n")


def new_join_code() -> str:
    return "-".join("".join(secrets.choice(ALPHABET) for _ in range(4)) for _ in range(LENGTH // 4))


def code_key(code: str) -> bytes:
    """The code without regard to case, dashes, spaces, or letters taken for 0 and 1."""
    key = code.upper().translate(_LOOK_ALIKES)
    if len(key) != LENGTH or not set(key) <= set(ALPHABET):
        raise SessionError(f"a join code has {LENGTH} letters and digits, and no U, like XXXX-XXXX-XXXX-XXXX")
    return key.encode()


def prove(key: bytes, side: Literal["client", "host"], fingerprint: bytes, token: bytes) -> bytes:
    return hmac.digest(key, f"digital-battle {side}\0".encode() + fingerprint + token, "sha256")
