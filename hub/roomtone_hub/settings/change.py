"""A change of settings, as a value: nothing has happened until it is applied."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

UNCHECKED: Any = ...


class Edit(NamedTuple):
    """Set a value of the config file, or add an entry to one of its lists.

    `was` is what the editor saw, and must still be there. For a list, it picks the entry to change.
    None removes a value, an entry or an entry's key.
    """

    key: str
    value: Any
    was: Any = UNCHECKED

    @property
    def keys(self) -> list[str]:
        return self.key.split(".")

    def is_of_an_entry(self, key: str) -> bool:
        return self.key == key and isinstance(self.was, dict)


@dataclass(frozen=True)
class Change:
    summary: str
    edits: Sequence[Edit] = field(default=(), repr=False)
    files: Sequence[Path] = ()  # those in the data folder that `write` changes
    write: Callable[[], None] = field(default=lambda: None, repr=False)
    notes: Sequence[str] = ()  # what its checks found that is worth knowing
    pin_reason: str = ""  # if it needs the PIN, whatever its edits
    rebuilds: bool = True
