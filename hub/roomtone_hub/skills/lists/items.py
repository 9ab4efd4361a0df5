"""Reading items out of a sentence, and finding them again on a list."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from roomtone_hub.language.free_text import as_written, read_the_rest
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import UNKNOWN_COST, Found, MatchAttempt
from roomtone_hub.support.words import split_words

LONGEST_SPLIT_ITEM = 4  # words; with a longer part, the "and" is likely inside one item


class ItemWords:
    def __init__(self, data: Mapping[str, Any], language: Language) -> None:
        fillers, self._never_names = language.ignored, language.never_names
        self._and: str = data["and"]
        self._list, self._plurals = data["list"], re.compile(data["plural_ending"])
        self._onto_a_list = re.compile(data["onto_a_list"], re.IGNORECASE)
        self._correction = re.compile(data["correction"], re.IGNORECASE | re.VERBOSE)
        self._left_out = re.compile(data["left_out"], re.IGNORECASE)
        self._amount = re.compile(data["amount"], re.IGNORECASE)
        self._run_together = re.compile(data["run_together"], re.IGNORECASE | re.VERBOSE)
        self._to_someone = re.compile(data["to_someone"], re.VERBOSE)
        self._articles = frozenset(data["articles"].split()) | fillers
        self._vague = frozenset(data["vague"].split()) | self._articles
        self._negations = frozenset(data["negations"].split())
        self._goods = set(self._key(data["goods"]))
        self._made_of = set(self._key(data["made_of_goods"]))
        self._compounds = {self._key(one) for one in data["compounds"]}
        self._joined = {pair for one in data["compounds"] for pair in pairwise(one.split())}
        self._pairs = {self._key(pair) for pair in data["pairs"]}

    def read(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Any words, but not on past "... list and", where another request begins."""
        words = reading.words
        for end in range(at + 1, len(words) + 1):
            word = words[end - 1]
            is_after_list = end - at > 1 and words[end - 2].endswith(self._list)
            if (is_after_list and word == self._and) or word in self._negations:
                return
            yield Found(end, as_written(words[at:end]), UNKNOWN_COST + end - at)

    def read_thing(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Only a few words that could be the names of things, with their articles."""
        small = self._never_names - self._articles - {self._and}
        for end, word in enumerate(reading.words[at : at + 2 * LONGEST_SPLIT_ITEM], start=at + 1):
            is_joined = end > at + 1 and (reading.words[end - 2], word) in self._joined
            if (word in small and not is_joined) or word == self._list:
                return
            if word != self._and and not self.is_vague(text := as_written(reading.words[at:end])):
                yield Found(end, text, 2 * UNKNOWN_COST * (end - at))

    def read_goods(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for end, text, _ in self.read_thing(reading, at):
            if all(self._goods.intersection(self._key(one)[-1:]) for one in self.split(text)):
                yield Found(end, text, UNKNOWN_COST + end - at)

    def read_note(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """All the rest, unless it is a message: "to my neighbour saying I am away"."""
        starts = (as_written(reading.words[start:]) for start in (at - 1, at))
        if not any(map(self._to_someone.match, starts)):
            yield from read_the_rest(reading, at)

    def corrected(self, text: str, divides: bool) -> list[str]:
        """The items of "eggs and milk, no, oat milk", where the last replaces the one before."""
        items: list[str] = []
        text, *unwanted = self._left_out.split(text) if divides else [text]
        first, *rest = self._correction.split(text)
        for marker, part in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
            more = self.split(part) if divides else [part]
            if marker:
                last = items.pop()
                # A bare "no" may be part of an item, as in "coffee no sugar".
                is_bare = len(split_words(marker)) == 1 and not marker.rstrip().endswith(",")
                if is_bare and set(self._key(last)).isdisjoint(self._key(more[0])):
                    more[0] = last + marker + more[0]
                else:
                    more[0] += self._after_the_amount(last, more[0])
            items += more
        items = [item for item in items if not self.same(item, unwanted)] or items
        return list({self._key(item): item for item in items}.values())

    def list_within(self, text: str) -> tuple[str, str]:
        """The item and the list's name, if any, of "milk to my work list for tomorrow"."""
        found = self._onto_a_list.search(text)
        if not found:
            return text, ""
        return text[: found.start()] + text[found.end() :], " ".join(split_words(found[1] or ""))

    def is_vague(self, text: str) -> bool:
        """Such as "something" or "this item"."""
        return self._vague.issuperset(split_words(text))

    def split(self, text: str) -> list[str]:
        items, text = [], self._run_together.sub(r"\1, ", self._with_commas(text))
        for piece in re.split(rf",(?!\d)(?: {self._and}\b)?", text, flags=re.IGNORECASE):
            parts = re.split(rf" {self._and} ", piece, flags=re.IGNORECASE)
            if any(len(part.split()) > LONGEST_SPLIT_ITEM for part in parts):
                parts = [piece]
            items.append(parts[0])
            for part in parts[1:]:
                if self._key(pair := f"{items[-1]} {self._and} {part}") in self._pairs:
                    items[-1] = pair
                else:
                    items.append(part)
        return list({self._key(i): i.strip() for i in items if self._key(i)}.values()) or [text]

    def same(self, wanted: str, items: Sequence[str]) -> str | None:
        key = self._key(wanted)
        return next((item for item in items if self._key(item) == key), None)

    def find(self, wanted: str, items: Sequence[str]) -> list[str]:
        """That very item, or else all that have its words: "milk" finds "oat milk"."""
        if same := self.same(wanted, items):
            return [same]
        words = set(self._key(wanted))
        return [item for item in items if words and words <= set(self._key(item))]

    def _with_commas(self, text: str) -> str:
        """In "rice beans and olive oil" one of the goods follows another, and is not made of it."""
        words = text.split()
        if "," in text or self._and not in words[2:]:
            return text
        keys = [self._key(word) for word in words]
        is_goods = [len(key) == 1 and key[0] in self._goods for key in keys]
        for at in range(words.index(self._and, 2) - 1):
            ahead = keys[at + 1] + keys[at + 2]
            is_part = keys[at] + keys[at + 1] in self._compounds or self._made_of & {*keys[at + 1]}
            if is_goods[at] and (ahead in self._compounds or (is_goods[at + 1] and not is_part)):
                words[at] += ","
        return " ".join(words)

    def _after_the_amount(self, old: str, new: str) -> str:
        """The " of milk" of "two pints of milk", if the new words are "four" or "four pints"."""
        was, now = self._amount.match(old), self._amount.match(new)
        if not (was and now):
            return ""
        unit, rest = new[now.end() :], old[was.end() :].split()
        count = len(unit.split())
        is_same_unit = self._key(" ".join(rest[:count])) == self._key(unit)
        return "".join(f" {word}" for word in rest[count:]) if is_same_unit else ""

    def _key(self, text: str) -> tuple[str, ...]:
        words = split_words(text)
        return tuple(self._plurals.sub("", word) for word in words if word not in self._articles)
