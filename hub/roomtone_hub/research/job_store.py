"""The jobs' folders. The hub names every file in them; a model never does."""

import asyncio
import logging
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from roomtone_hub.language.language import Language
from roomtone_hub.research.job import Job, research_wording
from roomtone_hub.store.private_files import write_private
from roomtone_hub.store.trash import TRASH, move_to_trash
from roomtone_hub.support.errors import StartupError

log = logging.getLogger(__name__)

Result = TypeVar("Result")

FOLDER, STATE_FILE, REPORT, SUMMARY = "research", "job.json", "report.md", "summary.md"


class NotStored(Exception):
    """The message can be spoken."""


class JobStore:
    def __init__(self, data_dir: Path, language: Language) -> None:
        self._wording = research_wording(language)
        self._data_dir, self.folder = data_dir, data_dir / FOLDER
        # One thread, so that a write whose task was cancelled cannot land after a later one.
        self._disk = ThreadPoolExecutor(1, "research")
        self.damaged: list[Path] = []

    async def load(self) -> list[Job]:
        """Return the oldest first. A damaged one is left as it is."""
        return await asyncio.to_thread(self._load)

    async def save(self, job: Job) -> None:
        await self.write(job, STATE_FILE, job.model_dump_json())

    async def write(self, job: Job, name: str, text: str) -> None:
        def write() -> None:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            write_private(self.folder / job.id / name, text.encode(errors="replace"))

        await self._on_disk(write)

    async def read(self, job: Job, name: str) -> str:
        def read() -> str:
            path = self.folder / job.id / name
            return path.read_text("utf-8-sig", "replace") if path.exists() else ""

        return await self._on_disk(read)

    async def discard(self, job: Job) -> Path:
        """Return where it lies in the trash."""
        return await self._on_disk(partial(move_to_trash, self._data_dir, self.folder / job.id))

    async def bring_back(self, job: Job, trashed: Path) -> None:
        await self._on_disk(partial(trashed.rename, self.folder / job.id))

    async def in_trash(self) -> list[Job]:
        return list((await self._on_disk(self._trashed)).values())

    async def erase_from_trash(self, person: str) -> None:
        def erase() -> None:
            for folder, job in self._trashed().items():
                if job.person == person:
                    shutil.rmtree(folder)

        await self._on_disk(erase)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._disk.shutdown)

    async def _on_disk(self, work: Callable[[], Result]) -> Result:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._disk, work)
        except (OSError, StartupError) as error:
            log.error("Research cannot use %s: %s", self.folder, error)
            raise NotStored(self._wording.phrase("no_disk")) from error

    def _trashed(self) -> dict[Path, Job]:
        jobs = {}
        for path in sorted((self._data_dir / TRASH / FOLDER).rglob(STATE_FILE)):
            with suppress(ValidationError):
                jobs[path.parent] = Job.model_validate_json(path.read_bytes())
        return jobs

    def _load(self) -> list[Job]:
        jobs = []
        for path in self.folder.glob(f"*/{STATE_FILE}"):
            try:
                jobs.append(job := Job.model_validate_json(path.read_bytes()))
                job.id = path.parent.name
            except (OSError, ValidationError):
                log.warning("%s is damaged, so that research job is left out", path)
                self.damaged.append(path)
        return sorted(jobs, key=lambda job: job.asked_at)
