from pathlib import Path

import numpy as np
import pymicro_wakeword
import pytest

from roomtone_models.audio import RATE
from roomtone_models.wake_word import MicroWakeWord
from tests.satellite_firmware.esp32.wake_word.signals import saved, unix

on_micropython = pytest.mark.needs("micropython")
WORDS = [model.value for model in pymicro_wakeword.Model]


@pytest.fixture
def in_a_room(spoken):
    def say(text):
        sound = np.random.default_rng(1).normal(0, 30, 4 * 15_360)
        words = spoken(text)
        sound[RATE : RATE + len(words)] += words
        return sound.astype("<i2")

    return say


@on_micropython
@pytest.mark.parametrize("loudness", [0.05, 1, 4])
def test_the_features_are_the_reference_front_ends(loudness, converted, in_a_room, tmp_path):
    sound = np.clip(in_a_room("Is it raining?") * float(loudness), -32768, 32767).astype("<i2")
    frames = pymicro_wakeword.MicroWakeWordFeatures().process_streaming(sound.tobytes())
    expected = np.minimum(np.rint(np.reshape(list(frames), (-1, 40)) * 255 / 26), 255)
    ours = unix("features", converted("alexa"), saved(sound, tmp_path))
    assert (ours == expected).mean() > 0.998


@on_micropython
@pytest.mark.parametrize("word", WORDS)
def test_each_model_scores_as_the_reference_does(word, converted, in_a_room, tmp_path):
    phrase = word.replace("_", " ").replace("nabu", "nah boo")
    sound = np.concatenate([in_a_room("Good morning."), in_a_room(f"{phrase}.")])
    reference = MicroWakeWord(word)
    expected = [reference.score(block) for block in sound.reshape(-1, 320)]
    ours = unix("scores", converted(word), saved(sound, tmp_path), 640)
    assert ours == pytest.approx(expected, abs=0.08)
    half = len(ours) // 2
    assert max(ours[:half]) < 0.1
    assert max(ours[half:]) > 0.5


@on_micropython
def test_the_size_of_a_block_changes_nothing(converted, in_a_room, tmp_path):
    audio = saved(in_a_room("Hey Jarvis."), tmp_path)
    short, long = (unix("scores", converted("hey_jarvis"), audio, size) for size in (320, 2560))
    assert long == np.reshape(short, (-1, 8)).max(axis=1).tolist()


@on_micropython
def test_a_reset_forgets_the_word(converted, in_a_room, tmp_path):
    audio = saved(in_a_room("Hey Jarvis."), tmp_path)
    assert max(unix("scores_after_reset", converted("hey_jarvis"), audio)) < 0.1


def test_a_model_knows_its_phrase_and_refuses_a_ragged_block(probe, converted):
    wake_word = probe.WakeWord(converted("okay_nabu"))
    assert (wake_word.phrase, wake_word.threshold) == ("okay nabu", 0.85)
    with pytest.raises(ValueError, match="multiple of 10 ms"):
        wake_word.score(bytes(512))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "not a converted"),
        (lambda data: data[4:], "not a converted"),
        (lambda data: data[:4] + b"\x09" + data[5:], "has format 9"),
        (lambda data: data[:-4], "damaged"),
    ],
)
def test_a_bad_file_never_reaches_the_kernels(damage, cause, probe, converted, tmp_path):
    (bad := tmp_path / "bad").write_bytes(damage(Path(converted("alexa")).read_bytes()))
    with pytest.raises(ValueError, match=f"{cause}.*roomtone flash --wake-word"):
        probe.WakeWord(str(bad))
