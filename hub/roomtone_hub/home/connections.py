"""What `roomtone connect` saved of each service, and the devices and rooms that it last listed.

They are files and not tables, so that a dry run and the command line need no database.
"""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from roomtone_hub.home.devices import Device
from roomtone_hub.home.layout import Room
from roomtone_hub.store.private_files import lasting_secret, write_private
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.words import name_key

HUE, HOME_ASSISTANT = SERVICES = ("hue", "home-assistant")

_DEVICES, _ROOMS = TypeAdapter(list[Device]), TypeAdapter(list[Room])
Thing = TypeVar("Thing")


class Login(BaseModel):
    address: str
    secret: str = Field(repr=False)
    fingerprint: str = ""  # of a Hue bridge's certificate


class Connection:
    def __init__(self, data_dir: Path, service: str) -> None:
        self.service = service
        self._login = data_dir / "connections" / f"{service}.json"
        self._devices = self._login.with_suffix(".devices.json")
        self._rooms = self._login.with_suffix(".rooms.json")

    @property
    def files(self) -> list[Path]:
        return [self._devices, self._rooms, self._login]

    @classmethod
    def named(cls, data_dir: Path, kind: str, name: str) -> "Connection":
        """One of several in the config, whose name could be anything."""
        return cls(data_dir, f"{kind}-{name_key(name).encode().hex()[:200]}")

    @classmethod
    def with_devices(cls, data_dir: Path) -> list["Connection"]:
        """Plug-ins' connectors are among them."""
        files = sorted((data_dir / "connections").glob("*.devices.json"))
        return [cls(data_dir, file.name.partition(".")[0]) for file in files]

    def login(self) -> Login | None:
        if not self._login.exists():
            return None
        try:
            return Login.model_validate_json(lasting_secret(self._login, bytes))
        except ValidationError:
            cure = f"Run `roomtone connect {self.service}` again."
            raise StartupError(f"{self._login} is damaged. {cure}") from None

    def save_login(self, login: Login) -> None:
        write_private(self._login, login.model_dump_json().encode())

    def devices(self) -> list[Device]:
        return _remembered(self._devices, _DEVICES)

    def save_devices(self, devices: list[Device]) -> None:
        write_private(self._devices, _DEVICES.dump_json(devices))

    def rooms(self) -> list[Room]:
        return _remembered(self._rooms, _ROOMS)

    def save_rooms(self, rooms: list[Room]) -> None:
        write_private(self._rooms, _ROOMS.dump_json(rooms))

    def forget(self) -> None:
        for file in reversed(self.files):
            file.unlink(missing_ok=True)


def _remembered(file: Path, form: TypeAdapter[list[Thing]]) -> list[Thing]:
    """The list is only a memory, which the service will refresh."""
    try:
        return form.validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return []
