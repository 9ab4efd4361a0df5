"""Merging a list with its twin in another service, against what the two last agreed on.

An item goes only if one side took off the very entry that both had. So whatever was added,
added again or reworded on either side stays.
"""

from collections.abc import Sequence
from typing import NamedTuple

from roomtone_hub.support.fetching import plain

LONGEST_ITEM = 300  # characters


class Entry(NamedTuple):
    """An open item of the twin."""

    uid: str
    summary: str


class Agreed(NamedTuple):
    item: str  # as it is written here
    uid: str  # nothing, if it was sent and has not been seen there yet
    was_removed: bool = False  # here, since then, though it may be back


class Merged(NamedTuple):
    items: tuple[str, ...]
    agreed: list[Agreed]  # those that were removed are still to be ticked off there
    to_send: list[str]


def merge(items: Sequence[str], agreed: Sequence[Agreed], entries: Sequence[Entry]) -> Merged:
    here = {_key(item): item for item in items}
    known = {(_key(one.item), one.uid): one for one in agreed}
    there = [(key, one) for one in entries if (key := _key(one.summary))]
    open_keys = {key for key, _ in there}
    gone = {key for (key, _), one in known.items() if key not in open_keys and not one.was_removed}
    kept = [item for item in items if _key(item) not in gone]
    for key, entry in there:
        earlier = known.get((key, entry.uid)) or known.pop((key, ""), None)
        if not earlier and key not in here:
            kept.append(here.setdefault(key, plain(entry.summary, LONGEST_ITEM)))
    now_agreed = [Agreed(here.get(key, key), one.uid, key not in here) for key, one in there]
    to_send = {_key(item): item for item in kept if _key(item) not in open_keys}
    return Merged(tuple(kept), now_agreed, list(to_send.values()))


def _key(text: str) -> str:
    return plain(text, LONGEST_ITEM).casefold()
