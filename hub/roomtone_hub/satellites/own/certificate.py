"""The hub's self-signed certificate, which satellites know by its fingerprint."""

import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from roomtone_hub.store.data_folder import CERTIFICATE_FILE
from roomtone_hub.store.private_files import lasting_secret
from roomtone_hub.support.errors import StartupError
from roomtone_protocols.wire import link


@dataclass(frozen=True)
class Identity:
    fingerprint: str
    tls: ssl.SSLContext
    certificate: bytes  # in PEM form, without the private key


def load_identity(folder: Path, file: str = CERTIFICATE_FILE) -> Identity:
    path = folder / file
    pem = lasting_secret(path, _new_key_and_certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.minimum_version = ssl.TLSVersion.TLSv1_2  # the newest that MicroPython speaks
    tls.num_tickets = 0  # no satellite resumes a session
    try:
        tls.load_cert_chain(path)
        certificate = x509.load_pem_x509_certificate(pem)
    except (ssl.SSLError, ValueError) as error:
        raise StartupError(
            f"{path} is damaged. Restore it from a backup, "
            "or delete it and pair every satellite again."
        ) from error
    public = certificate.public_bytes(serialization.Encoding.PEM)
    return Identity(certificate.fingerprint(hashes.SHA256()).hex(), tls, public)


def _new_key_and_certificate() -> bytes:
    return self_signed(
        link.CERTIFICATE_NAME,
        datetime(1970, 1, 1, tzinfo=UTC),  # a board boots with no clock
        datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC),  # RFC 5280's "never"
        [x509.SubjectAlternativeName([x509.DNSName(link.CERTIFICATE_NAME)])],
    )


def self_signed(
    common_name: str, starts: datetime, ends: datetime, extensions: list[x509.ExtensionType]
) -> bytes:
    """Return a new key and its certificate, in PEM form."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
    draft = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(starts)
        .not_valid_after(ends)
    )
    for extension in extensions:
        draft = draft.add_extension(extension, critical=False)
    certificate = draft.sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(pem)
