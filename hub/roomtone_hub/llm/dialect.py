"""The options that one model takes, as learnt from its refusals. Names of models go out of date."""

from collections.abc import Mapping
from typing import Any

EFFORT = "reasoning_effort"  # Ollama, llama.cpp and OpenAI know this
TEMPLATE = "chat_template_kwargs"  # and llama.cpp this
THINKING_TOKENS = 4096  # thoughts count against the limit of a reply


class Dialect:
    def __init__(self, name: str) -> None:
        # gpt-oss cannot stop thinking. Told to, it thinks at length, or gives Ollama no form.
        self._effort = "low" if "gpt-oss" in name.lower() else "none"
        self._limit = "max_tokens"
        self._left_out: set[str] = set()
        self._thinks = self._effort != "none"

    def options(self, wanted: Mapping[str, Any]) -> dict[str, Any]:
        """With as little thinking as the model allows, and room for that."""
        options = {EFFORT: self._effort, TEMPLATE: {"enable_thinking": False}, **wanted}
        if limit := options.pop("max_tokens", None):
            options[self._limit] = limit + THINKING_TOKENS * self._thinks
        return {key: one for key, one in options.items() if key not in self._left_out}

    def note_thinking(self) -> None:
        self._thinks = True

    def note_refusal(self, option: str, sent: Mapping[str, Any]) -> None:
        """OpenAI's reasoning models name what they refuse, one option at a time."""
        if option == "max_tokens":
            self._limit, self._thinks = "max_completion_tokens", True
        elif option == EFFORT and sent.get(EFFORT) == "none":
            self._effort, self._thinks = "low", True
        elif option in (EFFORT, TEMPLATE, "temperature"):
            self._left_out.add(option)
