"""Taking a speaker's own sound out of the microphone beside it.

Subtraction leaves a talker's words whole, so it is used for as long as it is seen to work. WebRTC's
canceller copes with worse loudspeakers and unknown rooms, but leaves only scraps of a talker.

What is left of an echo still sounds like speech, so a voice detector alone would interrupt the
speaker for it. But the canceller takes away most of an echo and little of a person, which tells
them apart.
"""

import math

import numpy as np
from pywebrtc_audio import AudioProcessor

from roomtone_models.audio import RATE, SILENCE_DB, Samples, from_float, level_db, to_float
from roomtone_models.linear_echo import EchoSubtractor

TRAINING_S = 2.0  # with half of this, talkers are found 80 ms later
TRAINING_DB = -20
AUDIBLE_DB = -50
ECHO_LASTS_S = 0.6
REST_AFTER_S = 4  # with no echo to cancel, it would be a fifth of an idle satellite's work
PEAK_FALL_DB_PER_S = 100

OPEN_SHARE = 0.5  # with this much of a block that is not echo, all of it is let through
CLOSING = 0.8  # for each block
SHUT = 0.01
HARMLESS_LEAK_DB = -20  # more of a reply than this could be transcribed

# A voice detector is slow to trust speech that has been through the canceller. But a sound that
# is nearly as loud as the echo, and comes through untouched, is no echo.
UNTOUCHED_DB = 4
INTRUDER_WITHIN_DB = 10
INTRUDER_LASTS_S = 0.05
INTRUDER_PROBABILITY = 0.4
LOUDEST_FALL_DB_PER_S = 3

# By seconds of sound played so far: the most that it takes from a person (dB), and how far speech
# in what it leaves is believed. It learns a room's reverberation last.
LEARNING = ((0.0, 0, 0.0), (1.2, 7, 0.4), (6.0, 12, 1.0))


class EchoCanceller:
    """Learns the room from what is played, so keep one for as long as the speaker stays put."""

    def __init__(self) -> None:
        self._webrtc = AudioProcessor(RATE, echo_cancellation=True)
        self._high_pass = AudioProcessor(RATE, high_pass_filter=True)  # as the canceller has one
        self._learnt_s = 0.0
        self._quiet_s = math.inf
        self._heard_db = self._left_db = self._loudest_db = SILENCE_DB
        self._intruding_s = 0.0
        self._subtractor, self._gate = EchoSubtractor(), 1.0
        self._rest_of_gate = 1.0
        self._since_music_s = self._since_speech_s = math.inf

    def clean(
        self, microphone: Samples, played: Samples, music: bool = False, speech: bool = False
    ) -> Samples:
        """Both are 20 ms at 16 kHz, and `played` must not lag its echo.

        With `music` in it, `speech` says whether a reply is over that.
        """
        subtracted, seconds = self._subtractor.clean(microphone, played), len(microphone) / RATE
        self._since_music_s = 0 if music else self._since_music_s + seconds
        self._since_speech_s = 0 if speech else self._since_speech_s + seconds
        self._rest_of_gate = 1.0
        if self._quiet_s > REST_AFTER_S and not played.any():
            return self._high_pass.process(microphone)
        self._quiet_s += seconds
        if level_db(played) > AUDIBLE_DB:
            self._learnt_s += seconds
            self._quiet_s = 0
        suppressed = self._webrtc.process(microphone, played)
        filtered = self._high_pass.process(subtracted)
        residue = self._subtractor.residue
        left = filtered if residue.is_small else suppressed
        self._gate = max(min(residue.other_share / OPEN_SHARE, 1), CLOSING * self._gate, SHUT)
        self._measure(microphone, _scaled(left, self._gate))
        if self._since_music_s < ECHO_LASTS_S <= self._since_speech_s:
            return subtracted  # music never pauses, so a gate would take the wake word too
        # The gate takes a talker's soft first sound, so it shuts only as far as it has to.
        gain = min(max(self._gate, 10 ** ((HARMLESS_LEAK_DB - residue.leak_db) / 20)), 1)
        self._rest_of_gate = self._gate / gain
        return _scaled(left, gain)

    def without_residue(self, sound: Samples) -> Samples:
        """For a detector, take the last of the echo out of what was just left."""
        return _scaled(sound, self._rest_of_gate)

    def _measure(self, microphone: Samples, left: Samples) -> None:
        seconds = len(microphone) / RATE
        fall_db = PEAK_FALL_DB_PER_S * seconds
        heard_db, left_db = level_db(microphone), level_db(left)
        self._heard_db = max(heard_db, self._heard_db - fall_db)
        self._left_db = max(left_db, self._left_db - fall_db)
        self._loudest_db = max(heard_db, self._loudest_db - LOUDEST_FALL_DB_PER_S * seconds)
        least_db = max(heard_db - UNTOUCHED_DB, self._loudest_db - INTRUDER_WITHIN_DB, AUDIBLE_DB)
        self._intruding_s = self._intruding_s + seconds if left_db > least_db else 0.0

    def person_probability(self, speech_probability: float) -> float:
        """Weigh a voice detector's verdict on what was just left, by how it got through."""
        if self._quiet_s >= ECHO_LASTS_S:
            return speech_probability
        _, most_db, credence = max(stage for stage in LEARNING if self._learnt_s >= stage[0])
        if self._heard_db - self._left_db > most_db:
            return 0.0
        intruding = INTRUDER_PROBABILITY if self._intruding_s >= INTRUDER_LASTS_S else 0.0
        return credence * max(speech_probability, intruding)

    def distrust(self) -> None:
        """The echo's delay has changed, and must be learnt again."""
        self._learnt_s = 0
        self._subtractor.distrust()


def _scaled(sound: Samples, gain: float) -> Samples:
    return sound if gain == 1 else from_float(to_float(sound) * gain)


def training_chime(rate: int) -> Samples:
    """Four rising notes over a wash of noise. Notes alone would leave the echo's delay in doubt."""
    time = np.arange(round(TRAINING_S * rate)) / rate
    notes = np.zeros_like(time)
    for note, hz in enumerate((262, 330, 392, 523)):
        since = np.maximum(time - note * TRAINING_S / 6, 0)
        pluck = np.minimum(since / 0.01, 1) * np.exp(-3 * since)
        notes += pluck * sum(np.sin(2 * np.pi * hz * n * since) / n**2 for n in (1, 2, 3))
    pitches = np.fft.rfftfreq(len(time), 1 / rate)
    white = np.fft.rfft(np.random.default_rng(0).standard_normal(len(time)))
    wash = np.fft.irfft(white * (pitches > 80) / np.maximum(pitches, 300) ** 0.7)
    sound = notes / notes.std() + wash / wash.std() * np.minimum(time / 0.2, 1)
    sound *= np.minimum((TRAINING_S - time) / 0.3, 1)
    return from_float(sound / sound.std() * 10 ** (TRAINING_DB / 20))
