"""Which events and calendars someone means. A title is only ever compared, never obeyed."""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.language.free_text import TEXT_COST, as_written
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.language.time_reading import times
from roomtone_hub.skills.calendar.calendars import Calendar
from roomtone_hub.skills.calendar.events import Event
from roomtone_hub.skills.shared.ownership import is_called, open_to, whose_reader
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import asking

LONGEST_TITLE = 10  # words

Filter = Callable[[Event], bool]


class Entry(NamedTuple):
    event: Event
    calendar: Calendar


class Finder:
    def __init__(self, language: Language, wording: Wording, calendars: Sequence[Calendar]) -> None:
        self._language, self._words, self.calendars = language, wording.words, calendars

    def readers(self) -> Mapping[str, Reader]:
        return {
            "title": self._read_title,
            "occasion": self._read_occasion,
            "booking": self._read_unclaimed,
            "event": self._read_event,
            "plain_event": self._read_plain_event,
            "absent": self._read_absent,
            "whose": whose_reader(self.calendars),
            "then": self._read_then,
        }

    def find(self, said: str, calendars: Sequence[Calendar], fits: Filter) -> Iterator[Entry]:
        """Soonest first. "Piano lesson" is also "Piano", if no title has both words."""
        general, kinds = self._words["any_event"], self._words["kinds"]
        words = [self._bare(one) for one in split_words(said) if one not in self._words["small"]]
        if telling := [one for one in words if one not in general]:
            choices = [words, telling, [one for one in telling if one not in kinds] or telling]
            found = (self._titled(one, calendars, fits) for one in choices)
        else:  # nobody calls a birthday their next meeting
            filters = [lambda event: not event.is_all_day and fits(event), fits]
            found = (self._titled([], calendars, one) for one in filters)
        for entries in found:
            if first := next(entries, None):
                return chain([first], entries)
        return iter(())

    def _titled(
        self, words: Sequence[str], calendars: Sequence[Calendar], fits: Filter = bool
    ) -> Iterator[Entry]:
        def of(calendar: Calendar) -> Iterator[Entry]:
            rest = [one for one in words if not is_called(calendar, one)] or words
            events = calendar.copy.titled(rest, self._language.stem) if calendar.copy else ()
            return (Entry(one, calendar) for one in events if fits(one))

        return heapq.merge(*map(of, calendars), key=lambda one: one.event.start)

    def _bare(self, word: str) -> str:
        """A "Zahnarzttermin" is at the "Zahnarzt"."""
        for ending in self._words["joined_endings"]:
            word = word.removesuffix(ending) or word
        return word

    def _read_title(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for end in range(at + 1, min(at + LONGEST_TITLE, len(reading.words)) + 1):
            if reading.words[end - 1] not in self._words["small"]:
                yield Found(end, as_written(reading.words[at:end]), TEXT_COST * (end - at))

    def _read_unclaimed(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """A title with no word in it that is another skill's."""
        for found in self._read_title(reading, at):
            if self._words["not_ours"].intersection(reading.words[at : found.end]):
                return
            yield found

    def _read_occasion(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Words that are plainly an event, though no calendar is mentioned."""
        kinds = self._words["any_event"] | self._words["kinds"]
        for found in self._read_unclaimed(reading, at):
            if any(one in kinds or self._bare(one) != one for one in reading.words[at : found.end]):
                yield found

    def _read_event(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """So "when is the match" is ours only if a calendar that is open to the asker has one."""
        for found in self._read_unclaimed(reading, at):
            words = reading.words[at : found.end]
            is_general = words[-1] in self._words["any_event"] or self._bare(words[-1]) != words[-1]
            if is_general or self._is_known(words):
                yield found

    def _read_plain_event(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """For a question that suits things and people too. "The car" is not "Car service"."""
        kinds = self._words["any_event"] | self._words["kinds"]
        calendars = open_to(self.calendars, asking(), ActionKind.CALENDAR)
        for found in self._read_event(reading, at):
            words = reading.words[at : found.end]
            allowed = kinds.union(words, self._words["small"])
            titles = {one.event.title for one in self._titled(words, calendars)}
            if kinds.intersection(words) or any(map(allowed.issuperset, map(split_words, titles))):
                yield found

    def _read_absent(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """The rest of a sentence that nothing understood, if it names no event that is there."""
        if not self.calendars or self._words["not_ours"].intersection(reading.words):
            return
        if reading.words[-1] in self._words["ones"]:
            return
        vague = self._words["small"] | self._words["any_event"]
        if not any(self._is_known([one]) for one in reading.words[at:] if one not in vague):
            yield Found(len(reading.words))

    def _is_known(self, words: Sequence[str]) -> bool:
        skipped = self._words["small"] | self._words["any_event"]
        telling = [one for one in words if one not in skipped]
        fewer = [one for one in telling if one not in self._words["kinds"]] or telling
        return any(self._titled(fewer, open_to(self.calendars, asking(), ActionKind.CALENDAR)))

    def _read_then(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """With no calendar, "what's on tomorrow" is left to the reminders."""
        if self.calendars:
            yield from times(self._language).readers()["when"](reading, at)
