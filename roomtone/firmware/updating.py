"""Bringing the hub's ESP32 satellites up to this installation's firmware."""

from functools import cache

from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone.logs import printable
from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.support.words import name_key
from roomtone_protocols.wire.update import VERSION_FILE
from roomtone_satellite import bundle


def update_boards(hub: HubClient, name: str | None) -> None:
    """One at a time, and none after a failure, so bad firmware silences one room at most."""
    build = cache(bundle.build_firmware)
    for board, running in _chosen(hub, name).items():
        firmware = build(compiled=not running.endswith(bundle.SOURCE_SUFFIX))
        version = firmware[VERSION_FILE].decode()
        if running == version:
            print(f"{board} is up to date.")
        else:
            print(f"Updating {board} from {printable(running)} to {version}.", flush=True)
            hub.install_firmware(board, firmware)
            print(f"{board} is running the new firmware.")


def _chosen(hub: HubClient, name: str | None) -> dict[str, str]:
    versions = hub.firmware_versions()
    listing = {each["name"]: each for each in hub.satellites()}
    if name is None:
        for each in listing.values():
            if each["kind"] == "paired" and not each["online"]:
                print(f"{each['name']} is offline, and was left out.")
        if not versions:
            print("No ESP32 satellite is connected.")
        return dict(sorted(versions.items()))
    wanted = name_key(name)
    known = next((each for each in listing if name_key(each) == wanted), None)
    if known is None:
        raise Failure(f"There is no satellite called {name!r}{did_you_mean(name, listing) or '.'}")
    if not listing[known]["online"]:
        raise Failure(f"{known} is offline. Switch it on, or update it with `roomtone flash`.")
    if known not in versions:
        raise Failure(f"{known} does not run Roomtone's ESP32 firmware. Update it on the device.")
    return {known: versions[known]}
