"""Keeping what a model thinks out of what it says, wherever a stream is split."""

import re

_CLOSER_OF = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "[THINK]": "[/THINK]",
    "<|channel|>analysis": "<|channel|>final<|message|>",
    "<tool_call>": "</tool_call>",
}
_MARKS = (*_CLOSER_OF, *_CLOSER_OF.values())
_MARK = re.compile("|".join(map(re.escape, _MARKS)))
_LONGEST = max(map(len, _MARKS))


class WithoutReasoning:
    """Some chat templates open the thought themselves, so that the model only closes it.

    That shows too late to help the reply in which it is first seen. `opened_unseen` tells of it,
    and with `starts_inside` all is held back until a thought closes or the text ends.
    """

    def __init__(self, starts_inside: bool = False) -> None:
        self.opened_unseen = False
        self._rest = ""
        self._held: list[str] | None = [] if starts_inside else None
        self._closer: str | None = None

    def feed(self, piece: str) -> str:
        text, said = self._rest + piece, self._held if self._held is not None else []
        at = 0
        for mark in _MARK.finditer(text):
            if self._closer is None and mark[0] in _CLOSER_OF:
                said.append(text[at : mark.start()])
                self._closer = _CLOSER_OF[mark[0]]
            elif self._closer is None:
                said, self._held, self.opened_unseen = [], None, True
            elif mark[0] == self._closer:
                self._closer = None
            at = mark.end()
        starts = range(max(at, len(text) - _LONGEST), len(text))
        end = next((start for start in starts if _may_be_a_mark(text[start:])), len(text))
        self._rest = text[end:]
        if self._closer is None:
            said.append(text[at:end])
        return "" if self._held is not None else "".join(said)

    def finish(self) -> str:
        return "".join(self._held or ()) + ("" if self._closer else self._rest)


def _may_be_a_mark(text: str) -> bool:
    return any(mark.startswith(text) for mark in _MARKS)
