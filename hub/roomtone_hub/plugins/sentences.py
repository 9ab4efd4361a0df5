"""The sentences that reach a plug-in with no LLM: its examples, word for word."""

from collections.abc import Iterator, Mapping

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.skill import RUN, Skill, step_for
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import RAN_OUT, Found, MatchAttempt, Reader
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.plan import Completeness, Step, family_of


class PluginSentences(Skill):
    """It comes last among the skills, so no example can take a sentence from the house."""

    id = family_of(RUN)

    def __init__(self, language: Language, registry: Registry) -> None:
        super().__init__(language)
        self._registry = registry
        self._known: tuple[list[Skill], dict[tuple[str, ...], str | None]] = ([], {})

    def readers(self) -> Mapping[str, Reader]:
        return {"example": self._read_example}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        return step_for(self._registry[dict(step.slots)["example"]], {}), Completeness.COULD_GO_ON

    def has_owners_phrase(self, text: str) -> bool:
        return bool(self._examples().get(self._words(text)))

    def _read_example(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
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
        plugins = (one for one in self._registry if one.is_plugin)
        skills = [one for one in plugins if not one.json_schema().get("required")]
        if self._known[0] != skills:  # a tool's schema is known once its server has answered
            whole: dict[tuple[str, ...], str | None] = {}
            for one in skills:
                whole = dict.fromkeys(map(self._words, one.examples), one.id) | whole
            starts = (words[:count] for words in whole for count in range(1, len(words)))
            self._known = (skills, dict.fromkeys(starts) | whole)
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
