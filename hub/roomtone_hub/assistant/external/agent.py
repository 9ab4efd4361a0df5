"""An agent may act on what it is sent. So it is sent each request once, and nobody else is."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial
from urllib.parse import quote

from roomtone_hub.assistant.clauses import in_clauses
from roomtone_hub.assistant.external.adapter import adapter_agent
from roomtone_hub.assistant.external.mcp_tool import mcp_agent
from roomtone_hub.assistant.external.request import AgentRequest, Ask
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config.assistant import OPENCLAW_URL, Agent, Model
from roomtone_hub.home.asker import VOICE, Asker
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.llm.endpoint import Endpoint, LlmFailed, Message, new_client
from roomtone_hub.support.health import Status

log = logging.getLogger(__name__)


class ExternalAgent:
    def __init__(self, kind: str, ask: Ask, language: Language) -> None:
        self._kind, self._ask, self._language = kind, ask, language
        self._failure: str | None = None

    @classmethod
    @asynccontextmanager
    async def running(cls, settings: Agent, language: Language) -> AsyncIterator["ExternalAgent"]:
        chat_agent = partial(_chat_agent, assistant_wording(language))
        connect = {"mcp": mcp_agent, "adapter": adapter_agent}.get(settings.kind, chat_agent)
        async with connect(settings) as ask:
            yield cls(settings.kind, ask, language)

    def status(self) -> Status:
        detail = f"failed: {self._failure}" if self._failure else "is the brain"
        return Status("Outside agent", not self._failure, f"The {self._kind} agent {detail}.")

    async def reply(self, text: str, asker: Asker) -> AsyncGenerator[str]:
        request = AgentRequest(text, asker.room, _session_name(asker), asker.channel == VOICE)
        try:
            async with aclosing(self._ask(request)) as pieces:
                async for clause in in_clauses(pieces, self._language):
                    yield clause
        except LlmFailed as why:
            if self._failure != str(why):
                log.warning("The %s agent failed: %s", self._kind, why)
            self._failure = str(why)
            raise
        except BaseException:
            request.cancelled.set()
            raise
        self._failure = None


@asynccontextmanager
async def _chat_agent(wording: Wording, settings: Agent) -> AsyncIterator[Ask]:
    """OpenClaw starts a new session at each request, unless `user` names one."""
    name = settings.model or "openclaw/default"
    model = Model(url=settings.url or OPENCLAW_URL, name=name, key=settings.key)
    async with await asyncio.to_thread(new_client) as client:
        endpoint = Endpoint(model, client)

        def ask(request: AgentRequest) -> AsyncGenerator[str]:
            messages: list[Message] = [{"role": "user", "content": request.text}]
            if request.room:
                where = wording.phrase("heard_in" if request.spoken else "room", room=request.room)
                messages.insert(0, {"role": "system", "content": where})
            return endpoint.once(messages, {"user": request.session}, settings.timeout_seconds)

        yield ask


def _session_name(asker: Asker) -> str:
    parts = ["room", asker.place] if asker.is_in_a_room else asker.place.split("\t")
    return ":".join(quote(part, safe="") for part in ["roomtone", *parts])
