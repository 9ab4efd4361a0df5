"""While a room's own Connect speaker plays, the room's volume is that speaker's."""

from roomtone_hub.home.speakers import Speakers, Volume
from roomtone_hub.music.terms import Controls


class MusicVolume:
    def __init__(self, speakers: Speakers, music: Controls) -> None:
        self._speakers, self._music = speakers, music
        self._before_muting: dict[str, int] = {}  # such a speaker has no mute, only zero

    def volume(self, room: str) -> Volume | None:
        percent = self._music.speaker_volume(room)
        if percent is None:
            return self._speakers.volume(room)
        return Volume(percent) if percent else Volume(self._before_muting.get(room, 0), muted=True)

    async def set_volume(self, room: str, percent: int | None, muted: bool) -> None:
        """Raises `StoreError` or `Trouble`."""
        if (now := self._music.speaker_volume(room)) is None:
            await self._speakers.set_volume(room, percent, muted)
            return
        level = self._before_muting[room] = percent or now or self._before_muting.get(room, 0)
        await self._music.set_speaker_volume(room, 0 if muted else level)
