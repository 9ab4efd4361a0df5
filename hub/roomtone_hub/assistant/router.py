"""Choosing a skill, and filling in its arguments.

The router is shown only what people said. Replies and pictures may hold fetched text, and nothing
that it cannot read can make it act.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import create_model

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.skill import Skill
from roomtone_hub.assistant.sessions import Session
from roomtone_hub.config.assistant import ROUTER
from roomtone_hub.language.language import Wording
from roomtone_hub.llm.llm import Llm, Message

NONE = "none"
SUBJECT_LASTS = timedelta(minutes=5)
MOST_EARLIER = 2
MOST_CHARACTERS = 500  # of an earlier request
MOST_EXAMPLES = 3
MOST_TOKENS = 512  # a model that cannot be kept from thinking needs room for that


class Router:
    def __init__(
        self, llm: Llm, registry: Registry, now: Callable[[], datetime], wording: Wording
    ) -> None:
        self._wording = wording
        self._llm, self._registry, self._now = llm, registry, now

    def standing_orders(self) -> str:
        lines = (
            self._wording.phrase(
                "skill",
                id=one.id,
                description=one.description,
                examples="; ".join(one.examples[:MOST_EXAMPLES]),
            )
            for one in self._registry.routable().values()
        )
        return self._wording.phrase("router", skills="\n".join(lines))

    async def choose(self, text: str, session: Session) -> Skill | None:
        """It changes nothing, so it may be given a guess. Raises `LlmFailed`."""
        ids = tuple(self._registry.routable())
        if not ids or not self._llm.has(ROUTER):
            return None
        choices: Any = Literal.__getitem__((NONE, *ids))
        form = create_model("Choice", skill=(choices, ...))
        messages = self._messages(self.standing_orders(), text, session)
        choice = await self._llm.fill(ROUTER, form, messages, max_tokens=MOST_TOKENS)
        return self._registry.get(choice.model_dump()["skill"])

    async def arguments(self, skill: Skill, text: str, session: Session) -> dict[str, Any]:
        """They have passed the skill's own schema. Raises `LlmFailed`."""
        schema = skill.json_schema()
        if skill.off or not schema.get("properties"):
            return {}

        async def checked(arguments: dict[str, Any]) -> dict[str, Any]:
            await skill.check(arguments)
            return arguments

        orders = self._wording.phrase("filler", id=skill.id, description=skill.description)
        orders += "\n" + self._wording.phrase("now", now=self._now())
        messages = self._messages(orders, text, session, skill)
        return await self._llm.fill_in(ROUTER, schema, checked, messages, max_tokens=MOST_TOKENS)

    def _messages(
        self, orders: str, text: str, session: Session, chosen: Skill | None = None
    ) -> list[Message]:
        since = self._now() - SUBJECT_LASTS
        earlier = [one for one in session.for_the_llm[-MOST_EARLIER:] if one.at >= since]
        lines = [
            self._wording.phrase("earlier", said=one.said[:MOST_CHARACTERS]) for one in earlier
        ]
        if earlier and (last := self._registry.routable().get(earlier[-1].skill)):
            # A server names its tool's arguments, so they must not sway the choice of another.
            is_foreign = last.is_plugin and last.fetched and last is not chosen
            arguments = "{}" if is_foreign else earlier[-1].arguments
            lines.append(self._wording.phrase("subject", skill=last.id, arguments=arguments))
        lines.append(self._wording.phrase("last", text=text))
        return [
            {"role": "system", "content": orders},
            {"role": "user", "content": "\n".join(lines)},
        ]
