"""Folding a session's older exchanges into its summary, while nobody is waiting for the LLM."""

from contextlib import suppress

from roomtone_hub.assistant.prompts import MOST_RECENT, fitting, summary_messages
from roomtone_hub.assistant.sessions import Session, Sessions
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config.assistant import TALKER
from roomtone_hub.language.language import Language
from roomtone_hub.llm.llm import Llm, LlmFailed
from roomtone_hub.support.tasks import Tasks

LEFT_AS_THEY_ARE = 4
MOST_TOKENS = 250


class Summaries:
    def __init__(self, llm: Llm, sessions: Sessions, tasks: Tasks, language: Language) -> None:
        self._wording = assistant_wording(language)
        self._llm, self._sessions, self._tasks = llm, sessions, tasks
        self._under_way: set[Session] = set()

    def keep_up(self, session: Session) -> None:
        recent = session.recent
        is_full = len(recent) >= MOST_RECENT or len(fitting(recent)) < len(recent)
        if is_full and session not in self._under_way:
            self._under_way.add(session)
            folding = self._tasks.start(self._fold(session))
            folding.add_done_callback(lambda _: self._under_way.discard(session))

    async def _fold(self, session: Session) -> None:
        recent, edition = session.recent, session.edition
        older = recent[: len(recent) - min(LEFT_AS_THEY_ARE, len(fitting(recent)))]
        if not older:
            return
        messages = summary_messages(session.summary, older, self._wording)
        with suppress(LlmFailed):  # it is tried again after the next turn
            summary = await self._llm.complete(
                TALKER, messages, background=True, max_tokens=MOST_TOKENS
            )
            if session.edition == edition:
                session.summary = summary
                session.summary_since = session.summary_since or older[0].at
                for exchange in older:
                    exchange.is_summarised = True
                self._sessions.save(session)
