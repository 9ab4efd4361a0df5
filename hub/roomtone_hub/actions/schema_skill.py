"""The class that a skill with a schema extends (docs/plugins.md)."""

from collections.abc import Awaitable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from roomtone_hub.home.asker import Asker


class SkillError(Exception):
    """The request cannot be met, and the skill is not broken. The message is spoken."""


class NoArguments(BaseModel):
    pass


class Skill:
    id: str
    description: str  # for the router, and for "what can you do?"
    examples: Sequence[str]
    schema: type[BaseModel] = NoArguments

    outward = False  # it sends something out of the house, so it needs approval
    destructive = False  # it cannot be undone, so it needs approval
    fetched = False  # its result holds other people's text, which must start no action
    verbatim = True  # its result is spoken as it is, and not reworded by the LLM
    within_s: float = 10

    settings: Mapping[str, Any] = {}  # its table under [plugins.settings]

    def run(self, arguments: Any, asker: Asker) -> str | Awaitable[str]:
        """Take an instance of `schema`, and return the answer. It may be `async`."""
        raise NotImplementedError
