"""QUIC and TLS settings, and the certificate that a host makes for one session.

No authority vouches for the certificate. TLS proves that the host holds its key, and the join
code then proves that this is the certificate of the host who read the code out.
"""

import hashlib
import logging
import ssl
from datetime import datetime

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from qh3.quic.configuration import QuicConfiguration
from qh3.tls import SignatureAlgorithm

PACKET_BYTES = 1200  # what QUIC requires every path to carry
HOST_ID_BYTES = 8  # the host routes packets by connection id
CLIENT_ID_BYTES = 4  # a client has one connection, and pays for its id in every packet

# qh3 logs each ordinary close as a warning, which Python would print.
logging.getLogger("quic").addHandler(logging.NullHandler())


def client_configuration() -> QuicConfiguration:
    configuration = _configuration(is_client=True, id_bytes=CLIENT_ID_BYTES)
    configuration.verify_mode = ssl.CERT_NONE
    configuration.signature_algorithms = [SignatureAlgorithm.ED25519]
    return configuration


def host_configuration() -> QuicConfiguration:
    # Ed25519 keys and signatures have one length, so seeded runs see the same packet sizes.
    key = Ed25519PrivateKey.generate()
    name = x509.Name.from_rfc4514_string("CN=digital-battle")
    valid = datetime(2020, 1, 1), datetime(9999, 12, 31)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid).sign(key, None)
    configuration = _configuration(is_client=False, id_bytes=HOST_ID_BYTES)
    configuration.load_cert_chain(
        certificate.public_bytes(Encoding.PEM),
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
    )
    return configuration


def fingerprint(certificate_der: bytes) -> bytes:
    return hashlib.sha256(certificate_der).digest()


def _configuration(is_client: bool, id_bytes: int) -> QuicConfiguration:
    return QuicConfiguration(
        is_client=is_client,
        alpn_protocols=["digital-battle"],
        connection_id_length=id_bytes,
        max_datagram_size=PACKET_BYTES,
        max_datagram_frame_size=PACKET_BYTES,
        probe_datagram_size=False,
        initial_rtt=0.1,
        idle_timeout=600.0,  # sessions judge silence themselves, and sooner
    )
