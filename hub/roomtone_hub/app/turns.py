"""What the turns of all rooms share, with a recogniser and a voice for each language."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager

from roomtone_hub.app.intents.sentences import sentences_of
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.house import House
from roomtone_hub.speech.engines import Engines
from roomtone_hub.speech.synthesis import Speech
from roomtone_hub.speech.transcription_queue import TranscriptionQueue
from roomtone_hub.speech.voices import Voices
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.kept_audio import KeptAudio
from roomtone_hub.turn.responder import Responder
from roomtone_hub.turn.room_arbiter import RoomArbiter
from roomtone_hub.turn.speaker_lock import OwnSpeechFilter
from roomtone_hub.turn.talker import Talkers
from roomtone_hub.turn.turn import TurnContext


@asynccontextmanager
async def taking_turns(
    responder: Responder, engines: Engines, kept: KeptAudio, talkers: Talkers
) -> AsyncIterator[TurnContext]:
    """Yield that of the house's language."""
    queue = TranscriptionQueue(engines.transcriber, engines.transcriptions_at_once)
    arbiter, own_speech, each = RoomArbiter(), OwnSpeechFilter(), dict[str, TurnContext]()
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        for code, one in ({responder.language.code: responder} | responder.by_language).items():
            own = engines.of(code)
            speech = await enter(aclosing(Speech(own.voice, one.language, cache=own.speech_cache)))
            voices = await enter(aclosing(Voices(speech, own.load_voice)))
            hearing = queue.using(own.transcriber)
            each[code] = TurnContext(
                one, hearing, voices, kept, arbiter, own_speech, by_language=each, talkers=talkers
            )
        yield each[responder.language.code]


@asynccontextmanager
async def warming_up(turns: TurnContext, house: House, has_models: bool) -> AsyncIterator[None]:
    """Do in the background what would slow the first turns down, in the rooms' languages."""
    spoken = {}
    for asker in map(Asker, house.rooms or [""]):
        ours = turns.of(asker)
        ours.voices.speech(ours.responder.assistant.voice_for(asker))  # that voice starts to load
        spoken[ours.responder.language] = ours
    async with aclosing(Tasks()) as chores:
        for ours in spoken.values():
            if has_models:  # a hub with none leaves this until it is needed
                chores.start(_prepare_to_understand(ours.responder))
            likeliest = ours.responder.common_replies()
            chores.start(ours.voices.usual.cache_ahead(likeliest, turns.arbiter.nobody_listening))
        yield


async def _prepare_to_understand(responder: Responder) -> None:
    """In turn, as they share one interpreter, and the first request may wait for the sentences."""
    await asyncio.to_thread(sentences_of, responder.language)
    await asyncio.to_thread(responder.sound_search.prepare)
