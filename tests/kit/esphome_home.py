"""A real hub with toy engines, and one ESPHome device in its kitchen."""

import contextlib
from datetime import timedelta

from roomtone_hub.app.startup import running_hub
from tests.kit import tones
from tests.kit.loopback import loopback_config
from tests.kit.rooms import clock, until
from tests.kit.toy_home import STARTS_AT


class Home:
    def __init__(self, data_dir):
        tones.forget_words()
        self.engines, self.hub = tones.engines(), None
        self._data_dir = data_dir
        self._hub, self._devices = contextlib.AsyncExitStack(), contextlib.AsyncExitStack()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.stop_hub()
        await self._devices.aclose()

    async def plug_in(self, device):
        await device.switch_on()
        self._devices.push_async_callback(device.switch_off)
        return device

    async def with_device(self, device):
        await self.plug_in(device)
        await self.start_hub(device.port, device.key)
        await until(self.hub.switchboard.links)
        return device

    async def start_hub(self, port, key=None, **speech_port):
        config = loopback_config(
            self._data_dir,
            esphome={"host": "127.0.0.1", "port": 0} | speech_port,
            satellite=[{"room": "kitchen", "uri": f"esphome://127.0.0.1:{port}", "key": key}],
            virtual_light=[{"name": "Hall Lamp", "room": "hall"}],
        )
        hub = running_hub(config, self.engines, lambda: STARTS_AT + timedelta(seconds=clock()))
        self.hub = await self._hub.enter_async_context(hub)

    async def stop_hub(self):
        await self._hub.aclose()

    @property
    def link(self):
        return self.hub.switchboard.links()[0]

    async def announce(self, text):
        return await self.hub.switchboard.announce("kitchen", text)

    async def outcomes(self):
        return [trace.outcome for trace in reversed(await self.hub.traces.recent(100))]


async def assert_working(device):
    await device.say("turn on the hall lamp")
    assert (await device.heard(quiet_s=2)).endswith("turned on the hall lamp")
    assert device.at_rest
