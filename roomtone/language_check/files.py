"""A language's files, compared with the English ones."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from string import Formatter
from typing import Any, NamedTuple

import roomtone_hub
from roomtone_hub.language.inflection import SAME
from roomtone_hub.language.wording import ENGLISH

HUB = Path(roomtone_hub.__file__).parent
Data = Mapping[str, Any]

_SAME_KEYS = ("replies", "words", "patterns", "intents")  # tables whose keys the code asks for
# Only an LLM reads the first three, so they may stay in English.
_NOT_NEEDED = {"prompts", "description", "examples", "optional_placeholders", "checks"}
_OWN = {
    "checks",
    "check_house",
    "genders",
    "noun_forms",
    "own_name",
    "rules",
    "marks",
    "lists",
    "harmless",
}
_OWN |= {"compounds", "translations"}


class File(NamedTuple):
    path: Path
    own: Data
    english: Data

    def problem(self, text: str) -> str:
        return f"{self.path.relative_to(HUB)}: {text}"


def read_files(code: str) -> tuple[list[File], list[str], list[Path]]:
    """Those that are there, what is wrong with any that cannot be compared, and the missing."""
    english = {_in(code, path): path for path in sorted(HUB.rglob(f"*.{ENGLISH}.toml"))}
    files, problems = [], []
    for path in sorted(HUB.rglob(f"*.{code}.toml")):
        try:
            files.append(File(path, _read(path), _read(english[path])))
        except KeyError:
            problems.append(f"{path.relative_to(HUB)}: no English file has this name")
        except ValueError as error:
            problems.append(f"{path.relative_to(HUB)}: {error}")
    missing = [
        path for path in english if not path.exists() and _read(english[path]).keys() - _NOT_NEEDED
    ]
    return files, problems, missing


def forms_in(files: list[File]) -> set[str]:
    """Those that a placeholder may ask for."""
    tables = (one for file in files for one in file.own.get("replies", {}).values())
    of_replies = {form for table in tables if isinstance(table, dict) for form in table}
    return {SAME, *of_replies, *(form for file in files for form in file.own.get("noun_forms", ()))}


def differences(file: File, forms: set[str]) -> Iterator[str]:
    own, english = file.own, file.english
    if english.get("is_free_form"):
        return
    yield from _keys("", own.keys() - _OWN - _NOT_NEEDED, english.keys() - _OWN - _NOT_NEEDED)
    for table in _SAME_KEYS:
        if isinstance(own.get(table), dict) and isinstance(english.get(table), dict):
            keys = set(own[table]) - (
                _parts_of(own[table], english[table]) if table == "patterns" else set()
            )
            yield from _keys(f"{table}.", keys, set(english[table]))
    for table in ("sentences", "meanings"):
        if table in own:
            yield from _keys(f"{table} for ", _meanings(own, table), _meanings(english, table))
    optional = {"count", *english.get("optional_placeholders", "").split()}
    for table in ("replies", "prompts"):
        for key in sorted(own.get(table, {}).keys() & english.get(table, {}).keys()):
            problems = _placeholders(own[table][key], english[table][key], optional, forms)
            yield from (f"{table}.{key} {problem}" for problem in problems)
    for name, pattern in own.get("patterns", {}).items():
        try:
            re.compile(pattern)
        except re.error as error:
            yield f"patterns.{name} is no regular expression: {error}"


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            yield from texts_in(one)


def _parts_of(patterns: Data, english: Data) -> set[str]:
    """A language may build its patterns from parts of its own."""
    return set(re.findall(r"\{([a-z_]+)\}", " ".join(patterns.values()))) - english.keys()


def _keys(where: str, own: set[str], english: set[str]) -> Iterator[str]:
    yield from (f"lacks {where}{key}" for key in sorted(english - own))
    yield from (f"has {where}{key}, which English has not" for key in sorted(own - english))


def _meanings(data: Data, table: str) -> set[str]:
    keys = ("intent", "gives", "about")
    tables = (one for one in data.get(table, ()) if isinstance(one, dict))
    return {" ".join(one[key] for key in keys if key in one) for one in tables}


def _placeholders(own: Any, english: Any, optional: set[str], forms: set[str]) -> Iterator[str]:
    try:
        fields = _fields(own)
    except ValueError as error:
        yield f"cannot be filled in: {error}"
        return
    used, given = {name for name, _ in fields}, {name for name, _ in _fields(english)}
    yield from (f"leaves out {{{name}}}" for name in sorted(given - used - optional))
    yield from (f"has {{{name}}}, which nothing fills" for name in sorted(used - given - optional))
    for form in sorted({form for _, form in fields if len(form) > 1} - forms):
        if form.isidentifier():
            yield f"asks for the form {form}, which nothing has"
    if isinstance(own, dict) and "usual" not in own:
        yield "lacks its usual form"
    if _is_counted(own) and not _is_counted(english) and "count" not in given:
        yield "is a singular and a plural, but is given no count"


def _is_counted(template: Any) -> bool:
    forms = template.values() if isinstance(template, dict) else [template]
    return any(isinstance(one, list) for one in forms)


def _fields(template: Any) -> list[tuple[str, str]]:
    parts = (part for text in texts_in(template) for part in Formatter().parse(text))
    return [(name, form or "") for _, name, form, _ in parts if name is not None]


def _in(code: str, english: Path) -> Path:
    return english.with_suffix("").with_suffix(f".{code}.toml")


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
