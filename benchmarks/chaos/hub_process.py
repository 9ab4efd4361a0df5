"""The whole hub, on toy speech. Once it is ready, it keeps printing its tasks and its rooms."""

import asyncio
import json
import sys
import threading
import time
from pathlib import Path

from benchmarks.chaos import toy_speech
from roomtone.logs import start_logging
from roomtone_hub.app.supervisor import Supervisor
from roomtone_hub.speech.engines import Engines
from roomtone_models.wake_word import OpenWakeWord

COUNT_EVERY_S = 0.2


async def main(config: Path) -> None:
    engines = Engines(
        toy_speech.Transcriber(),
        toy_speech.Voice(),
        toy_speech.Vad,
        new_wake_word=lambda: OpenWakeWord("hey_jarvis"),  # no satellite here asks for it
        transcriptions_at_once=4,
    )
    async with Supervisor.running(config, engines) as supervisor:
        while True:
            rooms = [room.name for room in supervisor.hub.config.room]
            print(json.dumps({"tasks": len(asyncio.all_tasks()), "rooms": rooms}), flush=True)
            await asyncio.sleep(COUNT_EVERY_S)


if __name__ == "__main__":
    time.sleep = threading.Event().wait  # type: ignore[assignment]  # libfaketime breaks the real one
    start_logging()
    asyncio.run(main(Path(sys.argv[1])))
