"""The stock satellites that the hub dials: those in its config, and those approved since.

Approvals are kept in a private file, as an ESPHome device's has its key.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial
from importlib import import_module
from typing import NoReturn

from pydantic import TypeAdapter, ValidationError

from roomtone_hub.config import Config, SatelliteSettings
from roomtone_hub.config.fields import ESPHOME, Address, Name
from roomtone_hub.home.house import House
from roomtone_hub.satellites.dialler import Dial, keep_dialling
from roomtone_hub.satellites.link import Converse, Link
from roomtone_hub.satellites.own.pairing import NameTaken, NoSuchSatellite, Pairing
from roomtone_hub.satellites.wyoming.link import dial_wyoming
from roomtone_hub.store.private_files import lasting_secret, write_private
from roomtone_hub.store.revoked import Revoked, hash_of
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.extras import require_extra
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.words import name_key
from roomtone_models.wake_word import WakeWord

APPROVED_FILE = "approved-satellites.json"


class Approved(SatelliteSettings):
    name: Name


class SatelliteRoster:
    """Making one reads the disk. Every change is on disk before it takes effect."""

    def __init__(
        self,
        config: Config,
        house: House,
        converse: Converse,
        pairing: Pairing,
        new_detector: Callable[[], WakeWord],
    ) -> None:
        self._config, self._house, self._converse = config, house, converse
        self._pairing, self._new_detector = pairing, new_detector
        pairing.roster_named = self.named
        self._path, self._revoked = config.data_dir / APPROVED_FILE, Revoked(config.data_dir)
        in_config = {one.uri for one in config.satellite}
        stored = (one for one in self._read() if hash_of(one.uri) not in self._revoked)
        self.approved = tuple(one for one in stored if one.uri not in in_config)
        self.troubles: dict[Address, str] = {}  # why each one was last out of use
        self._dials: dict[str, Dial] = {"tcp": partial(dial_wyoming, new_detector=new_detector)}
        self._diallers: dict[Address, asyncio.Task[NoReturn]] = {}
        self._tasks, self._stack, self._changing = Tasks(), AsyncExitStack(), asyncio.Lock()
        for one in self.approved:
            house.add_room(one.room)

    @asynccontextmanager
    async def dialling(self) -> AsyncIterator[None]:
        async with self._stack, aclosing(self._tasks):
            async with self._changing:
                for one in self.listed():
                    await self._prepare(one.uri.scheme)
                    self._dial(one)
            yield

    def listed(self) -> tuple[SatelliteSettings, ...]:
        return (*self._config.satellite, *self.approved)

    def addresses(self) -> set[Address]:
        return {one.uri for one in self.listed()}

    def named(self, name: str) -> Approved | None:
        wanted = name_key(name)
        return next((one for one in self.approved if name_key(one.name) == wanted), None)

    async def approve(self, device: Approved) -> None:
        async with self._changing:
            if device.uri in self.addresses():
                raise NameTaken(f"{device.uri} is a satellite of this hub already.")
            await self._prepare(device.uri.scheme)
            await self._replace(None, device)

    async def change(self, name: str, new_name: str | None, room: str | None) -> None:
        async with self._changing:
            old = self._find(name)
            new = old.model_copy(update={"name": new_name or old.name, "room": room or old.room})
            await self._replace(old, new)

    async def revoke(self, name: str) -> None:
        async with self._changing:
            await self._replace(self._find(name), None)

    async def _replace(self, old: Approved | None, new: Approved | None) -> None:
        keeps_its_name = old and new and self.named(new.name) is old
        if new and not keeps_its_name and not self._pairing.is_free(new.name):
            raise NameTaken(f'A satellite is already called "{new.name}". Choose another name.')
        approved = (*(one for one in self.approved if one is not old), *([new] if new else []))
        await asyncio.to_thread(write_private, self._path, _as_json(approved))
        if new:
            await asyncio.to_thread(self._revoked.discard, hash_of(new.uri))
        elif old:
            await asyncio.to_thread(self._revoked.add, hash_of(old.uri))
        self.approved = approved
        if old and (dialler := self._diallers.pop(old.uri, None)):
            dialler.cancel()
            await asyncio.wait([dialler])
            self.troubles.pop(old.uri, None)
        if new:
            self._house.add_room(new.room)
            self._dial(new)

    def _dial(self, device: SatelliteSettings) -> None:
        @asynccontextmanager
        async def dial(listed: SatelliteSettings) -> AsyncIterator[Link]:
            async with self._dials[listed.uri.scheme](listed) as link:
                if isinstance(listed, Approved):
                    link.name = listed.name
                yield link

        if device.uri not in self._diallers:
            tell = partial(self.troubles.__setitem__, device.uri)
            dialling = keep_dialling(device, self._converse, dial, tell)
            self._diallers[device.uri] = self._tasks.start(dialling)

    async def _prepare(self, scheme: str) -> None:
        """ESPHome's library and its speech port wait for the first such device."""
        if scheme != ESPHOME or scheme in self._dials:
            return
        require_extra("An ESPHome device", "esphome", "aioesphomeapi")
        module = await asyncio.to_thread(import_module, "roomtone_hub.satellites.esphome.dialler")
        dialler = module.esphome_dialler(self._config, self._new_detector)
        self._dials[scheme] = await self._stack.enter_async_context(dialler)

    def _find(self, name: str) -> Approved:
        if device := self.named(name):
            return device
        raise NoSuchSatellite(f'No approved satellite is called "{name}".')

    def _read(self) -> list[Approved]:
        if not self._path.exists():
            return []
        try:
            return TypeAdapter(list[Approved]).validate_json(lasting_secret(self._path, bytes))
        except ValidationError:
            cure = "Delete it, and approve its satellites again."
            raise StartupError(f"{self._path} is damaged. {cure}") from None


def _as_json(approved: tuple[Approved, ...]) -> bytes:
    rows = [
        vars(one) | {"uri": str(one.uri), "key": one.key and one.key.get_secret_value()}
        for one in approved
    ]
    return json.dumps(rows, indent=2).encode()
