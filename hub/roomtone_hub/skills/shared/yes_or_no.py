"""The first word of the answer to "are the doors locked?" and "is any window open?"."""

from collections.abc import Collection

from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slots


def state_asked(slots: Slots) -> str | None:
    """The state that a yes would confirm. "On or off?" and "which are on?" have none."""
    states = {slot.value for slot in slots if slot.name == "state"}
    return states.pop() if len(states) == 1 and not asks_for_a_list(slots) else None


def asks_for_a_list(slots: Slots) -> bool:
    return dict(slots).get("all") in ("which", "count")


def verdict(slots: Slots, fits: Collection[bool | None]) -> bool | None:
    """From whether each thing is in the state asked about, or None where that is not known."""
    said = dict(slots)
    one_will_do = said.get("all") == "any" or "left" in said
    if one_will_do in fits:  # one that fits settles "any", and one that does not settles "all"
        return one_will_do
    return None if None in fits else not one_will_do


def with_verdict(language: Language, answer: bool | None, details: str) -> str:
    if answer is None:
        return details
    return f"{language.wording.say('yes' if answer else 'no')} {details}"
