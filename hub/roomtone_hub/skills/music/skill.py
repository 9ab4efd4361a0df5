"""Music by voice (docs/guide/music.md). What follows "play" is a title, never a command."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.house import House
from roomtone_hub.language.free_text import but_last
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot, Slots
from roomtone_hub.music.names import music_words
from roomtone_hub.music.terms import (
    NO_MUSIC,
    SPOKEN,
    Choice,
    Controls,
    MusicKind,
    MusicRequest,
    NowPlaying,
    Occupied,
    Trouble,
)
from roomtone_hub.skills.music.commands import Commands, spared
from roomtone_hub.skills.music.decision import MusicDecision
from roomtone_hub.skills.music.sleep import LONGEST_SLEEP_S
from roomtone_hub.skills.music.titles import Titles
from roomtone_hub.skills.music.wishes import Wishes
from roomtone_hub.skills.shared.readers import room_reader
from roomtone_hub.skills.shared.rooms import RoomSkill, names_a_place
from roomtone_hub.understanding.plan import Completeness, Step
from roomtone_hub.understanding.run_on import MAY_RUN_ON

PLAY = "music.play"

_MAY_END_A_TITLE = ("beyond", "placing", "from_the_start")  # "Who's Next"


class Music(RoomSkill):
    id = "music"
    delayable = True

    def __init__(
        self,
        language: Language,
        house: House,
        controls: Controls = NO_MUSIC,
        is_set_up: bool = False,
    ) -> None:
        super().__init__(language, house)
        self.wishes = Wishes(language, self.wording, room_reader(language, house))
        self._controls, self._is_set_up = controls, is_set_up
        self.titles = Titles(language, self.wording, self.wishes, controls)
        self._commands = Commands(self, self.wishes, controls)

    def readers(self) -> Mapping[str, Reader]:
        return {
            **super().readers(),
            "title": self.titles.read_any,
            "title_but_last": but_last(self.titles.read_any),
            "title_inside": self.titles.read_inside,
            "known_title": self.titles.read_known,
            "known_name": self.titles.read_known_inside,
            "station": self.titles.read_station,
            "sounding": self.titles.read_sounding,
            "loose_title": self.wishes.read_loose_title,
            "musical": self.wishes.reader_ending_on("musical"),
            "some_music": self.wishes.reader_ending_on("some_music"),
            "plain_music": self.wishes.reader_ending_on("plain_music", named=False),
        }

    def names(self) -> Mapping[Reader, Sequence[str]]:
        return {self.titles.read_any: self._controls.names()}

    def rooms(self, step: Step, room: str) -> list[str]:
        left_out = spared(step, room)
        return [one for one in super().rooms(step, room) if one not in left_out]

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        slots = [slot for slot in step.slots if slot.name != "title"]
        # A guess may find several: "find me some music by Queen".
        if titles := [value for name, value in step.slots if name == "title"]:
            named = [one for one in titles if self.wishes.request(one).wishes[0].name]
            slots += self.wishes.slots_in(title := max(named or titles, key=len))
            asides = set(self.wishes.slots_in(title)).intersection(
                one for one in slots if one.name in _MAY_END_A_TITLE
            )
            if asides and self.titles.is_known_whole(title):
                slots = [*(slot for slot in slots if slot not in asides), Slot("words", title)]
            if self.titles.may_run_on(title):
                slots.append(Slot(MAY_RUN_ON, True))
        slots = [Slot(n, v[0] if n == "source" and isinstance(v, tuple) else v) for n, v in slots]
        step, said = self.placed(replace(step, slots=tuple(slots)), room), dict(slots)
        if "seconds" in said:
            step = replace(step, seconds=round(said["seconds"]))
        elif "minute" in said:
            step = replace(step, seconds=round(60 * said["minute"]))
        elif step.intent == "music.sleep" and "at_end" in said:
            step = replace(step, about="end")
        elif step.intent == "music.sleep":
            step = replace(step, missing=step.missing or "seconds")
        if step.intent == PLAY:
            rooms = tuple(self.rooms(step, room)) if step.name else ()
            step = replace(step, name=said.get("words"), targets=rooms, about=said.get("placing"))
        is_closed = "yes" in said or "no" in said
        return step, Completeness.CLOSED if is_closed else Completeness.COULD_GO_ON

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        slots = super().combine(earlier, more, room)
        if names_a_place(more) and (stray := self.wishes.stray_room(_words(earlier))):
            return (*slots, Slot("words", dict(stray)["words"]))
        return slots

    def foresee(self, step: Step, room: str) -> Outcome:
        step = self._as_meant(step, room)
        if held := self._held(step, room):
            return held
        try:
            if step.intent != PLAY:
                return self._commands.decide(step, room).outcome
        except Trouble as trouble:
            return Outcome(trouble.said(self.language), failed=True)
        if not (choice := self._controls.likely(self._request(step, room))):
            return Outcome(self.wording.say("starting"))
        if queue := self._queue_for(step, room):
            return self._queued(choice, step, queue, room)
        return self._playing(choice, step, self._play_in(step, room), room)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        step = self._as_meant(step, room)
        if held := self._held(step, room):
            return held
        try:
            return await (self._play if step.intent == PLAY else self._command)(step, room)
        except Trouble as trouble:
            return Outcome(trouble.said(self.language), failed=True)

    def is_set_up(self) -> bool:
        return self._is_set_up

    def common_replies(self) -> Iterator[str]:
        if not self._is_set_up:
            yield Trouble("not_set_up").said(self.language)
            return
        for key in ("pause", "next", "resume", "previous", "not_playing"):
            yield self.wording.say(key, where="", count=1)

    def _as_meant(self, step: Step, room: str) -> Step:
        """With no music to act on, "play", "shuffle" and "play the music in ..." start some."""
        if step.missing or self._controls.is_dry:
            return step
        if step.intent == "music.add":
            starts = "just_music" in dict(step.slots) and not self._controls.playing()
        elif step.about == "restart":
            starts = not self._commands.meant(step, room) and bool(
                self._controls.last_request(room)
            )
        else:
            starts = step.intent in ("music.resume", "music.shuffle")
            starts = starts and not self._has_what_is_meant(step, room)
        return (
            replace(step, intent=PLAY, name=None, slots=(*step.slots, Slot("was", step.intent)))
            if starts
            else step
        )

    def _has_what_is_meant(self, step: Step, room: str) -> bool:
        """Paused songs are not "my audiobook". What Spotify has paused may be."""
        meant, kind = self._commands.meant(step, room), dict(step.slots).get("spoken")
        if not kind or any(one.kind == kind for one in meant):
            return bool(meant)
        is_ours = self._controls.likely(self._request(step, room))
        return not is_ours and any(one.source == "spotify" for one in meant)

    def _held(self, step: Step, room: str) -> Outcome | None:
        """The reply, if there is nothing to do yet or at all."""
        say = self.wording.say
        if step.missing == "room":
            return self.ask_for_room(step)
        if step.missing:
            return Outcome(say("how_long"), asks_for="seconds")
        if (
            step.intent != "music.seek"
            and step.seconds is not None
            and not 0 < step.seconds <= LONGEST_SLEEP_S
        ):
            return Outcome(say("too_long"), failed=True)
        if beyond := dict(step.slots).get("beyond"):
            return Outcome(say(beyond), failed=True)
        if "no" in dict(step.slots):
            return Outcome(say("left_it"))
        if step.intent == PLAY and not self._is_set_up:
            return Outcome(Trouble("not_set_up").said(self.language), failed=True)
        if self._controls.is_dry:
            key = "looking" if step.intent == PLAY else "not_playing"
            return Outcome(say(key, words=self._request(step, room).words))
        if step.intent == PLAY and self._queue_for(step, room):
            return None
        if step.intent == PLAY and not all(rooms := self._play_in(step, room)):
            return Outcome(say("where_to"), asks_for="room")  # a chat is in no room
        if step.intent == PLAY and not rooms:
            return Outcome(say("no_speakers"), failed=True)
        return None

    async def _command(self, step: Step, room: str) -> Outcome:
        for music in self._commands.meant(step, room):
            if step.intent == "music.queue.query":
                await self._controls.look_at_queue(music.rooms[0])
            elif step.intent in ("music.query", "music.time.query") or step.about == "end":
                await self._controls.session_in(music.rooms[0]).refresh()
        decision = self._commands.decide(step, room)
        if step.intent == "music.pause":
            called_off = list(filter(self._controls.give_up_starting, self.rooms(step, room)))
            if called_off and not any(
                set(called_off) & set(one.rooms) for one in self._controls.playing()
            ):
                decision = MusicDecision(Outcome(self.wording.say("stopped", where="")))
        return await decision.carry_out()

    async def _play(self, step: Step, room: str) -> Outcome:
        rooms, request = self._play_in(step, room), self._request(step, room)
        if queue := self._queue_for(step, room):
            placing = dict(step.slots)["placing"]
            queued, undo = await self._controls.enqueue(request, queue.rooms[0], placing)
            return replace(self._queued(queued, step, queue, room), undo=undo)
        try:
            choice = await self._controls.play(request, rooms, room)
        except Occupied as by:
            key, where = ("occupied", self.the(by.rooms)) if by.rooms else ("occupied_outside", "")
            return Outcome(self.wording.say(key, rooms=where, device=by.device), asks_for="consent")
        except Trouble as trouble:
            if trouble.key == "not_found" and (stray := self.wishes.stray_room(_words(step))):
                return self.ask_for_room(replace(step, slots=stray))
            raise
        if choice is None:
            likely = self._controls.likely(request)
            is_slow = likely and likely.kind is MusicKind.PODCAST
            return Outcome(self.wording.say("slow_episode" if is_slow else "starting"))
        return replace(self._playing(choice, step, rooms, room), undo=partial(self._stop, rooms))

    async def _stop(self, rooms: list[str]) -> bool:
        for room in rooms:
            await self._controls.stop_in(room)
        return True

    def _queue_for(self, step: Step, room: str) -> NowPlaying | None:
        """With nothing to come after, it plays at once. A chat has no music of its own."""
        if "placing" not in dict(step.slots):
            return None
        rooms, playing = set(self.rooms(step, room)), self._controls.playing()
        if rooms == {""} and len(playing) == 1:
            return playing[0]
        return next((one for one in playing if rooms.intersection(one.rooms)), None)

    def _play_in(self, step: Step, room: str) -> list[str]:
        """Rooms that are playing together stay together, unless a place is named."""
        for music in () if names_a_place(step.slots) else self._controls.playing():
            if room in music.rooms and not music.paused:
                return list(filter(self._controls.can_play, music.rooms)) or [room]
        return self._commands.places(step, room)

    def _request(self, step: Step, room: str) -> MusicRequest:
        said = dict(step.slots)
        if step.about == "restart" and (last := self._controls.last_request(room)):
            return replace(last, from_the_start=True)
        words = _words(step) or self.wording.data["unnamed"][said.get("spoken", "anything")]
        resumes = said.get("was") == "music.resume"
        request = self.wishes.request(words, said.get("whole", ""))
        request = self.wishes.as_theirs(request, words, step.person)
        return replace(
            request,
            origin=said.get("origin", request.origin),
            shuffle="shuffled" in said,
            repeat="repeated" in said,
            strict=bool(self.wishes.stray_room(words)),
            may_take="yes" in said,
            sleep_s=step.seconds,
            from_the_start="from_the_start" in said,
            resumes=resumes or "resumed" in said,
            left_in=self.rooms(step, room)[0] if resumes else None,
        )

    def named(self, choice: Choice) -> str:
        phrase, name = self.wording.phrase, music_words(self.language).spoken(choice.name)
        if choice.part and choice.part != choice.name:
            return phrase("part_of", part=choice.part, name=name)
        by = phrase("by", artist=choice.artist) if choice.artist else ""
        return str(self.wording.data["choices"][choice.kind]).format(name=name, by=by)

    def _queued(self, choice: Choice, step: Step, queue: NowPlaying, room: str) -> Outcome:
        say, what = self.wording.say, self.named(choice)
        # Spotify puts it behind whatever was added before.
        placing = "last" if queue.source == "spotify" else dict(step.slots)["placing"]
        text = say(f"queued_{placing}", what=what, where=self._commands.elsewhere([queue], room))
        if queue.kind is MusicKind.STATION:
            text += " " + say("behind_a_station")
        return Outcome(
            text,
            called_off=None if queue.source == "spotify" else say("remove", what=what, where=""),
        )

    def _playing(self, choice: Choice, step: Step, rooms: list[str], room: str) -> Outcome:
        phrase, what = self.wording.phrase, self.named(choice)
        length = step.seconds and phrase("length", duration=self.language.duration(step.seconds))
        what += phrase("repeated") if "repeated" in dict(step.slots) else ""
        is_shuffled = "shuffled" in dict(step.slots) and choice.kind not in SPOKEN
        key = "resuming" if choice.is_resumed else "shuffling" if is_shuffled else "playing"
        where = self._commands.where(rooms, room, step)
        text = self.wording.say(key, what=what, where=where, length=length or "")
        return Outcome(f"{text} {self.wording.say('stale')}" if choice.is_stale else text)


def _words(step: Step) -> str:
    return str(dict(step.slots).get("words", ""))
