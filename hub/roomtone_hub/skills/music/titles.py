"""Readers that tell the name of some music from a command to a device, or from a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from roomtone_hub.language.free_text import TEXT_COST, as_written, read_the_rest
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.patterns import UNKNOWN_COST, Found, MatchAttempt
from roomtone_hub.language.time_reading import times
from roomtone_hub.music.terms import Controls, MusicKind, MusicRequest, Wish
from roomtone_hub.skills.music.wishes import Wishes
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import asking

KNOWN_NAME_COST = UNKNOWN_COST - 1  # a device of that name wins, and a guess at one does not
LONGEST_STATION = 6  # in words


class Titles:
    """Any thread may call it."""

    def __init__(
        self, language: Language, wording: Wording, wishes: Wishes, controls: Controls
    ) -> None:
        self._wishes, self._controls, self._times = wishes, controls, times(language)
        self._before_a_time = frozenset(wording.data["before_a_time"].split())
        self._joiners = frozenset(wording.data["before_a_command"].split())
        self._after_a_name = wording.data["after_a_name"]

    def read_any(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """All the rest, but "jazz at 7 am" is left to be planned as a delayed command."""
        rest = reading.words[at:]
        if self._has_a_time(rest[1:]) or self._wishes.is_no_music(as_written(rest)):
            return self.read_known(reading, at)
        return read_the_rest(reading, at)

    def read_inside(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """For a title that other words follow. It is dear, so it leaves them all that they know."""
        for end in range(at + 1, len(reading.words) + 1):
            yield Found(end, as_written(reading.words[at:end]), TEXT_COST * (end - at))

    def read_known(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Only the folder can tell that "put on Abbey Road" is about no lamp."""
        title = as_written(reading.words[at:])
        if self.is_known(title):
            yield Found(len(reading.words), title, KNOWN_NAME_COST)

    def read_known_inside(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """For "put Abbey Road on". A search takes time, so no other end is tried."""
        for end in range(at + 1, len(reading.words)):
            if reading.words[end] == self._after_a_name:
                yield from self.read_known(MatchAttempt(reading.words[:end]), at)

    def read_station(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for end in range(at + 1, min(at + LONGEST_STATION, len(reading.words)) + 1):
            name = as_written(reading.words[at:end])
            if self._is_known(MusicRequest(name, (Wish(name, MusicKind.STATION),), "radio")):
                yield Found(end, name, KNOWN_NAME_COST)

    def read_sounding(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """It takes no words. Only where music is heard is "this" the music."""
        if any(asking().room in one.rooms and not one.paused for one in self._controls.playing()):
            yield Found(at, True)

    def is_known(self, title: str) -> bool:
        words = dict(self._wishes.slots_in(title)).get("words")
        return bool(words and self.is_known_whole(words))

    def is_known_whole(self, title: str) -> bool:
        """Every word is in the name, even the last of "Who's Next"."""
        return self._is_known(replace(self._wishes.request(title), strict=True))

    def may_run_on(self, title: str) -> bool:
        """Its end may be a command, unless some music has all of it for a name."""
        return not self._joiners.isdisjoint(split_words(title)) and not self.is_known(title)

    def _is_known(self, request: MusicRequest) -> bool:
        return bool(self._controls.likely(request))

    def _has_a_time(self, words: Sequence[str]) -> bool:
        spans = self._times.spans(MatchAttempt(words)) if self._before_a_time & set(words) else ()
        return any(
            span.when.is_exact and self._before_a_time & set(words[span.start : span.end])
            for span in spans
        )
