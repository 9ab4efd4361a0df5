"""Commands to music that is already there: which music is meant, and what to do and say."""

from collections.abc import Sequence
from functools import partial

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.music.names import music_words
from roomtone_hub.music.terms import SPOKEN, Controls, NowPlaying
from roomtone_hub.skills.music.decision import Action, MusicDecision
from roomtone_hub.skills.music.queue import QueueCommands
from roomtone_hub.skills.music.sleep import decide_on_sleep
from roomtone_hub.skills.music.wishes import Wishes
from roomtone_hub.skills.shared.rooms import RoomSkill, names_a_place
from roomtone_hub.understanding.plan import Step, is_query


class Commands:
    """Any thread may decide. Deciding changes nothing, and may raise `Trouble`."""

    def __init__(self, skill: RoomSkill, wishes: Wishes, controls: Controls) -> None:
        self._skill, self._controls, self._say = skill, controls, skill.wording.say
        self._queue = QueueCommands(skill, wishes, controls)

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
        where = self.elsewhere(meant, room)
        if verb.startswith("sleep"):
            return decide_on_sleep(self._skill, self._controls, step, meant, where)
        if verb in self._queue.verbs:
            each = [self._queue.decide(step, one, where) for one in meant]
            return MusicDecision(
                each[0].outcome, [action for one in each for action in one.actions]
            )
        key = step.about or verb
        actions = [self._action(key, one.rooms[0]) for one in meant]
        return MusicDecision(Outcome(self._say(key, where=where)), actions)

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

    def _action(self, key: str, room: str) -> Action:
        session = self._controls.session_in(room)
        actions: dict[str, Action] = {
            "pause": session.pause,
            "resume": session.resume,
            "shuffle": partial(session.shuffle, True),
            "unshuffle": partial(session.shuffle, False),
            "repeat": partial(session.repeat, "context"),
            "repeat_track": partial(session.repeat, "track"),
            "unrepeat": partial(session.repeat, "off"),
        }
        return actions[key]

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
        actions: list[Action] = [partial(self._controls.regroup, music.rooms[0], targets)]
        if music.paused:
            actions.append(lambda: self._controls.session_in(targets[0]).resume())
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
                actions.append(self._action("pause", one.rooms[0]))
        silenced = [name for one in meant for name in one.rooms if name in rooms]
        return MusicDecision(Outcome(self._say(key, where=self.where(silenced, room))), actions)

    def _described(self, music: NowPlaying, room: str, with_album: bool) -> str:
        phrase, spoken = self._skill.wording.phrase, music_words(self._skill.language).spoken
        by = phrase("by", artist=music.artist) if music.artist else ""
        what = phrase("title", title=spoken(music.title), by=by) if music.title else ""
        if music.source == "radio":
            what = phrase("on_station", song=what, station=music.album) if what else music.album
        elif music.kind in SPOKEN and music.album != music.title:
            what = phrase("part_of", part=music.title, name=music.album)
        elif with_album and what and music.album:
            what = phrase("from_album", song=what, album=spoken(music.album))
        key = "is_paused" if music.paused else "this_is" if room in music.rooms else "it_is_there"
        rooms, where = self._skill.the(list(music.rooms)), self.elsewhere([music], room)
        return self._say(key, what=what or phrase("unnamed"), rooms=rooms, where=where)

    def elsewhere(self, meant: Sequence[NowPlaying], room: str) -> str:
        if len(meant) == 1 and room in meant[0].rooms:
            return ""
        return self.where([name for one in meant for name in one.rooms], room)

    def _which(self, meant: Sequence[NowPlaying], slot: str) -> Outcome:
        rooms = self._skill.the([one.rooms[0] for one in meant], "or")
        return Outcome(self._say("which_music", rooms=rooms), asks_for=slot)

    def _nothing_playing(self, step: Step, room: str) -> Outcome:
        failed = step.intent != "music.pause" and not is_query(step.intent)
        if not step.name:
            return Outcome(self._say("not_playing"), failed=failed)
        rooms = self._skill.the(self._skill.rooms(step, room), "or")
        return Outcome(self._say("not_playing_there", rooms=rooms), failed=failed)


def spared(step: Step, room: str) -> set[str]:
    """The rooms of "everywhere except ..."."""
    rooms = {value for name, value in step.slots if name == "spared"}
    return rooms | {room} if "not_here" in dict(step.slots) else rooms
