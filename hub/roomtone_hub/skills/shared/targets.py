"""Which lights or devices a sentence's slots point at, and what to ask if that is unclear."""

from roomtone_hub.language.patterns import Slot, Slots

PLACES = ("room", "here", "everywhere")
_TARGETS = (*PLACES, "light", "unknown", "all", "noun", "lamp", "also", "except")


class Unclear(Exception):
    """The question to ask, and the slot that its answer will replace or follow."""

    def __init__(self, question: str, slot: Slot, *, replace: bool, name: str = "") -> None:
        self.question = question
        self.name = name
        self._slot = slot
        self._replace = replace

    def answered(self, slots: Slots, answer: Slots) -> Slots:
        """The answer stays where the unclear words stood, which may be after an "except"."""
        if self._slot.name == "except":  # nothing was left, so start afresh
            return (*(slot for slot in slots if slot.name not in _TARGETS), *answer)
        at = next((index for index, slot in enumerate(slots) if slot is self._slot), -1)
        return slots[: max(at, 0) if self._replace else at + 1] + answer + slots[at + 1 :]


def rooms_in(group: Slots, here: str) -> list[tuple[str, Slot]]:
    named = [(room, slot) for slot in group if slot.name == "room" for room in slot.value]
    return named + [(here, slot) for slot in group if slot.name == "here"]


def split_at(slots: Slots, mark: str) -> list[Slots]:
    parts: list[Slots] = [()]
    for slot in slots:
        if slot.name == mark:
            parts.append(())
        else:
            parts[-1] += (slot,)
    return parts
