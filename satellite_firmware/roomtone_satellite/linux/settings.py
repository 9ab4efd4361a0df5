"""What the owner can set on a satellite (docs/reference/satellites.md)."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, ValidationError
from pydantic.dataclasses import dataclass

from roomtone_satellite.linux.errors import SetupError
from roomtone_satellite.linux.private_file import write_private

MAX_FILE_BYTES = 16 * 1024

Pin = Annotated[int, Field(ge=0, le=27)]  # BCM numbers
_VALUE = r"""(?:"{3}.*?"{3}|'{3}.*?'{3}|"(?:[^"\\]|\\.)*"|'[^']*'|\[.*?\]|[^\s#]+)"""


@dataclass(frozen=True, config=ConfigDict(extra="forbid", str_strip_whitespace=True))
class Settings:
    wake_word: str = "hey_jarvis"  # a built-in name, or a model's path
    wake_engine: Literal["micro", "open"] = "micro"
    speaker_rate: Literal[16_000, 22_050, 24_000, 44_100, 48_000] = 16_000  # asked of the hub
    discovery: bool = False
    echo_cancellation: bool = True
    start_up_chime: bool = True
    noise_suppression: bool = False
    gain_db: Annotated[float, Field(ge=-20, le=40)] = 0
    output_latency_ms: Annotated[int, Field(ge=0, le=2000)] = 40  # besides what the card reports
    music_latency_ms: Annotated[int, Field(ge=-200, le=500)] = 0  # the same, but exactly

    # For the hardware around a `Device`.
    microphone: str = ""
    speaker: str = ""
    button_pin: Pin | None = None
    mute_pin: Pin | None = None
    light_pin: Pin | None = None
    i2c_device: str | None = None  # None finds a Pi's own, and "" is off
    radar_device: str | None = None
    temperature_offset: Annotated[float, Field(ge=-20, le=20)] = 0
    humidity_offset: Annotated[float, Field(ge=-50, le=50)] = 0


class SettingsFile:
    """A TOML file, under whatever was given on the command line."""

    def __init__(self, path: Path, given: dict[str, object]) -> None:
        self.path = path
        self._text, self._saved = self._read()
        self._values = self._saved | given

    def settings(self, **defaults: object) -> Settings:
        values = {"discovery": True} | defaults | self._values
        # Unlike pathlib, these two raise nothing for an unknown user or an overlong name.
        written = os.path.expanduser(str(values.get("wake_word", "")).strip().replace("\0", ""))  # noqa: PTH111
        if os.path.isfile(model := self.path.parent / written):  # noqa: PTH113
            values["wake_word"] = str(model)
        try:
            return Settings(**values)  # type: ignore[arg-type]
        except ValidationError as error:
            mistakes = (self._explain(str(e["loc"][0]), e["msg"]) for e in error.errors())
            raise SetupError("\n".join(mistakes)) from None

    def save(self) -> None:
        """Remember what was given. The owner's other lines and comments stay as they are."""
        if self._values != self._saved:
            text = self._text
            for key, value in self._values.items():
                text = text if self._saved.get(key) == value else _with_setting(text, key, value)
            write_private(self.path, text)

    def _read(self) -> tuple[str, dict[str, object]]:
        try:
            if self.path.stat().st_size > MAX_FILE_BYTES:
                raise SetupError(f"{self.path} is over {MAX_FILE_BYTES} bytes. Is it the settings?")
            text = self.path.read_text(encoding="utf-8-sig")
            return text, tomllib.loads(text)
        except FileNotFoundError:
            return "", {}
        except OSError as error:
            raise SetupError(f"Cannot read {self.path}: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            raise SetupError(
                f'{self.path} is not TOML in UTF-8: {error}. A line looks like microphone = "USB".'
            ) from None

    def _explain(self, key: str, problem: str) -> str:
        known = Settings.__dataclass_fields__
        if key not in known:
            return f"{self.path}: {key} is not a setting. They are {', '.join(known)}."
        in_file = self._saved.get(key) == self._values[key]
        where = f"{self.path}: {key}" if in_file else f"--{key.replace('_', '-')}"
        return f"{where}: {problem.replace('Input should', 'must')}."


def _with_setting(text: str, key: str, value: object) -> str:
    written = json.dumps(value, ensure_ascii=False)
    if old := re.search(rf"""^[ \t]*["']?{key}["']?[ \t]*=[ \t]*({_VALUE})""", text, re.M | re.S):
        return text[: old.start(1)] + written + text[old.end(1) :]
    return f"{text.rstrip()}\n{key} = {written}\n".lstrip("\n")
