"""The whole hub, on toy speech. Once it is ready, it keeps printing its tasks and its rooms.

SIGUSR1 has it count its objects.
"""

import asyncio
import gc
import json
import signal
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from benchmarks.chaos import toy_speech
from roomtone.logs import start_logging
from roomtone_hub.app.hub import Hub
from roomtone_hub.app.intents.sentences import sentences_of
from roomtone_hub.app.supervisor import Supervisor
from roomtone_hub.speech import synthesis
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
    # Or the cache of speech, which 150 real replies fill, would grow for 10,000 turns.
    synthesis.CACHE_BYTES //= toy_speech.TIMES_SMALLER
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, _count_objects)
    async with Supervisor.running(config, engines) as supervisor:
        hub = None
        while True:
            if supervisor.hub is not hub:
                await asyncio.to_thread(_warm_up, hub := supervisor.hub)
            rooms = [room.name for room in hub.config.room]
            print(json.dumps({"tasks": len(asyncio.all_tasks()), "rooms": rooms}), flush=True)
            await asyncio.sleep(COUNT_EVERY_S)


def _warm_up(hub: Hub) -> None:
    """As a hub with models does. This one would wait for the first words that it misses."""
    hub.responder.sound_search.prepare()
    sentences_of(hub.language)


def _count_objects() -> None:
    gc.collect()
    by_type = Counter(type(one).__name__ for one in gc.get_objects())
    print(json.dumps({"objects": by_type}), flush=True)


if __name__ == "__main__":
    time.sleep = threading.Event().wait  # type: ignore[assignment]  # libfaketime breaks the real one
    start_logging()
    asyncio.run(main(Path(sys.argv[1])))
