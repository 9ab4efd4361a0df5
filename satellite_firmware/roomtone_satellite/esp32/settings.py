"""What the owner can set on a board (docs/reference/cli.md#flash)."""

import json

from roomtone_satellite.esp32.pins import DEFAULT_PINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILE = "settings.json"
REQUIRED = ("wifi_name", "wifi_password", "invitation", "key")
DEFAULTS = {
    "wake": "chip",
    "music_wake": "chip",
    "microphone_gain_db": 24,  # an INMP441 gives about -60 dBFS for a voice across a room
    "temperature_offset": 0,
    "humidity_offset": 0,
}
RANGES = {
    "microphone_gain_db": (-20, 60),
    "temperature_offset": (-20, 20),
    "humidity_offset": (-50, 50),
}
# GPIO 19 and 20 are USB, 22 to 25 do not exist, and 26 to 37 lead to the flash and the PSRAM.
USABLE_PINS = tuple(pin for pin in range(49) if pin not in (19, 20) and not 22 <= pin <= 37)


class Settings:
    """Raises ValueError, with the cause and the cure."""

    def __init__(self, given: "dict[str, Any]") -> None:
        values: dict[str, Any] = dict(DEFAULTS)
        values.update(given)
        for name in REQUIRED:
            if not isinstance(values.get(name), str):
                raise ValueError(f"{FILE} has no {name}. Run `roomtone flash` again.")
        for name, (lowest, highest) in RANGES.items():
            if type(values[name]) not in (int, float) or not lowest <= values[name] <= highest:
                raise ValueError(f"{name} must be a number from {lowest} to {highest}.")
        for name in ("wake", "music_wake"):
            if values[name] not in ("chip", "hub"):
                raise ValueError(f'{name} must be "chip" or "hub".')
        self.wifi_name: str = values["wifi_name"]
        self.wifi_password: str = values["wifi_password"]
        self.invitation: str = values["invitation"]
        self.key: str = values["key"]
        self.wake_on_hub: bool = values["wake"] == "hub"
        self.music_wake_on_hub: bool = values["music_wake"] == "hub"
        self.microphone_gain_db: float = values["microphone_gain_db"]
        self.temperature_offset: float = values["temperature_offset"]
        self.humidity_offset: float = values["humidity_offset"]
        self.pins = _pins(values.get("pins") or {})


def load() -> Settings:
    try:
        with open(FILE) as file:  # noqa: PTH123 (a board has no pathlib)
            given = json.loads(file.read().lstrip("\ufeff"))
    except (OSError, ValueError):
        given = None
    if not isinstance(given, dict):
        raise ValueError(f"{FILE} is missing, or is not a JSON object. Run `roomtone flash` again.")
    return Settings(given)


def _pins(overrides: "dict[str, int]") -> "dict[str, int]":
    if not isinstance(overrides, dict):
        raise ValueError('pins must look like {"light": 48}.')
    pins = dict(DEFAULT_PINS)
    pins.update(overrides)
    users: dict[int, str] = {}
    for name, number in pins.items():
        if name not in DEFAULT_PINS:
            raise ValueError(f"No pin is called {name}. Use {', '.join(sorted(DEFAULT_PINS))}.")
        if type(number) is not int or number not in USABLE_PINS:
            raise ValueError(f"The pin {name} must be a GPIO from 0 to 18, 21, or 38 to 48.")
        if number in users:
            raise ValueError(f"{users[number]} and {name} are both on GPIO {number}. Move one.")
        users[number] = name
    return pins
