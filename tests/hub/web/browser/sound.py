"""Speaking into a page's microphone, and recording what it plays."""

import asyncio
import base64
from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soxr
from starlette.staticfiles import StaticFiles

from roomtone_models.audio import RATE, from_float
from tests.kit import tones
from tests.kit.browser import PATIENCE_MS, signed_in_page

PROBE = Path(__file__).with_name("probe.js")
RECORDER = PROBE.with_name("recorder.js")
ALLOWED = "--use-fake-ui-for-media-stream"


@asynccontextmanager
async def open_tab(running, *flags, scripted=True):
    """Yield a `Tab` that is signed in to the hub that `running` yields."""
    async with signed_in_page(running, *flags) as page, watching(page, scripted) as tab:
        yield tab


@asynccontextmanager
async def watching(page, scripted=True):
    """If it is `scripted`, `Tab.say` takes the place of Chromium's fake microphone."""
    look_up = StaticFiles.lookup_path

    def with_the_recorder(files, path):  # the security policy takes worklets only from the hub
        return (RECORDER, RECORDER.stat()) if path == RECORDER.name else look_up(files, path)

    with patch.object(StaticFiles, "lookup_path", with_the_recorder):
        await page.evaluate(PROBE.read_text(), scripted)
        yield Tab(page)


class Tab:
    """A page's satellite, seen from outside."""

    def __init__(self, page):
        self.page, self.hub = page, page.hub

    async def join(self):
        await self.do("join()")
        while not self.hub.switchboard.links():
            await self.reaches("idle")

    async def do(self, call):
        """Playwright's calls count as a person's gesture."""
        await self.page.evaluate(f"() => {{ probe.tab.{call} }}")

    async def get(self, expression):
        return await self.page.evaluate(f"() => {{ with (probe) return {expression} }}")

    async def until(self, condition):
        try:
            async with asyncio.timeout(PATIENCE_MS / 1000):
                while not await self.get(condition):  # noqa: ASYNC110
                    await asyncio.sleep(0.03)
        except TimeoutError:
            turns = [(each.text, each.reason) for each in await self.hub.traces.recent(9, None)]
            raise AssertionError(f"never {condition}: {await self.get('states')} {turns}") from None

    async def reaches(self, state):
        await self.until(f"tab.state === '{state}'")

    async def wait(self, seconds):
        await self.until(f"audioClockS() > {await self.get('audioClockS()') + seconds}")

    async def say(self, text):
        samples = from_float(tones.speak(text)).tobytes()
        await self.get(f"say('{base64.b64encode(samples).decode()}', {RATE})")

    async def ask(self, text):
        await self.do("press()")
        await self.reaches("listening")
        await self.say(text)

    async def played(self):
        """All that has gone to the speaker, at 16 kHz."""
        rate, recorded = await self.get("recorded()")
        samples = np.frombuffer(base64.b64decode(recorded), np.float32)
        return from_float(soxr.resample(samples, rate, RATE))

    async def words_played(self):
        return tones.understand(await self.played())

    async def until_played(self, words):
        for _ in range(PATIENCE_MS // 500):
            if words in (played := await self.words_played()):
                return
            await asyncio.sleep(0.5)
        raise AssertionError(f"it played {played!r}, after {await self.get('states')}")
