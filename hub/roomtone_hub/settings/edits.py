"""Which settings the API may change, and how it shows them.

Nothing here names a program, a plug-in, a model's file or a port.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from roomtone_hub.settings.change import UNCHECKED, Edit
from roomtone_hub.settings.refusals import Outdated, Refused

Json = Any

VALUES = (
    "language",
    "timezone",
    "units",
    "https",
    "music.folder",
    "music.audiobooks",
    "weather.place",
)
VOICES = "speech.voices"  # and a language's code
LISTS = {
    "room": ("name", "floor", "aliases", "language", "drop_in"),
    "person": ("name", "language", "room", "groups", "child"),
    "device": ("name", "room", "aliases", "may_open", "confirm", "door"),
    "virtual_light": ("name", "room", "aliases"),
    "routine": ("say", "do", "reply", "room", "when", "between", "after_seconds", "within_cm"),
    "music.station": ("name", "url", "aliases"),
    "music.podcast": ("name", "url", "aliases"),
    "calendar": ("name", "person", "url", "caldav", "username", "entity"),
    "mailbox": ("name", "address", "imap", "smtp", "username", "person", "folder"),
    "contact": ("name", "address", "aliases", "person"),
}
_CALLED = {
    "timezone": "time zone",
    "music.folder": "music folder",
    "music.audiobooks": "audiobook folder",
    "weather.place": "town",
    "device": "settings of",
    "virtual_light": "pretend light",
}
ADDRESSES = ("url", "caldav")  # they may hold a key, so only their hosts are shown
_VOICE_NAME = re.compile(r"[\w-]{1,80}")


def shown(text: str) -> dict[str, Json]:
    """The settings that may be changed, as the file has them, but for their secrets."""
    from roomtone_hub.settings.toml_text import value_at

    data = tomllib.loads(text)
    values = {key: value_at(data, key.split(".")) for key in (*VALUES, VOICES, *LISTS)}
    lists = {key: [*map(_without_secrets, values[key] or ())] for key in LISTS}
    return values | lists | {"https": None if values["https"] is None else {}}


def check_allowed(edit: Edit) -> None:
    key, value, _ = edit
    if key in LISTS:
        is_new = edit.was in (None, UNCHECKED)
        if not (isinstance(value, dict) or (value is None and not is_new)):
            raise Refused(
                f"{key}: give the entry's keys as `value`, or the entry to remove as `was`."
            )
        if unknown := sorted((value or {}).keys() - LISTS[key]):
            raise Refused(f"{key} has no {unknown[0]}; its keys are {', '.join(LISTS[key])}.")
        if not all(map(_is_plain, (value or {}).values())):
            raise Refused(f"{key}: a value is text, a number, true, false or a list of texts.")
    elif key.rpartition(".")[0] == VOICES:
        if value is not None:
            check_voice_name(value)
    elif key not in VALUES:
        raise Refused(f"{key} can be changed only in the config file.")
    elif key == "https" and value not in (None, {}):
        raise Refused("https is {} for on and null for off. Its keys are set in the config file.")
    elif key != "https" and not (value is None or (isinstance(value, str) and _is_plain(value))):
        raise Refused(f"{key} must be text.")


def summary_of(edits: Sequence[Edit]) -> str:
    def summary(edit: Edit) -> str:
        key, value, was = edit
        thing = _CALLED.get(key, "voice" if key.startswith(VOICES) else key.rpartition(".")[2])
        if key == "https":
            return f"turned {'off' if value is None else 'on'} the page for phones"
        if key not in LISTS:
            return f"removed the {thing}" if value is None else f"set the {thing} to {value}"
        entry = {**(was if isinstance(was, dict) else {}), **(value or {})}
        name = entry.get("name") or entry.get("say") or entry.get("when")
        verb = "removed" if value is None else "changed" if isinstance(was, dict) else "added"
        return f"{verb} the {thing} “{name[0] if isinstance(name, list) else name}”"

    text = ", ".join(map(summary, edits)) or "kept the settings as they are"
    return text[0].upper() + text[1:]


def check_voice_name(name: object) -> None:
    if not (isinstance(name, str) and _VOICE_NAME.fullmatch(name)):
        raise Refused("A voice is a name, such as en_GB-cori-high. A file goes in the config file.")


def edited(text: str, edit: Edit) -> tuple[str, Edit]:
    """Return the new text, and the edit that takes this one back."""
    from roomtone_hub.settings import toml_text  # few hubs are changed in a run

    key, value, was = edit
    now = toml_text.value_at(tomllib.loads(text), edit.keys)
    try:
        if key not in LISTS:
            if was not in (UNCHECKED, now) and not (was == {} and now):
                raise Outdated
            value = now if value == {} and now else value  # a table that is there keeps its keys
            return toml_text.with_value(text, edit.keys, value), Edit(key, now, value)
        if was in (None, UNCHECKED):
            entry = _merged({}, value)
            new = toml_text.with_entry(text, edit.keys, entry)
            return new, Edit(key, None, _without_secrets(entry))
        at = _place_of(was, now)
        new = toml_text.with_entry_changed(text, edit.keys, at, value)
        if value is None:
            return new, Edit(key, now[at])
        earlier = {name: now[at].get(name) for name in value}
        return new, Edit(key, earlier, _without_secrets(_merged(now[at], value)))
    except (toml_text.CannotEdit, TypeError):
        raise Refused(
            f"The config file has {key} in a form that only a person can change. Edit it there."
        ) from None


def _place_of(was: Json, entries: object) -> int:
    for at, entry in enumerate(entries if isinstance(entries, list) else ()):
        if isinstance(entry, dict) and _without_secrets(entry) == was:
            return at
    raise Outdated


def _merged(entry: Mapping[str, Json], changes: Mapping[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in {**entry, **changes}.items() if value is not None}


def _without_secrets(entry: Mapping[str, Json]) -> dict[str, Json]:
    return {key: host_of(one) if key in ADDRESSES else one for key, one in entry.items()}


def host_of(address: object) -> str:
    try:
        return urlsplit(str(address).strip()).hostname or "a file"
    except ValueError:
        return ""


def _is_plain(value: Json) -> bool:
    if isinstance(value, list):
        return all(isinstance(one, str) and _is_plain(one) for one in value)
    if isinstance(value, str):  # JSON can spell half of a character, which no file can hold
        return not re.search("[\x00\ud800-\udfff]", value)
    return value is None or isinstance(value, int)
