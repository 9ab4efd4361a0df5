"""The air at one microphone: everything that sounds in a room, mixed a block at a time."""

from dataclasses import dataclass

import numpy as np

from roomtone_models.audio import RATE
from roomtone_sim import acoustics
from roomtone_sim.sound import Wave, coloured_noise, gain

_TALKER_DIRECT_DB = 3  # a person a metre or two away
_SPEAKER_DIRECT_DB = 15  # a loudspeaker in the microphone's own case
_SOUND_CARD_DELAY = RATE * 20 // 1000
_FLOOR_LOOP_S = 16.384


@dataclass(frozen=True, eq=False)
class Acoustics:
    reverb_s: float = 0.35
    response: Wave | None = None  # a measured impulse response, in place of `reverb_s`
    floor_db: float = -65  # the room when nothing is going on, in dBFS
    echo_db: float = -10  # from the loudspeaker's signal to the microphone's
    distortion: float = 0.5  # at 1, a full-scale peak loses a quarter of its height
    drift_ppm: float = 0  # between the loudspeaker's clock and the microphone's
    microphone_gain_db: float = 0


@dataclass(eq=False)
class _Sound:
    wave: Wave
    repeats: bool
    position: int = 0


class Air:
    def __init__(self, room: Acoustics, block: int, random: np.random.Generator) -> None:
        response = room.response
        if response is None:
            response = acoustics.synthetic_response(room.reverb_s, random)
        self.from_talker = acoustics.at_distance(response, _TALKER_DIRECT_DB)
        self.from_next_door = acoustics.through_wall(response)
        echo_path = acoustics.at_distance(response, _SPEAKER_DIRECT_DB) * gain(room.echo_db)
        self.from_speaker: Wave = np.pad(echo_path, (_SOUND_CARD_DELAY, 0)).astype(np.float32)
        self._room = room
        self._echo = acoustics.BlockConvolver(self.from_speaker, block)
        self._wall = acoustics.BlockConvolver(self.from_next_door, block)
        self._drift = acoustics.ClockDrift(room.drift_ppm)
        floor = coloured_noise(_FLOOR_LOOP_S, random) * np.float32(gain(room.floor_db))
        self._sounds = [_Sound(floor, repeats=True)]

    def add(self, wave: Wave, repeats: bool = False) -> None:
        """Let a sound reach the microphone as it is, from the next block on."""
        self._sounds.append(_Sound(wave, repeats))

    def microphone(self, own_speaker: Wave, speakers_next_door: Wave) -> Wave:
        """Return the next block, given what the loudspeakers play during it."""
        cone = acoustics.distort(self._drift.process(own_speaker), self._room.distortion)
        mix = self._echo.process(cone) + self._wall.process(speakers_next_door)
        for sound in self._sounds:
            part = sound.wave[sound.position : sound.position + len(mix)]
            mix[: len(part)] += part
            sound.position += len(mix)
            if sound.repeats and sound.position >= len(sound.wave):
                sound.position = 0
        self._sounds = [sound for sound in self._sounds if sound.position < len(sound.wave)]
        return mix * np.float32(gain(self._room.microphone_gain_db))
