import shutil
from pathlib import Path

import numpy as np
import pymicro_wakeword
import pyopen_wakeword
import pytest

from roomtone_models.audio import from_float, to_float
from roomtone_models.errors import ModelError
from roomtone_models.wake_word import MicroWakeWord, OpenWakeWord, PatientWakeWord
from roomtone_satellite.core.wake import DOUBT_SHARE
from roomtone_sim.people import Clip

MICRO, OPEN = (
    Path(each.__file__).parent / "models" for each in (pymicro_wakeword, pyopen_wakeword)
)


@pytest.fixture
def clip(spoken):
    return np.pad(spoken("Hey Jarvis."), (16_000, 8000))


@pytest.mark.parametrize(("engine", "folder"), [(MicroWakeWord, MICRO), (OpenWakeWord, OPEN)])
def test_a_model_by_name_or_path_hears_its_phrase_in_chunks_of_any_length(engine, folder, clip):
    whole, chunked = engine("Hey Jarvis"), engine(folder / "hey_jarvis.tflite")
    assert whole.phrase == chunked.phrase == "hey jarvis"
    best = max(chunked.score(chunk) for chunk in [clip[:0], *np.array_split(clip, 77)])
    assert best == pytest.approx(whole.score(clip), abs=1e-4)
    assert best > whole.threshold
    whole.reset()
    assert whole.score(np.zeros(4000, np.int16)) < 0.1


def test_the_cheap_reset_scores_as_the_librarys_does(clip):
    features = pyopen_wakeword.OpenWakeWordFeatures.from_builtin()
    model = pyopen_wakeword.OpenWakeWord.from_builtin(pyopen_wakeword.Model.HEY_JARVIS)
    embeddings = features.process_streaming(clip[: 2 * 16_000].tobytes())
    expected = max(score for each in embeddings for score in model.process_streaming(each))
    ours = OpenWakeWord("hey_jarvis")
    ours.score(clip[:20_001])
    ours.reset()
    assert ours.score(clip[: 2 * 16_000]) == pytest.approx(expected, abs=1e-4)


def test_a_bad_model_names_the_cure_and_crashes_nothing(tmp_path):
    shutil.copy(MICRO / "alexa.json", tmp_path)
    (tmp_path / "alexa.tflite").write_bytes((MICRO / "alexa.tflite").read_bytes()[:9000])
    for engine, model, cure in [
        (MicroWakeWord, "hey jervis", "one of alexa, hey_jarvis"),
        (MicroWakeWord, tmp_path / "alexa.json", "Download"),
        (MicroWakeWord, OPEN / "alexa.tflite", "engine `open`"),
        (OpenWakeWord, MICRO / "alexa.tflite", "other wake engine"),
    ]:
        with pytest.raises(ModelError, match=cure):
            engine(model)


@pytest.mark.parametrize("pause_s", [0.4, 0.7])
def test_a_pause_within_the_phrase_raises_a_doubt_and_never_a_wake(spoken, pause_s):
    def best(engine, name):
        said = Clip.of(to_float(spoken("Hey"))).then(Clip.of(to_float(spoken(name))), pause_s)
        wave = np.pad(said.wave, (32_000, 8000))
        wave += np.random.default_rng(0).normal(0, 1e-3, len(wave))
        detector = engine("hey_jarvis")
        return detector.score(from_float(wave)) / detector.threshold

    assert best(MicroWakeWord, "Jarvis.") < DOUBT_SHARE < best(PatientWakeWord, "Jarvis.") <= 1
    assert best(PatientWakeWord, "Martha.") < DOUBT_SHARE


def test_a_phrase_that_was_heard_is_not_heard_again_at_the_next_sound(spoken):
    said = Clip.of(to_float(spoken("Hey Jarvis."))).then(Clip.of(to_float(spoken("Lights."))), 0.3)
    wave = np.pad(said.wave, (32_000, 16_000))
    wave += np.random.default_rng(0).normal(0, 1e-3, len(wave))
    blocks = np.array_split(from_float(wave), len(wave) // 480)
    plain, patient = (
        np.array([detector.score(block) / detector.threshold for block in blocks])
        for detector in (MicroWakeWord("hey_jarvis"), PatientWakeWord("hey_jarvis"))
    )
    woke = np.flatnonzero(plain > 1)[0]
    assert np.array_equal(patient[woke:] > DOUBT_SHARE, plain[woke:] > DOUBT_SHARE)
