"""Other sentences that may have been said, written as the recogniser would have written them."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from roomtone_hub.language.accents import accented_words, participles
from roomtone_hub.language.free_text import WrittenWord, written_words
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.negations import NEGATIONS
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.beam_search import Near
from roomtone_models.orthography import as_written
from roomtone_models.transcript import Doubt

_MARKS = ",.?!;:-"
_FULL_STOPS = tuple(".?!")


class Candidate(NamedTuple):
    sentence: str
    before: str = ""  # words around it that are taken to be someone else's
    after: str = ""

    @property
    def runs_on(self) -> bool:
        """No mark parts it from the words after it."""
        return bool(self.after) and self.sentence[-1] not in _MARKS

    @property
    def starts_midway(self) -> bool:
        return bool(self.before) and self.before[-1] not in _MARKS

    @property
    def in_context(self) -> str:
        return " ".join(filter(None, (self.before, self.sentence, self.after)))


class Candidates:
    """Ways to rewrite a first reading."""

    def __init__(self, language: Language, text: str) -> None:
        self._data = _data(language.code)
        self._accented, self._participles = (
            accented_words(language.code),
            participles(language.code),
        )
        self._base = language.base
        self._small_words = language.never_names
        self._numbers = language.numbers.spelled
        self._text, self._all = text, written_words(text)
        self._kept = [at for at, word in enumerate(self._all) if word not in language.ignored]
        self.words = [self._all[at] for at in self._kept]  # those that the grammar reads

    def written(self, near: Near) -> Candidate:
        """Words that stay keep their spelling, so that only the change can count against it."""
        start = self._kept[near.start] if near.start else 0
        end = self._kept[near.end] if near.end < len(self._kept) else len(self._all)
        spelled = [one for item in near.words for one in written_words(item)]
        heard = self.words[near.start : near.end]
        words, at = list[str](), start
        for change, i, j, k, m in SequenceMatcher(None, heard, spelled, False).get_opcodes():
            until = self._kept[near.start + j - 1] + 1 if j > i else at
            if change == "equal":
                words += self._all[at:until]
            else:
                words += [one for one in self._all[at:until] if one not in self.words]
                words += map(self._respelled, spelled[k:m])
            at = until
        sentence = self._as_written(_joined([*words, *self._all[at:end]], self._text))
        if (mark := _joined(self._all[:end], self._text)[-1]) in _MARKS:
            sentence = sentence.rstrip(_MARKS) + mark
        return self._among(sentence, start, end)

    def spelled(self, word: str) -> str:
        return str(self._data["spellings"].get(word) or self._accented.get(word, word))

    def _respelled(self, word: str) -> str:
        """A name keeps its accents, and where there are such things, its capitals."""
        is_a_name = self._accented and (source := _source(word)) and source[0] != word
        return word if is_a_name else self.spelled(word)

    def sentence(self, words: Sequence[str]) -> str:
        """Of the grammar's words, whatever was written."""
        pieces = (
            " " * word[0].isalnum() + ((at and self._participles.get(word)) or self.spelled(word))
            for at, word in enumerate(words)
        )
        return self._as_written("".join(pieces).lstrip())

    def _as_written(self, text: str) -> str:
        return _capitalised(as_written(text, self._base))

    def has_joiner(self, text: str) -> bool:
        return self._data["joiner"] in split_words(text)

    def drops_a_word(self, near: Near) -> bool:
        """With nothing in its place, and it is no small word: the "oat" of "oat milk"."""
        heard, said = self.words[near.start : near.end], split_words(" ".join(near.words))
        changes = SequenceMatcher(None, heard, said, False).get_opcodes()
        dropped = {word for kind, i, j, _, _ in changes if kind == "delete" for word in heard[i:j]}
        return bool(dropped - self._small_words - set(said))

    def around(self, sentence: str) -> Candidate:
        """A sentence that was heard in a part of the same audio, in its place among these words."""
        blocks = SequenceMatcher(
            None, self._all, split_words(sentence), False
        ).get_matching_blocks()
        if len(blocks) == 1:  # the last is always empty
            return Candidate(sentence)
        first, last = blocks[0], blocks[-2]
        start = max(0, first.a - first.b)
        end = last.a + blocks[-1].b - last.b
        own = self._all[start:end]
        mark = "." * _joined(own, self._text).endswith(_FULL_STOPS)
        return self._among(sentence.rstrip(_MARKS) + mark, start, end)

    def doubted(self, doubt: Doubt) -> Iterator[Candidate]:
        """With a word that was nearly written, in place of the one that was."""
        words = self._text.split()
        at = len(words) + doubt.at
        if at < 0 or split_words(doubt.other) == split_words(words[at]):
            return
        if at == 0 and "".join(split_words(doubt.other)) in self._data["starts_of_negation"]:
            yield self.negated(Candidate(self._text))
        elif doubt.other or at:
            changed = [doubt.other, *words[at + 1 :]] if doubt.other else []
            mark = "?" * (self._text.endswith("?") and doubt.at == -1)
            yield Candidate(" ".join([*words[:at], *changed]) + mark)

    def opposites(self, candidate: Candidate) -> Iterator[Candidate]:
        words = candidate.sentence.split()
        for at, word in enumerate(words):
            for pair in self._data["opposites"]:
                if (plain := word.strip(_MARKS).lower()) in pair:
                    other = word.lower().replace(plain, pair[1 - pair.index(plain)])
                    sentence = " ".join([*words[:at], other, *words[at + 1 :]])
                    yield candidate._replace(sentence=_capitalised(sentence))

    def negated(self, candidate: Candidate) -> Candidate:
        sentence = candidate.sentence[:1].lower() + candidate.sentence[1:]
        (verb, _, rest), (start, _, last) = sentence.partition(" "), sentence.rpartition(" ")
        parts = {"sentence": sentence, "verb": verb, "rest": rest, "start": start, "last": last}
        negated = self._data["negation"].format(**parts).strip()
        return candidate._replace(sentence=self._as_written(negated))

    def no_commands(self, candidate: Candidate) -> Iterator[Candidate]:
        """With a "don't" or a "who" before its verb, in place of a word that may stand there."""
        words = candidate.sentence.lower().split()[:2]
        at = next(
            (at for at, word in enumerate(words) if word.strip(_MARKS) in self._data["past"]), 0
        )
        verb, *rest = candidate.sentence.split()[at:]
        yield self.negated(candidate._replace(sentence=" ".join([verb.strip(_MARKS), *rest])))
        if past := self._data["past"].get(verb.strip(_MARKS).lower()):
            asked = self._data["who"].format(sentence=" ".join([past, *rest]).rstrip(_MARKS))
            yield candidate._replace(sentence=asked)

    def is_question(self, candidate: Candidate) -> bool:
        """The words that it replaces were put as one, or told of something that was done."""
        own = self._all[len(split_words(candidate.before)) :]
        first, second, *_ = *own, "", ""
        is_verb = second in self._data["past"] or second in self._data["past"].values()
        return first in self._data["question_words"] or (
            first in self._data["subjects"] and is_verb
        )

    def loses_a_proviso(self, candidate: Candidate) -> bool:
        """It drops a word such as "don't" or "if", from its own sentence or from one beside it."""
        before, after = candidate.before.split(), candidate.after.split()
        ends_there = candidate.sentence.endswith(_FULL_STOPS)
        after = [] if ends_there else split_words(" ".join(after[:1]))
        before = (
            [] if candidate.before.endswith(_FULL_STOPS) else split_words(" ".join(before[-2:]))
        )
        if after and after[0] in self._data["qualifiers"]:
            return True
        own = self._all[len(split_words(candidate.before)) :]
        own = own[: len(own) - len(split_words(candidate.after))]
        provisos = {*before, *own, *after}.intersection(self._data["provisos"])
        provisos -= self.mended_provisos(candidate.sentence)
        return not provisos.issubset(split_words(candidate.sentence))

    def mended_provisos(self, sentence: str) -> set[str]:
        """Those that it has a sound-alike in place of: "Flurlicht" for "Flur nicht"."""
        said, heard = " ".join(split_words(sentence)), " ".join(self._all)
        return {
            word
            for word, alike in self._data["provisos_written_for"].items()
            if word in self._all and said.count(alike) > heard.count(alike)
        }

    def invents_a_number(self, sentence: str) -> bool:
        if self._data["may_mend_numbers"]:
            return False
        new = set(split_words(sentence)) - set(self._all) - self._small_words
        return any(one.isdigit() or one in self._numbers for one in new)

    def _among(self, sentence: str, start: int, end: int) -> Candidate:
        before, after = (_joined(side, self._text) for side in (self._all[:start], self._all[end:]))
        return Candidate(sentence, before, after)


def _joined(words: Sequence[str], text: str) -> str:
    """A mark of the first reading stays only between words that were side by side in it."""
    pieces: list[str] = []
    groups = [(source, list(some)) for source, some in groupby(words, _source)]
    for at, (source, some) in enumerate(groups):
        if not source or split_words(source[0]) != some:
            pieces += some
            continue
        following = groups[at + 1][0] if at + 1 < len(groups) else source
        keeps_mark = source.string is text and following and following.string is text
        pieces.append(source[0] if keeps_mark else source[0].rstrip(_MARKS))
    return " ".join(pieces)


def _source(word: str) -> re.Match[str] | None:
    return word.source if isinstance(word, WrittenWord) else None


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


@cache
def _data(code: str) -> dict[str, Any]:
    data = Wording(__file__, code).data
    negations = split_words(NEGATIONS.get(code.partition("-")[0], ""))
    return data | {"provisos": {*data["provisos"], *negations}}
