"""People correct themselves: "turn on the kitchen, no, the bedroom lights".

What follows the "no" replaces the latest words of its own kind, and as few others as it can.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from roomtone_hub.language.free_text import as_written, written_words
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.patterns import MatchAttempt
from roomtone_hub.language.templates import Templates
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.meanings import spans
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import CORRECTED, Completeness, Plan

MOST_CORRECTIONS = 3
MOST_ANCHORS = 3
MOST_WORDS_REPLACED = 5

Words = Sequence[str]


def spliced(words: Words, original: str) -> str:
    """Words from here and there as one text. They keep their spelling, and a question its mark."""
    written = [as_written([word]) for word in words]
    pieces = [
        one if split_words(one) == [word] else word
        for one, word in zip(written, words, strict=True)
    ]
    return " ".join(pieces) + "?" * ("?" in original)


class Corrections:
    def __init__(self, language: Language) -> None:
        self._language = language
        data = Wording(__file__, language.code).data
        self._marker = Templates(data, {}).rule("marker")
        self._words = {name: frozenset(text.split()) for name, text in data["words"].items()}
        self._kinds = {word: kind for kind, text in data["kinds"].items() for word in text.split()}

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        if plan.is_whole or plan.continues:
            return plan
        return self._corrected(request.text, rest.referring_to(None)) or plan

    def _corrected(self, text: str, rest: Rest) -> Plan | None:
        """The plan for the corrected words, if they hold a correction that makes sense."""
        words = [word for word in written_words(text) if word not in self._language.ignored]
        first, *repairs = self._split(words)
        if not 0 < len(repairs) <= MOST_CORRECTIONS or not first or not all(repairs):
            return None

        def plan(words: Words) -> Plan:
            return rest(spliced(words, text))

        found = plan(first)
        for repair in repairs:
            # Words that were not understood may hold a condition, which must not be lost.
            began = found.steps or found.completeness is Completeness.UNFINISHED
            if not began or first[-1] in self._words["never_before"]:
                return None
            first, found = self._best(first, repair, plan)
        if not found.steps:
            return None
        completeness = found.completeness.or_later(Completeness.COULD_GO_ON)
        reason = f"{found.reason}, corrected to {found.text!r}"
        return replace(found, text=text, completeness=completeness, route=CORRECTED, reason=reason)

    def _split(self, words: Words) -> list[Words]:
        parts, start = [], 0
        for span in spans(self._marker, MatchAttempt(words)):
            if span.start >= start:
                parts.append(words[start : span.start])
                start = span.stop
        return [*parts, words[start:]]

    def _best(
        self, said: Words, repair: Words, plan: Callable[[Words], Plan]
    ) -> tuple[Words, Plan]:
        tried = []
        for words in self._candidates(said, repair):
            tried.append((words, plan(words)))
            if tried[-1][1].is_whole:
                return tried[-1]
        return next((one for one in tried if one[1].steps), tried[0])

    def _candidates(self, said: Words, repair: Words) -> Iterator[Words]:
        leads = self._words["leads"]
        core = repair[next((at for at, word in enumerate(repair) if word not in leads), 0) :]
        kinds = [self._kind(word) for word in said]
        kind = self._kind(core[0])
        starts = [at for at, one in enumerate(kinds) if one == kind != (at and kinds[at - 1])]
        if kind == "name" and 0 in starts:
            yield repair  # the first word was a verb, and this may be one too
            starts.remove(0)
        for start in starts[: -MOST_ANCHORS - 1 : -1]:
            end = next((at for at in range(start, len(said)) if kinds[at] != kind), len(said))
            for rest in range(end, min(end + MOST_WORDS_REPLACED, len(said)) + 1):
                if self._words["kept"].intersection(said[end:rest]) - set(core):
                    break
                yield [*said[:start], *core, *said[rest:]]
        if not starts and repair[0] in leads:
            yield [*said, *repair]
        yield repair

    def _kind(self, word: str) -> str:
        if self._language.numbers.is_number(word):
            return "number"
        return self._kinds.get(word) or (word if word in self._language.never_names else "name")
