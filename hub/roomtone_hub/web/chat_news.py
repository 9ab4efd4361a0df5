"""What a chat of the API has yet to hear. The hub cannot call one, so it follows the next reply."""

from roomtone_hub.home.asker import CHAT, MCP, Asker
from roomtone_hub.memory.forgotten import Forgotten
from roomtone_hub.memory.memory import Memory
from roomtone_hub.research.job_queue import JobQueue
from roomtone_hub.store.traces import Origin
from roomtone_hub.turn.responder import Responder

MOST_VERDICTS = 100  # past it, the oldest is not told


class ChatNews:
    def __init__(self, responder: Responder, memory: Memory, research: JobQueue) -> None:
        self._research = research
        self._verdicts: list[tuple[Asker, str]] = []
        responder.after_verdict.append(self._keep)
        memory.on_forget.append(self._forget)

    async def take(self, asker: Asker) -> list[str]:
        verdicts = [text for to, text in self._verdicts if to.place == asker.place]
        self._verdicts = [(to, text) for to, text in self._verdicts if to.place != asker.place]
        return [*verdicts, *await self._research.take_news(asker)]

    def _keep(self, asker: Asker, verdict: str) -> None:
        if asker.channel in (CHAT, MCP):
            self._verdicts = [*self._verdicts, (asker, verdict)][-MOST_VERDICTS:]

    async def _forget(self, forgotten: Forgotten) -> None:
        self._verdicts = [
            (to, text)
            for to, text in self._verdicts
            if not forgotten.takes_all(text, Origin(to.person, given=None))
        ]
