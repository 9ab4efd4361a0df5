"""Reply times in a browser tab, after a press of its button.

The hub's own page runs in Chromium, with the hub in another process. Each clip enters the page's
audio graph in place of the microphone, over noise at -60 dBFS. The time runs on that graph's
clock, from the true end of speech to the first sample of the reply above -40 dBFS. It leaves out
the buffers of a real microphone and speaker.
"""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.chromium import chromium
from benchmarks.clips import load_recordings
from benchmarks.own_link import summary
from benchmarks.report import report
from benchmarks.scratch_house import scratch_house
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
    noise = np.random.default_rng(0)
    times = []
    async with scratch_house({}) as house, chromium() as browser:
        await house.invitation(ROOM)  # this waits for the hub
        await house.settle()
        with HubClient(load_config(house.config)) as hub:
            link = (await asyncio.to_thread(hub.sign_in_link))["link"]
        page = await browser.new_page()
        await page.goto(link, wait_until="commit")
        await page.locator("#talk").wait_for()
        await page.evaluate(_IN_THE_PAGE, ROOM)
        for clip in clips:
            wave = np.concatenate(
                [silence(AFTER_THE_CHIME_S), clip.wave, silence(NO_REPLY_AFTER_S)]
            )
            wave += noise.normal(0, NOISE, len(wave))
            ends_s = AFTER_THE_CHIME_S + clip.speech.stop / RATE
            times.append(await page.evaluate("(a) => timeReply(...a)", [wave.tolist(), ends_s]))
    return summary(times)
