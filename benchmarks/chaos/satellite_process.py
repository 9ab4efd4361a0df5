"""One satellite. It hears each line of its input, and prints what a person there would notice."""

import asyncio
import json
import logging
import sys
from pathlib import Path

from benchmarks.chaos.toy_speech import spoken
from benchmarks.poser import NOISE, Poser
from roomtone.logs import start_logging
from roomtone_satellite.linux.identity import Identity

LOOK_EVERY_S = 0.1
FULL_MUSIC_PEAK = 3000  # both sources play a tone that peaks near 4400, and near 440 when ducked


async def main(pairing: Path) -> None:
    # Rooms that wake together on one word are taken for one person, so each has its own.
    poser = Poser(f"{pairing.stem} jarvis", lambda words: _tell({"words": words}))
    log = logging.getLogger("roomtone_satellite").info
    await asyncio.gather(poser.run(Identity.load(pairing), True, log), _hear(poser), _show(poser))


async def _hear(poser: Poser) -> None:
    lines = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(lines)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
    async for line in lines:
        poser.wake(NOISE, spoken(line.decode().strip()))


async def _show(poser: Poser) -> None:
    shown = None
    while True:
        state = {
            "connected": poser.connected,
            "busy": poser.busy,
            "in_a_call": poser.call.is_open,
            "music": poser.music_peak > 0,
            "full_music": poser.music_peak > FULL_MUSIC_PEAK,
        }
        if state != shown:
            _tell(shown := state)
        await asyncio.sleep(LOOK_EVERY_S)


def _tell(news: object) -> None:
    print(json.dumps(news), flush=True)


if __name__ == "__main__":
    start_logging()
    asyncio.run(main(Path(sys.argv[1])))
