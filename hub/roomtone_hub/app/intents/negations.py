"""A sentence matches whole, so only a wildcard could swallow a "not"."""

import tomllib
from pathlib import Path

from roomtone_hub.language.language import Language
from roomtone_hub.language.letters import LetterIndex, Letters


class Negations:
    def __init__(self, language: Language) -> None:
        table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
        self.words: list[str] = table[language.base].split()
        self._index = LetterIndex((word, None) for word in self.words)

    def are_in(self, text: str) -> bool:
        letters = Letters.of(text)
        starts = letters.breaks - {len(letters.plain)}
        return any(any(self._index.word_ends(letters, at)) for at in starts)
