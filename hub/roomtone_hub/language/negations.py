"""Each language's "not", which neither a wildcard nor a second hearing may swallow."""

import tomllib
from functools import cache
from pathlib import Path

from roomtone_hub.language.language import Language
from roomtone_hub.language.letters import LetterIndex, Letters

NEGATIONS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def is_negated(text: str, language: Language) -> bool:
    letters, words = Letters.of(text), _words(language.base)
    return any(any(words.word_ends(letters, at)) for at in letters.breaks)


@cache
def _words(code: str) -> LetterIndex[None]:
    return LetterIndex((word, None) for word in NEGATIONS.get(code, "").split())
