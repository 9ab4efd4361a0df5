"""Telling the hub's own pages from other sites, which a browser would let call it too."""

import ipaddress
import socket
from collections.abc import Collection
from contextlib import suppress

from starlette.requests import HTTPConnection

from roomtone_hub.config import Config


def own_names(config: Config) -> set[str]:
    """The names that no stranger can point at this hub. Any IP address is safe as well."""
    machine = socket.gethostname()
    short = machine.partition(".")[0]
    names = ["localhost", machine, short, f"{short}.local", config.http.host, *config.http.names]
    if config.https:
        names.append(config.https.host)
    return {name.lower().removesuffix(".") for name in names}


def why_foreign(request: HTTPConnection, names: Collection[str]) -> str | None:
    """Say why a browser's request is not from the hub's own page, if it is not."""
    headers = request.headers
    host = headers.get("host", "").lower()
    if not _is_own(host, names):
        return (
            "The hub does not answer to this host name. Use its IP address, "
            "or add the name to `names` under [http] in its config."
        )
    # A proxy may have added the TLS.
    own = [f"https://{host}"] + [f"http://{host}"] * (request.scope["scheme"] in ("http", "ws"))
    other_origin = headers.get("origin", own[0]).lower() not in own
    other_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    follows_a_link = headers.get("sec-fetch-dest") == "document" and request.get("method") == "GET"
    if other_origin or (other_site and not follows_a_link):
        return "Only the hub's own pages may call it from a browser."
    return None


def _is_own(host: str, names: Collection[str]) -> bool:
    name, _, port = host.rpartition(":")
    name = name if port.isdigit() else host
    with suppress(ValueError):
        ipaddress.ip_address(name.removeprefix("[").removesuffix("]"))
        return True
    return name.removesuffix(".") in names
