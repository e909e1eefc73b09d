"""How a player proves to be the one who dropped out, even from a new process.

A player has a secret key, and shows each host a token made from it and that host's certificate.
The token is useless at any other host, and no other player ever sees it.

    key file:   version u8 | 32 secret bytes
"""

import hashlib
import hmac
import itertools
import secrets

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_state_path

from ..errors import SessionError

KEY_BYTES = 32
FILE_VERSION = b"\1"

_held: list[BaseFileLock] = []  # until the process ends, however it ends


def new_key() -> bytes:
    return secrets.token_bytes(KEY_BYTES)


def token_for(key: bytes, fingerprint: bytes) -> bytes:
    return hmac.digest(key, b"digital-battle player\0" + fingerprint, "sha256")


def player_key(name: str) -> bytes:
    """This user's lasting key for `name`. Call it once: a key in use is never given out again."""
    folder = user_state_path("digital-battle", appauthor=False) / "players"
    stem = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        slot = next(slot for slot in itertools.count() if _hold(FileLock(folder / f"{stem}-{slot}.lock")))
        path = folder / f"{stem}-{slot}.key"
        path.touch(mode=0o600)
        stored = path.read_bytes()
        if len(stored) != 1 + KEY_BYTES or not stored.startswith(FILE_VERSION):
            path.write_bytes(stored := FILE_VERSION + new_key())
    except OSError as error:
        raise SessionError(f"cannot keep the key for rejoining in {folder}: {error.strerror}") from None
    return stored[1:]


def _hold(lock: BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    _held.append(lock)
    return True
