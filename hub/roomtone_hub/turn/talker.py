"""Who is talking in a turn, worked out while they talk.

There is a pass on a thread for each stretch of new speech, and a last one beside the transcription
unless enough has been heard by then.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from roomtone_hub.config.language import Person
from roomtone_hub.home.asker import Asker, Recognition
from roomtone_hub.memory.voiceprints import Voiceprints
from roomtone_hub.support.words import name_key
from roomtone_hub.turn.utterance import Utterance, frames_in

PASS_EVERY_MS = 800
ENOUGH_MS = 4000


@dataclass(frozen=True)
class Talkers:
    voiceprints: Voiceprints
    spelling_of: Callable[[str], str]  # the one under which a person's things are kept
    people: Sequence[Person]

    def recognised(self, room: str, name: str) -> Asker:
        asker = Asker(room, person=self.spelling_of(name), recognition=Recognition.KNOWN)
        for one in self.people:
            if one.child and name_key(one.name) == name_key(name):
                return replace(
                    asker, recognition=Recognition.CHILD, may=one.may, may_not=one.may_not
                )
        return asker


class Talker:
    def __init__(self, talkers: Talkers | None, room: str, expected: str | None = None) -> None:
        """`expected` is whoever has just been asked something."""
        self._voiceprints, self._room = talkers.voiceprints if talkers else None, room
        self._talkers = talkers if talkers and talkers.voiceprints.is_on else None
        recognition = Recognition.UNKNOWN if self._talkers else None
        self.asker = self._unknown = Asker(room, recognition=recognition)
        self._expected = expected
        self._judged: list[int] = []  # the frames of the latest pass
        self._pass: asyncio.Task[None] | None = None
        self._next_at = 0

    def follow(self, utterance: Utterance) -> None:
        """Call it after each frame."""
        if self._talkers and utterance.speech_frames >= self._next_at + frames_in(PASS_EVERY_MS):
            self._next_at = utterance.speech_frames
            self.catch_up(utterance)

    def catch_up(self, utterance: Utterance) -> None:
        frames = utterance.talker_frames()[: frames_in(ENOUGH_MS)] if self._talkers else []
        if self._talkers and frames and frames != self._judged:
            self.close()
            self._judged, talkers, speech = frames, self._talkers, utterance.samples_of(frames)

            async def judge() -> None:
                person = await talkers.voiceprints.identify(speech, self._expected)
                self.asker = talkers.recognised(self._room, person) if person else self._unknown

            self._pass = asyncio.create_task(judge(), name="talker")

    def offer_for_enrolment(self, utterance: Utterance) -> None:
        if self._voiceprints and self._voiceprints.is_enrolling(self._room):
            self._voiceprints.hear(self._room, utterance.samples_of(utterance.talker_frames()))

    async def settled(self) -> None:
        while self._pass and not self._pass.done():
            await asyncio.wait([self._pass])

    def close(self) -> None:
        if self._pass:
            self._pass.cancel()
