"""Cutting text into clauses, so that speech can start before all of it is synthesised or known.

Only whole words are judged, so the clauses are the same wherever a stream was split.
"""

import re

from roomtone_hub.language.language import Language

LONG_SENTENCE_CHARS = 60  # a shorter one sounds better in one piece, and is quick anyway
MAX_CLAUSE_CHARS = 250
# A reply that is awaited starts with a short clause, as synthesis takes up to 5 ms a character.
EARLY_AT_A_MARK_CHARS = 8
EARLY_BEFORE_A_JOINT_CHARS = 12
EARLY_AT_LATEST_CHARS = 16

_TOKEN = re.compile(rf"\S{{1,{MAX_CLAUSE_CHARS}}}|\n")
_OPENERS = "\"'([*_`\u2018\u201c\u201e«¿¡"
_CLOSERS = "\"')]*_`\u2019\u201d\u201c»"
_SENTENCE_ENDS = (".", "!", "?", "…", "\u3002", "\uff01", "\uff1f", "\u0964", "\u061f")
_CLAUSE_MARKS = (",", ";", ":", "\u2014")


def split_clauses(text: str, language: Language) -> list[str]:
    splitter = ClauseSplitter(language)
    return splitter.feed(text) + splitter.finish()


class ClauseSplitter:
    """Clauses keep their written form. Those with nothing to say, such as "---", are dropped."""

    def __init__(self, language: Language, starts_early: bool = False) -> None:
        self._data = language.wording_of(__file__).data
        self._after_ordinal: list[str] = self._data["after_an_ordinal"]
        self._is_early = starts_early
        self._unfinished_word = ""
        self._clause = ""
        self._ends_before_a_capital = self._ends_before_a_letter = False
        self._ready: list[str] = []

    def feed(self, piece: str) -> list[str]:
        """Return the clauses that this piece completes."""
        text, self._unfinished_word = self._unfinished_word + piece, ""
        for token in _TOKEN.finditer(text):
            if token[0] == "\n":
                self._end_clause()
            elif token.end() == len(text):
                self._unfinished_word = token[0]
            else:
                self._add(token[0])
        ready, self._ready = self._ready, []
        return ready

    def finish(self) -> list[str]:
        """Return whatever is left, and be ready for another text."""
        return self.feed("\n")

    def _add(self, word: str) -> None:
        too_long = len(self._clause) + 1 + len(word) > MAX_CLAUSE_CHARS
        last = self._clause.rpartition(" ")[2].lower()
        follows_an_ordinal = last[:1].isdigit() and word.lower().strip(".,") in self._after_ordinal
        is_capital = word.lstrip(_OPENERS)[:1].isupper() and not follows_an_ordinal
        starts_anew = self._ends_before_a_capital and is_capital
        starts_anew |= self._ends_before_a_letter and word[0].isalpha()
        if too_long or starts_anew or (self._is_early and self._may_break_before(word)):
            self._end_clause()
        is_first = not self._clause
        self._clause = word if is_first else f"{self._clause} {word}"
        self._ends_before_a_capital = self._ends_before_a_letter = False

        bare = word.lstrip(_OPENERS).rstrip(_CLOSERS)
        stem = bare[:-1].lower()
        if bare.endswith("."):
            is_initial = len(stem) == 1 and bare[0].isupper()
            is_small = stem.isdigit() and len(stem) <= 2
            is_ordinal = is_small and (is_first or last in self._data["before_an_ordinal"])
            if stem in self._data["titles"] or is_initial or is_ordinal:
                return
            is_dotted = re.search(r"\.[a-z]?$", stem)  # "p.m.", "well..."
            may_be_ordinal = is_small and self._after_ordinal
            if is_dotted or may_be_ordinal or stem in self._data["may_end_a_sentence"]:
                self._ends_before_a_capital = True
                return
        is_long = len(self._clause) >= (
            EARLY_AT_A_MARK_CHARS if self._is_early else LONG_SENTENCE_CHARS
        )
        if is_long and bare.endswith(",") and stem[:1].isdigit():
            self._ends_before_a_letter = True  # and not before a date's year
        elif bare.endswith(_SENTENCE_ENDS) or (is_long and bare.endswith(_CLAUSE_MARKS)):
            self._end_clause()

    def _may_break_before(self, word: str) -> bool:
        """Only between plain words, so that a number keeps its unit and a date stays whole."""
        last, joints = self._clause.rpartition(" ")[2], self._data["joints"]
        if not (last.isalpha() and word.isalpha() and word.islower()) or last in joints:
            return False
        least = EARLY_BEFORE_A_JOINT_CHARS if word in joints else EARLY_AT_LATEST_CHARS
        return len(self._clause) >= least

    def _end_clause(self) -> None:
        if any(map(str.isalnum, self._clause)):
            self._ready.append(self._clause)
            self._is_early = False
        self._clause = ""
        self._ends_before_a_capital = self._ends_before_a_letter = False
