"""How loud the hub speaks in a room."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Volume
from roomtone_hub.language.language import Language
from roomtone_hub.music.terms import Trouble
from roomtone_hub.skills.shared.rooms import RoomSkill, names_a_place
from roomtone_hub.skills.volume.music import MusicVolume
from roomtone_hub.store.database import StoreError
from roomtone_hub.understanding.plan import Completeness, Step

log = logging.getLogger(__name__)

USUAL_STEP = 10
LONG_STEP = 30
LOWEST = 10  # "quieter" stops here, so that it never silences an alarm
TOP_OF_DIAL = 10  # "volume five" is half way
MOST_NOTCHES = 4  # "down by 2" is two tenths, and "down by 10" ten points

_Changes = dict[str, tuple[Volume, Volume]]  # by room: before and after


class Volumes(RoomSkill):
    id = "volume"
    delayable = True

    def __init__(self, language: Language, house: House, speakers: MusicVolume) -> None:
        super().__init__(language, house)
        self._speakers = speakers

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        said = dict(step.slots)
        if "target" in said and step.intent in ("volume.up", "volume.down"):
            step = replace(step, intent="volume.set")  # "turn it up to 80"
        if (amount := said.get("target", said.get("amount"))) is not None:
            on_dial = not isinstance(amount, str) and "percent" not in said
            top = TOP_OF_DIAL if "target" in said else MOST_NOTCHES
            percent = float(amount) * (10 if on_dial and amount <= top else 1)
            fits = percent <= 100
            step = (
                replace(step, percent=round(percent)) if fits else replace(step, missing="percent")
            )
        elif step.intent == "volume.set":
            step = replace(step, missing="percent")
        if not step.missing and "" in self.rooms(step, room):  # a chat is in no room
            step = replace(step, missing="room")
        closed = names_a_place(step.slots) and step.intent not in ("volume.up", "volume.down")
        return self.placed(step, room), Completeness.CLOSED if closed else Completeness.COULD_GO_ON

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing == "room":
            return self.ask_for_room(step)
        if step.missing:
            return Outcome(self.wording.say("how_loud"), asks_for="percent")
        changes = self._changes(step, room)
        by_sentence: dict[tuple[str, int], list[str]] = {}
        for name, (before, after) in changes.items():
            key = _reply_key(step, before, after)
            by_sentence.setdefault((key, 0 if key == "muted" else after.percent), []).append(name)
        sentences = [
            self.wording.say(key, percent=percent, where=self._where(rooms, room))
            for (key, percent), rooms in by_sentence.items()
        ]
        absent = [name for name in self.rooms(step, room) if name not in changes]
        failed = not changes or (bool(absent) and "everywhere" not in dict(step.slots))
        if failed:
            sentences.append(self.wording.say("no_speaker", rooms=self.the(absent or [room], "or")))
        return Outcome(" ".join(sentences), failed=failed)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        if step.missing or step.intent == "volume.query":
            return outcome
        changes = self._changes(step, room)
        try:
            if not await self._apply(changes):
                return Outcome(self.wording.say("not_saved"), failed=True)
        except Trouble as trouble:
            return Outcome(trouble.said(self.language), failed=True)
        back = {name: (after, before) for name, (before, after) in changes.items()}
        return replace(outcome, undo=partial(self._apply, back)) if changes else outcome

    def common_replies(self) -> Iterator[str]:
        for percent in (80, 60, 50, 90):
            yield self.wording.say("level", percent=percent, where="")

    def _changes(self, step: Step, room: str) -> _Changes:
        now = {r: self._speakers.volume(r) for r in self.rooms(step, room)}
        return {name: (before, _after(step, before)) for name, before in now.items() if before}

    async def _apply(self, changes: _Changes) -> bool:
        try:
            for name, (before, after) in changes.items():
                percent = None if after.percent == before.percent else after.percent
                await self._speakers.set_volume(name, percent, after.muted)
        except StoreError as error:
            log.error("%s", error)
            return False
        return True

    def _where(self, rooms: list[str], room: str) -> str:
        return "" if rooms == [room] else self.wording.phrase("where", rooms=self.the(rooms))


def _after(step: Step, before: Volume) -> Volume:
    """Zero is taken as mute, which keeps the level for rings and for unmuting."""
    by = step.percent or (LONG_STEP if "a_lot" in dict(step.slots) else USUAL_STEP)
    match step.intent:
        case "volume.up":
            return before._replace(percent=min(100, before.percent + by), muted=False)
        case "volume.down":
            return before._replace(percent=max(min(LOWEST, before.percent), before.percent - by))
        case "volume.set" if step.percent:
            return before._replace(percent=max(LOWEST, step.percent), muted=False)
        case "volume.set" | "volume.mute":
            return before._replace(muted=True)
        case "volume.unmute":
            return before._replace(percent=before.percent or LONG_STEP, muted=False)
    return before


def _reply_key(step: Step, before: Volume, after: Volume) -> str:
    if after.muted:
        return "muted"
    if before == after and step.intent == "volume.up":
        return "loudest_stock" if after.is_relative else "loudest"
    return "quietest" if before == after and step.intent == "volume.down" else "level"
