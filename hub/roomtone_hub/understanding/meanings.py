"""What a skill's examples can mean, and how to find the slots in words that no sentence fits."""

import tomllib
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import RAN_OUT, UNKNOWN_COST, MatchAttempt, Pattern, Slots
from roomtone_hub.language.templates import Templates
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.grammar import Interpreter

_PART_COST = 1  # so that one long part beats two short ones
_SKIP_COST = 3
_LEFT_OVER_COST = (
    2 * UNKNOWN_COST
)  # so that a part takes the word if it can, even as a strange name


class Cover(NamedTuple):
    cost: int = 0
    slots: Slots = ()
    left_over: tuple[int, ...] = ()  # where the words stand that matter, and that no part took


class Meaning:
    """One `[[meanings]]` table of a skill's examples."""

    def __init__(
        self, skill: Interpreter, templates: Templates, table: Mapping[str, Any], harmless: str
    ) -> None:
        self.skill = skill
        self.intent: str = table["intent"]
        self.about: str | None = table.get("about")
        self.examples = lines(table["examples"])
        self.any_subject: bool = table.get("any_subject", False)
        self._free_text = table.get("free_text", False)
        self._usual = frozenset(split_words(table["examples"]))
        self._pairs = frozenset(pairwise(split_words(table["examples"])))
        self.harmless = frozenset(split_words(f"{harmless} {table.get('harmless', '')}"))
        needs = table.get("needs", [])
        self._needs = [
            templates.compile(one) for one in ([needs] if isinstance(needs, str) else needs)
        ]
        self._once = frozenset(table.get("once", ()))
        self._unless = templates.compile(table.get("unless", []))
        self._parts = [templates.compile(part) for part in table.get("parts", ())]

    def is_possible(self, reading: MatchAttempt) -> bool:
        needed = all(any(spans(one, reading)) for one in self._needs)
        return needed and not any(spans(self._unless, reading))

    def is_usual(self, reading: MatchAttempt, at: int) -> bool:
        """The word is in the examples, or is one that the meaning needs."""
        if self._free_text:  # then such a word may be just what somebody wants in the slot
            return False
        ends = (match.end for one in self._needs for match in one.match(reading, at))
        return reading.words[at] in self._usual or at + 1 in ends

    def is_usual_thing(self, reading: MatchAttempt, at: int) -> bool:
        """The examples have "fire up the lights", but that does not excuse "light the fire"."""
        is_needed = any(m.end > at for one in self._needs for m in one.match(reading, at))
        return is_needed or tuple(reading.words[at - 1 : at + 1]) in self._pairs

    def has_part(self, reading: MatchAttempt, at: int) -> bool:
        matches = (match for part in self._parts for match in part.match(reading, at))
        return any(match.end > at and match.cost < UNKNOWN_COST for match in matches)

    def cover(self, reading: MatchAttempt, may_skip: Callable[[int], bool]) -> Cover:
        """The cheapest way to share out the words among the parts."""
        best = {0: Cover()}

        def reach(end: int, cover: Cover) -> None:
            if end not in best or cover.cost < best[end].cost:
                best[end] = cover

        for at in range(len(reading.words)):
            cost, slots, left = best[at]
            for match in (match for part in self._parts for match in part.match(reading, at)):
                if match.end > at and not self._clash(slots, match.slots):
                    more = match.cost + _PART_COST
                    reach(match.end, Cover(cost + more, slots + match.slots, left))
            if may_skip(at):
                reach(at + 1, Cover(cost + _SKIP_COST, slots, left))
            else:
                reach(at + 1, Cover(cost + _LEFT_OVER_COST, slots, (*left, at)))
        return best[len(reading.words)]

    def _clash(self, earlier: Slots, more: Slots) -> bool:
        """Of "red and green", the skill would keep one colour and lose the other."""
        first, second = ([s for s in slots if s.name in self._once] for slots in (earlier, more))
        return bool(first and second) and first != second


def examples_of(skill: Interpreter) -> dict[str, Any]:
    """The contents of `examples.en.toml` in the skill's folder; nothing if there is none."""
    path = skill.wording.path.with_stem("examples" + skill.wording.path.suffixes[0])
    return _read_once(path)


@cache
def _read_once(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def meanings_of(skill: Interpreter, language: Language) -> list[Meaning]:
    data, own = examples_of(skill), skill.wording.data
    rules = own.get("rules", {}) | data.get("rules", {})
    templates = Templates(own | {"rules": rules}, skill.readers(), shared=language.templates)
    harmless = data.get("harmless", "")
    return [Meaning(skill, templates, table, harmless) for table in data.get("meanings", ())]


def unrelated_examples(language: Language) -> list[str]:
    """Everyday words that are for no skill."""
    return lines(language.wording_of(str(Path(__file__).with_name("unrelated"))).data["examples"])


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def spans(pattern: Pattern, reading: MatchAttempt) -> Iterator[range]:
    """Wherever the pattern occurs, leftmost and longest first."""
    for at in range(len(reading.words)):
        ends = {match.end for match in pattern.match(reading, at)} - {at, RAN_OUT}
        yield from (range(at, end) for end in sorted(ends, reverse=True))
