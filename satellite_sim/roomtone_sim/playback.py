"""What a person notices of a loudspeaker: when it was first audible, and when it fell silent."""

from dataclasses import dataclass, field

import numpy as np

from roomtone_models.audio import RATE
from roomtone_sim.sound import Wave, frame_levels_db

AUDIBLE_DB = -40
LONGEST_CHIME_S = 2.5  # a longer sound that is no reply is music, and is not attended to
_WINDOW = RATE // 200


@dataclass(eq=False)
class Playback:
    """A chime, or a reply up to its end or its first pause. Times are on the loop's clock."""

    is_reply: bool
    start: float  # the first 5 ms above `AUDIBLE_DB`
    end: float  # the last sample that is not zero, so that a breath between words is no silence
    blocks: list[Wave] = field(default_factory=list, repr=False)

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def wave(self) -> Wave:
        return np.concatenate(self.blocks)


class Listener:
    """Tells replies from chimes by the satellite's light, as a person could."""

    def __init__(self) -> None:
        self.playbacks: list[Playback] = []
        self.playing: Playback | None = None
        self._music = False

    def hear(self, block: Wave, at: float, speaking: bool) -> None:
        sounding = np.flatnonzero(block)
        if self.playing and (self.playing.is_reply != speaking or not (speaking or sounding.size)):
            self.playing = None
        if self.playing and not speaking and self.playing.seconds > LONGEST_CHIME_S:
            self.playing, self._music = None, True
        self._music &= bool(sounding.size)
        if sounding.size and not self.playing and (speaking or not self._music):
            loud = np.flatnonzero(frame_levels_db(block, _WINDOW) > AUDIBLE_DB)
            if loud.size:
                self.playing = Playback(speaking, at + int(loud[0]) * _WINDOW / RATE, at)
                self.playbacks.append(self.playing)
        if self.playing:
            self.playing.blocks.append(block)
            if sounding.size:
                self.playing.end = at + int(sounding[-1] + 1) / RATE
