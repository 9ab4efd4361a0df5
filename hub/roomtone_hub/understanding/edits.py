"""Put a few new words into a sentence, in place of those that they correct or beside them.

Nothing here knows a skill or a word order. The likely places are tried in turn, each result is
planned as if it had been said, and the steps show which edit lost nothing that mattered.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import groupby, islice
from typing import NamedTuple

from roomtone_hub.home.house import House
from roomtone_hub.language.free_text import as_written, written_words
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Slot
from roomtone_hub.language.templates import Templates
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.meanings import spans
from roomtone_hub.understanding.plan import UNCLEAR, VERBATIM, Plan, Step, family_of, is_query

MOST_TRIES = 24  # each is a whole plan
MOST_ANCHORS = 3
MOST_WORDS_REPLACED = 5
MOST_WORDS_IN_A_NAME = 8
NUMBER, UNIT, ROOM, NAME, VERB = "number", "unit", "room", "name", "verb"

Words = Sequence[str]
Planning = Callable[[str], Plan]


class Edit(Enum):
    INSTEAD = auto()  # "no, the hall"
    MIDWAY = auto()  # the same within one sentence, where "no lights" is likelier a negation
    ALSO = auto()  # "and the hall"
    ENDING = auto()  # "in the hall", with no word to say that it is a follow-up


class Splice(NamedTuple):
    start: int
    stop: int
    words: Words
    may_be_text: bool = False  # the new words may become an item, a title or a message

    def applied_to(self, said: Words) -> list[str]:
        return [*said[: self.start], *self.words, *said[self.stop :]]


class Flaws(NamedTuple):
    """Of an edit, the worst first."""

    has_no_steps: bool
    is_unclear: bool
    has_other_skill: bool
    repeats_a_target: bool
    slots_lost: int
    slots_doubled: int


def spliced(words: Words, original: str) -> str:
    """Words from here and there as one text. They keep their spelling, and a question its mark."""
    pieces: list[str] = []
    for _, group in groupby(words, lambda word: id(getattr(word, "source", word))):
        token = list(group)
        is_intact = split_words(written := as_written(token)) == token
        pieces.append(written if is_intact else " ".join(token))
    return " ".join(pieces) + "?" * ("?" in original)


def meaning(step: Step) -> tuple[object, ...]:
    """The same for the same words, whenever they are planned."""
    return step.intent, step.about, step.slots, step.values


class Editor:
    """Any thread may call it."""

    def __init__(self, language: Language, house: House) -> None:
        self._language, self._house = language, house
        self.wording = language.wording_of(__file__)
        data, self._words = self.wording.data, self.wording.words
        self.templates = Templates(data, {"words": _read_any}, shared=language.templates)
        self._chatter = self.templates.rule("chatter")
        self._kinds: dict[str, str] = {
            word: kind for kind, text in data["kinds"].items() for word in text.split()
        }
        self._leads = self._words["articles"] | self._words["prepositions"]

    def words_of(self, text: str) -> list[str]:
        return [word for word in written_words(text) if word not in self._language.ignored]

    def starts_with_a_name(self, words: Words) -> bool:
        """After "no", that is a negation: "no bedroom lights", "no sugar"."""
        is_small = self._kind(words[0]) == words[0] and words[0] not in self._leads
        return is_small or self._kind(words[0]) in (ROOM, NAME)

    def names_something(self, words: Words) -> bool:
        return not any(spans(self._chatter, MatchAttempt(words))) and self._is_a_name(
            self._core(words)
        )

    def best(
        self, text: str, old: Sequence[Step], new: Words, edit: Edit, planning: Planning
    ) -> Plan | None:
        """The plan for the sentence `text`, whose steps were `old`, with the `new` words in it."""
        said = self.words_of(text)
        return self.best_of(self._splices(said, old, new, edit), text, old, new, edit, planning)

    def removals(self, text: str, unwanted: Words) -> Iterator[Splice]:
        """Of one of several things, with its "and"."""
        said, core, joiner = self.words_of(text), self._core(unwanted), self._language.ampersand
        for words in ([joiner, *unwanted], [joiner, *core], [*unwanted, joiner], [*core, joiner]):
            if (start := find(words, said)) is not None:
                yield Splice(start, start + len(words), (), may_be_text=True)

    def is_the_thing_of(self, step: Step, words: Words) -> bool:
        """The words name the step's only device, or all of its free text."""
        names = [*step.targets] if step.ids else [step.name, *dict(step.slots).values()]
        texts = (self._core(split_words(one)) for one in names if isinstance(one, str))
        return len(step.ids) <= 1 and list(self._core(words)) in texts

    def best_of(
        self,
        splices: Iterable[Splice],
        text: str,
        old: Sequence[Step],
        new: Words,
        edit: Edit,
        planning: Planning,
    ) -> Plan | None:
        said, tried, found = self.words_of(text), set[str](), list[tuple[Flaws, Plan]]()
        for splice in islice(splices, MOST_TRIES):
            if (edited := spliced(splice.applied_to(said), text)) in tried:
                continue
            tried.add(edited)
            plan = planning(edited)
            if not self._is_an_edit(plan, old, new, splice):
                continue
            flaws = _flaws(plan, old, edit)
            if not any(flaws):
                return plan
            found.append((flaws, plan))
        if not found:
            return None
        flaws, best = min(found, key=lambda one: one[0])
        # Unless they plainly name something, words that nothing knows were no follow-up.
        may_ask = edit is not Edit.ENDING and new[0] in self._words["articles"]
        was_whole = bool(old) and not any(step.missing for step in old)
        return None if flaws.is_unclear and was_whole and not may_ask else best

    def _is_an_edit(self, plan: Plan, old: Sequence[Step], new: Words, splice: Splice) -> bool:
        steps = plan.steps
        if not old:  # only the start of a sentence, which may still be no more than that
            return True
        if (
            not plan.is_understood
            or plan.skips_words
            or any(step.missing == UNCLEAR for step in steps)
        ):
            return False
        if [*map(meaning, steps)] == [*map(meaning, old)]:
            return False
        if {is_query(one.intent) for one in steps} != {is_query(one.intent) for one in old}:
            return False
        if _families(steps) != _families(old) and not all(one.ids for one in (*steps, *old)):
            return False
        return splice.may_be_text or not self._is_swallowed(plan, old, new)

    def _is_swallowed(self, plan: Plan, old: Sequence[Step], new: Words) -> bool:
        """The new words were not understood, but only taken as more of some free text."""
        changed = [one.value for one in _slots(plan.steps) if one not in _slots(old)]
        if not plan.has_free_text or any(one in self._house.rooms for one in changed):
            return False
        core, before = set(self._core(new)), _texts(one.value for one in _slots(old))
        after = _texts(changed)
        has_grown = any(one & core and was < one for one in after for was in before)
        return has_grown or (len(after) == len(changed) and all(core <= one for one in after))

    def _splices(
        self, said: Words, old: Sequence[Step], new: Words, edit: Edit
    ) -> Iterator[Splice]:
        """The likeliest first."""
        core = self._core(new)
        kind, may_be_text = self._kind(core[0]), self.names_something(new)
        if edit is Edit.ENDING:
            yield Splice(len(said), len(said), new)
            if new[0] in self._words["prepositions"]:
                joint = (
                    find([self._language.ampersand], said) or 0
                )  # it is for the last thing named
                rooms = self._over_runs(said, new, ROOM, False) if kind == ROOM else ()
                swaps = (*self._from_same_word(said, new, False), *rooms)
                yield from (splice for splice in swaps if splice.start >= joint)
            return
        if new[2:] and new[-1] in self._words["ones"] and new[-3] in self._words["articles"]:
            yield from self._from_same_word(said, new[:-1], False)
        if kind == NUMBER:
            yield from self._over_one_of(said, new)
        if kind == NAME and may_be_text and edit is Edit.INSTEAD:
            yield from self._over_addressee(said, old, core)
        is_text = may_be_text and new[0] not in self._words["prepositions"]
        whole_texts = list(self._over_texts(said, old, new, edit)) if is_text else []
        # "And dad" may not mean a second message that differs in one word.
        in_part = may_be_text and (edit is not Edit.ALSO or all(is_query(s.intent) for s in old))
        is_plain = edit is Edit.ALSO or (kind in (NAME, VERB) and new[-1] not in said)
        if is_plain:
            yield from whole_texts
        if kind in (NAME, ROOM):
            pronouns = (at for at, word in enumerate(said) if word in self._words["pronouns"])
            yield from (Splice(at, at + 1, new) for at in pronouns)
        yield from self._over_runs(said, new, kind, in_part)
        yield from self._from_same_word(said, new, in_part)
        if edit is not Edit.MIDWAY or new[0] in self._leads:
            yield from self._insertions(
                said, new, in_part and new[0] in self._words["prepositions"]
            )
        if not is_plain:
            yield from whole_texts
        if kind in (NAME, ROOM):
            yield from self._over_runs(said, new, ROOM if kind == NAME else NAME, False)

    def _over_addressee(self, said: Words, old: Sequence[Step], core: Words) -> Iterator[Splice]:
        """Whom a message is for comes before the names within its text."""
        if not old or VERBATIM not in old[-1].slots or len(old[-1].targets) != 1:
            return
        start = said[: len(said) - len(self.words_of(old[-1].name or ""))]
        name = split_words(old[-1].targets[0])
        if (at := find(name, start)) is not None:
            yield Splice(at, at + len(name), core, may_be_text=True)
        else:  # they were called something else
            runs = _runs([self._kind(word) for word in start], {NAME})
            yield from (Splice(at, at + 1, core, may_be_text=True) for at, _ in runs[:1])

    def _over_texts(
        self, said: Words, old: Sequence[Step], new: Words, edit: Edit
    ) -> Iterator[Splice]:
        """In place of an item or a title. A correction is of the last of several."""
        texts = (split_words(one.value) for one in _slots(old) if isinstance(one.value, str))
        for words in filter(self._is_a_name, texts):
            if (start := find(words, said)) is None:
                continue
            stop = start + len(words)
            joints = [at for at in range(start, stop) if said[at] == self._language.ampersand]
            if joints and edit is not Edit.ALSO:
                start = joints[-1] + 1
            if self._kind(said[start]) == VERB != self._kind(new[0]):
                start += 1
            yield Splice(start, stop, self._fitted(said, start, new), may_be_text=True)

    def _over_runs(self, said: Words, new: Words, kind: str, may_be_text: bool) -> Iterator[Splice]:
        """In place of the latest words of the same kind, and of as few others as can be."""
        kinds = [self._kind(word) for word in said]
        runs = _runs(kinds, {kind})
        if kind in (NUMBER, UNIT):
            parts = {NUMBER, UNIT} if UNIT in map(self._kind, new) else {NUMBER}
            runs = [*runs, *self._amounts(said, kinds, parts)]
        for start, stop in sorted(runs, key=lambda run: (-run[1], run[0]))[:MOST_ANCHORS]:
            words, prepositions = self._fitted(said, start, new), self._words["prepositions"]
            if start and {said[start - 1], new[0]} <= prepositions:  # "in" is not "for"
                start, words = start - 1, new
            for end in self._ends(said, stop, new):
                yield Splice(start, end, words, may_be_text and end == stop)

    def _over_one_of(self, said: Words, new: Words) -> Iterator[Splice]:
        """Such as "two cups" in place of "a cup"."""
        stem = self._language.stem
        for at in range(1, len(said)):
            if said[at - 1] in self._words["articles"] and stem(said[at]) == stem(new[-1]):
                yield Splice(at - 1, at + 1, new)

    def _amounts(self, said: Words, kinds: Words, parts: set[str]) -> Iterator[tuple[int, int]]:
        joiners = self._words["within_amounts"]
        marked = [NUMBER if word in joiners else one for word, one in zip(said, kinds, strict=True)]
        for start, stop in _runs(marked, parts):
            if own := [at for at in range(start, stop) if kinds[at] in parts]:
                yield own[0] - (kinds[own[0]] == UNIT and own[0] > start), own[-1] + 1

    def _from_same_word(self, said: Words, new: Words, may_be_text: bool) -> Iterator[Splice]:
        """Such as "in the hall" in place of "in here", or "the fan" in place of "the lights"."""
        alike = self._words["articles"] if new[0] in self._words["articles"] else {new[0]}
        for start in [at for at, word in enumerate(said) if word in alike][::-1][:MOST_ANCHORS]:
            ends = list(self._ends(said, start + 1, new))[1:]
            for end in ends:
                yield Splice(start, end, new, may_be_text and end == ends[-1])

    def _insertions(self, said: Words, new: Words, may_be_text: bool) -> Iterator[Splice]:
        """At the end, or before a last word that must stay last: "turn the lights off"."""
        has_link = new[0] in self._words["prepositions"]
        links = [] if has_link else self.wording.data["words"]["links"].split()
        for at in (len(said), len(said) - 1):
            bare = [Splice(at, at, new, may_be_text)]
            linked = [Splice(at, at, [link, *new]) for link in links]
            yield from linked + bare if self._kind(new[0]) == NUMBER else bare + linked

    def _ends(self, said: Words, stop: int, new: Words) -> Iterator[int]:
        for end in range(stop, min(stop + MOST_WORDS_REPLACED, len(said)) + 1):
            if self._words["kept"].intersection(said[stop:end]) - set(new):
                return
            yield end

    def _fitted(self, said: Words, start: int, new: Words) -> Words:
        """The new words, less the small ones that the sentence has there already."""
        if start and said[start - 1] in self._words["articles"]:
            return self._core(new)
        is_linked = new[0] in self._words["prepositions"] and new[1:]
        return new[1:] if is_linked else new

    def _core(self, words: Words) -> Words:
        return words[next((at for at, word in enumerate(words) if word not in self._leads), 0) :]

    def _is_a_name(self, words: Words) -> bool:
        small = self._language.never_names - self._words["within_names"]
        return 0 < len(words) <= MOST_WORDS_IN_A_NAME and small.isdisjoint(words)

    def _kind(self, word: str) -> str:
        """A small word is a kind of its own."""
        if word[0].isdigit() or self._language.numbers.is_number(word):
            return NUMBER
        if word in self._kinds or word in self._language.never_names:
            return self._kinds.get(word, word)
        return ROOM if any(word in split_words(room) for room in self._house.rooms) else NAME


def find(part: Words, words: Words) -> int | None:
    """Where the part last occurs."""
    starts = reversed(range(len(words) - len(part) + 1))
    return next((at for at in starts if list(words[at : at + len(part)]) == list(part)), None)


def _read_any(reading: MatchAttempt, at: int) -> Iterator[Found]:
    """Each word costs, so the rule's own words are never taken for them."""
    for end in range(at + 1, len(reading.words) + 1):
        yield Found(end, reading.words[at:end], end - at)


def _runs(kinds: Words, wanted: set[str]) -> list[tuple[int, int]]:
    groups = groupby(range(len(kinds)), lambda at: kinds[at] in wanted)
    return [(run[0], run[-1] + 1) for is_in, ats in groups if is_in and (run := list(ats))]


def _slots(steps: Iterable[Step]) -> list[Slot]:
    return [Slot(*slot) for step in steps for slot in (*step.slots, *(step.values or ()))]


def _texts(values: Iterable[object]) -> list[set[str]]:
    return [set(split_words(one)) for one in values if isinstance(one, str)]


def _families(steps: Iterable[Step]) -> set[str]:
    return {family_of(step.intent) for step in steps}


def _flaws(plan: Plan, old: Sequence[Step], edit: Edit) -> Flaws:
    before, after = (Counter(name for name, _ in _slots(steps)) for steps in (old, plan.steps))
    changed = [step for step in plan.steps if meaning(step) not in map(meaning, old)]
    shared = {id for step in old for id in step.ids} & {id for step in changed for id in step.ids}
    return Flaws(
        has_no_steps=not plan.steps,
        is_unclear=not plan.is_whole,
        has_other_skill=bool(old) and _families(plan.steps) != _families(old),
        slots_lost=len(before.keys() - after.keys()),
        slots_doubled=sum(count > before[name] > 0 for name, count in after.items()),
        repeats_a_target=edit is Edit.ALSO and bool(shared),
    )
