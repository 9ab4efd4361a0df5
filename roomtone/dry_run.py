"""What the hub would make of some words or of a recording, worked out without a hub."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from roomtone.client import Json
from roomtone.errors import BadLine, Failure
from roomtone_hub.app.calendars import read_once
from roomtone_hub.app.responder import build_responder, dry_services
from roomtone_hub.app.services import Services
from roomtone_hub.config import Config
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.house import House
from roomtone_hub.home.languages import language_of
from roomtone_hub.language.language import load_language
from roomtone_hub.plugins.running import add_for_dry_run
from roomtone_hub.understanding.confirmation import is_to_be_confirmed
from roomtone_hub.understanding.plan import Completeness, Plan
from roomtone_hub.web.asking import checked_room
from roomtone_models.embeddings import embedder_if_possible

if TYPE_CHECKING:
    from roomtone_hub.turn.recording import Ending

LONGEST_RECORDING_S = 40


class DryRun:
    def __init__(self, config: Config, room: str, now: datetime) -> None:
        self._config, self._house = config, House.from_config(config)
        services = asyncio.run(self._services(room, now))
        try:
            self._room = checked_room(room, self._house.rooms)
        except ValueError as error:
            raise Failure(f"--room: {error}") from None
        self._responder = build_responder(services, embedder_if_possible(services.language.code))

    async def _services(self, room: str, now: datetime) -> Services:
        """In the room's language."""
        config, code = self._config, language_of(self._config, Asker(room))
        language = load_language(config.language)
        services = await dry_services(config, language, self._house, lambda: now)
        await asyncio.gather(*map(read_once, services.calendars))
        await asyncio.to_thread(add_for_dry_run, config, language, services.registry, self._house)
        return services if code == config.language else services.in_language(load_language(code))

    def plan(self, text: str, *, freely: bool = True) -> Plan:
        return self._responder.plan(text, self._room, freely)

    def is_settled(self, plan: Plan) -> bool:
        """There were words, and no doubt about what they were."""
        return bool(plan.text) and not is_to_be_confirmed(plan)

    def answer(self, plan: Plan) -> Json:
        reply = self._responder.foresee(plan) if plan.text else ""
        return {"text": plan.text, "reply": reply, "steps": [one.as_json() for one in plan.steps]}

    @contextmanager
    def hearing(
        self, on_end: Callable[["Ending"], None] = lambda ending: None
    ) -> Iterator[Callable[[str], Plan]]:
        """Yield a function that plans the recording at a path."""
        # These are slow to import.
        from roomtone_hub.speech.local_engines import LocalTranscriber
        from roomtone_hub.speech.remote_engines import RemoteTranscriber
        from roomtone_hub.speech.transcription_queue import TranscriptionQueue
        from roomtone_hub.turn.listener import ListeningFailed
        from roomtone_hub.turn.options import Understanding
        from roomtone_hub.turn.recording import hear_recording
        from roomtone_models.audio_file import AudioFileError, read_audio
        from roomtone_models.vad import SileroVad

        config, responder = self._config, self._responder
        code, hint = responder.language.code, [*responder.vocabulary(), *self._house.names()]
        local = LocalTranscriber(config, list).in_language(code, hint.copy)
        transcriber = RemoteTranscriber(config.speech_to_text.servers, local, code)
        queue, vad = TranscriptionQueue(transcriber), SileroVad()
        mind = Understanding(self.plan, responder.is_risky, responder.sound_search)

        def hear(path: str) -> Plan:
            try:
                samples = read_audio(Path(path), LONGEST_RECORDING_S).samples
                plan, ending = runner.run(hear_recording(samples, vad, queue, mind))
            except AudioFileError as error:
                raise BadLine(error) from None
            except ListeningFailed as why:
                raise BadLine(f"{path}: {why}. Cut it down to one command.") from None
            on_end(ending)
            return plan or Plan("", self._room, (), Completeness.CLOSED, "none", "no words")

        with asyncio.Runner() as runner:
            try:
                yield hear
            finally:
                runner.run(transcriber.aclose())
