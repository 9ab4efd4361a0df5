"""Moving about in what one room plays, and changing or reading out what is to come."""

from collections.abc import Sequence
from functools import partial

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.music.names import NameIndex, music_words
from roomtone_hub.music.terms import Controls, Entry, MusicKind, NowPlaying, Trouble, Undo
from roomtone_hub.skills.music.decision import MusicDecision
from roomtone_hub.skills.music.wishes import Wishes
from roomtone_hub.understanding.plan import Step

USUAL_SEEK_S = 30
MOST_SAID = 3
MOST_SEARCHED = 200  # of the tracks to come, for one that is named


class QueueCommands:
    """Any thread may decide. Deciding changes nothing, and may raise `Trouble`."""

    verbs = ("next", "previous", "seek", "jump", "remove", "clear", "queue.query", "time.query")

    def __init__(self, skill: Skill, wishes: Wishes, controls: Controls) -> None:
        self._language, self._wording, self._wishes = skill.language, skill.wording, wishes
        self._controls = controls

    def decide(self, step: Step, music: NowPlaying, where: str) -> MusicDecision:
        session, said = self._controls.session_in(music.rooms[0]), dict(step.slots)
        verb, count = step.intent.removeprefix("music."), max(1, int(said.get("count", 1)))

        def says(key: str, **values: object) -> Outcome:
            return Outcome(self._wording.say(key, where=where, **values))

        async def restart() -> Undo | None:
            undo = await session.seek(0)
            if session.paused:
                await session.resume()
            return undo

        match verb, step.about:
            case "previous", "restart":
                return MusicDecision(says("restart"), [restart])
            case "previous", _:
                return MusicDecision(says("previous", count=count), [partial(session.skip, -count)])
            case "next", _:
                return MusicDecision(says("next", count=count), [partial(session.skip, count)])
            case "seek", way:
                seconds = USUAL_SEEK_S if step.seconds is None else step.seconds
                outcome = says(
                    f"seek_{way}" if seconds else "restart",
                    duration=self._language.duration(max(1, seconds)),
                )
                seek = partial(session.seek, -seconds if way == "back" else seconds, way != "to")
                return MusicDecision(outcome, [seek])
            case "jump", "first":
                return MusicDecision(says("restart"), [partial(session.jump_to_number, 1)])
            case "jump", _ if "number" in said:
                number = int(said["number"])
                outcome = says(f"number_of_{music.kind}", number=number)
                return MusicDecision(outcome, [partial(session.jump_to_number, number)])
            case "jump" | "remove", _:
                entry = self._entry(step, music)
                assert entry.id is not None
                action = partial(session.jump if verb == "jump" else session.remove, entry.id)
                return MusicDecision(says(verb, what=self._named(entry)), [action])
            case "clear", _:
                return MusicDecision(says("clear"), [session.clear])
            case "time.query", _:
                return MusicDecision(self._time(music))
        entries, in_all = session.upcoming(0, MOST_SAID if step.about == "list" else 1)
        return MusicDecision(Outcome(self._read_out(entries, in_all if step.about else 0, where)))

    def _entry(self, step: Step, music: NowPlaying) -> Entry:
        """The one that a page pointed at, the one that was named, or else the next."""
        session, said = self._controls.session_in(music.rooms[0]), dict(step.slots)
        if not session.can_edit:
            raise Trouble("spotify_fixed_queue")
        if "entry" in said:
            return session.entry(said["entry"])
        found, _ = session.upcoming(0, MOST_SEARCHED)
        if words := said.get("words"):
            names = ((name, one) for one in found for name in (one.title, one.artist))
            index = NameIndex(music_words(self._language), names)
            wishes = self._wishes.request(words, said.get("whole", "")).wishes
            matches = [match for wish in wishes for match in index.matches(wish.name)]
            found = [one for _, one in sorted(matches, key=lambda match: -match[0])]
        if not found:
            raise Trouble("not_in_the_queue" if words else "nothing_queued")
        return found[0]

    def _read_out(self, entries: Sequence[Entry], in_all: int, where: str) -> str:
        if not entries:
            return Trouble("nothing_queued").said(self._language)
        names = list(map(self._named, entries))
        if (more := in_all - len(entries)) > 0:
            names.append(self._wording.phrase("more", count=more))
        listed = self._language.listed(names)
        return self._wording.say("coming", count=len(names), what=listed, where=where)

    def _time(self, music: NowPlaying) -> Outcome:
        progress = self._controls.session_in(music.rooms[0]).progress()
        if not progress or music.kind is MusicKind.STATION:
            return Outcome(self._wording.say("is_live"))
        gone, left = (
            self._language.duration(
                max(1, round(seconds)) if seconds < 600 else 60 * round(seconds / 60)
            )
            for seconds in (progress.position_s, progress.length_s - progress.position_s)
        )
        key = "time_left" if progress.length_s else "time_gone"
        return Outcome(self._wording.say(key, gone=gone, left=left))

    def _named(self, entry: Entry) -> str:
        by = self._wording.phrase("by", artist=entry.artist) if entry.artist else ""
        title = music_words(self._language).spoken(entry.title)
        return self._wording.phrase("title", title=title, by=by)
