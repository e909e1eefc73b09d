"""QUIC connections, without I/O and without a clock."""
