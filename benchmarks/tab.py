"""Reply times in a browser tab, after a press of its button.

The hub's own page runs in Chromium, with the hub in another process. Each clip enters the page's
audio graph in place of the microphone, over noise at -60 dBFS. The time runs on that graph's
clock, from the true end of speech to the first sample of the reply above -40 dBFS. It leaves out
the buffers of a real microphone and speaker.
"""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.chromium import chromium
from benchmarks.clips import load_recordings
from benchmarks.own_link import ReplyTimer, summary
from benchmarks.report import report
from benchmarks.scratch_house import ScratchHouse, scratch_house
from benchmarks.spoken_commands import spoken_commands
from benchmarks.staging import Limit
from roomtone.client import HubClient
from roomtone_hub.config import load_config
from roomtone_models.audio import RATE
from roomtone_sim.people import Clip
from roomtone_sim.sound import silence

ROOM = "living room"
AFTER_THE_CHIME_S = 0.5
NOISE = 10 ** (-60 / 20)
NO_REPLY_AFTER_S = 6

_IN_THE_PAGE = Path(__file__).with_suffix(".js").read_text("utf-8")

app = typer.Typer(add_completion=False)


@app.command()
def tab(
    data: Annotated[Path | None, typer.Option(help="Say DATA/commands, not our own.")] = None,
    limit: Limit = None,
) -> None:
    """Time a hub's replies in Chromium."""
    folder, set_name = (data / "commands", "home") if data else (spoken_commands(), "whole")
    clips = [each.clip.from_first_word() for each in load_recordings(folder, set_name, limit=limit)]
    report("Reply time, browser tab", asyncio.run(measure(clips)), {})


async def measure(clips: Sequence[Clip]) -> dict[str, Any]:
    async with scratch_house({}) as house:
        await house.invitation(ROOM)  # this waits for the hub
        await house.settle()
        async with open_tab(house, ROOM) as reply_ms:
            return summary([await reply_ms(clip) for clip in clips])


@contextlib.asynccontextmanager
async def open_tab(house: ScratchHouse, room: str) -> AsyncIterator[ReplyTimer]:
    noise = np.random.default_rng(0)

    async def reply_ms(clip: Clip) -> int | None:
        wave = np.concatenate([silence(AFTER_THE_CHIME_S), clip.wave, silence(NO_REPLY_AFTER_S)])
        wave += noise.normal(0, NOISE, len(wave))
        ends_s = AFTER_THE_CHIME_S + clip.speech.stop / RATE
        # Playwright takes seconds over a list of that many numbers, and none over their JSON.
        ms = await page.evaluate(
            "(a) => timeReply(...JSON.parse(a))", json.dumps([wave.tolist(), ends_s])
        )
        return None if ms is None else round(ms)

    with HubClient(load_config(house.config)) as hub:
        link = (await asyncio.to_thread(hub.sign_in_link))["link"]
    async with chromium() as browser:
        page = await browser.new_page()
        await page.goto(link, wait_until="commit")
        await page.locator("#talk").wait_for()
        await page.evaluate(_IN_THE_PAGE, room)
        yield reply_ms
