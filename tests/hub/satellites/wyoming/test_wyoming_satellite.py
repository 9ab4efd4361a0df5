"""The real wyoming-satellite program and the real models, with pipes for its sound card."""

import asyncio
import contextlib
import os
import shlex
import signal
import sys

import numpy as np
import pytest

from benchmarks.scratch_house import free_port
from roomtone_hub.app.startup import running_hub
from roomtone_hub.support.tasks import Tasks
from roomtone_models.audio import RATE, Audio
from roomtone_models.piper import Piper
from tests.kit.loopback import loopback_config
from tests.kit.paths import ROOT
from tests.kit.rooms import Room, until

PYTHON = ROOT / ".tools/wyoming-satellite/bin/python"
LOCAL_WAKE_WORD = """
import sys, numpy
from roomtone_models.wake_word import MicroWakeWord
detector = MicroWakeWord("hey_jarvis")
while audio := sys.stdin.buffer.read(640):
    if detector.score(numpy.frombuffer(audio, "<i2")) > detector.threshold:
        detector.reset()
        print("hey_jarvis", flush=True)
"""

pytestmark = [pytest.mark.real_time, pytest.mark.needs(str(PYTHON))]


class Kitchen(Room):
    def __init__(self, folder, local_wake, python=PYTHON):
        super().__init__()
        self._python, self.process = python, None
        self._pipe, self._speaker = folder / "microphone", folder / "speaker"
        os.mkfifo(self._pipe)
        self.uri = f"tcp://127.0.0.1:{free_port()}"
        self._options = {
            "--uri": self.uri,
            "--name": "test",
            "--mic-command": shlex.join(["cat", str(self._pipe)]),
            "--snd-command": shlex.join(["dd", f"of={self._speaker}", "status=none"]),
        }
        if local_wake:
            self._options["--wake-command"] = shlex.join([sys.executable, "-c", LOCAL_WAKE_WORD])
        self._person = Piper("en_US-john-medium", steady=True)

    @contextlib.asynccontextmanager
    async def running(self):
        options = [f"{name}={value}" for name, value in self._options.items()]
        process = self.process = await asyncio.create_subprocess_exec(
            self._python,
            "-m",
            "wyoming_satellite",
            "--no-zeroconf",
            *options,
            start_new_session=True,
        )
        try:
            async with contextlib.aclosing(Tasks()) as tasks:
                tasks.start(self._record())
                yield
        finally:
            os.killpg(process.pid, 9)
            await process.wait()

    async def say(self, command):
        parts = []
        for text, pause_s in (("Hey Jarvis.", 0.7), (command, 0)):
            speech = (await asyncio.to_thread(self._person.synthesize, text)).at_rate(RATE)
            parts += [speech.samples / 65536, np.zeros(round(pause_s * RATE))]
        self.sound(np.concatenate(parts))

    def last_sound(self):
        sound = self._speaker.read_bytes()
        return Audio(np.frombuffer(sound, "<i2", len(sound) // 2), 22_050)

    async def last_played(self, hub, sound=None):
        sound = self.last_sound() if sound is None else sound
        return await hub.turns.transcription.transcribe(sound.at_rate(RATE).samples)

    async def _record(self):
        pipe = os.open(self._pipe, os.O_RDWR | os.O_NONBLOCK)
        try:
            async for frame in self._microphone():
                with contextlib.suppress(BlockingIOError):
                    os.write(pipe, frame.tobytes())
        finally:
            os.close(pipe)


WAYS = ("on", "off")


async def answered(hub, turns):
    async with asyncio.timeout(40):
        while True:
            if len(traces := await hub.traces.recent(9)) >= turns:
                return traces[0]
            await asyncio.sleep(0.1)


async def live_with(kitchen, data_dir):
    """A command before and after a restart of the hub, an announcement, a timer and a freeze."""
    config = loopback_config(
        data_dir,
        satellite=[{"room": "kitchen", "uri": kitchen.uri}],
        virtual_light=[{"name": "Worktop", "room": "kitchen"}],
    )

    async def command(hub, verb, turns):
        await until(hub.switchboard.links)
        await asyncio.sleep(3)  # a detector first learns the room's noise
        await kitchen.say(f"Switch {verb} the kitchen lights.")
        trace = await answered(hub, turns)
        assert trace.steps == [{"intent": f"lights.{verb}", "targets": ["Worktop"]}]
        assert trace.outcome == "done"
        played = await kitchen.last_played(hub)
        assert "the kitchen light" in played.lower()
        # "Turned on" sounds like "turn down", so ask the audio which of the two replies it was.
        on, off = played.scorer.score([f"Turned {way} the kitchen lights." for way in WAYS], ())
        assert WAYS[off > on] == verb

    async with kitchen.running():
        async with running_hub(config) as hub:
            await command(hub, "on", turns=1)
        async with running_hub(config) as hub:
            await command(hub, "off", turns=2)
            links = hub.switchboard.links()

            assert await hub.switchboard.announce("kitchen", "Dinner is ready.")
            assert "dinner is ready" in (await kitchen.last_played(hub)).lower()

            await hub.responder.ask("set a chicken timer for one second", "kitchen")
            await until(lambda: kitchen.last_sound().seconds > 3.5)  # the bell and the words
            ring = kitchen.last_sound()
            await hub.responder.ask("stop", "kitchen")
            await until(lambda: not hub.switchboard.rings(), within_s=10)  # long before its end
            await until(lambda: hub.switchboard.activity("kitchen") == "idle")
            assert "timer is done" in (await kitchen.last_played(hub, ring)).lower()
            assert hub.switchboard.links() == links

            kitchen.process.send_signal(signal.SIGSTOP)
            assert not await hub.switchboard.announce("kitchen", "Tea.")
            await until(lambda: not hub.switchboard.links(), within_s=5)
            kitchen.process.send_signal(signal.SIGCONT)
            await until(hub.switchboard.links)


@pytest.mark.parametrize("local_wake", [True, False], ids=["local wake", "always streaming"])
async def test_the_release_on_pypi(tmp_path, local_wake):
    await live_with(Kitchen(tmp_path, local_wake), tmp_path / "data")
