"""What a turn needs of speech engines, wherever they run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from roomtone_hub.home.talkers import TalkerModel
from roomtone_hub.language.embedder import Embedder, Retriever
from roomtone_models.audio import Audio, Samples
from roomtone_models.wake_word import WakeWord

SpeechCache = dict[tuple[str, str], Audio]  # by voice and clause, the least recently used first


class Transcriber(Protocol):
    async def transcribe(self, samples: Samples, starts_with: str = "", expect: str = "") -> str:
        """Return the words in up to 30 s of 16 kHz audio; nothing if there are none.

        `starts_with` is the wake word, if the audio is known to open with it; the result may or
        may not repeat it. `expect` is a word that may be in the audio. A `Transcript` can be
        questioned, and a plain `str` cannot.
        """


class Voice(Protocol):
    @property
    def name(self) -> str:
        """Whose voice `say` has at the moment."""

    async def say(self, text: str) -> Audio:
        """Synthesise one clause that is already in spoken form."""


class Vad(Protocol):
    def speech_probability(self, frame: Samples) -> float: ...

    def reset(self) -> None: ...


@dataclass(frozen=True)
class Engines:
    transcriber: Transcriber
    voice: Voice
    new_vad: Callable[[], Vad]
    new_wake_word: Callable[[], WakeWord]
    transcriptions_at_once: int = 1
    embedder: Embedder | None = None  # without one, only the grammar understands
    load_voice: Callable[[str], Voice] | None = None  # a persona's, by name; it may block
    retriever: Retriever | None = None  # helps the embedder to search memory
    load_talker_model: Callable[[], TalkerModel] | None = None  # it may block
    speech_cache: SpeechCache | None = None  # one that outlasts the hub
    by_language: Mapping[str, "Engines"] = field(default_factory=dict)

    def of(self, code: str) -> "Engines":
        return self.by_language.get(code, self)
