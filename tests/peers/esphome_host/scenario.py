"""Run in a network namespace: a person, ESPHome's voice assistant and a hub with toy engines."""

import asyncio
import contextlib
import logging.handlers
import os
import subprocess
import sys
from pathlib import Path

import aioesphomeapi as api
import numpy as np

from roomtone_hub.config.fields import ESPHOME_PORT
from roomtone_hub.support.tasks import Tasks
from roomtone_models.audio import RATE
from tests.hub.satellites.esphome.test_links import KEY
from tests.kit import tones
from tests.kit.esphome_home import Home
from tests.kit.fake_esphome import decode, fetch
from tests.kit.rooms import Room, until


class Kitchen(Room):
    """It watches the device and presses its buttons as a second client of the API."""

    def __init__(self, folder, plays_urls, always_streams):
        super().__init__()
        self.plays_urls, self.always_streams = plays_urls, always_streams
        self.client, self.states = api.APIClient("127.0.0.1", ESPHOME_PORT), {}
        self._folder, self._tasks, self._playback = folder, Tasks(), None

    @contextlib.asynccontextmanager
    async def running(self, program):
        flags = {"PLAYS_URLS": self.plays_urls, "ALWAYS_STREAMS": self.always_streams}
        environment = {name: "1" for name in flags if flags[name]} | {"HOME": str(self._folder)}
        with (self._folder / "device.log").open("wb") as log:
            process = await asyncio.create_subprocess_exec(
                program, cwd=self._folder, env=environment, stdin=subprocess.PIPE, stdout=log
            )
        try:
            async with contextlib.aclosing(self._tasks):
                self._tasks.start(self._record(process.stdin))
                await self._connect()
                yield
        finally:
            process.terminate()
            await process.wait()

    async def say(self, *parts):
        if self.always_streams:
            await until(lambda: self.states["Listening"])
            await self.utter(0.5, tones.WAKE_WORD)
        else:
            await until(lambda: not self.states["Busy"])
            self.client.button_command(self._keys["Wake"])
            await until(lambda: self.states["Listening"])
        await self.utter(0.4, *parts)

    async def hears(self, words):
        await until(lambda: words in tones.understand(self._sound()))
        self._played.clear()
        os.truncate(self._folder / "speaker.raw", 0)

    def stop_the_player(self):
        command = api.MediaPlayerCommand.STOP
        self.client.media_player_command(self._keys["Player"], command=command)

    def _sound(self):
        return np.concatenate([*self._played, np.fromfile(self._folder / "speaker.raw", "<i2")])

    async def _connect(self):
        async with asyncio.timeout(20):
            while not self.client.is_connected:
                await asyncio.sleep(0.2)
                with contextlib.suppress(api.APIConnectionError):
                    await self.client.connect(log_errors=False)
        entities, _ = await self.client.list_entities_services()
        self._keys = {entity.name: entity.key for entity in entities}
        self.client.subscribe_states(self._on_state)
        await until(lambda: {"Busy", "Listening"} <= self.states.keys())

    def _on_state(self, state):
        name = next(name for name, key in self._keys.items() if key == state.key)
        if name == "URL" and state.state != self.states.get("URL"):
            if self._playback:
                self._playback.cancel()
            self._playback = self._tasks.start(self._play_url(state.state)) if state.state else None
        self.states[name] = state.state

    async def _play_url(self, url):
        _, *body = [event async for event in fetch(url)]
        kind, samples = decode(b"".join(chunk.data for chunk in body))
        assert kind == ("flac", 48_000, 1)
        # Words are heard only once they have played: a ring that is stopped at once comes again.
        for piece in np.split(samples, range(RATE // 5, len(samples), RATE // 5)):
            await asyncio.sleep(len(piece) / RATE)
            self._played.append(piece)
        self.stop_the_player()

    async def _record(self, pipe):
        async for frame in self._microphone():
            pipe.write(frame.tobytes())


async def ignore(*_):
    return 0


async def be_refused(home, kitchen, logged):
    await home.start_hub(ESPHOME_PORT, KEY)
    await logged("Remove `key`")
    await home.stop_hub()

    let_go = kitchen.client.subscribe_voice_assistant(
        handle_start=ignore, handle_stop=ignore, handle_audio=ignore
    )
    await home.start_hub(ESPHOME_PORT)
    await logged("Home Assistant")
    let_go()
    await until(home.hub.switchboard.links)


async def converse(home, kitchen):
    await kitchen.say("turn on the hall lamp")
    await kitchen.hears("turned on the hall lamp")
    await until(lambda: not kitchen.states["Listening"] or kitchen.always_streams, within_s=1)
    assert home.hub.house.state_of("Hall Lamp").on

    await kitchen.say("stop", 1.5)  # a run with no reply must end as well
    await kitchen.say("set a timer")
    await kitchen.hears("how long")
    await until(lambda: kitchen.states["Listening"])
    await kitchen.utter(0.3, "four seconds")
    await kitchen.hears("four second")

    if kitchen.plays_urls or kitchen.always_streams:
        await kitchen.hears("timer is")
        if kitchen.always_streams:
            await kitchen.say("stop")
        else:
            kitchen.stop_the_player()
        assert await home.announce("Dinner is ready.")
        await kitchen.hears("dinner is ready")
    else:
        await asyncio.sleep(7)

    await kitchen.say("turn off the hall lamp")
    await kitchen.hears("turned off the hall lamp")


async def main(program, folder, output, wake_word):
    warnings = logging.handlers.BufferingHandler(capacity=1000)
    logging.basicConfig(handlers=[warnings, logging.StreamHandler()])

    async def logged(words):
        await until(lambda: warnings.buffer)
        assert words in warnings.buffer.pop().getMessage()

    kitchen = Kitchen(Path(folder), output == "media player", wake_word == "on the hub")
    async with kitchen.running(program), Home(Path(folder, "data")) as home:
        await be_refused(home, kitchen, logged)
        await converse(home, kitchen)
        assert not warnings.buffer


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
