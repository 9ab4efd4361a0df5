"""The whole satellite, short of its sound card and pins."""

import logging
from collections.abc import Callable

import numpy as np

from roomtone_models.audio import SILENCE_DB, Samples
from roomtone_models.echo import training_chime
from roomtone_satellite.core.hub_link import HubLink
from roomtone_satellite.core.satellite import Satellite
from roomtone_satellite.core.states import IDLE
from roomtone_satellite.linux.dialler import dialler_for
from roomtone_satellite.linux.hearing import BLOCK, BLOCK_MS, Heard, Hearing
from roomtone_satellite.linux.identity import Identity
from roomtone_satellite.linux.mixing import mix
from roomtone_satellite.linux.settings import Settings

__all__ = ["Device", "Identity", "Settings"]

log = logging.getLogger(__name__)


class Device:
    """Make it anywhere, then call everything on the event loop that `run` is on."""

    BLOCK_MS = BLOCK_MS
    _MUTED = Heard(bytes(2 * BLOCK), round(SILENCE_DB), 0, 0)

    def __init__(self, identity: Identity, settings: Settings) -> None:
        self.identity, self.settings = identity, settings
        self.on_light: Callable[[str], None] | None = None
        self._shown_light = ""
        self._hearing = Hearing(settings)
        self.wake_phrase = self._hearing.wake_word.phrase
        threshold, rate = self._hearing.wake_word.threshold, settings.speaker_rate
        self._core = Satellite(self.wake_phrase, threshold, rate, mix)
        self._core.cancels_music = settings.echo_cancellation
        self._block = bytearray(2 * rate * self.BLOCK_MS // 1000)
        self.music: Samples = np.zeros(len(self._block) // 2, np.int16)  # in the last block
        self.set_card_latency(0)
        self._training = training_chime(rate).tobytes() if settings.start_up_chime else b""
        self._core.player.chime(self._training)

    @property
    def light(self) -> str:
        return self._core.light

    @property
    def connected(self) -> bool:
        return self._core.connected

    @property
    def muted(self) -> bool:
        return self._core.muted

    @property
    def busy(self) -> bool:
        return (
            self._core.state != IDLE
            or self._core.player.reply is not None
            or self._core.call.is_open
        )

    @property
    def speaks(self) -> bool:
        """Whether the last block had more than music in it."""
        player = self._core.player
        return player.speaking or player.call.sounding or player.chimed is not None

    def use_clock(self, ticks_us: Callable[[], int]) -> None:
        """For a simulated one, whose crystal is its own."""
        assert self._core.music
        self._core.music.clock = ticks_us

    async def run(self) -> None:
        """Keep the link to the hub up, until cancelled."""
        dialler = dialler_for(self.identity, self.settings.discovery)
        await HubLink(self._core, dialler, log.info).run()

    def exchange(self, microphone: Samples, wait_s: Callable[[], float] = float) -> Samples:
        """Take `BLOCK_MS` from the microphone at 16 kHz, and give as much for the speaker.

        `wait_s` tells how long a block that is given now takes to reach the air.
        """
        core = self._core
        heard = self._MUTED
        if not core.muted:
            heard = self._hearing.hear(microphone, core.gain_db, core.awaits_voice)
        if core.player.chimed is self._training:  # a detector hears words in what is left of it
            heard = heard._replace(wake_score=0)
        core.hear(*heard)
        core.player.fill(memoryview(self._block))
        music = self.music = np.zeros_like(self.music)
        in_air_after_us = round(1e6 * wait_s()) + 1000 * self.settings.music_latency_ms
        core.add_music(music.data.cast("B"), in_air_after_us)
        mixed = np.frombuffer(self._block, "<i2") * core.player.gain + music
        speaker: Samples = mixed.clip(-32768, 32767).astype(np.int16)
        # The canceller would take a command's first word out along with the wake chime.
        left_in = core.player.chimed and core.player.chimed is not self._training
        played = music if left_in else speaker
        self._hearing.note_played(
            played, bool(music.any()), core.player.speaking or core.call.sounding
        )
        if self.on_light and core.light != self._shown_light:
            self._shown_light = core.light
            self.on_light(core.light)
        return speaker

    def press_button(self) -> None:
        self._core.press_button()

    def hand_near(self) -> None:
        self._core.hand_near()

    def report(self, quantity: str, value: float) -> None:
        self._core.report(quantity, value)

    def set_muted(self, muted: bool) -> None:
        if muted and not self.muted:
            self._hearing.wake_word.reset()
        self._core.set_muted(muted)

    def set_fault(self, fault: str | None) -> None:
        self._core.set_fault(fault)

    def set_signal(self, dbm: int | None) -> None:
        self._core.set_signal(dbm)

    def echo_moved(self) -> None:
        """The sound card slipped, so the echo will get past the canceller for a while."""
        if self._hearing.echo:
            self._hearing.echo.distrust()

    def set_card_latency(self, seconds: float) -> None:
        self._core.player.latency_ms = self.settings.output_latency_ms + round(1000 * seconds)
