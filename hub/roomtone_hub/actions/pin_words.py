"""Finding a PIN in what was said: to check it, and to keep it out of everything else."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from roomtone_hub.language.language import Language
from roomtone_hub.support.words import LETTERS, folded, split_words

Span = tuple[int, int]

_TOKEN = re.compile(rf"\d+|{LETTERS}")
_TENS = range(20, 100, 10)


class PinWords:
    def __init__(self, language: Language) -> None:
        wording = language.wording_of(__file__)
        self._numbers = language.numbers
        self._digits = {folded(word): str(one) for word, one in wording.data["digits"].items()}
        # "Forty two" is 42, but "vierzig zwei" is 402.
        self._tens_come_first = self._numbers.spelled[42].startswith(self._numbers.spelled[40])
        self._repeats: dict[str, int] = wording.data["repeats"]
        self._scales: dict[str, int] = wording.data["scales"]
        self._around = wording.words["around"]
        self._hints = wording.words["hints"]
        self.hidden = wording.phrase("hidden")

    def read(self, text: str) -> str | None:
        """Return the digits, if the text is a number and nothing more."""
        words = _TOKEN.findall(" ".join(split_words(text)))
        words = [word for word in words if word not in self._around]
        return self._joined(words) if words and all(map(self._is_number, words)) else None

    def mentions_a_pin(self, text: str) -> bool:
        return not self._hints.isdisjoint(split_words(text))

    def hide(self, text: str, shortest: int) -> str:
        """Return the text without any run of digits that is at least so long."""
        runs = (run for run in self._runs(text) if len(self._digits_of(run)) >= shortest)
        return self.without(text, [(run[0].start(), run[-1].end()) for run in runs])

    def numbers(self, text: str, shortest: int, longest: int) -> dict[str, list[Span]]:
        """Each run of digits, and each stretch of words within one, with where it stands."""
        found: dict[str, list[Span]] = {}
        for run in self._runs(text):
            for start in range(len(run)):
                for end in range(start + 1, min(len(run), start + longest) + 1):
                    if shortest <= len(digits := self._digits_of(run[start:end])) <= longest:
                        found.setdefault(digits, []).append(
                            (run[start].start(), run[end - 1].end())
                        )
        return found

    def without(self, text: str, spans: Iterable[Span]) -> str:
        plain, kept, at = _plain(text), [], 0
        for start, end in sorted(spans):
            kept += [plain[at:start], self.hidden] if start >= at else []
            at = max(at, end)
        return "".join(kept) + plain[at:] if kept else text

    def _runs(self, text: str) -> list[list[re.Match[str]]]:
        runs: list[list[re.Match[str]]] = [[]]
        for token in _TOKEN.finditer(_plain(text)):
            if self._is_number(folded(token[0])):
                runs[-1].append(token)
            elif runs[-1] and folded(token[0]) not in self._around:
                runs.append([])
        return [run for run in runs if run]

    def _digits_of(self, run: Sequence[re.Match[str]]) -> str:
        return self._joined([folded(token[0]) for token in run])

    def _is_number(self, word: str) -> bool:
        is_known = word in self._repeats or word in self._scales or self._spelled(word)
        return word.isdecimal() or bool(is_known)

    def _spelled(self, word: str) -> str:
        number = self._numbers.in_one_word(word)
        return self._digits.get(word, "" if number is None else str(number))

    def _joined(self, words: Sequence[str]) -> str:
        """Read "forty two", "four two" and "42" alike, and "double five" as 55."""
        digits, times = "", 1
        zeros = 0  # at the end of the digits, that a smaller number may still fill
        for word in words:
            if word in self._repeats:
                times = self._repeats[word]
                continue
            if word in self._scales:
                zeros = self._scales[word]
                if len(digits) > zeros + 1 and digits[-zeros - 1 : -1] == "0" * zeros:
                    digits = digits[: -zeros - 1] + digits[-1]  # "four thousand two hundred"
                digits += "0" * zeros
                continue
            spelled = not word.isdecimal()
            added = times * (self._spelled(word) if spelled else "".join(str(int(d)) for d in word))
            fills = spelled and len(added) <= zeros and added != "0"
            digits = (digits[: -len(added)] if fills else digits) + added
            times, zeros = 1, int(spelled and int(added) in _TENS and self._tens_come_first)
        return digits


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)  # as `read` sees it: "²" is a digit
