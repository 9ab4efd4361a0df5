import asyncio
import hashlib
import ssl

import pytest
from cryptography import x509

from roomtone_hub.satellites.own.certificate import CERTIFICATE_FILE, load_identity
from roomtone_hub.support.errors import StartupError
from roomtone_protocols.wire import link
from tests.kit.pairing import unverified_tls

MICROPYTHON_CLIENT = """
import socket, tls
context = tls.SSLContext(tls.PROTOCOL_TLS_CLIENT)
context.verify_mode = tls.CERT_REQUIRED
context.load_verify_locations(certificate)
plain = socket.socket()
plain.connect(socket.getaddrinfo("127.0.0.1", port)[0][-1])
secure = context.wrap_socket(plain, server_hostname=name)
secure.write(b'{"type": "hello"}\\n')
print(secure.readline())
"""


async def presented(gate, tls, **options):
    _, writer = await gate.streams(ssl=tls, **options)
    return writer.get_extra_info("ssl_object").getpeercert(binary_form=True)


async def test_the_invitation_pins_a_certificate_that_needs_no_clock(gate):
    der = await presented(gate, unverified_tls())
    assert hashlib.sha256(der).hexdigest() == (await gate.pairing.invite("hall")).fingerprint
    assert x509.load_der_x509_certificate(der).not_valid_before_utc.timestamp() == 0

    pinned = ssl.create_default_context(cadata=der)
    pinned.maximum_version = ssl.TLSVersion.TLSv1_2
    assert await presented(gate, pinned, server_hostname=link.CERTIFICATE_NAME) == der


@pytest.mark.real_time
@pytest.mark.needs("micropython")
async def test_micropython_can_verify_it(gate, tmp_path):
    script = tmp_path / "client.py"
    given = (gate.pairing.port, await presented(gate, unverified_tls()), link.CERTIFICATE_NAME)
    script.write_text(f"port, certificate, name = {given!r}{MICROPYTHON_CLIENT}")
    board = await asyncio.create_subprocess_exec(
        "micropython", script, stdout=asyncio.subprocess.PIPE
    )
    printed, _ = await board.communicate()
    assert link.REFUSED in printed.decode()


def test_the_key_is_private_and_a_damaged_one_is_never_replaced(tmp_path):
    load_identity(tmp_path)
    path = tmp_path / CERTIFICATE_FILE
    assert path.stat().st_mode & 0o777 == 0o600
    damaged = path.read_bytes()[:300]
    path.write_bytes(damaged)
    with pytest.raises(StartupError, match="backup"):
        load_identity(tmp_path)
    assert path.read_bytes() == damaged
