"""Changing one value in a TOML text, and leaving every other line as it is.

tomlkit keeps comments, but it gathers the scattered entries of a list in one place, and takes the
comments above a heading for part of the table before. So it is given one heading's lines at a time.
"""

import copy
import itertools
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

Table = MutableMapping[str, Any]
Keys = Sequence[str]

_HEADING = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n")


class CannotEdit(Exception):
    """No edit was found that changes just that value."""


class _Block(NamedTuple):
    body: str  # a heading and its keys
    gap: str  # the comments and empty lines after them

    @property
    def heading(self) -> str:
        return self.body.partition("\n")[0].strip() if _HEADING.match(self.body) else ""


def value_at(table: Mapping[str, Any], keys: Keys) -> Any:
    value: Any = table
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def with_value(text: str, keys: Keys, value: object) -> str:
    """None removes the key. An empty table is a heading alone."""
    *table, key = keys
    if value == {}:
        new = _heading(keys)
    else:
        new = _heading(table) + _lines({key: value}) if table and value is not None else ""
    return _edited(text, keys, lambda data: _update(data, table, {key: value}), new)


def with_entry(text: str, keys: Keys, entry: Mapping[str, Any]) -> str:
    """Add it to the end of a list of tables."""

    def append(data: Table) -> None:
        entries = value_at(data, keys)
        if isinstance(entries, tomlkit.items.Array):
            entries.append(_inline(entry))
        else:
            _update(data, keys[:-1], {keys[-1]: [*(entries or ()), dict(entry)]})

    return _edited(text, keys, append, _heading(keys, repeats=True) + _lines(entry), is_list=True)


def with_entry_changed(text: str, keys: Keys, at: int, changes: Mapping[str, Any] | None) -> str:
    """None removes the entry, and a change to None removes that key."""

    def change(data: Table, at: int = at) -> None:
        if changes is None:
            del value_at(data, keys)[at]
        else:
            _update(value_at(data, keys)[at], (), changes)

    return _edited(text, keys, change, "", alone=lambda data: change(data, 0), is_list=True)


def _edited(
    text: str,
    keys: Keys,
    change: Callable[[Table], None],
    new_block: str,
    alone: Callable[[Table], None] | None = None,
    is_list: bool = False,
) -> str:
    """Try each likely place, and take the first text that means what the change means.

    `alone` is the change for a block that is one entry of the list.
    """
    before = tomllib.loads(text)
    wanted = copy.deepcopy(before)
    change(wanted)
    if wanted == before:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    blocks = _blocks(text + newline if text and not text.endswith("\n") else text)

    def in_place(at: int) -> list[_Block] | None:
        body, gap = blocks[at]
        is_an_entry = blocks[at].heading.startswith("[[")
        if not (edit := alone if is_an_entry else change):
            return None
        document = tomlkit.parse(body.replace("\r\n", "\n"))
        edit(document)
        body = document.as_string().replace("\n", newline)
        if blocks[at].heading and not _pruned(tomllib.loads(body), keys):
            return _without(blocks, at)
        return [
            *blocks[:at],
            _Block(body.rstrip("\r\n") + newline * bool(body), gap),
            *blocks[at + 1 :],
        ]

    def added(after: int) -> list[_Block]:
        body, gap = blocks[after]
        if after == len(blocks) - 1:
            body, gap = body + gap, ""
        spaced = _Block(body, newline * bool(body and not body.endswith(newline * 2)))
        new = _Block(new_block.replace("\n", newline), gap)
        return [*blocks[:after], spaced, new, *blocks[after + 1 :]]

    def candidates() -> Iterator[list[_Block] | None]:
        depths = [_depth(one, keys) for one in blocks]
        kin = sorted(filter(depths.__getitem__, range(len(blocks))), key=lambda at: -depths[at])
        holders = [at for at in kin if depths[at] == len(keys)]
        for at in holders if is_list else [*kin, *[0] * (len(keys) == 1 and not new_block)]:
            with suppress(TOMLKitError, LookupError, TypeError, ValueError):
                yield in_place(at)
        if new_block:
            yield added(max(holders, default=len(blocks) - 1))
        for at in kin:  # a list that is new, in a table that is written inline
            with suppress(TOMLKitError, LookupError, TypeError, ValueError):
                yield in_place(at)

    for candidate in filter(None, candidates()):
        result = "".join(itertools.chain(*candidate))
        if (meant := _parsed(result)) is not None and _pruned(meant, keys) == _pruned(wanted, keys):
            return result
    raise CannotEdit


def _blocks(text: str) -> list[_Block]:
    """The first has the keys that come before any heading."""
    parts: list[str] = []
    for part in _HEADING.split(text):
        if parts and _parsed(parts[-1]) is None:  # the bracket was inside a string or a list
            parts[-1] += part
        else:
            parts.append(part)
    blocks = []
    for part in parts:
        lines = _LINE.findall(part)
        with_keys = [at + 1 for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
        # With no keys yet, they go below the file's opening remarks.
        opening = [at + 1 for at, line in enumerate(lines) if not line.strip()]
        end = with_keys[-1] if with_keys else next(iter(opening), 0)
        blocks.append(_Block("".join(lines[:end]), "".join(lines[end:])))
    return blocks


def _without(blocks: list[_Block], at: int) -> list[_Block]:
    """Its comments stay, and one of the empty lines around it goes."""
    earlier, gap = blocks[at - 1], blocks[at].gap
    if gap or at == len(blocks) - 1:
        earlier = earlier._replace(gap=re.sub(r"(?m)^\r?\n\Z", "", earlier.gap))
    return [*blocks[: at - 1], earlier, _Block("", gap), *blocks[at + 1 :]]


def _depth(block: _Block, keys: Keys) -> int:
    """How many of the keys lead to something in it."""
    data = _parsed(block.body) or {}
    return sum(value_at(data, keys[: count + 1]) is not None for count in range(len(keys)))


def _pruned(table: Table, keys: Keys) -> Table:
    """Without the list or the tables that a change at `keys` has emptied."""
    first, *rest = keys
    inner = table.get(first)
    inner = _pruned(inner, rest) if rest and isinstance(inner, dict) else inner
    others = {key: value for key, value in table.items() if key != first}
    return others if inner in (None, []) or (rest and not inner) else {**others, first: inner}


def _update(table: Table, keys: Keys, changes: Mapping[str, Any]) -> None:
    if keys:
        first, *rest = keys
        if first in table:
            _update(table[first], rest, changes)
            if not table[first]:
                del table[first]
        elif any(value is not None for value in changes.values()):
            _update(inner := dict[str, Any](), rest, changes)
            table[first] = inner if type(table) is dict else _inline(inner)
        return
    for key, value in changes.items():
        if value is None:
            table.pop(key, None)
        elif table.get(key) != value:
            table[key] = value if type(table) is dict else _inline(value)


def _inline(value: Any) -> Any:
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({key: _inline(one) for key, one in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value


def _heading(keys: Keys, repeats: bool = False) -> str:
    name = ".".join(tomlkit.key(key).as_string() for key in keys)
    return f"[[{name}]]\n" if repeats else f"[{name}]\n"


def _lines(table: Mapping[str, Any]) -> str:
    return tomlkit.dumps({key: _inline(value) for key, value in table.items()})


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None
