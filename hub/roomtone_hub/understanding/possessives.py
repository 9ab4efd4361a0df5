"""What "my light", "in my room" and "Max's light" mean for someone who has a room: that room's."""

import re
from collections.abc import Callable
from dataclasses import replace

from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan, Step


class Possessives:
    def __init__(
        self, language: Language, house: House, room_of: Callable[[str], str | None]
    ) -> None:
        self._house, self._room_of = house, room_of
        self._wording = language.wording_of(__file__)

    def plan(self, request: Request, rest: Rest) -> Plan:
        """The room's name is put in, and stays if it was read as a room and not as free text."""
        text, person = request.text, request.asker.person
        if person and (plan := self._for(person, text, rest)):
            return replace(plan, text=text)
        if (plain := rest(text)).is_whole or self._wording.patterns["thing"].search(text):
            return plain
        for named in self._wording.patterns["named"].finditer(text):
            mine = text[: named.start()] + self._wording.phrase("my") + text[named.end() :]
            if plan := self._for(named["person"], mine, rest):
                return replace(plan, text=text)
        return plain

    def _for(self, person: str, text: str, rest: Rest) -> Plan | None:
        if not (room := self._room_of(person)):
            return None
        for kind, fits in (("room", self._is_not_text), ("thing", self._is_for_devices_in)):
            words = self._wording.phrase(kind, room=room).replace("\\", r"\\")
            if (theirs := re.sub(self._wording.patterns[kind], words, text)) != text:
                plan = rest(theirs)
                if plan.is_exact and plan.is_whole and all(fits(one, room) for one in plan.steps):
                    return plan
        return None

    @staticmethod
    def _is_not_text(step: Step, room: str) -> bool:
        return room.casefold() not in (step.name or "").casefold()

    def _is_for_devices_in(self, step: Step, room: str) -> bool:
        devices = self._house.find(step.ids)
        return bool(devices) and all(one.room == room for one in devices)
