"""Which rooms a sentence is about, for the skills that work by room."""

from collections.abc import Mapping
from dataclasses import replace

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot, Slots
from roomtone_hub.skills.shared.readers import room_reader
from roomtone_hub.understanding.plan import Step

PLACES = frozenset({"room", "here", "everywhere", "unknown_room"})


class RoomSkill(Skill):
    """Its sentences name a place with the `<a_room>` and `<in_a_room>` of rooms.en.toml."""

    def __init__(self, language: Language, house: House) -> None:
        super().__init__(language)
        self.house = house

    def readers(self) -> Mapping[str, Reader]:
        return {"room": room_reader(self.language, self.house)}

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        replaced = PLACES if names_a_place(more) else ()
        return (*(slot for slot in earlier.slots if slot.name not in replaced), *more)

    def rooms(self, step: Step, room: str) -> list[str]:
        """Those that were named, or else the speaker's."""
        if "everywhere" in dict(step.slots):
            return list(self.house.rooms)
        named = [
            room if name == "here" else value
            for name, value in step.slots
            if name in ("room", "here")
        ]
        return list(dict.fromkeys(named)) or [room]

    def placed(self, step: Step, room: str) -> Step:
        """An unknown room is asked about. It never falls back to another, or to all."""
        # As plain text, a room outlasts being stored with a delayed step.
        slots = (
            Slot(n, one)
            for n, v in step.slots
            for one in (v if n in ("room", "spared") and isinstance(v, tuple) else [v])
        )
        step = replace(step, slots=tuple(slots))
        if "unknown_room" in dict(step.slots):
            return replace(step, missing="room")
        named = names_a_place(step.slots) and "everywhere" not in dict(step.slots)
        return replace(step, name=", ".join(self.rooms(step, room))) if named else step

    def ask_for_room(self, step: Step) -> Outcome:
        if not (name := dict(step.slots).get("unknown_room")):
            return Outcome(self.wording.say("in_which_room"), asks_for="room")
        return Outcome(self.wording.say("which_room", name=name), asks_for="room")

    def the(self, rooms: list[str], joiner: str = "and") -> str:
        phrases = [self.wording.phrase("the_room", room=room) for room in rooms]
        return self.language.listed(phrases, joiner)


def names_a_place(slots: Slots) -> bool:
    return any(slot.name in PLACES for slot in slots)
