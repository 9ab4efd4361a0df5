import av
import numpy as np
import pytest

from roomtone_models.audio import RATE, Audio, from_float, level_db
from roomtone_models.audio_file import AudioFileError, read_audio, write_wav


def tone(seconds, rate):
    return (0.25 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)).astype(np.float32)


def encode(path, codec, rate, layout):
    channels = len(av.AudioLayout(layout).channels)
    frame = av.AudioFrame.from_ndarray(np.tile(tone(1, rate), (channels, 1)), "fltp", layout)
    frame.rate = rate
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, rate, layout=layout)
        file.mux(stream.encode(frame) + stream.encode(None))


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [
        ("phone.wav", "pcm_u8", 8000, "mono"),
        ("studio.wav", "pcm_s24le", 96000, "stereo"),
        ("float.wav", "pcm_f32le", 44100, "stereo"),
        ("surround.wav", "pcm_s16le", 48000, "5.1"),
        ("a.flac", "flac", 22050, "mono"),
        ("a.mp3", "mp3", 44100, "stereo"),
        ("voice memo.m4a", "aac", 44100, "mono"),
        ("a.ogg", "libopus", 48000, "stereo"),
    ],
)
def test_every_format_keeps_pitch_length_and_level(tmp_path, name, codec, rate, layout):
    encode(tmp_path / name, codec, rate, layout)
    audio = read_audio(tmp_path / name)
    pitch = np.abs(np.fft.rfft(audio.samples)).argmax() / audio.seconds
    assert (audio.rate, pitch) == (RATE, pytest.approx(440, abs=2))
    assert audio.seconds == pytest.approx(1, abs=0.06)
    assert level_db(audio.samples) == pytest.approx(-15, abs=1)


def test_what_is_written_reads_back_whatever_its_name(tmp_path):
    audio = Audio(from_float(tone(1, RATE)), RATE)
    write_wav(tmp_path / "really a wav.mp3", audio)
    assert np.array_equal(read_audio(tmp_path / "really a wav.mp3").samples, audio.samples)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(b"", "holds no sound"), (b"turn on the lights\n" * 50, "not an audio file")],
)
def test_a_file_without_sound_is_named(tmp_path, content, complaint):
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(AudioFileError, match=rf"a\.wav.*{complaint}"):
        read_audio(tmp_path / "a.wav")


def test_a_header_alone_holds_no_sound(tmp_path):
    write_wav(tmp_path / "a.wav", Audio(from_float(tone(0, RATE)), RATE))
    with pytest.raises(AudioFileError, match="holds no sound"):
        read_audio(tmp_path / "a.wav")


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / "other.wav", Audio(from_float(tone(1, RATE)), RATE))
    (tmp_path / "a.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(AudioFileError, match="not an audio file"):
        read_audio(tmp_path / "a.wav")


def test_a_long_file_is_refused(tmp_path):
    write_wav(tmp_path / "a.wav", Audio(from_float(tone(3, RATE)), RATE))
    with pytest.raises(AudioFileError, match="longer than 2 s"):
        read_audio(tmp_path / "a.wav", longest_s=2)


def test_a_missing_file_or_folder_is_named(tmp_path):
    with pytest.raises(AudioFileError, match="No such file"):
        read_audio(tmp_path / "a.wav")
    with pytest.raises(AudioFileError, match="Cannot write"):
        write_wav(tmp_path / "gone" / "a.wav", Audio(from_float(tone(1, RATE)), RATE))
