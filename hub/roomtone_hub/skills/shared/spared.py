"""The exceptions in "cancel all timers except the roast and the rice"."""

from roomtone_hub.language.patterns import Slot, Slots


def with_spared(slots: Slots) -> Slots:
    """The slots after each `except` mark say what to spare, and become one `spared` slot."""
    groups: list[list[Slot]] = [[]]
    for slot in slots:
        if slot.name == "except":
            groups.append([])
        else:
            groups[-1].append(slot)
    return (*groups[0], *(Slot("spared", tuple(group)) for group in groups[1:]))


def spared_in(slots: Slots) -> list[Slots]:
    return [value for name, value in slots if name == "spared"]
