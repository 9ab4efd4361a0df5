"""A board's settings.json: what it had, changed by what the user gave. Bad values fail here."""

import ipaddress
import os
import re
import secrets
from collections.abc import Iterable
from typing import Any

import typer

from roomtone.errors import Failure
from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.esp32 import settings as firmware

Settings = dict[str, Any]

PASSWORD_VARIABLE = "ROOMTONE_WIFI_PASSWORD"
MAX_WIFI_NAME_BYTES = 32

_VPN_ADDRESSES = ipaddress.ip_network("100.64.0.0/10")  # as Tailscale gives out


def parse_pins(written: Iterable[str]) -> dict[str, int]:
    pins = {}
    for each in written:
        match = re.fullmatch(r"\s*([\w-]+)\s*=\s*(?:gpio|io)?\s*([0-9]{1,3})\s*", each.lower())
        if not match:
            raise Failure(f"Write --pin like light=48, not {each!r}.")
        pins[match[1].replace("-", "_")] = int(match[2])
    return pins


def with_values(settings: Settings, pins: dict[str, int], values: Settings) -> Settings:
    """Values of None are left as they were. The firmware's own rules judge the result."""
    changed = settings | {name: value for name, value in values.items() if value is not None}
    if pins:
        changed["pins"] = settings.get("pins", {}) | pins
    try:
        firmware.Settings(dict.fromkeys(firmware.REQUIRED, "") | changed)
    except ValueError as error:
        raise Failure(str(error)) from None
    return changed


def with_wifi(settings: Settings, name: str | None) -> Settings:
    """Naming a network asks for its password, even if the board has it."""
    if name is None and "wifi_name" in settings:
        return settings
    name = name or str(typer.prompt("Wi-Fi name (2.4 GHz)"))
    if _size(name) not in range(1, MAX_WIFI_NAME_BYTES + 1):
        raise Failure(
            f"A Wi-Fi name is UTF-8 text of at most {MAX_WIFI_NAME_BYTES} bytes. Check it."
        )
    password = os.environ.get(PASSWORD_VARIABLE)
    if password is None:
        question = "Wi-Fi password (hidden; none for an open network)"
        password = typer.prompt(question, default="", show_default=False, hide_input=True)
    fits = _size(password) in (0, *range(8, 64))
    if not fits and not re.fullmatch(r"[0-9a-fA-F]{64}", password):
        raise Failure("A Wi-Fi password has 8 to 63 characters, or 64 hex digits. Check it.")
    return settings | {"wifi_name": name, "wifi_password": password}


def _size(text: str) -> int | None:
    try:
        return len(text.encode())
    except UnicodeEncodeError:  # typed in a terminal with another encoding
        return None


def with_pairing(settings: Settings, invitation: Invitation) -> Settings:
    """The board keeps its key, and so stays one satellite; but no other hub gets to see it."""
    same_hub = invitation.fingerprint in settings.get("invitation", "")
    key = settings.get("key") if same_hub else None
    return settings | {"invitation": str(invitation), "key": key or secrets.token_hex(32)}


def address_warning(invitation: Invitation) -> str | None:
    """Say why a board on the Wi-Fi is unlikely to reach the hub at this address."""
    section = "broker" if invitation.by_broker else "link"
    cure = (
        f"Set [{section}] host in the hub's config to its IPv4 address on the home network, or "
        "edit the part after @ in a pairing string and pass that with --pair."
    )
    try:
        address = ipaddress.ip_address(invitation.host.strip("[]"))
    except ValueError:
        if invitation.host != "localhost":
            return None
        address = ipaddress.ip_address("127.0.0.1")
    if address.is_loopback or address.is_unspecified:
        return f"A board cannot reach the hub at {invitation.host}, which is itself. {cure}"
    if address.version == 6 or address.is_link_local or address in _VPN_ADDRESSES:
        return f"A board is unlikely to reach the hub at {invitation.host}. {cure}"
    return None
