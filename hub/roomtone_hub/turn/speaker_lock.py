"""Who may use a satellite's speaker: one task at a time, and the newest takes it."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing

from roomtone_hub.turn import words
from roomtone_hub.turn.satellite import Line, Satellite
from roomtone_models.audio import Audio, from_float, to_float

ECHO_LASTS_S = 1.0  # a detector fires a little after the word


class OwnSpeechFilter:
    """What the house's speakers are saying, so that no room takes it for a person."""

    def __init__(self) -> None:
        self.lines: list[Line] = []

    def mention(self, wake_word: str) -> bool:
        return any(words.mentions(line.text, wake_word) for line in self.lines)

    def explain(self, heard: str) -> bool:
        return any(words.is_echo(heard, line.text) for line in self.lines)


class SpeakerLock:
    def __init__(
        self, satellite: Satellite, own_speech: OwnSpeechFilter, gain: Callable[[], float]
    ) -> None:
        self._satellite, self._own_speech, self._gain = satellite, own_speech, gain
        self.holder: asyncio.Task[object] | None = None
        self.playing: Line | None = None

    async def take(self) -> None:
        """Cancel whatever holds the speaker, with its synthesis and playback, and wait for that."""
        me = asyncio.current_task()
        while self.holder and self.holder is not me and not self.holder.done():
            self.holder.cancel()
            await asyncio.wait([self.holder])
        self.holder = me

    async def play(self, line: Line, speech: AsyncGenerator[Audio]) -> bool:
        self.playing = line
        self._own_speech.lines.append(line)
        try:
            gain = 1 if line.rings else self._gain()  # a ring sounds even in a muted room
            async with aclosing(speech), aclosing(_scaled(speech, gain)) as scaled:
                return await self._satellite.play(line, scaled)
        finally:
            self.playing = None
            asyncio.get_running_loop().call_later(ECHO_LASTS_S, self._own_speech.lines.remove, line)

    def hush(self) -> None:
        if self.playing and self.holder:
            self.holder.cancel()


async def _scaled(speech: AsyncIterator[Audio], gain: float) -> AsyncGenerator[Audio]:
    async for audio in speech:
        yield audio if gain == 1 else Audio(from_float(gain * to_float(audio.samples)), audio.rate)
