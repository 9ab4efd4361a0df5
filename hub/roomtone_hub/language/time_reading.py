"""Read times, days and repeats from words, exactly or not at all."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

from roomtone_hub.language.free_text import WrittenWord, as_written
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import RAN_OUT, Found, MatchAttempt, Reader, Slot
from roomtone_hub.language.templates import Templates
from roomtone_hub.language.time_said import When, from_slots
from roomtone_hub.support.words import folded, split_words

# The rules that skills may use as slots.
_OFFERED = ("when", "surely_when", "time_answer", "new_time", "stretch", "days_own")
_DIGITS = r"(\d{1,2})[.:,]?(\d\d)(?::00)?"  # 7:15, 7.15, 715 and 0715
_WITH_COLON = r"(\d{1,2}):(\d\d)(?::00)?"
_DOTTED_DATE = r"(?P<day>0?[1-9]|[12]\d|3[01])\.(?P<month>0?[1-9]|1[0-2])(?:\.(?P<year>20\d\d))?"
_MILITARY = r"(\d{1,2})[.:]?(\d\d)"


class TimePhrase(NamedTuple):
    start: int
    end: int
    when: When

    def cut_from(self, words: Sequence[str]) -> str:
        """The other words, as they were written."""
        sides = [side for side in (words[: self.start], words[self.end :]) if side]
        # With no space in "9,turn", what was written of a side would bring the time back.
        return " ".join(
            written if split_words(written := as_written(side)) == side else " ".join(side)
            for side in sides
        )


class Times:
    def __init__(self, language: Language) -> None:
        self._numbers = language.numbers
        data = language.wording_of(__file__).data
        words = data["words"]
        self._endings = words["ordinal_endings"].split()
        self._ordinals = {
            tuple(split_words(one + ending)): number
            for number, one in enumerate(words["ordinals"], 1)
            for ending in ("", *words["ordinal_inflections"].split())
        }
        joined = partial(_joined_to_a_weekday, words["weekday"], data["joined_to_a_weekday"])
        readers: dict[str, Reader] = {
            "hour": partial(self._read_whole, 0, 24),
            "minute": self._read_minute,
            "any_minute": partial(self._read_whole, 0, 59),
            "digit": partial(self._read_whole, 0, 9),
            "minutes_past": partial(self._read_whole, 1, 29),
            "minutes_to": self._read_minutes_to,
            "day": partial(self._read_whole, 1, 31),
            "whole": partial(self._read_whole, 1, 999),
            "bare": partial(self._read_whole, 1, 99),
            "year": self._read_year,
            "ordinal": self._read_ordinal,
            "digits": partial(_read_digits, _DIGITS),
            "with_colon": partial(_read_digits, _WITH_COLON),
            "military": partial(_read_digits, _MILITARY),
            "weekday": one_of(words["weekday"], first=0),
            "weekdays": one_of(words["weekdays"], first=0),
            "weekday_and_part": joined("weekday", ""),
            "weekdays_and_part": joined("weekdays", "s"),
            "month": one_of(words["month"], first=1),
            "dotted_date": _read_dotted_date,
        }
        templates = Templates(data, readers, shared=language.templates)
        self._rules = {name: templates.rule(name) for name in _OFFERED}
        self._halves = {half: folded(some).split(",") for half, some in data["things_of"].items()}
        self._month = readers["month"]
        # Every word of every request is tried, and many are "the" or "a", so the next one counts.
        self._can_start = lru_cache(4096)(
            lambda rule, *words: bool(self._rules[rule].match(MatchAttempt(words), 0))
        )

    def readers(self) -> Mapping[str, Reader]:
        """`{when}` needs its "at" or "in". `{surely_when}` also takes a bare "seven"."""
        return {"month": self._month} | {name: partial(self._read, name) for name in self._rules}

    def half_for(self, text: str) -> str | None:
        """The half of the day that the text belongs to, such as "am" for "make breakfast"."""
        words = f" {' '.join(split_words(text))} "
        halves = [key for key, some in self._halves.items() if any(f" {x} " in words for x in some)]
        return "ask" if {"am", "pm"} <= set(halves) else next(iter(halves), None)

    def stretch_from(self, words: Sequence[str]) -> int | None:
        """Where a last "for a week" or "until Friday" starts."""
        reading = MatchAttempt(words)
        for at in range(len(words)):
            if any(found.end == len(words) for found in self._read("stretch", reading, at)):
                return at
        return None

    def spans(self, reading: MatchAttempt, at: int = 0) -> Iterator[TimePhrase]:
        """Each time among the words, as long as it can be, from the left."""
        while at < len(reading.words):
            longest = max(self._read("when", reading, at), key=lambda one: one.end, default=None)
            if longest and longest.end != RAN_OUT:
                yield TimePhrase(at, longest.end, longest.value)
                at = longest.end
            else:
                at += 1

    def unfinished_from(self, reading: MatchAttempt) -> int | None:
        """Where a time starts that the words break off in."""
        for at in range(len(reading.words)):
            if any(found.end == RAN_OUT for found in self._read("when", reading, at)):
                return at
        return None

    def _read(self, rule: str, reading: MatchAttempt, at: int) -> Iterator[Found]:
        first, *more = map(str, reading.words[at : at + 2])  # a WrittenWord keeps its sentence
        if not self._can_start(rule, first):
            return
        # A number may be only half of an ordinal: "the twenty second".
        if (
            more
            and not self._numbers.is_number(more[0])
            and not self._can_start(rule, first, *more)
        ):
            return
        for match in self._rules[rule].match(reading, at):
            if match.end == RAN_OUT:
                yield Found(RAN_OUT)
            elif when := from_slots(match.slots):
                yield Found(match.end, when)

    def _read_whole(self, least: int, most: int, reading: MatchAttempt, at: int) -> Iterator[Found]:
        if not re.fullmatch(r"\w+", reading.words[at]):
            return
        for end, value, _ in self._numbers.read(reading, at):
            if end != RAN_OUT and value.denominator == 1 and least <= value <= most:
                yield Found(end, int(value))

    def _read_minute(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Under ten it needs its "oh": "seven five" is no time."""
        padded = re.fullmatch(r"0\d", reading.words[at])
        return self._read_whole(0 if padded else 10, 59, reading, at)

    def _read_minutes_to(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        return (Found(end, -value) for end, value, _ in self._read_whole(1, 29, reading, at))

    def _read_year(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        yield from self._read_whole(1900, 2199, reading, at)
        for end, century, _ in self._read_whole(19, 20, reading, at):
            if end < len(reading.words) and reading.words[at].isalpha():
                for last, year, _ in self._read_whole(10, 99, reading, end):
                    yield Found(last, 100 * century + year)

    def _read_ordinal(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for count in (1, 2):
            words = tuple(reading.words[at : at + count])
            if len(words) == count and words in self._ordinals:
                yield Found(at + count, self._ordinals[words])
        if len(words) == 2 and words[1] in self._endings:
            yield from (Found(at + 2, day.value) for day in self._read_whole(1, 31, reading, at))


def _read_digits(form: str, reading: MatchAttempt, at: int) -> Iterator[Found]:
    """Gives the hour, the minute, and whether a zero in front makes it the 24-hour clock."""
    if written := re.fullmatch(form, reading.words[at], re.ASCII):
        hour, minute = written.groups()
        yield Found(at + 1, (int(hour), int(minute), hour.startswith("0")))


def _read_dotted_date(reading: MatchAttempt, at: int) -> Iterator[Found]:
    """Such as "24.12.", with its last dot, or else "7.10" would be a date too."""
    word = reading.words[at]
    if written := re.fullmatch(_DOTTED_DATE, word):
        parts = written.groupdict().items()
        if written["year"] or (isinstance(word, WrittenWord) and f"{word}." in word.source[0]):
            yield Found(at + 1, tuple(Slot(name, int(value)) for name, value in parts if value))


def _joined_to_a_weekday(
    weekdays: Sequence[str], parts: Mapping[str, str], slot: str, ending: str
) -> Reader:
    return _reader_of(
        {
            folded(day + written + ending): (Slot(slot, number), Slot("part", part))
            for number, days in enumerate(weekdays)
            for day in days.split()
            for written, part in parts.items()
        }
    )


def one_of(spellings: Sequence[str], first: int) -> Reader:
    numbered = enumerate(map(split_words, spellings), first)
    return _reader_of({word: number for number, words in numbered for word in words})


def _reader_of(values: Mapping[str, object]) -> Reader:
    return lambda reading, at: (
        [Found(at + 1, values[reading.words[at]])] if reading.words[at] in values else []
    )


@cache
def times(language: Language) -> Times:
    return Times(language)
