"""Set, move, skip, snooze and ring alarms."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from fractions import Fraction
from functools import cached_property, partial

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot, Slots
from roomtone_hub.language.time_reading import one_of
from roomtone_hub.language.time_said import Day, When, when_in
from roomtone_hub.music.terms import Trouble
from roomtone_hub.schedule.agenda import SINGLE, Agenda, ring_key, root_id
from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.schedule.time_meaning import EITHER, NIGHT_ENDS, Purpose
from roomtone_hub.skills.alarms.music import AlarmMusic
from roomtone_hub.skills.shared.appointment_choice import fits
from roomtone_hub.skills.shared.appointments import MOST_SAID, Appointments, Decision
from roomtone_hub.skills.shared.readers import compound_reader, new_name_reader
from roomtone_hub.understanding.plan import Completeness, Step
from roomtone_protocols.wire import link

log = logging.getLogger(__name__)

SNOOZE_S = 9 * 60
LONGEST_SNOOZE_S = 24 * 3600
SNOOZE_WITHIN_S = 15 * 60
ON_TIME_S = 60
MISSED_AFTER_S = link.ALARM_LATE_MS / 1000  # until then, a late ring may still save the day
RINGS_FOR_S = link.ALARM_RINGS_MS / 1000


class Alarms(Appointments):
    id = kind = "alarm"
    rings = belongs_to_room = True

    def __init__(
        self,
        language: Language,
        house: House,
        now: Callable[[], datetime],
        agenda: Agenda,
        speakers: Speakers,
        music: AlarmMusic,
    ) -> None:
        super().__init__(language, house, now, agenda, speakers)
        self._music = music

    @cached_property
    def _other_kinds(self) -> frozenset[str]:
        return frozenset(self.wording.data["other_kinds"].split())

    def readers(self) -> Mapping[str, Reader]:
        other_kind = one_of([" ".join(self._other_kinds)], first=0)
        compound = compound_reader(self._read_name, self.wording.data["thing"])
        own = {"name": self._read_name, "compound": compound, "other_kind": other_kind}
        return {**super().readers(), **own, **self._music.readers(), "ringing": self._read_ringing}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        said = dict(step.slots)
        step = replace(step, name=said.get("name"))
        if part := said.get("part"):
            step = replace(step, slots=(Slot("when", When(part=part)), *step.slots))
        if step.intent == "alarm.set":
            step = self.with_time(step, when := when_in(step.slots), _purpose(step))
            is_pm = step.at and datetime.fromisoformat(step.at).hour >= 12
            if "one" in said and is_pm and when and when.face and not (when.half or when.part):
                # "Another for half seven" may well go with an alarm in the morning.
                slots = (*step.slots, Slot("when", When(half=EITHER)))
                step = self.with_time(replace(step, slots=slots), when_in(slots), _purpose(step))
            return step, Completeness.COULD_GO_ON
        if people := said.get("people"):
            step = replace(step, slots=(*step.slots, Slot("room", people.rooms)))
        if self.now().hour < NIGHT_ENDS:
            step = replace(step, slots=tuple(map(_before_bed, step.slots)))
        if step.intent == "alarm.snooze":
            seconds = int(Fraction(said.get("seconds", SNOOZE_S)))
            return replace(step, seconds=seconds), Completeness.COULD_GO_ON
        return super().interpret(step, room)

    def needs_a_room(self, step: Step) -> bool:
        return step.intent == "alarm.set" and not dict(step.slots).keys() & {"room", "people"}

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        picked = (Slot("picked", True),) if earlier.missing == "name" else ()
        return super().combine(earlier, more, room) + picked

    def decide(self, step: Step, room: str) -> Decision:
        if step.intent == "alarm.set":
            said, set_in = dict(step.slots), partial(self._set, step, room)
            if "people" in said:
                return self.setting_for(said["people"], set_in)
            return set_in(said.get("room", [room])[0])
        if step.intent == "alarm.snooze":
            return self._snooze(step, room)
        if step.about == "sound":
            return self._change_sound(step, room)
        ringing = self._ringing(step, room) if step.intent == "alarm.cancel" else []
        if not ringing:
            return super().decide(step, room)
        stopped = Decision(
            Outcome(self.say("silenced")), (), ringing, [one.room for one in ringing]
        )
        if not dict(step.slots).keys() & {"all", "for_good"} or not self.pick(step, room):
            return stopped  # "turn off the alarm" means the noise, and never tomorrow's alarm
        return replace(super().decide(step, room), hushes=stopped.hushes)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = await super().carry_out(step, room)
        if step.intent == "alarm.snooze" and not outcome.failed:  # its music outlasts the ring
            await self._music.stop_in(room)
        return outcome

    def cancel(self, chosen: Sequence[Appointment], step: Step, room: str) -> Decision:
        """A series goes only if the words leave no doubt: its loss shows by oversleeping."""
        said, when = dict(step.slots), when_in(step.slots) or When()
        series = [one for one in chosen if one.repeat]
        is_named = said.keys() & {"room", "everywhere"} or all(one.room == room for one in series)
        # "The weekday one", as an answer, only says which.
        is_whole = said.get("all") not in (None, "plural") or (when.repeat and "picked" not in said)
        is_final = (is_named and "delete" in said) or (
            "switch_off" not in said and (is_whole or (is_named and "all" in said))
        )
        is_clear = when.day or when.once or step.about or said.keys() & {"next", "once", "for_good"}
        if series and not (is_final or is_clear):
            labels = self.language.listed([self.named(one, room) for one in series[:MOST_SAID]])
            text = self.say("once_or_for_good", count=len(series), labels=labels)
            return Decision(Outcome(text, asks_for="extent"))
        # With no word of which one, "turn off the alarm" may be about burglars or smoke.
        is_vague = said.keys() <= {"switch_off", "delete"} and not step.about
        if is_vague and ("switch_off" in said or (room and chosen[0].room != room)):
            text = self.say("this_one", label=self.named(chosen[0], room))
            return Decision(Outcome(text, asks_for="agreement"))
        return super().cancel(chosen, step, room)

    def label(self, appointment: Appointment, time: str) -> str:
        key = "snoozed_label" if appointment.state == "snoozed" else "label"
        return self.wording.phrase(
            f"{key}_named" if appointment.words else key, time=time, name=appointment.words
        )

    async def keep(self, appointment: Appointment) -> None:
        agenda, room = self.agenda, appointment.room
        key = ring_key(appointment, appointment.due)

        is_on_time = self.now().timestamp() - appointment.due < ON_TIME_S
        music = (
            is_on_time and not self.speakers.alarm_relay.rang_alone(room, key) and appointment.music
        )
        if music and await self._wakes_with(music, appointment):
            return

        async def attempt(number: int) -> bool:
            if self.speakers.alarm_relay.rang_alone(room, key):
                return True
            now, name = self.now(), appointment.words
            late_s, due = now.timestamp() - appointment.due, self.times.due(appointment)
            if late_s > MISSED_AFTER_S:
                return await self.ringer.announce(room, self.say("missed", time=due))
            text = self.say(
                "ring" if late_s < ON_TIME_S else "late", now=self.spoken.time(now), time=due
            )
            if music:
                text = f"{text} {self.say('no_music')}"
            await self.ringer.ring(
                appointment, room, f"{self.say('name', name=name)} {text}" if name else text, key
            )
            return True

        await agenda.scheduler.insist(attempt, room, self.kind)

    def common_replies(self) -> Iterator[str]:
        yield self.say("unsaid")
        yield self.say("snoozed", time=self.language.duration(SNOOZE_S))

    async def _wakes_with(self, music: str, alarm: Appointment) -> bool:
        """Whatever goes wrong with it, the bell must still ring."""
        scheduler = self.agenda.scheduler
        self.agenda.note_ring(alarm.room, alarm)
        is_hushed = partial(scheduler.hushed_since, alarm.room, scheduler.clock())
        try:
            return await self._music.sounds(music, alarm.room, RINGS_FOR_S, is_hushed)
        except Exception:
            log.exception("The music of an alarm in the %s failed", alarm.room)
            return False

    def _set(self, step: Step, room: str, where: str) -> Decision:
        new = self.draft(when_in(step.slots), where, step.name, _purpose(step))
        if isinstance(new, Decision):
            return new
        said, why_not = dict(step.slots), ""
        if words := said.get("tune"):
            try:
                new = replace(new, music=self._music.choose(words, where, step.person))
            except Trouble as trouble:
                why_not = self.say("bell_instead", why=trouble.said(self.language))
        for other in self.pick(Step("alarm.query"), room):
            if _rings_alike(other, new):
                new = replace(new, id=other.id)  # two alarms for one time would take two stops
        decision = self.setting(new, step, room)
        text = f"{decision.outcome.text} {why_not}" if why_not else decision.outcome.text
        return replace(decision, outcome=replace(decision.outcome, text=text))

    def _change_sound(self, step: Step, room: str) -> Decision:
        """With no music named, it is to the bell."""
        if question := self.ask_which(chosen := self.pick(step, room), step, room):
            return question
        old, words = chosen[0], dict(step.slots).get("tune")
        try:
            new = replace(old, music=words and self._music.choose(words, old.room, step.person))
        except Trouble as trouble:
            return Decision(Outcome(trouble.said(self.language), failed=True))
        return Decision(Outcome(self.confirmation(new, room)), [new])

    def confirmation(self, new: Appointment, room: str) -> str:
        time = self.times.time_of(new)
        if new.room != room:
            time = self.wording.phrase("elsewhere", label=time, room=new.room)
        text = self.say("set_named" if new.words else "set", name=new.words, time=time)
        return (
            f"{text} {self.say('with', music=self._music.named(new.music))}" if new.music else text
        )

    def _snooze(self, step: Step, room: str) -> Decision:
        rang = self.agenda.last_ring(room, SNOOZE_WITHIN_S)
        if not rang:
            return Decision(Outcome(self.say("nothing_to_snooze")))
        if not step.seconds or step.seconds > LONGEST_SNOOZE_S:
            return Decision(Outcome(self.say("bad_snooze"), failed=True))
        now = self.now().timestamp()
        again = replace(rang, id=root_id(rang) + SINGLE, due=now + step.seconds, set_at=now)
        again = replace(again, on_clock=None, state="snoozed")
        text = self.say("snoozed", time=self.language.duration(step.seconds))
        return Decision(Outcome(text), [again], [rang], [room])

    def _ringing(self, step: Step, room: str) -> list[Appointment]:
        """Those that are sounding and fit the words. This room's comes before any other's."""
        said, when = dict(step.slots), when_in(step.slots)
        if step.about or "next" in said or (when and (when.day or when.repeat)):
            return []
        rooms = dict.fromkeys((room, *self.house.rooms))
        rang = (self.agenda.last_ring(one, RINGS_FOR_S, unless_hushed=True) for one in rooms)
        alarms = [one for one in rang if one and one.kind == self.kind]
        alarms = [one for one in alarms if fits(one, said, when, room, self.now(), self.language)]
        return alarms if "everywhere" in said else [a for a in alarms if a.room == room] or alarms

    def _read_ringing(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """It takes no words. While an alarm rings, "5 more minutes" is not for a timer."""
        agenda, rooms = self.agenda, self.house.rooms
        rang = (agenda.last_ring(one, RINGS_FOR_S, unless_hushed=True) for one in rooms)
        if at == 0 and any(one and one.kind == self.kind for one in rang):
            yield Found(at, True, cost=-1)

    def _read_name(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """A burglar alarm is no alarm clock called "burglar"."""
        for found in new_name_reader(self.language, numbered=False)(reading, at):
            if self._other_kinds.isdisjoint(reading.words[at : found.end]):
                yield found


def _rings_alike(old: Appointment, new: Appointment) -> bool:
    """But for the music and the days that the old one skips, which setting it again changes."""
    old = replace(old, music=new.music)
    if old.repeat and old.repeat.skipped and str(old.on_clock)[10:] == str(new.on_clock)[10:]:
        old = replace(old, due=new.due, repeat=replace(old.repeat, skipped=()))
    return replace(old, id=new.id, set_at=new.set_at, on_clock=new.on_clock) == new


def _before_bed(slot: Slot) -> Slot:
    """The "tomorrow" of someone who is still up is the morning that is about to come."""
    is_tomorrow = isinstance(slot.value, When) and slot.value.day == Day(1)
    return slot._replace(value=replace(slot.value, day=Day(0))) if is_tomorrow else slot


def _purpose(step: Step) -> Purpose:
    if "countdown" in dict(step.slots):  # nobody wakes by "a timer until six"
        return Purpose.ERRAND
    return Purpose.WAKING if "wake" in dict(step.slots) else Purpose.ALARM
