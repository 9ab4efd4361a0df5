"""From a power spectrum to features: mel bands, less their noise, levelled and compressed.

All keep to the rules in docs/internals/satellite.md. Where the original works in 64 bits, a
number is multiplied here in two parts, with the same result.
"""

# Viper refuses `-> None`.
# mypy: disable-error-code="no-untyped-def"

import micropython
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.esp32.viper import ptr8, ptr16, ptr32

_BANDS = const(40)
_FIRST_BIN = const(5)  # the first above 125 Hz
_ZERO = const(0x8000)

_NOISE_BITS = const(10)  # the noise estimate's fraction
_EVEN_SMOOTHING = const(409)  # 0.025 in 14 bits
_ODD_SMOOTHING = const(983)  # 0.06
_ALWAYS_KEPT = const(819)  # 0.05
_LAST_LOG = const(8191)


@micropython.viper
def gather(power: ptr32, mel: ptr16, energies: ptr32):
    """Sum the bins under each triangular band, as the part above 12 bits and those 12.

    For each stretch between two peaks, `mel` has a count of bins and then each one's share, in 12
    bits, of the band below. The rest belongs to the band above. The first energy is of no band.
    """
    power = ptr32(int(power) + 4 * _FIRST_BIN)
    rising_high = rising_low = 0
    for _ in range(_BANDS + 1):
        end = int(power) + (mel[0] << 2)
        mel = ptr16(int(mel) + 2)
        total = high = low = 0
        while int(power) < end:
            total += power[0]
            high += (power[0] >> 12) * mel[0]
            low += (power[0] & 0xFFF) * mel[0]
            power = ptr32(int(power) + 4)
            mel = ptr16(int(mel) + 2)
        energies[0] = rising_high + high + ((rising_low + low) >> 12)
        energies[1] = (rising_low + low) & 0xFFF
        energies = ptr32(int(energies) + 8)
        rising_high, rising_low = total - high, 0 - low


@micropython.viper
def roots(energies: ptr32, bands: ptr32, headroom: int):
    """Take rounded square roots, digit by digit, and undo the shift. Each is below 2**21."""
    for band in range(_BANDS):
        energies = ptr32(int(energies) + 8)
        rest = energies[0]
        root = 0
        bit = 1 << 28
        while bit > rest:
            bit >>= 2
        while bit:
            if rest >= root + bit:
                rest -= root + bit
                root += bit << 1
            root >>= 1
            bit >>= 2
        shift = 12
        while shift:
            shift -= 2
            rest = rest << 2 | (energies[1] >> shift) & 3
            root <<= 1
            if rest > root << 1:
                rest -= root << 1 | 1
                root += 1
        if rest > root:
            root += 1
        bands[band] = root >> headroom


@micropython.viper
def subtract_noise(bands: ptr32, noise: ptr32):
    """Follow each band's slow mean, and keep what stands above it."""
    for band in range(_BANDS):
        signal = bands[band]
        smoothing = _ODD_SMOOTHING if band & 1 else _EVEN_SMOOTHING
        change = (signal << _NOISE_BITS) - noise[band]
        mean = noise[band] + (change >> 14) * smoothing + ((change & 0x3FFF) * smoothing >> 14)
        noise[band] = mean
        above = ((signal << _NOISE_BITS) - mean) >> _NOISE_BITS
        least = signal * _ALWAYS_KEPT >> 14
        bands[band] = above if above > least else least


@micropython.viper
def level(bands: ptr32, noise: ptr32, gains: ptr16):
    """Turn each band down by its own noise (PCAN). `gains` has a parabola for each octave of it."""
    for band in range(_BANDS):
        mean = noise[band]
        octave = 0
        while mean >> octave > 15:
            octave += 4
        while mean >> octave > 0:
            octave += 1
        along = (mean << 11 - octave if octave < 11 else mean >> octave - 11) & 0x3FF
        curve = ptr16(int(gains) + octave * 6)
        slope = ((curve[2] - _ZERO) * along >> 5) + (curve[1] - _ZERO) * 32
        gain = curve[0] - _ZERO + ((slope * along + (1 << 14)) >> 15)
        bands[band] = (bands[band] >> 6) * gain + ((bands[band] & 63) * gain >> 6)


@micropython.viper
def compress(bands: ptr32, logs: ptr8, features: ptr8):
    """Shrink what is near the noise, and look up the logarithm as the model's input."""
    for band in range(_BANDS):
        ratio = bands[band]
        ratio = ratio * ratio >> 20 if ratio < 8192 else (ratio >> 6) - 64
        features[band] = logs[ratio if ratio < _LAST_LOG else _LAST_LOG]
