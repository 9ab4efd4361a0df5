"""microWakeWord on the chip. `models.chip_wake_word.convert` makes the file that it loads."""

from roomtone_satellite.esp32.wake_word.frontend import BANDS, HOP_BYTES, Frontend
from roomtone_satellite.esp32.wake_word.model import Model
from roomtone_satellite.esp32.wake_word.model_file import ModelFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.esp32.viper import Bytes


class WakeWord:
    """Raises OSError if `path` cannot be read, and ValueError if it is no model for us."""

    def __init__(self, path: str) -> None:
        file = ModelFile(path)
        self.phrase: str = file.header["phrase"]
        self.threshold: float = file.header["threshold"]
        self._frontend = Frontend(file)
        self._model = Model(file)
        self._frames = [
            self._model.values[frame * BANDS : (frame + 1) * BANDS]
            for frame in range(file.header["frames"])
        ]
        self._recent = bytearray(file.header["averaged"])  # probabilities, in 256ths
        self._frame = self._slot = self._total = self._unfilled = 0
        self.reset()

    def score(self, block: "Bytes") -> float:
        """Hear a multiple of 10 ms of 16 kHz audio, and return the best score within it."""
        if len(block) % HOP_BYTES:
            raise ValueError("a block must be a multiple of 10 ms")
        best = start = 0
        while start < len(block):
            if self._frontend.hear(block, start, self._frames[self._frame]):
                self._frame += 1
            if self._frame == len(self._frames):
                self._frame = 0
                best = max(best, self._infer())
            start += HOP_BYTES
        return best / (256 * len(self._recent)) if best else 0.0

    def reset(self) -> None:
        """The front end keeps its estimate of the room's noise, which takes seconds to learn."""
        self._model.reset()
        self._frame = self._slot = self._total = 0
        self._unfilled = len(self._recent)
        for slot in range(len(self._recent)):
            self._recent[slot] = 0

    def _infer(self) -> int:
        """Return the sum of the latest probabilities, or 0 until there are enough of them."""
        probability = self._model.infer()
        self._total += probability - self._recent[self._slot]
        self._recent[self._slot] = probability
        self._slot = (self._slot + 1) % len(self._recent)
        self._unfilled = max(0, self._unfilled - 1)
        return 0 if self._unfilled else self._total
