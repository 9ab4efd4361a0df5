"""What a turn needs of speech engines, wherever they run."""

from typing import Protocol

from models.audio import Audio, Samples


class Transcriber(Protocol):
    async def transcribe(self, samples: Samples, starts_with: str = "") -> str:
        """Return the words in up to 30 s of 16 kHz audio; nothing if there are none.

        `starts_with` is the wake word, if the audio is known to open with it. The result may or
        may not repeat it.
        """


class Voice(Protocol):
    async def say(self, text: str) -> Audio:
        """Synthesise one clause that is already in spoken form."""
