"""Commands to music that is already there: which music is meant, and what to do and say."""

import math
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.music.names import music_words
from roomtone_hub.music.terms import Controls, NowPlaying
from roomtone_hub.skills.shared.rooms import RoomSkill, names_a_place
from roomtone_hub.understanding.plan import Step

LONGEST_SLEEP_S = 24 * 3600

Action = Callable[[], Awaitable[None]]


class MusicDecision(NamedTuple):
    outcome: Outcome  # if every action works
    actions: Sequence[Action] = ()


class Commands:
    """Any thread may decide. Deciding changes nothing."""

    def __init__(self, skill: RoomSkill, controls: Controls) -> None:
        self._skill, self._controls, self._say = skill, controls, skill.wording.say

    def decide(self, step: Step, room: str) -> MusicDecision:
        verb = step.intent.removeprefix("music.")
        if verb in ("move", "add"):
            return self._regroup(step, room)
        meant = self.meant(step, room)
        if not meant:
            return MusicDecision(self._nothing_playing(step, room))
        if verb == "query":
            described = (self._described(one, room, step.about == "album") for one in meant)
            return MusicDecision(Outcome(" ".join(described)))
        if len(meant) > 1 and not names_a_place(step.slots):
            return MusicDecision(self._which(meant, "room"))
        if verb in ("pause", "drop") and names_a_place(step.slots):
            return self._silence(meant, self._skill.rooms(step, room), room)
        if verb.startswith("sleep"):
            return self._sleep(step, meant, room)
        controls, key = self._controls, step.about or verb
        actions: dict[str, Callable[[str], Awaitable[None]]] = {
            "pause": controls.pause,
            "resume": controls.resume,
            "next": controls.next,
            "previous": controls.previous,
            "restart": controls.restart,
            "shuffle": partial(controls.shuffle, on=True),
            "unshuffle": partial(controls.shuffle, on=False),
            "repeat": partial(controls.repeat, what="context"),
            "repeat_track": partial(controls.repeat, what="track"),
            "unrepeat": partial(controls.repeat, what="off"),
        }
        text = self._say(key, where=self._elsewhere(meant, room))
        return MusicDecision(Outcome(text), [partial(actions[key], one.rooms[0]) for one in meant])

    def meant(self, step: Step, room: str) -> list[NowPlaying]:
        """That in the named rooms; with none named, the asker's, or else any other."""
        playing, rooms = self._controls.playing(), set(self._skill.rooms(step, room))
        there = [one for one in playing if rooms.intersection(one.rooms)]
        if names_a_place(step.slots):
            return there
        if step.intent == "music.resume":
            return there or [one for one in playing if one.paused]
        sounding = [one for one in playing if not one.paused]
        if step.intent == "music.pause":
            return [one for one in there if not one.paused] or sounding or there
        return there or sounding

    def where(self, rooms: Sequence[str], room: str, step: Step | None = None) -> str:
        if step and "everywhere" in dict(step.slots) and not spared(step, room):
            return self._skill.wording.phrase("everywhere")
        if list(rooms) == [room]:
            return ""
        return self._skill.wording.phrase("where", rooms=self._skill.the(list(rooms)))

    def places(self, step: Step, room: str) -> list[str]:
        """Everywhere is wherever music can play."""
        rooms = self._skill.rooms(step, room)
        if "everywhere" in dict(step.slots):
            return list(filter(self._controls.can_play, rooms))
        return rooms

    def _regroup(self, step: Step, room: str) -> MusicDecision:
        targets, playing = self.places(step, room), self._controls.playing()
        if source := dict(step.slots).get("source"):
            meant = [one for one in playing if source in one.rooms]
        else:
            # "Play it in here" is about music that is not here yet.
            others = [one for one in playing if set(one.rooms) != set(targets)] or playing
            sounding = [one for one in others if not one.paused]
            here = [one for one in others if room in one.rooms]
            meant = [one for one in here if not one.paused] or here or sounding or others
        if not meant:
            return MusicDecision(Outcome(self._say("not_playing"), failed=True))
        if len(meant) > 1:
            return MusicDecision(self._which(meant, "source"))
        if not targets or "" in targets:
            return MusicDecision(Outcome(self._say("where_to"), asks_for="room"))
        (music,) = meant
        if step.intent == "music.add":
            staying = (one for one in music.rooms if one not in spared(step, room))
            targets = list(dict.fromkeys([*staying, *targets]))
        key, where = step.intent.removeprefix("music."), self.where(targets, "", step)
        actions = [partial(self._controls.regroup, music.rooms[0], targets)]
        if music.paused:
            actions.append(partial(self._controls.resume, targets[0]))
        text = self._say(key, rooms=self._skill.the(targets), where=where)
        return MusicDecision(Outcome(text), actions)

    def _silence(self, meant: list[NowPlaying], rooms: list[str], room: str) -> MusicDecision:
        """A group plays on in the rooms that were not named."""
        actions: list[Action] = []
        key = "pause"
        for one in meant:
            if rest := [other for other in one.rooms if other not in rooms]:
                actions.append(partial(self._controls.regroup, rest[0], rest))
                key = "stopped"
            else:
                actions.append(partial(self._controls.pause, one.rooms[0]))
        silenced = [name for one in meant for name in one.rooms if name in rooms]
        return MusicDecision(Outcome(self._say(key, where=self.where(silenced, room))), actions)

    def _sleep(self, step: Step, meant: list[NowPlaying], room: str) -> MusicDecision:
        left = next((one.sleep_in_s for one in meant if one.sleep_in_s), None)
        if not left and (not step.seconds or step.about == "extend"):
            return MusicDecision(Outcome(self._say("no_sleep_timer")))
        wanted = step.seconds
        if wanted and left and step.about == "extend":
            wanted += left
            if wanted > LONGEST_SLEEP_S:
                return MusicDecision(Outcome(self._say("too_long"), failed=True))

        async def set_timer() -> None:
            for one in meant:
                self._controls.sleep(one.rooms[0], wanted)

        if step.intent == "music.sleep.cancel":
            return MusicDecision(Outcome(self._say("sleep_cancelled")), [set_timer])
        seconds = wanted or left or 0
        if seconds != step.seconds and seconds > 60:
            seconds = 60 * math.ceil(seconds / 60)
        duration, where = self._skill.language.duration(seconds), self._elsewhere(meant, room)
        outcome = Outcome(self._say("sleep", duration=duration, where=where))
        return MusicDecision(outcome, [set_timer] if wanted else [])

    def _described(self, music: NowPlaying, room: str, with_album: bool) -> str:
        phrase, spoken = self._skill.wording.phrase, music_words(self._skill.language).spoken
        by = phrase("by", artist=music.artist) if music.artist else ""
        what = phrase("title", title=spoken(music.title), by=by) if music.title else ""
        if music.source == "radio":
            what = phrase("on_station", song=what, station=music.album) if what else music.album
        elif with_album and what and music.album:
            what = phrase("from_album", song=what, album=spoken(music.album))
        key = "is_paused" if music.paused else "this_is" if room in music.rooms else "it_is_there"
        rooms, where = self._skill.the(list(music.rooms)), self._elsewhere([music], room)
        return self._say(key, what=what or phrase("unnamed"), rooms=rooms, where=where)

    def _elsewhere(self, meant: Sequence[NowPlaying], room: str) -> str:
        if len(meant) == 1 and room in meant[0].rooms:
            return ""
        return self.where([name for one in meant for name in one.rooms], room)

    def _which(self, meant: Sequence[NowPlaying], slot: str) -> Outcome:
        rooms = self._skill.the([one.rooms[0] for one in meant], "or")
        return Outcome(self._say("which_music", rooms=rooms), asks_for=slot)

    def _nothing_playing(self, step: Step, room: str) -> Outcome:
        failed = step.intent not in ("music.pause", "music.query", "music.sleep.query")
        if not step.name:
            return Outcome(self._say("not_playing"), failed=failed)
        rooms = self._skill.the(self._skill.rooms(step, room), "or")
        return Outcome(self._say("not_playing_there", rooms=rooms), failed=failed)


def spared(step: Step, room: str) -> set[str]:
    """The rooms of "everywhere except ..."."""
    rooms = {value for name, value in step.slots if name == "spared"}
    return rooms | {room} if "not_here" in dict(step.slots) else rooms
