"""What a check found, and the one probe that several of them share."""

import socket
from typing import NamedTuple

from roomtone_hub.config.fields import bracketed

CONNECT_WITHIN_S = 3


class Finding(NamedTuple):
    name: str
    ok: bool | None  # None if it could not be checked, or need not be
    detail: str


def reach(name: str, host: str, port: int, cure: str) -> Finding:
    where = f"{bracketed(host)}:{port}"
    try:
        socket.create_connection((host, port), CONNECT_WITHIN_S).close()
    except OSError as error:
        return Finding(name, False, f"Cannot reach {where} ({error.strerror or error}). {cure}")
    return Finding(name, True, f"{where} answers.")
