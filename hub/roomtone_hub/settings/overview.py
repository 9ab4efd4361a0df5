"""All that the Settings view shows. A connection is its address alone."""

from collections.abc import Iterator
from typing import Any

from roomtone_hub.actions.pin import PinFile
from roomtone_hub.config import Config
from roomtone_hub.config.music import SPOTIFY_LOGIN
from roomtone_hub.home.connections import SERVICES, Connection
from roomtone_hub.home.house import House
from roomtone_hub.llm.connection import models_of
from roomtone_hub.settings.edits import shown
from roomtone_hub.settings.samples import voices_on_offer
from roomtone_hub.settings.settings import Settings
from roomtone_hub.support.errors import StartupError


def _addresses(config: Config) -> Iterator[tuple[str, str]]:
    for service in SERVICES:
        try:
            if login := Connection(config.data_dir, service).login():
                yield service, login.address
        except StartupError:  # it can still be connected again, or disconnected
            yield service, "unreadable"


def overview(settings: Settings, house: House) -> dict[str, Any]:
    """Call it on a thread."""
    from home_assistant_intents import get_languages

    config = settings.config
    return {
        "file": str(settings.file),
        "values": shown(settings.text),
        "in_use": config.model_dump(include={"language", "timezone", "units"}),
        "languages": sorted(get_languages()),
        "voices": {code: voices_on_offer(config, code) for code in config.languages},
        "rooms": [
            {"name": one.name, "floor": one.floor and one.floor.name, "aliases": one.aliases}
            for one in house.layout
        ],
        "devices": [
            {"name": one.name, "room": one.room, "kind": one.kind} for one in house.devices
        ],
        "connections": dict(_addresses(config)),
        "has_spotify": (config.data_dir / SPOTIFY_LOGIN).exists(),
        "models": [
            one.model_dump(include={"url", "name", "roles"})
            | {"is_in_the_file": one in config.assistant.model}
            for one in models_of(config)
        ],
        "has_pin": PinFile(config.data_dir).read() is not None,
        "changes": [
            {"id": one.id, "summary": one.summary, "at": one.at} for one in list(settings.history)
        ],
    }
