"""Which room answers when several have heard the same person.

Every room listens to the end, so the choice costs the clearest one no time. A room gives way only
to one that heard the same request: different words in two rooms are two turns.
"""

import asyncio
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from roomtone_hub.turn import words
from roomtone_hub.turn.satellite import Microphone, Satellite
from roomtone_hub.turn.utterance import Utterance, frames_in
from roomtone_hub.understanding.confirmation import is_to_be_confirmed
from roomtone_hub.understanding.plan import Plan, intents_of
from roomtone_models.vad import FRAME_MS

SAME_WAKE_WITHIN_S = 1.2
WAIT_FOR_RIVAL_S = 2.5
REMEMBER_S = 30  # longer than a slow rival can still be listening
MAX_SKEW_MS = 500  # between two rooms' audio, from detectors and Wi-Fi
SAME_RHYTHM = 0.6  # the correlation of two rooms' loudness, syllable by syllable
OTHER_RHYTHM = 0.4  # one voice is above this even through a wall, and most pairs of voices below
MIN_OVERLAP_MS = 800
CLEAR_DB = 30  # below this, noise could hide a rhythm that is the same


@dataclass(eq=False)
class Hearing:
    satellite: Satellite
    room: str
    microphone: Microphone
    utterance: Utterance
    opened_at: float
    plan: Plan | None = None
    listened: asyncio.Event = field(default_factory=asyncio.Event)
    won: bool = False

    @property
    def clarity_db(self) -> float:
        """Speech over this microphone's own noise, so that its gain does not matter."""
        if not self.utterance.levels_db:
            return -np.inf
        floor, speech = np.percentile(self.utterance.levels_db, [10, 90])
        noise_db = self.microphone.noise_db
        return float(speech - (floor if noise_db is None else noise_db))

    def rivals(self, other: "Hearing") -> bool:
        """A satellite's own last turn is no rival, however soon the next one follows."""
        mine, theirs = self.microphone.wake_word, other.microphone.wake_word
        return (
            other.satellite is not self.satellite
            and abs(self.opened_at - other.opened_at) <= SAME_WAKE_WITHIN_S
            and (not mine or not theirs or words.plain(mine) == words.plain(theirs))
        )

    def heard_the_same_as(self, other: "Hearing") -> bool:
        if not self.plan or not other.plan:
            return False
        is_alike = intents_of(self.plan.steps) == intents_of(other.plan.steps)
        return (
            not self.plan.steps  # too faint to understand, most likely
            or (self.plan.is_chat and words.are_alike(self.plan.text, other.plan.text))
            or words.plain(self.plan.text) == words.plain(other.plan.text)
            or (self.plan.is_understood and self.plan.steps == other.plan.steps)
            or (is_to_be_confirmed(self.plan) and is_alike)
            or (_rhythm_alike(self, other) or 0) >= SAME_RHYTHM  # the far room misheard
        )

    def hears_another_person_than(self, other: "Hearing") -> bool:
        """It can tell before the other room has its words."""
        if not (self.plan and self.plan.is_exact and self.clarity_db >= CLEAR_DB):
            return False
        alike = _rhythm_alike(self, other)
        return alike is not None and alike < OTHER_RHYTHM


class RoomArbiter:
    def __init__(self) -> None:
        self._entries: list[Hearing] = []

    @contextlib.contextmanager
    def entered(self, entry: Hearing) -> Iterator[None]:
        self._entries = [e for e in self._entries if entry.opened_at - e.opened_at < REMEMBER_S]
        self._entries.append(entry)
        try:
            yield
        finally:
            entry.listened.set()
            if not entry.won:
                entry.plan = None

    async def nobody_listening(self) -> None:
        while entry := next((e for e in self._entries if not e.listened.is_set()), None):
            await entry.listened.wait()

    async def better_placed(self, entry: Hearing, plan: Plan) -> str | None:
        """Return the room that answers this request instead, if there is one."""
        entry.plan = plan
        entry.listened.set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(WAIT_FOR_RIVAL_S):
                for rival in self._rivals_ahead_of(entry):
                    if not rival.listened.is_set() and not entry.hears_another_person_than(rival):
                        await rival.listened.wait()
        for rival in self._rivals_ahead_of(entry):
            if entry.heard_the_same_as(rival):
                entry.plan = None
                return rival.room
        entry.won = True
        return None

    def _rivals_ahead_of(self, entry: Hearing) -> list[Hearing]:
        rivals = filter(entry.rivals, self._entries)
        return [rival for rival in rivals if rival.won or rival.clarity_db > entry.clarity_db]


def _rhythm_alike(one: Hearing, other: Hearing) -> float | None:
    """None, if they have too little audio in common."""

    def rhythm(entry: Hearing) -> np.ndarray:
        levels = np.array(entry.utterance.levels_db)
        levels = np.maximum(levels, levels.max() - 25)  # noise floors differ
        width = frames_in(400)
        trend = np.convolve(np.pad(levels, width // 2, "edge"), np.ones(width) / width, "valid")
        return np.asarray(levels - trend[: len(levels)])

    def began_at(entry: Hearing) -> float:
        return entry.opened_at - entry.microphone.pre_roll_ms / 1000

    first, second = rhythm(one), rhythm(other)
    lag = round((began_at(other) - began_at(one)) * 1000 / FRAME_MS)
    correlations = []
    for shift in range(lag - frames_in(MAX_SKEW_MS), lag + frames_in(MAX_SKEW_MS) + 1):
        a, b = first[max(shift, 0) :], second[max(-shift, 0) :]
        a, b = a[: len(b)], b[: len(a)]
        if len(a) >= frames_in(MIN_OVERLAP_MS):
            correlations.append(float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9)))
    return max(correlations, default=None)
