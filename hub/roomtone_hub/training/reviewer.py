"""The LLM that gives its advice on each conversation before the owner sees it."""

from collections.abc import Sequence

from roomtone_hub.config.assistant import TALKER, Model
from roomtone_hub.language.language import Language
from roomtone_hub.llm.llm import Llm, stays_home
from roomtone_hub.training.examples import Advice, Example

REVIEWER = "reviewer"
MOST_CHARACTERS = 8000  # Ollama's context may be 4,096 tokens


def reviewers(models: Sequence[Model], outside_too: bool) -> list[Model]:
    """The chain is cut before it is used, so that no failure falls back to a model outside."""
    allowed = [one for one in models if outside_too or stays_home(one)]
    chosen = [one for one in allowed if REVIEWER in one.roles]
    chosen = chosen or [one for one in allowed if TALKER in one.roles]
    return [one.model_copy(update={"roles": [REVIEWER]}) for one in chosen]


async def advice_on(example: Example, llm: Llm, language: Language) -> Advice:
    transcript = "\n".join(f"{one['role']}: {one['content']}" for one in example.messages)
    messages = [
        {"role": "system", "content": language.wording_of(__file__).phrase("review")},
        {"role": "user", "content": transcript[:MOST_CHARACTERS]},
    ]
    return await llm.fill(REVIEWER, Advice, messages, background=True)
