"""Keeping the PIN out of people's words, though only its hash is known.

Whoever sees a number hidden has learnt that it is the PIN, so each number compared is a guess.
A PIN that turns up after many others may have been searched for, and opens nothing any more.
"""

import threading
from collections import defaultdict
from functools import lru_cache

from roomtone_hub.actions.pin import LONGEST, SHORTEST, PinFile
from roomtone_hub.actions.pin_words import PinWords
from roomtone_hub.language.language import Language

MOST_GUESSES = 30  # of the PIN's own length, since it last opened a door
MOST_COMPARED = 2000  # numbers in one text; about 8 of them get the slow hash
MOST_COMPARED_SLOWLY = 16  # all do, if the file has no tag


@lru_cache(maxsize=8)
def _guesses(salt: bytes) -> defaultdict[int, set[str]]:
    """At one PIN, by length. They are the process's, or a change of settings would forgive them."""
    return defaultdict(set)


class PinFilter:
    """Any thread may call it but the event loop's, as it reads the disk and may hash."""

    def __init__(self, language: Language, file: PinFile) -> None:
        self._file, self._words = file, PinWords(language)
        self._lock = threading.Lock()

    def hide(self, text: str, *, is_a_guess: bool = True) -> str:
        """Return the text without the PIN, or with no long number if there are too many to check.

        What the owner imports, and what is stored already, is no guess.
        """
        stored = self._file.read()
        if not stored or not (numbers := self._words.numbers(text, SHORTEST, LONGEST)):
            return text
        with self._lock:
            if is_a_guess and len(numbers) > (
                MOST_COMPARED if stored.tag else MOST_COMPARED_SLOWLY
            ):
                return self._words.hide(text, SHORTEST)
            pin = next(filter(stored.matches, numbers), None)
            if is_a_guess:
                self._note_guesses(stored.salt, [one for one in numbers if one != pin])
            if pin:
                is_exposed = is_a_guess and len(_guesses(stored.salt)[len(pin)]) > MOST_GUESSES
                self._file.update(stored, pin, is_exposed)
        return self._words.without(text, numbers[pin]) if pin else text

    def forgive(self) -> None:
        """As a right PIN forgives the wrong ones before it."""
        if stored := self._file.read():
            _guesses(stored.salt).clear()

    def _note_guesses(self, salt: bytes, numbers: list[str]) -> None:
        for number in numbers:
            if len(same_length := _guesses(salt)[len(number)]) <= MOST_GUESSES:
                same_length.add(number)
