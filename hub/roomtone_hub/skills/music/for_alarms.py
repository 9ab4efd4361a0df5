"""What an alarm needs of the music: reading its name, and playing it when the time comes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from roomtone_hub.language.free_text import as_written
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.music.terms import Controls, MusicRequest, Trouble
from roomtone_hub.skills.music.skill import Music
from roomtone_hub.skills.music.titles import KNOWN_NAME_COST

LONGEST_NAME = 10  # in words


class MusicForAlarms:
    """It is the alarms' `AlarmMusic`."""

    def __init__(self, skill: Music, controls: Controls) -> None:
        self._skill, self._controls = skill, controls

    def readers(self) -> Mapping[str, Reader]:
        return {
            "tune": self._skill.titles.read_inside,
            "known_tune": self._read_known,
            "any_tune": self._skill.wishes.reader_ending_on("plain_music", named=False),
        }

    def choose(self, words: str, room: str, person: str | None) -> str:
        said = dict(self._skill.wishes.slots_in(words))
        name = said.get("words", words)
        request = self._skill.wishes.request(name, said.get("whole", ""))
        request = replace(
            self._skill.wishes.as_theirs(request, name, person), shuffle="shuffled" in said
        )
        if said.get("origin") == "spotify":
            raise Trouble("no_spotify_alarms")
        request = replace(request, origin=request.origin or "folder")
        if not self._controls.is_dry:
            self._controls.check_alarm(request, room)
        return request.as_json()

    def named(self, music: str) -> str:
        request = MusicRequest.from_json(music)
        choice = self._controls.likely(request)
        return self._skill.named(choice) if choice else request.words

    async def sounds(
        self, music: str, room: str, for_s: float, is_hushed: Callable[[], bool]
    ) -> bool:
        return await self._controls.wake_with(MusicRequest.from_json(music), room, for_s, is_hushed)

    async def stop_in(self, room: str) -> None:
        await self._controls.stop_alarm_in(room)

    def _read_known(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """In "wake me to ...", most words are a reason and not music."""
        for end in range(at + 1, min(at + LONGEST_NAME, len(reading.words)) + 1):
            if self._skill.titles.is_known(name := as_written(reading.words[at:end])):
                yield Found(end, name, KNOWN_NAME_COST)
