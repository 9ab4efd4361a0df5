"""Keeping the services that have devices connected, without ever holding up the hub."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import NoReturn

from roomtone_hub.config import Config
from roomtone_hub.home.connections import HOME_ASSISTANT, HUE, Connection, Login
from roomtone_hub.home.devices import Device, State
from roomtone_hub.home.house import DeviceDriver, House
from roomtone_hub.home.layout import Room
from roomtone_hub.home.readings import Readings
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.extras import require_extra
from roomtone_hub.support.health import Health, Status
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

CONNECT_WITHIN_S = 15
FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 10
REFUSED_RETRY_S = 600  # Home Assistant can ban an address for repeated bad logins
LIBRARIES = {HUE: "aiohue", HOME_ASSISTANT: "aiohttp"}


class Away(Exception):
    """The service cannot be used just now; the message says why."""


class LoginRefused(Away):
    """The service does not accept the login; the message gives the cure."""


def omissions(left_out: Mapping[str, str]) -> list[str]:
    """A sentence for each reason."""
    by_reason: dict[str, list[str]] = {}
    for name, why in sorted(left_out.items()):
        by_reason.setdefault(why, []).append(name)
    return [f"Left out, as {why}: {', '.join(names)}." for why, names in by_reason.items()]


class Feed:
    """What one service tells the house."""

    def __init__(self, house: House, readings: Readings, connection: Connection) -> None:
        self.house, self.readings, self.connection = house, readings, connection
        self.service = connection.service
        self._saved, self._rooms = connection.devices(), connection.rooms()
        self._seen: dict[str, Device] = {}  # one that is missing for a while keeps its guard
        self._trouble: str | None = None
        self.left_out: Mapping[str, str] = {}  # why, by the service's name for each

    def status(self) -> Status:
        if self.service in self.house.connectors:
            detail = [f"Connected, with {_devices(len(self._saved))}.", *omissions(self.left_out)]
            return Status(self.service, True, " ".join(detail))
        return Status(self.service, False, f"It is away: {self._trouble or 'still connecting'}")

    async def list(
        self, connector: DeviceDriver, states: Mapping[Device, State], rooms: Sequence[Room] = ()
    ) -> None:
        """Take all of the service's devices and rooms, in place of those that it listed before."""
        if self.house.connectors.get(self.service) is not connector:
            log.info("%s is connected, with %s", self.service, _devices(len(states)))
        self.house.connectors[self.service], self._trouble = connector, None
        self._seen |= {one.id: one for one in self._saved}
        devices = [self.house.still_guarded(one, self._seen.get(one.id)) for one in states]
        self.house.take_rooms(self.service, rooms)
        self.house.take_devices(self.service, devices)
        for device, state in states.items():
            self.house.report(device, state)
        if devices != self._saved:
            self._saved = devices
            self.house.warn_of_unused_settings()
            await _save(partial(self.connection.save_devices, devices))
        if [*rooms] != self._rooms:
            self._rooms = [*rooms]
            await _save(partial(self.connection.save_rooms, self._rooms))

    async def keep(self, follow: Callable[["Feed"], Awaitable[NoReturn]]) -> NoReturn:
        wait_s = FIRST_RETRY_S
        while True:
            try:
                await follow(self)
            except Exception as error:
                if self.house.connectors.pop(self.service, None):
                    wait_s = FIRST_RETRY_S
                self.house.lose(self.service)
                trouble = str(error) if isinstance(error, Away) else type(error).__name__
                if trouble != self._trouble:
                    log.warning("%s is away: %s", self.service, trouble)
                self._trouble = trouble
                await asyncio.sleep(REFUSED_RETRY_S if isinstance(error, LoginRefused) else wait_s)
                wait_s = min(2 * wait_s, LONGEST_RETRY_S)


async def _save(write: Callable[[], None]) -> None:
    try:
        await asyncio.to_thread(write)
    except StartupError as error:  # a full disk must not switch off the house
        log.error("%s", error)


@asynccontextmanager
async def following_services(
    config: Config, house: House, readings: Readings, health: Health
) -> AsyncIterator[None]:
    async with aclosing(Tasks()) as background:
        for service, library in LIBRARIES.items():
            connection = Connection(config.data_dir, service)
            if login := connection.login():
                require_extra(service, service, library)
                feed = Feed(house, readings, connection)
                health.append(feed.status)
                background.start(_follow(feed, login, config))
        yield


async def _follow(feed: Feed, login: Login, config: Config) -> NoReturn:
    def load() -> Callable[[Feed], Awaitable[NoReturn]]:
        if feed.service == HUE:
            from roomtone_hub.connectors.hue.connector import follow_bridge

            return partial(follow_bridge, login, may_search=config.discovery)
        from roomtone_hub.connectors.home_assistant.connector import follow_home_assistant

        return partial(follow_home_assistant, login)

    await feed.keep(await asyncio.to_thread(load))  # the imports take a while


def _devices(count: int) -> str:
    return "1 device" if count == 1 else f"{count} devices"
