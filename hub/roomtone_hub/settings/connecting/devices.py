"""A Hue bridge and a Home Assistant (docs/guide/devices.md)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from roomtone_hub.config import Config
from roomtone_hub.connectors.services import LIBRARIES, Away, omissions
from roomtone_hub.home.connections import HOME_ASSISTANT, HUE, Connection, Login
from roomtone_hub.home.devices import Device
from roomtone_hub.home.layout import Room
from roomtone_hub.settings.change import Change
from roomtone_hub.settings.refusals import Refused
from roomtone_hub.support.extras import require_extra

TITLES = {HUE: "Hue", HOME_ASSISTANT: "Home Assistant"}


async def find_bridge(config: Config, written: str | None, example: str) -> tuple[str, str]:
    """Its address and its certificate's fingerprint. With no address, search the network."""
    require_extra(TITLES[HUE], HUE, LIBRARIES[HUE])
    from roomtone_hub.connectors.hue import pairing

    found = [_origin(written, "https").partition("://")[2]] if written else []
    with _explained():
        if not found and config.discovery:
            found = await pairing.find_bridges()
        if len(found) != 1:
            what = f"There are bridges at {', '.join(found)}" if found else "No bridge was found"
            raise Refused(f"{what}. Give an address, like {example}.")
        return found[0], await pairing.fingerprint_at(found[0])


async def pair_bridge(
    data_dir: Path, address: str, fingerprint: str
) -> tuple[Change, list[Device]]:
    """It waits for the bridge's button."""
    from roomtone_hub.connectors.hue import pairing
    from roomtone_hub.connectors.hue.connector import list_bridge

    with _explained():
        login = await pairing.pair(address, fingerprint)
        devices = await list_bridge(login)
    return _keeping(Connection(data_dir, HUE), login, devices), devices


def home_assistant_at(written: str) -> str:
    require_extra(TITLES[HOME_ASSISTANT], HOME_ASSISTANT, LIBRARIES[HOME_ASSISTANT])
    return _origin(written, "http")


async def sign_in_to_home_assistant(data_dir: Path, login: Login) -> tuple[Change, list[Device]]:
    from roomtone_hub.connectors.home_assistant.connector import list_home_assistant

    with _explained():
        devices, rooms, left_out = await list_home_assistant(login)
    connection = Connection(data_dir, HOME_ASSISTANT)
    return _keeping(connection, login, devices, rooms, omissions(left_out)), devices


def forgetting(data_dir: Path, service: str) -> Change:
    connection, note = (
        Connection(data_dir, service),
        "Revoke Roomtone's key in its own settings too.",
    )
    return Change(
        f"Disconnected {TITLES[service]}", (), connection.files, connection.forget, [note]
    )


def _keeping(
    connection: Connection,
    login: Login,
    devices: list[Device],
    rooms: list[Room] | None = None,
    notes: Sequence[str] = (),
) -> Change:
    def write() -> None:
        connection.save_devices(devices)
        if rooms is not None:
            connection.save_rooms(rooms)
        connection.save_login(login)  # last, as a running hub takes it for the sign to start

    summary = f"Connected {TITLES[connection.service]}, with {len(devices)} devices and scenes"
    return Change(summary, (), connection.files, write, notes)


def _origin(written: str, usual_scheme: str) -> str:
    """People paste what their browser shows, with a page's path on the end."""
    text = written.strip()
    try:
        url = urlsplit(text if "://" in text else f"{usual_scheme}://{text}")
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and not url.username:
            return f"{url.scheme}://{url.netloc}"
    except ValueError:
        pass
    raise Refused("That is not an address. Write it like 192.168.1.20 or http://192.168.1.30:8123.")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Away as why:
        raise Refused(f"Could not connect: {why}") from None
    except TimeoutError:
        raise Refused("Could not connect: it stopped answering. Try again.") from None
