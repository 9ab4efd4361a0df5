"""The values in a JSON or JSONL file, read a piece at a time so that its size does not matter."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, TextIO

MOST_CHARACTERS = 8_000_000  # of a value that is decoded whole
DEEPEST = 4  # lists and objects around one
LONGEST_TOKEN = 16  # such as an escape; a fault this near the window's end may be only the cut
END_OF_LIST = object()

_NOT_SPACE = re.compile(r"[^\s\ufeff]")


class BadJson(Exception):
    """The message starts with the place."""


class _TooLarge(BadJson):
    pass


class JsonValues:
    """A list that is too large comes item by item, and so do an object's lists named in `keys`."""

    def __init__(self, file: TextIO, keys: Collection[str]) -> None:
        self._file, self._keys = file, keys
        self._text, self._at, self._has_ended = "", 0, False
        self._line, self._columns_dropped = 1, 0

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        """Yield each with the line that it starts on."""
        while self._peek():
            yield from self._values(depth=0)

    def _values(self, depth: int) -> Iterator[tuple[int, Any]]:
        opening = self._peek()
        try:
            yield self._line, self._decode()
            return
        except _TooLarge:
            if opening not in "[{" or depth == DEEPEST:
                raise
        self._take(opening)
        closing = "]" if opening == "[" else "}"
        while True:
            if opening == "[" or self._key() in self._keys:
                yield from self._values(depth + 1)
            else:
                self._decode()
            if self._take(f",{closing}") == closing:
                yield self._line, END_OF_LIST
                return

    def _key(self) -> str:
        key = str(self._decode())
        self._take(":")
        return key

    def _decode(self) -> Any:
        self._peek()
        try:
            value, end = json.JSONDecoder().raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            is_cut = len(self._text) - error.pos < LONGEST_TOKEN or "Unterminated" in error.msg
            if is_cut and not self._has_ended:
                raise _TooLarge(too_large(self._line)) from None
            raise self._not_json(error.pos, error.msg) from None
        except (RecursionError, ValueError):
            raise BadJson(f"line {self._line}: too deep, or a number is too long.") from None
        self._move_to(end)
        return value

    def _take(self, marks: str) -> str:
        if not (mark := self._peek()) or mark not in marks:
            raise self._not_json(self._at, f"Expecting {marks[0]!r} delimiter")
        self._at += 1
        return mark

    def _peek(self) -> str:
        """Return the next character that is no space, with `MOST_CHARACTERS` in view after it."""
        while True:
            found = _NOT_SPACE.search(self._text, self._at)
            self._move_to(found.start() if found else len(self._text))
            if self._has_ended or len(self._text) - self._at >= MOST_CHARACTERS:
                return self._text[self._at : self._at + 1]
            self._columns_dropped = self._column(self._at) - 1
            more = self._file.read(MOST_CHARACTERS)
            self._text, self._at = self._text[self._at :] + more, 0
            self._has_ended = len(more) < MOST_CHARACTERS

    def _move_to(self, at: int) -> None:
        self._line += self._text.count("\n", self._at, at)
        self._at = at

    def _column(self, at: int) -> int:
        line_break = self._text.rfind("\n", 0, at)
        return at - line_break + (self._columns_dropped if line_break < 0 else 0)

    def _not_json(self, at: int, why: str) -> BadJson:
        self._move_to(at)
        place = f"line {self._line}, column {self._column(at)}"
        return BadJson(f"{place}: this is not JSON ({why}). Correct it.")


def too_large(line: int) -> str:
    return f"line {line}: one conversation is over {MOST_CHARACTERS:,} characters. Split it."
