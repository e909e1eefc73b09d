"""Who may come in: the protocol version, the join code and bans."""

import hmac

from ..errors import SessionError
from ..replication import ProtocolError
from ..transport.rate_limit import RateLimits
from .identity import new_key, token_for
from .join_code import code_key, prove
from .messages import PROTOCOL, Hello, decode_from_client, protocol_of

WRONG_GUESSES = 5
SECONDS_PER_GUESS = 10


class Gate:
    def __init__(self, code: str | None, fingerprint: bytes) -> None:
        self.local_key = new_key()
        """The key of the host's own player."""
        self._local_token = token_for(self.local_key, fingerprint)
        self._code = None if code is None else code_key(code)
        self._fingerprint = fingerprint
        self._guesses = RateLimits(per_second=1 / SECONDS_PER_GUESS, burst=WRONG_GUESSES)
        self._banned: set[bytes | str] = set()

    def check(self, data: bytes, machine: str, now: float) -> Hello:
        """Read a connection's first message. Raises SessionError with what to tell those refused."""
        if (protocol := protocol_of(data)) != PROTOCOL:
            raise SessionError(
                f"the host speaks protocol version {PROTOCOL} and this client version {protocol}; "
                "install the same release on both"
            )
        hello = decode_from_client(data)
        if not isinstance(hello, Hello):
            raise ProtocolError("the first message was not Hello")
        if self.is_local(hello):
            return hello
        if self._code:
            if hello.proof is None:
                raise SessionError("this session needs a join code; ask the host for it")
            guesses = self._guesses[machine]
            if not guesses.allow(now):
                raise SessionError(f"too many wrong join codes; wait {SECONDS_PER_GUESS} seconds and try again")
            if not hmac.compare_digest(hello.proof, prove(self._code, "client", self._fingerprint, hello.token)):
                raise SessionError("wrong join code")
            guesses.refund()
        if hello.token in self._banned or machine in self._banned:
            raise SessionError("you are banned from this session")
        return hello

    def is_local(self, hello: Hello) -> bool:
        return hmac.compare_digest(hello.token, self._local_token)

    def proof_for(self, hello: Hello) -> bytes | None:
        return prove(self._code, "host", self._fingerprint, hello.token) if self._code else None

    def ban(self, token: bytes, machine: str) -> None:
        self._banned.add(token)
        if not machine.startswith("127."):  # everyone at the host's own machine shares that address
            self._banned.add(machine)
