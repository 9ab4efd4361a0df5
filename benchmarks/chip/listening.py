"""What a satellite does with each block, and measurements of it. MicroPython runs this."""

import gc
import json

from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from roomtone_satellite.core.satellite import Satellite
from roomtone_satellite.esp32 import dsp
from roomtone_satellite.esp32.wake_word import WakeWord

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

BLOCK_BYTES = 640
BLOCKS_PER_S = 50
SPEAKER_RATE = 22_050
_REPLY = bytes(2 * SPEAKER_RATE)


class Listener:
    def __init__(self, model: str) -> None:
        self._wake_word = WakeWord(model)
        self.satellite = Satellite(self._wake_word.phrase, self._wake_word.threshold, SPEAKER_RATE)
        self.satellite.link_up(self._note)
        self.turns = 0
        self._mic = 0
        self._conditioner, self._vad = dsp.Conditioner(0), dsp.Vad()
        self._block = bytearray(BLOCK_BYTES)
        self._speaker = memoryview(bytearray(2 * SPEAKER_RATE // BLOCKS_PER_S))
        self._level, self._score, self._speech = 0, 0.0, 0.0

    def detect(self, raw: bytearray) -> None:
        self._conditioner.convert(raw, self._block)
        self._level = dsp.level_db(self._block)
        self._speech = self._vad.hear(self._block, self._level)
        self._score = self._wake_word.score(self._block)

    def listen(self, raw: bytearray) -> None:
        self.detect(raw)
        self.satellite.hear(bytes(self._block), self._level, self._score, self._speech)
        self.satellite.player.fill(self._speaker)
        dsp.scale(self._speaker, self.satellite.player.gain)

    def answer(self) -> None:
        """Play the hub: if the microphone is open, close it and reply for a second."""
        if self._mic:
            self.turns += 1
            receive, reply = self.satellite.receive, {"reply": self.turns}
            receive(Event(link.WAKE_CONFIRMED, {"mic": self._mic}))
            receive(Event(link.STOP_LISTENING, {"mic": self._mic, "heard": True}))
            receive(Event(link.AUDIO_START, reply))
            receive(Event(link.AUDIO_CHUNK, reply, _REPLY))
            receive(Event(link.AUDIO_STOP, reply))
            self._mic = 0

    def _note(self, event: Event) -> None:
        if event.type == link.LISTENING:
            self._mic = event.data["mic"]


def print_peaks(model: str, audio: str, sizes: "list[int]") -> None:
    """Print the best score of each clip in a file of 16-bit samples."""
    wake_word, peaks = WakeWord(model), []
    with open(audio, "rb") as file:  # noqa: PTH123
        for size in sizes:
            wake_word.reset()
            peaks.append(wake_word.score(file.read(size)))
    print(json.dumps(peaks))


def print_heap(model: str, audio: str, seconds: int, rounds: int) -> None:
    """Hear a file of 32-bit samples once to settle, and then `rounds` times."""
    listener = Listener(model)
    detectors = _allocated(listener.detect, audio, seconds, listener.answer)
    _allocated(listener.listen, audio, seconds, listener.answer)
    before, turns_before, allocated = _heap_in_use(), listener.turns, 0
    for _ in range(rounds):
        allocated += _allocated(listener.listen, audio, seconds, listener.answer)
    after = _heap_in_use()
    figures = {
        "heap_growth_bytes": after - before,
        "heap_bytes": after,
        "heap_turns": listener.turns - turns_before,
        "allocated_bytes_per_s": allocated // (rounds * seconds),
        "allocated_by_detectors_bytes_per_s": detectors // seconds,
    }
    print(json.dumps(figures))


def _allocated(
    hear: "Callable[[bytearray], None]", audio: str, seconds: int, each_second: "Callable[[], None]"
) -> int:
    raw, total = bytearray(2 * BLOCK_BYTES), 0
    gc.disable()  # so that the heap in use counts everything allocated
    with open(audio, "rb") as file:  # noqa: PTH123
        for _ in range(seconds):
            before = _heap_in_use()
            for _ in range(BLOCKS_PER_S):
                file.readinto(raw)
                hear(raw)
            total += _heap_in_use(collect=False) - before
            each_second()
    gc.enable()
    return total


def _heap_in_use(collect: bool = True) -> int:
    if collect:
        gc.collect()
    return int(gc.mem_alloc())  # type: ignore[attr-defined]
