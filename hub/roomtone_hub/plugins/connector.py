"""The class that a plug-in extends to bring devices into the house, and how the hub follows one."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NoReturn

from pydantic import TypeAdapter

from roomtone_hub.config.fields import tidy_name
from roomtone_hub.connectors.services import CONNECT_WITHIN_S, Away, Feed
from roomtone_hub.home import house
from roomtone_hub.home.devices import Change, Device, State
from roomtone_hub.support.plugin_thread import Broken, PluginThread

MOST_DEVICES = 2000

Progress = house.ChangeResult
States = Mapping[Device, State]


class Connector:
    """Either method may be `async`. Raise `OSError` or `Away` while the service is out of reach."""

    id: str
    every_s: float = 10  # between calls of `devices`
    settings: Mapping[str, Any] = {}  # its table under [plugins.settings]

    # The hub sets this. Call it, from any thread, to have `devices` called at once.
    refresh: Callable[[], None] = staticmethod(lambda: None)

    def devices(self) -> States | Awaitable[States]:
        """Return every device, with its state now."""
        raise NotImplementedError

    def apply(self, device: Device, change: Change) -> Progress | Awaitable[Progress | None] | None:
        """Return once the device has changed, or `Progress.UNDER_WAY` once it has begun to move."""
        raise NotImplementedError


@dataclass
class Followed:
    """The hub's side of one connector."""

    id: str
    connector: Connector
    thread: PluginThread
    every_s: float
    stale: asyncio.Event = field(default_factory=asyncio.Event)
    has_tried: asyncio.Event = field(default_factory=asyncio.Event)
    _as_listed: dict[str, Device] = field(default_factory=dict)  # by address

    async def follow(self, feed: Feed) -> NoReturn:
        while True:
            self.stale.clear()
            try:
                listed = await self._call("devices", lambda: self.connector.devices(), _checked)
                self._as_listed = {_address(device): device for device in listed}
                await feed.list(self, {self._housed(one): listed[one] for one in listed})
            finally:
                self.has_tried.set()
            await asyncio.sleep(min(self.every_s, 0.2))  # however often it asks to be refreshed
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.stale.wait(), max(self.every_s - 0.2, 0))

    async def apply(self, device: Device, change: Change) -> Progress:
        listed = self._as_listed[device.address]
        result: Progress = await self._call(
            "apply", lambda: self.connector.apply(listed, change), _result
        )
        return result

    def _housed(self, device: Device) -> Device:
        """Only the owner's config can let a door be opened."""
        name, address = tidy_name(device.name), _address(device)
        return replace(
            device, name=name, source=self.id, address=address, may_open=False, levels=()
        )

    async def _call(self, job: str, work: Callable[[], Any], check: Callable[[Any], Any]) -> Any:
        try:
            attempt = partial(_unless_away, work, check)
            value, trouble = await self.thread.call(job, attempt, tuple, CONNECT_WITHIN_S)
        except Broken as error:
            raise Away(str(error)) from None
        if trouble:
            raise Away(self.thread.fit_to_log(trouble))
        return value


async def _unless_away(work: Callable[[], Any], check: Callable[[Any], Any]) -> tuple[Any, str]:
    """A service that is switched off is no fault of its connector."""
    try:
        value = work()
        return check(await value if isinstance(value, Awaitable) else value), ""
    except (OSError, Away) as error:
        return None, str(error) or type(error).__name__


def _address(device: Device) -> str:
    return device.address or f"{device.room}/{device.name}"


def _checked(listed: object) -> dict[Device, State]:
    if not isinstance(listed, Mapping) or len(listed) > MOST_DEVICES:
        raise Broken(f"it must return a dict of at most {MOST_DEVICES} Devices and their States")
    if not all(isinstance(d, Device) and isinstance(s, State) for d, s in listed.items()):
        raise Broken("each key must be a Device, and each value a State")
    # Dataclasses take anything, so each field is checked here.
    pairs = _PAIRS.validate_python([(vars(one), vars(state)) for one, state in listed.items()])
    for device, _ in pairs:
        for name in filter(None, [device.room, *device.aliases]):
            tidy_name(name)
        tidy_name(device.name)
    if len({_address(device) for device, _ in pairs}) < len(pairs):
        raise Broken("two devices have the same address")
    return dict(pairs)


def _result(value: object) -> Progress:
    if value is not None and not isinstance(value, Progress):
        raise Broken(f"it returned {type(value).__name__}, not None or a Progress")
    return value or Progress.DONE


_PAIRS = TypeAdapter(list[tuple[Device, State]])
