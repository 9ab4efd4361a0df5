"""Whether words ask for a change at all, for planners that cannot be trusted to tell."""

from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import MatchAttempt
from roomtone_hub.language.templates import Templates
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding import example_matcher
from roomtone_hub.understanding.meanings import spans


class Mood:
    """It uses the words that guard the examples. Any thread may call it."""

    def __init__(self, language: Language) -> None:
        self._ignored = language.ignored
        wording = language.wording_of(example_matcher.__file__)
        self._rules = Templates(wording.data, {}, shared=language.templates)
        self._words = {
            name: frozenset(split_words(" ".join(wording.words[name])))
            for name in ("negations", "reports", "questions")
        }
        # Without its apostrophe, "we're" would be a "were".
        harmless = wording.words["harmless"] - wording.words["reports"]
        self._alike = {one for one in harmless if self._words["reports"] & {*split_words(one)}}

    def is_question(self, text: str) -> bool:
        """ "Could you ...?" is none."""
        words = self._plain(text)
        if not self._words["questions"].isdisjoint(words):
            return True
        return not self._starts("polite", words) and (
            "?" in text or self._starts("question", words)
        )

    def is_only_talk(self, text: str) -> bool:
        """It has a negation, or tells of what was done or might be."""
        return not (self._words["negations"] | self._words["reports"]).isdisjoint(self._plain(text))

    def may_change(self, text: str) -> bool:
        """It is no question, negation or condition, and tells of nothing that was done."""
        words = self._plain(text)
        return not (
            self.is_question(text)
            or self.is_only_talk(text)
            or self._starts("habit", words)
            or any(self._find(rule, words) for rule in ("report", "condition"))
        )

    def _plain(self, text: str) -> list[str]:
        """Without what only looks like a negation or a question, as "I can't see" does."""
        written = text.lower().replace("\u2019", "'").split()
        kept = (one for one in written if one not in self._alike)
        words = [word for word in split_words(" ".join(kept)) if word not in self._ignored]
        idioms = self._find("idiom", words)
        return [word for at, word in enumerate(words) if at not in idioms]

    def _find(self, rule: str, words: list[str]) -> set[int]:
        found = spans(self._rules.rule(rule), MatchAttempt(words))
        return {at for span in found for at in range(span.start, span.stop)}

    def _starts(self, rule: str, words: list[str]) -> bool:
        return 0 in self._find(rule, words)
