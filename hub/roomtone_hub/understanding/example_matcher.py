"""Tier 2: a classifier chooses the meaning, and rules decide whether it is safe to act on.

Only a request changes anything, and only if each of its words is in a slot or known to be harmless.
Only a question is answered, and never with its subject or its place left out.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from roomtone_hub.language.embedder import Embedder
from roomtone_hub.language.free_text import accented, as_written, written_words
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import MatchAttempt
from roomtone_hub.language.templates import Templates
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.classifier import Classifier
from roomtone_hub.understanding.grammar import Interpreter
from roomtone_hub.understanding.meanings import Meaning, meanings_of, spans, unrelated_examples
from roomtone_hub.understanding.plan import GUESSED, UNCLEAR, Completeness, Plan, Step, is_query

LOWEST_SCORE = 0.25
MOST_WORDS = 30
MOST_MEANINGS_TRIED = 4


class ExampleMatcher:
    def __init__(
        self,
        language: Language,
        skills: Iterable[Interpreter],
        embedder: Embedder,
        name_words: Callable[[], frozenset[str]],
    ) -> None:
        self._language, self._name_words = language, name_words
        data = language.wording_of(__file__).data
        self._words = {name: frozenset(split_words(text)) for name, text in data["words"].items()}
        templates = Templates(data, {}, shared=language.templates)
        self._rules = {name: templates.rule(name) for name in data["rules"]}
        self._meanings = [one for skill in skills for one in meanings_of(skill, language)]
        groups = [one.examples for one in self._meanings] + [unrelated_examples(language)]
        self._classifier = Classifier(embedder, groups, f"examples.{language.code}")

    def plan(self, text: str, room: str) -> Plan:
        reading = MatchAttempt(
            [one for one in written_words(text) if one not in self._language.ignored]
        )
        if not 0 < len(reading.words) <= MOST_WORDS:
            return Plan(
                text,
                room,
                (),
                Completeness.COULD_GO_ON,
                "none",
                "it has no words, or too many for a command",
            )
        no_request = self._why_no_request(reading, text)
        meaning, score = self._choose(text, reading, queries_only=bool(no_request))
        if meaning is None:
            reason = no_request or "it is not like any command"
            return Plan(text, room, (), Completeness.COULD_GO_ON, "none", reason)
        step, skips = self._step(meaning, reading, room, self._asks(reading, text))
        reason = f"like the examples of {meaning.intent} ({score:.2f})"
        if step.missing == UNCLEAR:
            reason += f", but for {step.name!r}"
        completeness = Completeness.COULD_GO_ON
        return Plan(text, room, (step,), completeness, GUESSED, reason, skips_words=skips)

    def requests_in(self, text: str) -> list[str]:
        """The text, cut wherever an "and" or a "then" comes before the start of a request."""
        words = written_words(text)
        if len(words) > MOST_WORDS:
            return [text]
        parts, start = [], 0
        for span in spans(self._rules["between"], MatchAttempt(words)):
            if span.start > start and self._starts("request", MatchAttempt(words[span.stop :])):
                parts.append(words[start : span.start])
                start = span.stop
        return [as_written(part) + "?" * ("?" in text) for part in [*parts, words[start:]] if part]

    def without_address(self, text: str) -> str:
        """One strange word before a request is the wake word, misheard."""
        words = [word for word in written_words(text) if word not in self._language.ignored]
        words = words[1:] if words and words[0] in self._words["greetings"] else words
        if len(words) > 2 and self._starts("request", rest := MatchAttempt(words[1:])):
            if self._starts("pointing", rest):  # in "Roku, skip this", the word says what "this" is
                return text
            known = any(
                words[0] in some for key, some in self._words.items() if key != "assistants"
            )
            known = known or self._starts("request", MatchAttempt(words))
            if not known and not self._matters(words[0]) and words[0] not in self._name_words():
                return as_written(words[1:]) + "?" * ("?" in text)
        return text

    def hails_someone(self, text: str) -> bool:
        """Nobody greets a room, or calls one by an assistant's name."""
        return bool(
            (self._words["greetings"] | self._words["assistants"]) & {*split_words(text)[:1]}
        )

    def _starts(self, rule: str, reading: MatchAttempt) -> bool:
        return any(match.end > 0 for match in self._rules[rule].match(reading, 0))

    def _why_no_request(self, reading: MatchAttempt, text: str) -> str:
        idioms = {at for span in spans(self._rules["idiom"], reading) for at in span}
        plain = {word for at, word in enumerate(reading.words) if at not in idioms}
        if plain & self._words["negations"]:
            return "it says not to do something, so nothing was done"
        is_told = self._starts("habit", reading) or any(spans(self._rules["report"], reading))
        if plain & self._words["reports"] or is_told:
            return "it sounded like a remark, not a request"
        asks = plain & self._words["questions"] or "?" in text or self._starts("question", reading)
        if asks and (plain & self._words["questions"] or not self._starts("polite", reading)):
            return "it is a question that no skill answers"
        return ""

    def _asks(self, reading: MatchAttempt, text: str) -> bool:
        """It wants to be told something. "Can you flash the light?" does not."""
        if self._words["questions"] & set(reading.words) or any(
            spans(self._rules["telling"], reading)
        ):
            return True
        is_question = "?" in text or self._starts("question", reading)
        return is_question and not self._starts("polite", reading)

    def _choose(
        self, text: str, reading: MatchAttempt, queries_only: bool
    ) -> tuple[Meaning | None, float]:
        """Meanings of one skill share its examples' words, so their scores are pooled."""
        *scores, unrelated = self._classifier.scores(re.sub(r"[.?!,]", "", text.lower()))
        scored = list(zip(self._meanings, scores, strict=True))
        pooled: dict[Interpreter, float] = {}
        for meaning, score in scored:
            pooled[meaning.skill] = pooled.get(meaning.skill, 0) + score
        is_order = self._starts("order", reading) and not self._starts("doubt", reading)
        ranked = sorted(scored, key=lambda pair: -pair[1] - pooled[pair[0].skill])
        for meaning, score in ranked[:MOST_MEANINGS_TRIED]:
            is_close = pooled[meaning.skill] >= max(LOWEST_SCORE, unrelated) and score > 0.1
            is_allowed = not is_order if is_query(meaning.intent) else not queries_only
            if is_close and is_allowed and meaning.is_possible(reading):
                return meaning, pooled[meaning.skill]
        return None, 0

    def _step(
        self, meaning: Meaning, reading: MatchAttempt, room: str, asks: bool
    ) -> tuple[Step, bool]:
        """Return the step, and whether it is a question that has strange words."""
        words, names = reading.words, self._name_words()
        idioms = {at for span in spans(self._rules["idiom"], reading) for at in span}
        wished = () if is_query(meaning.intent) else self._wished_for(reading)

        def may_skip(at: int, strange_too: bool) -> bool:
            if at in wished:
                return False
            if at in idioms or words[at] in meaning.harmless:
                return True
            if self._matters(words[at]):
                return False
            if words[at] in self._words["harmless"]:
                return True
            if words[at] in names or self._stands_like_a_name(meaning, reading, at):
                return False
            if meaning.is_usual(reading, at):
                return True
            return strange_too and not self._may_be_the_subject(meaning, reading, at)

        query = is_query(meaning.intent)
        cover = strict = meaning.cover(reading, partial(may_skip, strange_too=False))
        if query and (asks or meaning.any_subject) and strict.left_over:
            cover = meaning.cover(reading, partial(may_skip, strange_too=True))
        skips = query and bool(strict.left_over)
        unplaced = _first_run(words, cover.left_over)
        if not query:  # free text would swallow a condition
            condition = next(spans(self._rules["condition"], reading), None)
            unplaced = " ".join(map(accented, words[condition.start :])) if condition else unplaced
        if unplaced:
            return Step(meaning.intent, name=unplaced, missing=UNCLEAR), skips
        draft = Step(meaning.intent, about=meaning.about, slots=cover.slots)
        return meaning.skill.interpret(draft, room)[0], skips

    def _wished_for(self, reading: MatchAttempt) -> set[int]:
        """Where a level is asked for. As a complaint, "really dark" would mean the opposite."""
        if self._words["complaining"].intersection(reading.words):
            return set()
        return {at for span in spans(self._rules["level"], reading) if span.start for at in span}

    def _stands_like_a_name(self, meaning: Meaning, reading: MatchAttempt, at: int) -> bool:
        """As "bed" does in "the light by the bed" and "the bed light", but not "off to bed"."""
        articles = self._words["articles"]
        before = [word for word in reading.words[:at] if word not in articles]
        if self._words["placing"].intersection(before[-1:]):
            return True
        if at == 0 or reading.words[at - 1] not in articles or is_query(meaning.intent):
            return False
        is_definite = reading.words[at - 1] in self._words["definite"]
        is_strange = is_definite and not meaning.is_usual_thing(reading, at)
        return is_strange or meaning.has_part(reading, at + 1)

    def _may_be_the_subject(self, meaning: Meaning, reading: MatchAttempt, at: int) -> bool:
        """A strange word is a thing or a place after "the" or "on": "the concert", "on Mars"."""
        before = reading.words[at - 1] if at else ""
        if meaning.any_subject:
            return before in self._words["before_a_place"]
        # In "is the alarm armed", any strange word may be the very thing that is asked.
        return before in self._words["before_a_thing"] or self._starts("yes_or_no", reading)

    def _matters(self, word: str) -> bool:
        return (
            word in self._words["matter"]
            or word in self._language.never_misheard
            or self._language.numbers.is_number(word)
        )


def _first_run(words: Sequence[str], places: Sequence[int]) -> str:
    run = (words[at] for count, at in enumerate(places) if at == places[0] + count)
    return " ".join(map(accented, run))
