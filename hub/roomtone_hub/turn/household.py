"""What the turns of all rooms share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from roomtone_hub.actions.reply import Reply
from roomtone_hub.app.responder import Responder
from roomtone_hub.assistant.assistant import Assistant
from roomtone_hub.home.asker import Asker
from roomtone_hub.speech.synthesis import Speech
from roomtone_hub.speech.transcription_queue import TranscriptionQueue
from roomtone_hub.speech.voices import Voices
from roomtone_hub.store.traces import Outcome, Trace, Traces
from roomtone_hub.turn.room_arbiter import RoomArbiter
from roomtone_hub.turn.speaker_lock import OwnSpeechFilter
from roomtone_hub.understanding.plan import Plan


@dataclass(frozen=True)
class Household:
    responder: Responder
    transcription: TranscriptionQueue
    speech: Speech
    traces: Traces
    now: Callable[[], datetime]
    assistant: Assistant
    voices: Voices
    contest: RoomArbiter = field(default_factory=RoomArbiter)
    airwaves: OwnSpeechFilter = field(default_factory=OwnSpeechFilter)
    after_turn: list[Callable[[Asker, Trace], None]] = field(default_factory=list)  # quick ones
    # Each is given who asked for something that was answered elsewhere, and what to tell them.
    after_verdict: list[Callable[[Asker, str], None]] = field(default_factory=list)

    def speech_for(self, asker: Asker) -> Speech:
        return self.voices.speech(self.assistant.voice_for(asker))

    def finish(self, asker: Asker, trace: Trace) -> None:
        """Every turn ends here, spoken or typed, even one that is being cancelled."""
        self.traces.add_soon(trace, self.assistant.turn_finished(asker, trace))
        for listener in self.after_turn:
            listener(asker, trace)

    async def carry_out(self, plan: Plan, trace: Trace, asker: Asker | None = None) -> Reply:
        """An `asker` whose words were no command, or a loose guess, may be answered from memory."""
        trace.text, trace.route, trace.reason = plan.text, plan.route, plan.reason
        trace.steps = [step.as_json() for step in plan.steps]
        is_loose = plan.skips_words
        is_open = is_loose or not plan.steps
        if is_open and asker and (known := await self.assistant.recall(plan.text, asker, is_loose)):
            trace.reply, trace.outcome, trace.route = known, Outcome.DONE, "memory"
            trace.steps = []
            return Reply(known)
        reply = await self.responder.carry_out(plan)
        outcome = Outcome.of(reply.failed, reply.asks) if plan.steps else Outcome.NOT_UNDERSTOOD
        trace.reply, trace.outcome = reply.text, outcome
        return reply

    async def answer_approval(
        self, id_: str, asker: Asker, approve: bool, pin: str = ""
    ) -> Trace | None:
        """Take the owner's answer from a page or a button. None, if no such request is open."""
        approvals = self.responder.approvals
        request = approvals.pending.with_id(id_)
        if not request or not (plan := approvals.answer_by_id(id_, asker, approve, pin)):
            return None
        trace = Trace(self.now(), plan.room, source=asker.channel)
        try:
            await self.carry_out(plan, trace)
        finally:
            self.finish(asker, trace)
        verdict = approvals.verdict_on(request, approve, trace.reply)
        if verdict and request.asker.place != asker.place:
            for listener in self.after_verdict:
                listener(request.asker, verdict)
        return trace
