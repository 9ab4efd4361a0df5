"""The data files beside the modules, in a language that may have only some of them.

No English is said or heard in another language: a reply that its file lacks is `Unsaid`, and a
sentence, a word list or a pattern that it lacks matches nothing.
"""

import re
import tomllib
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from roomtone_hub.language.inflection import Inflection, Template
from roomtone_hub.support.words import folded

ENGLISH = "en"  # every module has this file, and so it says which keys there are
ANY = "any"  # the file with what holds in every language that has nothing better

UNSAID_MARK = "\u2063"  # invisible and silent
_NEVER_HEARD: dict[str, object] = {"words": "", "rules": [], "marks": [[]], "patterns": "(?!)"}
_LISTS_OF_WORDS = ("sentences", "vocabulary")


class Unsaid(str):
    """In place of a reply that the language lacks: its general error, with a mark."""

    key: str


def is_unsaid(text: str) -> bool:
    """Whether any part of it is, however it was put together."""
    return UNSAID_MARK in text


@cache
def stock_errors(code: str) -> dict[str, str]:
    """The language's error replies in home-assistant-intents, as Jinja templates."""
    from home_assistant_intents import get_intents

    return dict((get_intents(code) or {})["responses"]["errors"])


class Wording:
    """The data file that stands beside a module: `skill.en.toml` for `skill.py`."""

    def __init__(self, module_file: str, code: str) -> None:
        self.code, self.path = code, path_of(module_file, code)
        self.is_own = self.path.exists()
        self.data = _data(module_file, code)

    @cached_property
    def words(self) -> dict[str, frozenset[str]]:
        """The file's [words], as `split_words` would give them."""
        return {name: frozenset(folded(text).split()) for name, text in self.data["words"].items()}

    def phrase(self, key: str, /, **values: object) -> str:
        """A reply or a part of one. Of a pair, `count` picks the singular or the plural.

        It may also be one of the [prompts], which only an LLM reads, and so may stay in English.
        """
        table = "prompts" if key in self.data.get("prompts", ()) else "replies"
        template: Template | None = self.data[table][key]
        if template is None:
            unsaid = Unsaid(stock_errors(self.code)["handle_error"].strip() + UNSAID_MARK)
            unsaid.key = key
            return unsaid
        return inflection(self.code).fill(template, values)

    def say(self, key: str, /, **values: object) -> str:
        text = self.phrase(key, **values)
        return text if isinstance(text, Unsaid) else text[:1].upper() + text[1:]

    def translated(self, value: str) -> str:
        """A value that the code or a device has in English, such as "red" or "fan_only"."""
        return str(self.data.get("translations", {}).get(value, value.replace("_", " ")))

    @cached_property
    def patterns(self) -> dict[str, re.Pattern[str]]:
        return {name: self.pattern(name) for name in self.data["patterns"]}

    def pattern(self, name: str) -> re.Pattern[str]:
        """One of the file's [patterns], in which {other} stands for another."""

        def written(name: str) -> str:
            text = self.data["patterns"][name]
            return re.sub(r"\{([a-z_]+)\}", lambda other: f"(?:{written(other[1])})", text)

        return re.compile(written(name), re.IGNORECASE | re.VERBOSE)


@cache
def inflection(code: str) -> Inflection:
    return Inflection(_data(str(Path(__file__).with_name("language.py")), code))


def _data(module_file: str, code: str) -> dict[str, Any]:
    data = _read(path_of(module_file, ENGLISH))
    if code == ENGLISH:
        return data
    data = _without_english(data)
    for path in filter(Path.exists, [path_of(module_file, ANY), path_of(module_file, code)]):
        for key, value in _read(path).items():
            is_merged = key in (*_NEVER_HEARD, "replies", "prompts", "intents")
            # So a key that is new in English cannot stop a language with no file from loading.
            is_merged |= (
                path == path_of(module_file, ANY) and isinstance(value, dict) and bool(value)
            )
            data[key] = data.get(key, {}) | value if is_merged else value
    if code.partition("-")[0] in data.get("numbers", {}).get("decimal_point_in", ()):
        data["numbers"]["decimal_mark"] = "."
    return data


def path_of(module_file: str, code: str) -> Path:
    return Path(module_file).with_suffix(f".{code}.toml")


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _without_english(english: dict[str, Any]) -> dict[str, Any]:
    blanks = _NEVER_HEARD | {"replies": None}
    tables = {key: dict.fromkeys(english[key], blanks[key]) for key in blanks if key in english}
    return english | tables | {key: [] for key in _LISTS_OF_WORDS if key in english}
