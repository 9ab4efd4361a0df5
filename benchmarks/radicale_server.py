"""A real CalDAV server on loopback."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.scratch_house import free_port, wait_for_port

LOGIN = "ann", "open sesame"


@contextlib.contextmanager
def running_radicale(folder: Path) -> Iterator[httpx.Client]:
    """Yield a client of its one account."""
    port = free_port()
    (folder / "users").write_text(":".join(LOGIN))
    (folder / "config").write_text(
        f"[server]\nhosts = 127.0.0.1:{port}\n[storage]\nfilesystem_folder = {folder}/store\n"
        f"[auth]\ntype = htpasswd\nhtpasswd_filename = {folder}/users\n"
        "htpasswd_encryption = plain\ndelay = 0\n[logging]\nlevel = error\n"
    )
    command = [sys.executable, "-m", "radicale", "--config", str(folder / "config")]
    address = f"http://127.0.0.1:{port}"
    client = httpx.Client(base_url=address, auth=LOGIN, trust_env=False, timeout=60)
    with subprocess.Popen(command) as server, client:
        try:
            wait_for_port(port, server)
            client.request("PROPFIND", "/ann/").raise_for_status()
            yield client
        finally:
            server.kill()
