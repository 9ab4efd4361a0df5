"""Steps for any skill with a schema, and the sentences that reach a plug-in with no LLM."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from roomtone_hub.actions.offered import ARGUMENTS, PLUGGED, Offered
from roomtone_hub.actions.pending import PROPOSED
from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.registry import Listed, Registry
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import RAN_OUT, Found, Reader, Reading, Slot
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.plan import Completeness, Step

NEEDS_APPROVAL = Slot("needs_approval", True)


def step_for(listed: Listed, arguments: Mapping[str, Any]) -> Step:
    slots = (Slot(ARGUMENTS, json.dumps(arguments)), *[NEEDS_APPROVAL] * listed.needs_approval)
    return Step(f"{PLUGGED}.run", (listed.id.replace("_", " "),), name=listed.id, slots=slots)


class Plugged(Offered):
    """It comes last among the skills, so no example can take a sentence from the house."""

    family = PLUGGED

    def __init__(self, language: Language, registry: Registry) -> None:
        super().__init__(__file__, language, registry)
        self._known: tuple[int, dict[tuple[str, ...], str | None]] = (0, {})

    def readers(self) -> Mapping[str, Reader]:
        return {"example": self._read_example}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        listed = self.registry.get(dict(step.slots)["example"])
        assert listed
        return step_for(listed, {}), Completeness.COULD_GO_ON

    def has_owners_phrase(self, text: str) -> bool:
        return bool(self._examples().get(self._words(text)))

    def action_kind(self, step: Step) -> ActionKind:
        if PROPOSED in dict(step.slots):
            return ActionKind.PROPOSED
        return ActionKind.RISKY if NEEDS_APPROVAL in step.slots else ActionKind.CONTROL

    def _read_example(self, reading: Reading, at: int) -> Iterator[Found]:
        examples = self._examples()
        said: tuple[str, ...] = ()
        for end, word in enumerate(reading.words[at:], start=at + 1):
            if (said := (*said, *self._spelled_out(word))) not in examples:
                return
            if id := examples[said]:
                yield Found(end, id)
                if end == len(reading.words):
                    return
        yield Found(RAN_OUT, cost=1)

    def _examples(self) -> dict[tuple[str, ...], str | None]:
        """Each example's words with its skill's id, and each start of one with None."""
        skills = self.registry.list()
        if self._known[0] != len(skills):
            whole: dict[tuple[str, ...], str | None] = {}
            for one in skills:
                if one.apart and not one.json_schema.get("required"):
                    whole = dict.fromkeys(map(self._words, one.examples), one.id) | whole
            starts = (words[:count] for words in whole for count in range(1, len(words)))
            self._known = (len(skills), dict.fromkeys(starts) | whole)
        return self._known[1]

    def _words(self, text: str) -> tuple[str, ...]:
        return tuple(part for word in split_words(text) for part in self._spelled_out(word))

    def _spelled_out(self, word: str) -> list[str]:
        """A transcript may have "what is" for "what's", and "2" for "two"."""
        if word in self.language.ignored:
            return []
        if word.isdecimal() and len(word) <= 3:
            return self.language.numbers.spelled[int(word)].split()
        return str(self.wording.data["contractions"].get(word, word)).split()
