"""One exchange, from an opened microphone to the end of the reply. It is one task to cancel."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from functools import partial

from roomtone_hub.actions.reply import Reply
from roomtone_hub.assistant.brain import Draft
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.languages import InLanguage
from roomtone_hub.speech.engines import Vad
from roomtone_hub.speech.synthesis import Speech
from roomtone_hub.speech.transcription_queue import TranscriptionQueue
from roomtone_hub.speech.voices import Voices
from roomtone_hub.store.traces import Trace, TurnOutcome
from roomtone_hub.support.errors import SpeechFailed
from roomtone_hub.turn import words
from roomtone_hub.turn.early_transcripts import Attention
from roomtone_hub.turn.kept_audio import KeptAudio
from roomtone_hub.turn.listener import Listener, ListeningFailed
from roomtone_hub.turn.options import Understanding
from roomtone_hub.turn.patience import Patience
from roomtone_hub.turn.responder import Responder
from roomtone_hub.turn.room_arbiter import Hearing, RoomArbiter
from roomtone_hub.turn.satellite import Afterwards, Cause, Line, Microphone, Satellite
from roomtone_hub.turn.speaker_lock import OwnSpeechFilter, SpeakerLock
from roomtone_hub.turn.streamed_reply import StreamedReply
from roomtone_hub.turn.talker import Talker, Talkers
from roomtone_hub.turn.wake_check import wake_word_was_said
from roomtone_hub.understanding.plan import Completeness, Plan
from roomtone_models.audio import Audio

log = logging.getLogger(__name__)

# A person stands out this far from a TV's loud moments, or from a room that is mostly quiet.
OVER_A_TV_DB = 8
OVER_QUIET_DB = 30
REACTION_S = 0.5


class _Dropped(Exception):
    """The turn ends quietly; the message says why."""


@dataclass(frozen=True)
class TurnContext:
    """What the turns of all rooms share."""

    responder: Responder
    transcription: TranscriptionQueue
    voices: Voices
    kept_audio: KeptAudio | None = None
    arbiter: RoomArbiter = field(default_factory=RoomArbiter)
    own_speech: OwnSpeechFilter = field(default_factory=OwnSpeechFilter)
    patience: dict[str, Patience] = field(default_factory=dict)  # by room
    # The first three are each language's own. Every context has all of them here.
    by_language: dict[str, "TurnContext"] = field(default_factory=dict)
    talkers: Talkers | None = None

    def of(self, asker: Asker) -> "TurnContext":
        return self.by_language.get(self.responder.language_of(asker), self)

    def speech_for(self, text: str, room: str) -> Speech:
        if isinstance(text, InLanguage):
            return self.by_language.get(text.code, self).voices.usual
        return self.of(Asker(room)).voices.usual


class Turn:
    def __init__(
        self,
        satellite: Satellite,
        microphone: Microphone,
        speaker_lock: SpeakerLock,
        vad: Vad,
        context: TurnContext,
    ) -> None:
        self._satellite, self._microphone = satellite, microphone
        self._speaker_lock, self._contexts = speaker_lock, context
        someone = Asker(satellite.room)
        context = context.of(someone)
        responder = context.responder
        self._is_called = microphone.cause not in (Cause.VOICE, Cause.FOLLOW_UP)
        has_asked = responder.assistant.handover.has_asked(someone.place)
        self._answers_us = has_asked and microphone.cause is Cause.FOLLOW_UP
        expected = responder.dialogue.last_told(someone.place) if self._answers_us else None
        self._talker = Talker(context.talkers, satellite.room, expected)
        self._decided_for: Asker | None = None
        self._patience = context.patience.setdefault(satellite.room, Patience())
        self._listener = Listener(
            microphone,
            vad,
            *self._ears(),
            self._anticipate,
            extra_ms=self._patience.extra_ms,
            attention=Attention(self._talker, self._ears),
        )
        self._draft: Draft | None = None
        self._drafted_for = someone
        self._clock = asyncio.get_running_loop().time
        self._opened_at = self._speech_ended_at = self._clock()
        self.listening = True
        self._talked_over = speaker_lock.playing
        self._trace = Trace(responder.now(), satellite.room, source=microphone.cause)

    @property
    def _asker(self) -> Asker:
        return self._decided_for or self._talker.asker

    @property
    def _context(self) -> TurnContext:
        """That of the talker's language, which may turn out to be another as they talk."""
        asker = self._decided_for or self._contexts.responder.dialogue.answering(self._asker)
        return self._contexts.of(asker)

    @property
    def _responder(self) -> Responder:
        return self._context.responder

    def _ears(self) -> tuple[TranscriptionQueue, Understanding]:
        responder = self._responder
        mind = Understanding(self._plan, responder.is_risky, responder.sound_search)
        return self._context.transcription, mind

    async def run(self) -> None:
        try:
            await self._check_wake()
            plan = await self._listen()
            await self._speaker_lock.take()
            self.listening = False
            if self._microphone.cause is Cause.VOICE and not plan.steps:
                # Nobody said the wake word, so these words get no apology and are not kept.
                raise _Dropped("the words ended the reply, but were no command")
            self._satellite.stop_listening(self._microphone, plan.text)
            await self._answer(plan)
        except _Dropped as why:
            self._trace.outcome, self._trace.reason = TurnOutcome.IGNORED, str(why)
        except (ListeningFailed, SpeechFailed) as why:
            log.warning("%s: the turn ended because %s", self._satellite.room, why)
            self._trace.outcome, self._trace.reason = TurnOutcome.FAILED, str(why)
        except Exception:
            log.exception("%s: the turn failed", self._satellite.room)
            self._trace.outcome, self._trace.reason = (
                TurnOutcome.FAILED,
                "a fault; see the hub's log",
            )
            await self._apologise()
        finally:
            # A turn's parts refer to each other, so its audio would wait for a full collection.
            self._talker.close()
            self._listener.utterance.forget_audio()
            self._microphone.frames.clear()
            self._drop_draft()
            self._satellite.stop_listening(self._microphone, "")
            if self._speaker_lock.holder is asyncio.current_task():
                self._satellite.end_turn()
            else:
                self._satellite.resume()
            self._responder.finish(self._asker, self._trace)

    async def _answer(self, plan: Plan) -> None:
        events = self._responder.answer(
            plan, self._asker, self._trace, draft=self._draft, may_recall=self._is_called
        )
        # With no speaker it shows the text, or has it spoken elsewhere, and so needs all of it.
        if self._satellite.has_speaker and self._responder.assistant.takes(plan):
            streamed = StreamedReply(self._speech, self._speaker_lock, self._trace, self._mark)
            await streamed.tell(events, self._speech_ended_at)
            return
        *_, reply = [event async for event in events]
        assert isinstance(reply, Reply)
        self._mark("acted", self._clock())
        if reply.text:
            await self._speak(reply)

    def _plan(self, text: str, *, freely: bool) -> Plan:
        """Guesses and the assistant are only for someone who asked to be listened to."""
        may_guess = freely and self._is_called
        may_chat = may_guess or (freely and self._answers_us)
        return self._responder.plan(text, self._asker, may_guess, may_chat)

    def _anticipate(self, question: Plan) -> None:
        if self._draft and (self._draft.text, self._drafted_for) == (question.text, self._asker):
            return
        self._drop_draft()
        may_be_whole = question.completeness is not Completeness.UNFINISHED
        if (may_be_whole or question.text.endswith("?")) and self._is_addressed():
            self._drafted_for = asker = self._asker
            self._draft = self._responder.assistant.anticipate(question.text, asker)

    def _drop_draft(self) -> None:
        if self._draft:
            self._draft.discard()
            self._draft = None

    def _is_addressed(self) -> bool:
        """Without the wake word, an answer to the assistant's question might be the TV's."""
        return not self._answers_us or self._is_clearly_a_person()

    @property
    def _speech(self) -> Speech:
        return self._context.voices.speech(self._responder.assistant.voice_for(self._asker))

    async def _check_wake(self) -> None:
        microphone, context = self._microphone, self._context
        if microphone.wake_word and context.own_speech.mention(microphone.wake_word):
            raise _Dropped("the wake word was in one of our own replies")
        if microphone.cause is Cause.DOUBTFUL_WAKE:
            if not await wake_word_was_said(microphone, context.transcription):
                raise _Dropped("it was not the wake word")
            self._satellite.confirm_wake(microphone)
        if microphone.cause is not Cause.VOICE:
            await self._speaker_lock.take()

    async def _listen(self) -> Plan:
        arbiter, room = self._context.arbiter, self._satellite.room
        utterance = self._listener.utterance
        entry = Hearing(self._satellite, room, self._microphone, utterance, self._opened_at)
        with arbiter.entered(entry):
            began = partial(self._satellite.speech_began, self._microphone)
            heard = await self._listener.listen(on_speech=began, on_guess=self._prepare_reply)
            if self._is_called and (kept := self._context.kept_audio):
                text = heard.plan.text if heard and heard.plan else ""
                kept.keep(room, self._trace.started_at, utterance, text)
            if not heard or not heard.plan:
                if self._is_talking_over_us():
                    await self._speaker_lock.take()
                raise _Dropped("no words were said")
            self._speech_ended_at = self._listener.speech_ended_at(heard)
            self._mark("guessed", heard.started_at)
            self._mark("transcribed", heard.transcribed_at)
            self._mark("planned", heard.planned_at)
            plan = heard.plan
            if (ring := self._talked_over) and ring.rings:
                if heard.may_be_stop and self._is_clearly_a_person():
                    plan = self._plan(words.stop_word(self._speech.language), freely=False)
                ring.noticed |= plan.only_stops and self._may_answer(ring)
            if self._microphone.cause is Cause.VOICE:
                self._check_that_it_is_for_us(plan)
            if plan.is_chat and not self._is_addressed():
                raise _Dropped("the words may have been the TV's")
            stops_us = self._talked_over and plan.only_stops  # no other room can do that
            if not stops_us and (other_room := await arbiter.better_placed(entry, plan)):
                raise _Dropped(f"it was heard better in the {other_room}")
        self._patience.note(plan, self._speech_ended_at)
        self._settle_on(plan)
        self._mark("decided", self._clock())
        return plan

    def _settle_on(self, plan: Plan) -> None:
        """The turn is theirs for whom the plan was made, whatever is heard after it."""
        self._decided_for = (plan.steps and plan.steps[0].asker) or self._asker
        if self._drafted_for != self._asker:
            self._drop_draft()
        if plan.continues:
            self._talker.offer_for_enrolment(self._listener.utterance)

    def _check_that_it_is_for_us(self, plan: Plan) -> None:
        if not self._talked_over:
            if not plan.continues and not plan.only_stops:
                raise _Dropped("the words after the reply did not amend it")
        elif not plan.only_stops and self._context.own_speech.explain(plan.text):
            raise _Dropped("it was our own voice")
        elif not plan.steps and not self._listener.is_louder_than_the_room():
            raise _Dropped("the words were no command, and may have been the TV's")

    def _is_talking_over_us(self) -> bool:
        """Speech that went on after the reply paused is a person's, even with no words made out."""
        line, utterance = self._talked_over, self._listener.utterance
        if self._microphone.cause is not Cause.VOICE or not line or line.rings:
            return False
        if any(other is not line for other in self._context.own_speech.lines):
            return False  # it may be the reply next door
        speech = None if self._microphone.abandoned else utterance.speech()
        goes_on = speech and utterance.is_surely_speech(speech, after_wake_word=True)
        return bool(goes_on) and utterance.over_room_db() >= OVER_A_TV_DB

    def _may_answer(self, ring: Line) -> bool:
        """After the wake word, "stop" may be meant for music, if the ring had hardly begun."""
        return self._microphone.cause is Cause.VOICE or (ring.played_s or 0) >= REACTION_S

    def _is_clearly_a_person(self) -> bool:
        utterance, noise_db = self._listener.utterance, self._microphone.noise_db
        over_quiet = noise_db is None or utterance.loudest_word_db() - noise_db >= OVER_QUIET_DB
        return over_quiet or utterance.over_room_db() >= OVER_A_TV_DB

    def _prepare_reply(self, guess: Plan) -> None:
        if not guess.is_chat:
            self._drop_draft()
            self._speech.prepare(self._responder.foresee(guess))

    async def _speak(self, reply: Reply) -> None:
        afterwards = Afterwards.LINGER if reply.amendable else None
        line = Line(reply.text, True, Afterwards.LISTEN if reply.asks else afterwards)
        outcome, self._trace.outcome = self._trace.outcome, TurnOutcome.INTERRUPTED
        if await self._speaker_lock.play(line, self._timed_speech(reply.text)):
            self._trace.outcome = outcome

    async def _apologise(self) -> None:
        if self._speaker_lock.holder is asyncio.current_task():
            self._satellite.stop_listening(self._microphone, "")
            with suppress(SpeechFailed):
                failed = self._speech.language.wording.say("failed")
                await self._speaker_lock.play(Line(failed), self._timed_speech(failed))

    async def _timed_speech(self, text: str) -> AsyncGenerator[Audio]:
        async with aclosing(self._speech.stream(text)) as clauses:
            async for audio in clauses:
                self._mark("speaking", self._clock())
                yield audio

    def _mark(self, stage: str, moment: float) -> None:
        self._trace.timings_ms.setdefault(stage, round(1000 * (moment - self._speech_ended_at)))
