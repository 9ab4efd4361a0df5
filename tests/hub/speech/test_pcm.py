import numpy as np
import pytest
from wyoming.audio import AudioChunk, AudioChunkConverter

from roomtone_protocols.pcm import PcmConverter, audio_chunk
from roomtone_protocols.wire.framing import ProtocolError

PITCH_HZ = 440


def tone(rate):
    return (16000 * np.sin(2 * np.pi * PITCH_HZ * np.arange(rate) / rate)).astype(np.int16)


def chunks(rate, width, channels, size=1001):
    """A second of tone, widened by the wyoming package and cut in the middle of samples."""
    frames = np.repeat(tone(rate), channels).tobytes()
    sound = AudioChunkConverter(width=width).convert(AudioChunk(rate, 2, 1, frames)).audio
    for start in range(0, len(sound), size):
        yield AudioChunk(rate, width, channels, sound[start : start + size])


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 192000])
@pytest.mark.parametrize(("width", "channels"), [(1, 1), (2, 1), (2, 2), (3, 2), (4, 8)])
def test_pitch_length_and_level_are_kept(rate, width, channels):
    converter = PcmConverter(16000)
    pieces = [*map(converter.convert, chunks(rate, width, channels)), converter.flush()]
    samples = np.concatenate(pieces)
    assert samples.dtype == np.int16
    assert len(samples) == 16000
    assert np.abs(samples.astype(int) - tone(16000))[200:-200].max() < 400


def test_native_audio_is_neither_copied_nor_held_back():
    event = audio_chunk(tone(16000), 16000)
    samples = PcmConverter(16000).convert(event)
    assert np.array_equal(samples, tone(16000))
    assert np.shares_memory(samples, np.frombuffer(event.audio, np.int16))


def test_a_change_of_format_loses_nothing():
    converter = PcmConverter(16000)
    events = [*chunks(48000, 2, 2), *chunks(8000, 2, 1)]
    assert sum(len(converter.convert(event)) for event in events) + len(converter.flush()) == 32000


@pytest.mark.parametrize("field", ["rate", "width", "channels"])
@pytest.mark.parametrize("value", [0, -1, 10**9, "2", None, True, 2.5, [2]])
def test_a_wrong_format_is_named_with_its_cure(field, value):
    event = AudioChunk(**{"rate": 16000, "width": 2, "channels": 1, field: value}, audio=b"ab")
    with pytest.raises(ProtocolError, match=f"{field} is .*; set that to"):
        PcmConverter(16000).convert(event)
