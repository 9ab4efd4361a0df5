"""Tracks in the order in which they will play. It knows nothing of audio or of time.

An entry is a number that stands for one track in one queue, wherever it moves to. Lists are
replaced and never changed, so any thread may read them.
"""

import random
from collections.abc import Collection, Sequence
from itertools import count, takewhile

from roomtone_hub.music.terms import Placing, Repeat, Track

# Far apart, so that a page which still shows an old queue can change nothing in a new one.
_FIRST_ENTRIES = count(step=10**7)


class PlayQueue:
    def __init__(self, tracks: Sequence[Track], shuffled: bool = False) -> None:
        self._first, self._tracks = next(_FIRST_ENTRIES), list(tracks)
        self.order = self._unshuffled = list(range(self._first, self._first + len(tracks)))
        self._first_added = self._first + len(tracks)
        self.repeat: Repeat = "off"
        self.is_shuffled = False
        self.unplayable: set[int] = set()
        if shuffled:
            self.shuffle(True)

    def __getitem__(self, entry: int) -> Track:
        return self._tracks[entry - self._first]

    def beyond(self, entry: int, direction: int = 1) -> list[int]:
        """Those that come after it or, backwards, before it. The nearest is first."""
        order = self.order[::direction]
        if entry not in order:
            return []
        at = order.index(entry)
        onwards = order[at + 1 :] + (order[: at + 1] if self.repeat == "context" else [])
        return (
            [one for one in onwards if one not in self.unplayable] if self.unplayable else onwards
        )

    def following(self, entry: int) -> int | None:
        """What plays when it ends."""
        if self.repeat == "track" and entry not in self.unplayable:
            return entry
        return next(iter(self.beyond(entry)), None)

    def shuffle(self, on: bool, first: Sequence[int] = ()) -> None:
        order = list(self._unshuffled)
        if on:
            random.shuffle(order)
            order = list(dict.fromkeys([*first, *order]))
        self.order, self.is_shuffled = order, on

    def add(self, tracks: Sequence[Track], placing: Placing, playing: int) -> list[int]:
        """The end of a shuffle may be days away, so there they go behind the others added."""
        start = self._first + len(self._tracks)
        added = list(range(start, start + len(tracks)))
        self._tracks += tracks

        def with_them(order: list[int]) -> list[int]:
            at = order.index(playing) + 1
            if placing == "last" and self.is_shuffled:
                at += len(list(takewhile(lambda one: one >= self._first_added, order[at:])))
            elif placing == "last":
                at = len(order)
            return [*order[:at], *added, *order[at:]]

        self.order, self._unshuffled = with_them(self.order), with_them(self._unshuffled)
        return added

    def remove(self, entries: Collection[int]) -> None:
        gone = set(entries)
        self.order = [one for one in self.order if one not in gone]
        self._unshuffled = [one for one in self._unshuffled if one not in gone]

    def arrangement(self) -> tuple[list[int], list[int]]:
        return self.order, self._unshuffled

    def rearrange(self, arrangement: tuple[list[int], list[int]]) -> None:
        self.order, self._unshuffled = arrangement
