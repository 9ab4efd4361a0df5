"""The certificate of the HTTPS port: the owner's, or one that the hub signs itself.

It is not the satellites' certificate, which lasts for ever, as Apple's devices refuse those.
"""

import ipaddress
import ssl
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID

from roomtone_hub.config.https import Https
from roomtone_hub.satellites.own.certificate import self_signed
from roomtone_hub.store.private_files import lasting_secret, write_private
from roomtone_hub.support.errors import StartupError

CERTIFICATE_FILE = "https-certificate.pem"
LASTS = timedelta(days=820)  # Apple's limit is 825
RENEW_WITHIN = timedelta(days=90)


def tls_for(https: Https, data_dir: Path, hosts: Iterable[str]) -> ssl.SSLContext:
    path = https.certificate or _own_certificate(data_dir / CERTIFICATE_FILE, sorted(hosts))
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    files = " and ".join(str(each) for each in (path, https.key) if each)
    try:
        tls.load_cert_chain(path, https.key, password="")  # or OpenSSL would prompt for one
    except ssl.SSLError:
        raise StartupError(
            f"[https] cannot use {files}. It needs a certificate and that certificate's key, "
            "in PEM form and with no passphrase."
        ) from None
    except OSError as error:
        raise StartupError(f"[https] cannot read {files}: {error.strerror}.") from None
    return tls


def _own_certificate(path: Path, hosts: list[str]) -> Path:
    """It is kept while it lasts, as each browser asks again about a new one."""
    if not _lasts(lasting_secret(path, lambda: _new_certificate(hosts))):
        write_private(path, _new_certificate(hosts))
    return path


def _lasts(pem: bytes) -> bool:
    try:
        ends = x509.load_pem_x509_certificate(pem).not_valid_after_utc
    except ValueError:
        return False
    return ends - datetime.now(UTC) > RENEW_WITHIN


def _new_certificate(hosts: list[str]) -> bytes:
    starts = datetime.now(UTC) - timedelta(days=1)
    names = x509.SubjectAlternativeName([_name(host) for host in hosts if host.isascii()])
    for_servers = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
    return self_signed("Roomtone", starts, starts + LASTS, [names, for_servers])


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
