"""The owner's sentences, in Home Assistant's `custom_sentences` format, as one pattern."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, ValidationError

from roomtone_hub.language.hassil_format import Compiler, Entry, Scope, SlotList
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import (
    Captured,
    Chain,
    Either,
    Pattern,
    Reader,
    Slot,
    optional,
)
from roomtone_hub.support.toml_file import ConfigError

BLOCK = "custom block"  # the slot that opens a match, with its Block as the value


class _Data(Scope):
    sentences: list[str] = Field(min_length=1)
    slots: dict[str, str | bool | int | float | list[str]] = {}
    response: str = "default"


class _Intent(Entry):
    data: list[_Data]


class _Responses(Entry):
    intents: dict[str, dict[str, str]] = {}


class _File(Scope):
    intents: dict[str, _Intent] = {}
    responses: _Responses = _Responses()
    skip_words: list[str] = []


@dataclass(frozen=True, eq=False)
class Block:
    """Some sentences of one intent."""

    intent: str
    fixed: Mapping[str, Any]  # slots that are not said
    slot_names: frozenset[str]
    response: str | None


def load_sentences(
    folder: Path, language: Language, house_lists: Mapping[str, Reader]
) -> tuple[Pattern, list[Block]]:
    """Read FOLDER/LANGUAGE/*.yaml, which share their lists and rules. Raises `ConfigError`."""
    paths = sorted(one for one in (folder / language.code).rglob("*") if _is_yaml(one))
    if not paths:
        raise ConfigError(
            f"custom_sentences: there is no .yaml file in {folder / language.code}. "
            "Put your sentence files there."
        )
    files = {path: _read(path) for path in paths}
    shared, responses = Scope(), dict[str, dict[str, str]]()
    for file in files.values():
        shared.expansion_rules |= file.expansion_rules
        for name, more in file.lists.items():
            earlier = shared.lists.get(name, SlotList()).values
            shared.lists[name] = more.model_copy(update={"values": earlier + more.values})
        for name, texts in file.responses.intents.items():
            responses.setdefault(name, {}).update(texts)

    patterns: list[Pattern] = []
    blocks = []
    for path, file in files.items():
        for intent, data in ((n, one) for n, some in file.intents.items() for one in some.data):
            compiler = Compiler(language, house_lists, shared, data)
            try:
                said = Either([compiler.compile(one) for one in data.sentences])
                skipped = optional(Either([compiler.words(one) for one in file.skip_words]))
            except ValueError as error:
                raise ConfigError(f"{path}: in the intent {intent}, {error}") from None
            names = frozenset([*compiler.slot_names, *data.slots])
            block = Block(intent, data.slots, names, responses.get(intent, {}).get(data.response))
            blocks.append(block)
            patterns.append(_opening_with(block, Chain([skipped, said, skipped])))
    return Either(patterns), blocks


def _is_yaml(path: Path) -> bool:
    return path.suffix in (".yaml", ".yml") and not path.name.startswith(".")


def _read(path: Path) -> _File:
    try:
        return _File.model_validate(yaml.safe_load(path.read_bytes()) or {})
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        problem = " ".join(str(error).replace('in "<byte string>",', "in").split())
        raise ConfigError(f"{path} is not valid YAML: {problem}") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(key) for key in first["loc"] if key not in ("str", "_Value"))
        problem = re.sub(r" or instance of \w+", "", first["msg"])
        cure = (
            "Put it in quotes" if isinstance(first["input"], bool) else "See docs/guide/routines.md"
        )
        raise ConfigError(f"{path}: {where or 'the file'}: {problem}. {cure}.") from None


def _opening_with(block: Block, pattern: Pattern) -> Pattern:
    return Captured(pattern, lambda slots: (Slot(BLOCK, block), *slots))
