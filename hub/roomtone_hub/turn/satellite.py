"""Any device, as a turn sees it. What a device cannot do, its link leaves out."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

import numpy as np

from roomtone_models.audio import Audio, Samples
from roomtone_models.vad import FRAME_MS, FRAME_SAMPLES

MAX_UNREAD_FRAMES = 40_000 // FRAME_MS  # more than any turn; a flood past it is dropped
NOTICED_AFTER_S = 1.0


class Cause(StrEnum):
    WAKE_WORD = "wake-word"
    DOUBTFUL_WAKE = "doubtful-wake"
    BUTTON = "button"
    VOICE = "voice"  # during or just after a reply; it may not be meant for us
    FOLLOW_UP = "follow-up"


@dataclass(eq=False)
class Microphone:
    """One opening of a satellite's microphone: why it opened, and what it has picked up."""

    cause: Cause
    wake_word: str = ""  # as it is spoken; empty if the satellite does not say
    pre_roll_ms: int = 0  # this much of the audio is from before the opening
    noise_db: float | None = None  # the room's usual level before the opening
    loud_db: float | None = None  # and that of its loud moments, such as a TV's syllables
    sustained_db: float | None = None  # and that of its louder seconds
    is_in_a_call: bool = False  # one that it has made or accepted

    frames: deque[Samples] = field(default_factory=deque, init=False)
    news: asyncio.Event = field(default_factory=asyncio.Event, init=False)
    finished: bool = field(default=False, init=False)
    abandoned: bool = field(default=False, init=False)
    _partial: Samples = field(default_factory=lambda: np.zeros(0, np.int16), init=False)

    def add(self, samples: Samples) -> None:
        samples = np.concatenate([self._partial, samples])
        whole = len(samples) - len(samples) % FRAME_SAMPLES
        self._partial = samples[whole:]
        if whole and len(self.frames) < MAX_UNREAD_FRAMES:
            self.frames.extend(samples[:whole].reshape(-1, FRAME_SAMPLES))
            self.news.set()

    def finish(self) -> None:
        """The satellite knows that the speaker is done."""
        self.finished = True
        self.news.set()

    def abandon(self) -> None:
        """The audio was cut short, so what there is must not be acted on."""
        self.abandoned = True
        self.news.set()


class Afterwards(StrEnum):
    LISTEN = "listen"  # the reply was a question
    LINGER = "linger"  # the speaker may still amend the command


@dataclass(eq=False)
class Line:
    """Something to say. The text of an LLM's reply grows while it is being said."""

    text: str
    talk_over: bool = False  # plain speech may interrupt it, which opens the microphone
    afterwards: Afterwards | None = None
    rings: bool = False  # a bell comes first, and it repeats until someone responds
    played_s: float | None = None  # how far it got, from a satellite that can tell
    sounded: bool = False  # a satellite has shown that it played some of it
    noticed: bool = False  # and enough for someone to notice

    def has_sounded_for(self, seconds: float) -> None:
        """Only on a satellite's own word: what was sent may have gone nowhere."""
        self.sounded |= seconds > 0
        self.noticed |= seconds >= NOTICED_AFTER_S


class Satellite(Protocol):
    name: str
    room: str

    @property
    def has_speaker(self) -> bool: ...

    def confirm_wake(self, microphone: Microphone) -> None: ...

    def speech_began(self, microphone: Microphone) -> None: ...

    def stop_listening(self, microphone: Microphone, words: str) -> None:
        """Close that microphone, unless a newer one has replaced it."""

    async def play(self, line: Line, speech: AsyncIterator[Audio]) -> bool:
        """Return once the speaker is silent: True, unless someone stopped it at the satellite.

        Cancelling this cuts the speech. Raises `SpeechFailed`, also if it has stopped responding.
        """

    def resume(self) -> None:
        """Play on, if a voice had paused the speaker."""

    def end_turn(self) -> None: ...
