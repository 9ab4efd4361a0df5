"""The core on a board that cannot cancel its own echo, so the hub does (docs/reference/link.md).

While it is `overheard`, each block goes to the hub with the speaker's position. The hub sends back
what is left without the echo, as a level and a probability, and the core judges those as on a Pi.
"""

from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from roomtone_satellite.core import states
from roomtone_satellite.core.satellite import Satellite
from roomtone_satellite.esp32 import dsp
from roomtone_satellite.esp32.mixing import mix
from roomtone_satellite.esp32.timing import BLOCK_BYTES, BLOCK_MS, RATE, SPEAKER_LEAD_BLOCKS
from roomtone_satellite.esp32.wake_word import WakeWord

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol

    from roomtone_satellite.esp32.settings import Settings

    class Updates(Protocol):
        version: str

        def confirm(self) -> None: ...

        def receive(self, event: Event, send: Callable[[Event], None]) -> None: ...


ECHO_MS = 500  # after our last sound, the board's own detector would still hear that
VOICE_HOLDS_MS = 60  # the hub's findings arrive in bunches
DEAD_SILENT_MS = 15_000  # a working microphone always hisses a little

_NOTHING = bytes(BLOCK_BYTES)


class BoardSatellite(Satellite):
    cancels_music = False

    def __init__(self, wake_word: WakeWord, settings: "Settings", updates: "Updates") -> None:
        super().__init__(wake_word.phrase, wake_word.threshold, RATE, mix)
        self.player.latency_ms = (SPEAKER_LEAD_BLOCKS + 1) * BLOCK_MS
        self.headroom: int | None = None
        self._detector, self._settings, self._updates = wake_word, settings, updates
        self._vad = dsp.Vad()
        self._sounding = memoryview(bytearray(BLOCK_BYTES))
        self._silent_ms = self._music_echo_ms = 0
        self._echo_ms = self._room_db = 0
        self._overheard_ms = 0  # without a break
        self._played_reply = self._played_bytes = 0  # as of the speaker's last block
        self._slipped = self._hub_woke = False
        self._voice_ms, self._voice_db, self._voice_speech = 0, 0, 0.0

    @property
    def deaf(self) -> bool:
        return self._silent_ms >= DEAD_SILENT_MS

    @property
    def _wake_on_hub(self) -> bool:
        over_music = self._settings.music_wake_on_hub and self._music_echo_ms > 0
        return self._settings.wake_on_hub or over_music

    def take(self, block: bytearray) -> None:
        """Hear the microphone's next block, which is overwritten."""
        self._overhear(block)
        if self.muted:
            self.hear(_NOTHING, dsp.SILENCE_DB, 0, 0)
            return
        level_db = dsp.level_db(block)
        silent = level_db == dsp.SILENCE_DB
        self._silent_ms = min(self._silent_ms + BLOCK_MS, DEAD_SILENT_MS) if silent else 0
        speech = self._vad.hear(block, level_db)
        if self._echo_ms:
            level_db = self._voice_db if self._voice_ms else self._room_db
            speech = self._voice_speech if self._voice_ms else 0
        self._voice_ms = max(0, self._voice_ms - BLOCK_MS)
        if self.gain_db:
            dsp.scale(block, 10 ** (self.gain_db / 20))
        score = self._hub_woke if self._wake_on_hub else self._detector.score(block)
        self._hub_woke = False
        self.hear(block, level_db, score, speech)  # type: ignore[arg-type]

    def give(self, blocks_ahead: int) -> memoryview:
        """Return the speaker's next block, which has so many before it in the driver."""
        reply, speaking = self.player.reply, self.player.speaking
        self.player.fill(self._sounding)
        if reply:
            self._played_reply, self._played_bytes = reply.number, reply.played_bytes
        if speaking and not self._echo_ms:
            self._room_db = self._room.usual_db
        self._echo_ms = ECHO_MS if speaking else max(0, self._echo_ms - BLOCK_MS)
        if speaking or self.player.chimed or self.call.sounding:
            dsp.scale(self._sounding, self.player.gain)
        self.add_music(self._sounding, 1000 * BLOCK_MS * blocks_ahead)
        self._music_echo_ms = ECHO_MS if self._deafened else max(0, self._music_echo_ms - BLOCK_MS)
        return self._sounding

    def slip(self) -> None:
        """The speaker ran dry, so its echo's delay has changed a little."""
        self._slipped = True

    def set_muted(self, muted: bool) -> None:
        if muted:
            self._detector.reset()
        super().set_muted(muted)

    def link_down(self) -> None:
        self._overheard_ms = self._played_reply = 0
        super().link_down()

    def receive(self, event: Event) -> None:
        if event.type.startswith(link.UPDATE_PREFIX):
            self._updates.receive(event, self._send)
        elif event.type == link.WAKE_HEARD:
            self._hub_woke = True
            self._wake_word = event.data.get("wake_word") or self._wake_word
        elif event.type == link.VOICE_HEARD:
            self._voice_db, self._voice_speech = event.data["level_db"], event.data["speech"]
            self._voice_ms = VOICE_HOLDS_MS
        else:
            super().receive(event)

    def _overhear(self, block: bytearray) -> None:
        reply = self.player.reply
        # An opening that began over a reply has the end of its echo in it.
        goes_on = self._overheard_ms and self.state in states.STREAMING
        wanted = self._wake_on_hub or self.call.is_open or goes_on or (reply and reply.talk_over)
        if not wanted or self.muted or not self.connected:
            self._overheard_ms = 0
            return
        self._overheard_ms = min(self._overheard_ms + BLOCK_MS, link.MAX_PRE_ROLL_MS)
        fields = {
            "reply": self._played_reply,
            "samples": self._played_bytes // 2,
            "speaker_gain": self.player.gain,
            "gain_db": self.gain_db,
            "slipped": self._slipped,
        }
        self._slipped = False
        if self.on_the_line:
            fields["call"] = True
        # The hub knows the speech, but not how music was stretched, nor when a call was played.
        played = bytes(self._sounding) if self._deafened or self.call.sounding else b""
        self._send(Event(link.OVERHEARD, fields, bytes(block) + played))

    def _stream(self, block: bytes) -> None:
        if not self._overheard_ms:  # otherwise the hub has it already
            super()._stream(block)

    def _stream_to_call(self, block: bytes) -> None:
        """The hub has overheard it."""

    def _send(self, event: Event) -> None:
        if event.type == link.LISTENING:
            event.data["overheard_ms"] = self._overheard_ms
        elif event.type == link.STATUS:
            event.data["headroom"] = self.headroom
        super()._send(event)
