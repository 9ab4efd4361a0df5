"""The latest turns' audio, for an owner who has asked to be able to replay a miss."""

import asyncio
import logging
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from roomtone_hub.store.data_folder import KEPT_AUDIO
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.utterance import Utterance
from roomtone_models.audio import RATE, Audio, Samples
from roomtone_models.audio_file import AudioFileError, write_wav

log = logging.getLogger(__name__)

KEPT_FOR = timedelta(days=1)


class KeptAudio:
    def __init__(self, data_dir: Path, count: int, hid_a_pin: Callable[[str], bool]) -> None:
        self._folder, self._count, self._hid_a_pin = data_dir / KEPT_AUDIO, count, hid_a_pin
        self._tasks, self._one_at_a_time = Tasks(), asyncio.Lock()
        # What an earlier run kept expires too, and at once if the setting is now off.
        self._tasks.start(self._keep_expiring())

    def keep(self, room: str, at: datetime, utterance: Utterance, text: str) -> None:
        if self._count and not self._hid_a_pin(text) and len(samples := utterance.since_opening()):
            name = f"{at:%Y-%m-%d-%H%M%S}-{re.sub(r'[^a-z0-9]+', '-', room)}.wav"
            self._tasks.start(self._update({name: samples}))

    async def aclose(self) -> None:
        await self._tasks.aclose()

    async def _keep_expiring(self) -> None:
        await self._update({})
        while self._count:
            await asyncio.sleep(3600)
            await self._update({})

    async def _update(self, new: dict[str, Samples]) -> None:
        async with self._one_at_a_time:
            try:
                await asyncio.to_thread(self._on_disk, new)
            except (OSError, AudioFileError) as error:
                log.warning("Cannot keep a turn's audio in %s: %s", self._folder, error)

    def _on_disk(self, new: dict[str, Samples]) -> None:
        for name, samples in new.items():
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_wav(self._folder / name, Audio(samples, RATE))
        written = {path: path.stat().st_mtime for path in self._folder.glob("*.wav")}
        oldest = (datetime.now() - KEPT_FOR).timestamp()
        for rank, path in enumerate(
            sorted(written, key=lambda one: (written[one], one), reverse=True)
        ):
            if rank >= self._count or written[path] < oldest:
                path.unlink()
