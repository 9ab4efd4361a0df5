"""From audio to the 40 features that a model sees every 10 ms.

This is the algorithm of TensorFlow Lite Micro's audio front end (Apache-2.0), rounding included:
the models were trained on its output, and in a quiet band the rounding is most of that.
"""

from array import array

from roomtone_satellite.esp32.wake_word import band_kernels, spectrum_kernels
from roomtone_satellite.esp32.wake_word.model_file import ModelFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.esp32.viper import Bytes

BANDS = 40
HOP_BYTES = 320
_WINDOW_HOPS = 3


class Frontend:
    def __init__(self, file: ModelFile) -> None:
        tables = {name: file.table(place) for name, place in file.header["frontend"].items()}
        self._hann, self._order = tables["hann"], tables["order"]
        self._twiddles, self._real_twiddles = tables["twiddles"], tables["real_twiddles"]
        self._mel, self._gains, self._logs = tables["mel"], tables["gains"], tables["logs"]
        self._audio = bytearray(_WINDOW_HOPS * HOP_BYTES)
        self._windowed = array("H", [0x8000] * 512)  # the last 32 stay at zero
        self._spectrum = array("H", [0] * 512)
        self._power = array("I", [0] * 256)
        self._energies = array("I", [0] * 2 * (BANDS + 1))
        self._bands = array("I", [0] * BANDS)
        self._noise = array("I", [0] * BANDS)
        self._hops_missing = _WINDOW_HOPS - 1

    def hear(self, block: "Bytes", start: int, features: memoryview) -> bool:
        """Take the 10 ms at byte `start`, and write `features` once there is a whole window."""
        spectrum_kernels.slide(self._audio, block, start)
        if self._hops_missing:
            self._hops_missing -= 1
            return False
        headroom = spectrum_kernels.window(self._audio, self._hann, self._windowed)
        spectrum_kernels.shuffle(self._windowed, self._order, self._spectrum, headroom)
        spectrum_kernels.transform(self._spectrum, self._twiddles)
        spectrum_kernels.power(self._spectrum, self._real_twiddles, self._power)
        band_kernels.gather(self._power, self._mel, self._energies)
        band_kernels.roots(self._energies, self._bands, headroom)
        band_kernels.subtract_noise(self._bands, self._noise)
        band_kernels.level(self._bands, self._noise, self._gains)
        band_kernels.compress(self._bands, self._logs, features)
        return True
