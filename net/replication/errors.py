"""What replication raises when the other end misbehaves."""


class ProtocolError(Exception):
    """A peer sent something that no honest peer sends. The message is the reason to drop it."""
