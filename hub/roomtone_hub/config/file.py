"""Reading the config file, and saying what is wrong with it."""

import logging
import re
import stat
from pathlib import Path
from typing import get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from roomtone_hub.config import Config
from roomtone_hub.config.fields import Section, did_you_mean
from roomtone_hub.support.paths import default_config_path
from roomtone_hub.support.toml_file import (
    SECRET,
    ConfigError,
    parse_toml,
    read_bounded,
)

log = logging.getLogger(__name__)

_CURES = {
    "missing": "is missing; add it",
    "too_short": "is empty; list at least one",
    "string_type": "must be text in double quotes",
    "path_type": "must be a path in double quotes",
    "int_type": "must be a whole number, without quotes",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "dict_type": "must be a table, under a [heading] of its own or like { name = ... }",
    "list_type": 'must be a list, like ["first", "second"]',
}


def read_config(path: Path | None) -> Config:
    file = path or default_config_path()
    return parse_config(read_bounded(file) if path or file.exists() else b"", file)


def parse_config(content: bytes, file: Path) -> Config:
    """What the config would be if `file` held that."""
    settings = parse_toml(content, file)
    try:
        config = Config.model_validate(settings, context=file.absolute().parent)
    except ValidationError as error:
        # A misspelt key explains a missing one, so it goes first.
        mistakes = sorted(error.errors(), key=lambda mistake: mistake["type"] == "missing")
        lines = (f"{file}: {key_name(each['loc'])}: {cure_for(each)}" for each in mistakes)
        raise ConfigError(SECRET.sub("...", "\n".join(lines))) from None
    config._file = file if config.routine else None
    keyed = [*config.satellite, *config.assistant.model, config.assistant.agent]
    has_keys = any(one and one.key for one in keyed)
    has_keys = has_keys or any(one.key or one.env for one in config.mcp.values())
    has_keys = has_keys or bool(config.mqtt and config.mqtt.password)
    if has_keys and file.exists() and file.stat().st_mode & stat.S_IROTH:
        log.warning("Other users can read the keys in %s. Run `chmod 600` on it.", file)
    return config


def key_name(location: tuple[int | str, ...]) -> str:
    """Name a key as a person would look for it: `[[satellite]] number 2, uri`."""
    for depth in range(len(location) - 1, 1, -1):  # the innermost heading
        if all(isinstance(key, str) for key in location[:depth]) and _section_at(location[:depth]):
            return key_name((".".join(map(str, location[:depth])), *location[depth:]))
    match location:
        case (str(section), int(index), *keys):
            return ", ".join([f"[[{section}]] number {index + 1}", *map(str, keys)])
        case (str(section), str(key), *_):
            return f"[{section}] {key}"
    return str(location[0])


def cure_for(mistake: ErrorDetails) -> str:
    kind, (first, *rest) = mistake["type"], mistake["loc"]
    if kind == "extra_forbidden":
        return _unknown_key(str(mistake["loc"][-1]), _section_at(mistake["loc"][:-1]) or Config)
    is_inner = len(rest) == 1 and isinstance(rest[0], str) and _section_at(mistake["loc"])
    if is_inner and kind in ("model_type", "list_type"):
        heading = f"[[{first}.{rest[0]}]]" if kind == "list_type" else f"[{first}.{rest[0]}]"
        return f"must be a section under the heading {heading}"
    if kind == "model_type" or (kind == "list_type" and not rest):
        repeats = Config.model_fields[str(first)].default == []
        return f"must be a section under the heading {f'[[{first}]]' if repeats else f'[{first}]'}"
    if kind == "literal_error":
        choices = mistake["ctx"]["expected"]
        hint = did_you_mean(str(mistake["input"]), re.findall("'(.+?)'", choices))
        return f"must be {choices}{hint}"
    return _plain_cure(mistake)


def cure_in(section: type[Section], mistake: ErrorDetails) -> str:
    """For a file that holds one section alone."""
    if mistake["type"] != "extra_forbidden":
        return _plain_cure(mistake)
    hint = did_you_mean(str(mistake["loc"][-1]), section.model_fields)
    return "unknown key" + (hint or f"; the keys are {', '.join(section.model_fields)}")


def _plain_cure(mistake: ErrorDetails) -> str:
    message = mistake["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return _CURES.get(mistake["type"], message)


def _section_at(location: tuple[int | str, ...]) -> type[Section] | None:
    section: type[Section] | None = Config
    keys = (key for key in location if isinstance(key, str))
    for key in keys:
        field = section.model_fields.get(key) if section else None
        section = section and _sections_in(section).get(key)
        # The owner names each of these sections, as in [mcp.git].
        if field and get_origin(field.annotation) is dict and not next(keys, None):
            return None
    return section


def _unknown_key(key: str, section: type[Section]) -> str:
    # In TOML a key belongs to the heading above it, however far above.
    if section is not Config and key in Config.model_fields:
        return "unknown key here; move it to the top of the file, above every [heading]"
    hint = did_you_mean(key, section.model_fields)
    homes = [name for name, other in _SECTIONS.items() if key in other.model_fields]
    if homes and (section is Config or not hint):  # under a heading, a near miss is likelier
        return f"unknown key here; it belongs in the section {' or '.join(homes)}"
    if hint:
        return f"unknown key{hint}"
    return f"unknown key; the keys here are {', '.join(section.model_fields)}"


def _sections_in(section: type[Section]) -> dict[str, type[Section]]:
    return {
        name: kind
        for name, field in section.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if kind in Section.__subclasses__()
    }


_SECTIONS = _sections_in(Config)
