"""Starting the plug-ins with a hub, and stopping them with it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing

from roomtone_hub.actions.registry import Registry
from roomtone_hub.config import Config
from roomtone_hub.connectors.services import Feed
from roomtone_hub.home.connections import Connection
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Readings
from roomtone_hub.language.language import Language
from roomtone_hub.plugins.loading import Plugins
from roomtone_hub.support.health import Health
from roomtone_hub.support.tasks import Tasks

FIRST_DEVICES_WITHIN_S = 2


@asynccontextmanager
async def running_plugins(
    config: Config,
    language: Language,
    registry: Registry,
    house: House,
    readings: Readings,
    health: Health,
) -> AsyncIterator[None]:
    """Enter this before any step can be taken, so that no guard misses one."""
    with closing(Plugins(config, language, registry)) as plugins:
        await plugins.load()
        if not config.plugins.connectors:
            plugins.connectors.clear()
        health.extend(thread.status for thread in plugins.threads)
        async with aclosing(Tasks()) as following, aclosing(registry.hooks.unawaited):
            new = _recall_devices(config, plugins, house)
            for one in plugins.connectors:
                feed = Feed(house, readings, Connection(config.data_dir, one.id))
                health.append(feed.status)
                following.start(feed.keep(one.follow))
            with contextlib.suppress(TimeoutError):  # a routine may name one of their devices
                async with asyncio.timeout(FIRST_DEVICES_WITHIN_S):
                    await asyncio.gather(*(tried.wait() for tried in new))
            yield


def add_for_dry_run(config: Config, language: Language, registry: Registry, house: House) -> None:
    """Know the plug-ins' examples and devices. None of them is asked to do anything."""
    with closing(Plugins(config, language, registry)) as plugins:
        asyncio.run(plugins.load())
        _recall_devices(config, plugins, house)


def _recall_devices(config: Config, plugins: Plugins, house: House) -> list[asyncio.Event]:
    """Take the devices that each connector last listed. Return a wait for each that has none."""
    waits = []
    for one in plugins.connectors:
        house.take_devices(one.id, devices := Connection(config.data_dir, one.id).devices())
        if not devices:
            waits.append(one.has_tried)
    return waits
