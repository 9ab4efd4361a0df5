import copy

import numpy as np
import pytest

from roomtone_hub.language.language import load_language
from roomtone_hub.turn.words import after_wake_word, is_noise, plain
from roomtone_models.audio import RATE, from_float
from roomtone_models.errors import ModelError
from roomtone_models.piper import Piper
from roomtone_models.whisper import Whisper, _repeated_length
from roomtone_models.whisper_gpu import OnGpu
from roomtone_models.whisper_weights import whisper_folder

HINT = ["kitchen", "Zaphod Lamp"]
STORY = (
    "We left the village early in the morning and followed the river north. By noon the road had "
    "turned to mud, so we stopped at a farm and asked for water. The farmer gave us bread and "
    "cheese, and told us that the bridge had been washed away in the spring. We thanked him and "
    "went back the way we had come."
)


@pytest.fixture(scope="module")
def whisper():
    return Whisper("base.en", threads=2)


@pytest.fixture(scope="module")
def spoken():
    voice = Piper("en_US-john-medium", steady=True)
    return lambda text: voice.synthesize(text).at_rate(RATE).samples


@pytest.mark.parametrize("text", ["Stop.", "Please open the garden gate.", STORY])
def test_speech_of_any_length_is_written_once(whisper, spoken, text):
    heard, said = plain(whisper.transcribe(spoken(text), HINT)).split(), plain(text).split()

    assert abs(len(heard) - len(said)) <= len(said) // 20
    assert len(set(said) - set(heard)) <= len(said) // 20


def test_a_multilingual_model_is_told_to_write_english(spoken):
    heard = Whisper("base", threads=2).transcribe(spoken("Please open the garden gate."))

    assert plain(heard) == "please open the garden gate"


def test_the_hint_spells_the_names_of_the_house(whisper, spoken):
    audio = spoken("Dim the Zaphod lamp.")

    assert "zaphod" not in whisper.transcribe(audio).lower()
    assert "zaphod" in whisper.transcribe(audio, HINT).lower()


@pytest.mark.parametrize(("said", "command"), [("", ""), (" what day is it?", "what day is it")])
def test_the_wake_word_can_be_left_out(whisper, spoken, said, command):
    text = whisper.transcribe(spoken(f"Hey Jarvis,{said}"), HINT, starts_with="Hey Jarvis")

    assert plain(after_wake_word(text, "hey jarvis", is_in_audio=True)) == command


@pytest.mark.parametrize("sound", ["silence", "hum", "hiss"])
def test_a_sound_with_no_speech_gives_no_words(whisper, sound):
    wave = {
        "silence": np.zeros(RATE),
        "hum": 0.1 * np.sin(2 * np.pi * 100 * np.arange(RATE) / RATE),
        "hiss": np.random.default_rng(0).normal(0, 0.05, RATE),
    }[sound]

    assert is_noise(whisper.transcribe(from_float(wave), HINT), load_language())


def test_the_audio_judges_between_sentences(whisper, spoken):
    said = spoken("Turn off the porch light at fifteen.")
    heard = whisper.transcribe(said, HINT)
    others = ["Turn on the porch light at 15.", "Turn off the porch light at 50.", "Turn off the"]
    own, other_case, *scores = heard.scorer.score([heard, heard.lower(), *others], ())

    assert own > -3
    assert abs(own - other_case) < 2
    assert max(scores) < own - 3
    # Sentences that are scored together share work, and must not see each other.
    alone = whisper.transcribe(said, HINT).scorer.score(others[1:2], ())
    assert alone == pytest.approx(scores[1:2], abs=0.5)


def test_our_graphs_agree_with_ctranslate2_which_a_gpu_would_run(whisper, spoken):
    reference = copy.copy(whisper)
    reference._runtime = OnGpu(whisper_folder("base.en"), threads=2, device="cpu")
    said = spoken("Hey Jarvis, put seven lemons on the list.")
    ours, theirs = (one.transcribe(said, HINT, "Hey Jarvis") for one in (whisper, reference))

    assert ours == theirs
    assert "lemons" in ours
    assert ours.scorer.score([ours], ()) == pytest.approx(theirs.scorer.score([ours], ()), abs=1.5)


def test_words_that_are_no_longer_wanted_are_given_up(whisper, spoken):
    answers = iter([True, True])
    heard = whisper.transcribe(spoken(STORY[:70]), still_wanted=lambda: next(answers, False))

    assert heard == ""


def test_a_gpu_that_is_not_there_is_named_with_the_cure(monkeypatch):
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 0)
    with pytest.raises(ModelError, match=r'no NVIDIA GPU.*device = "cpu"'):
        Whisper("base.en", 1, "cuda")


def test_a_ready_folder_is_used_as_it_is(spoken):
    whisper = Whisper(str(whisper_folder("base.en")), threads=2)

    assert plain(whisper.transcribe(spoken("Good morning."))) == "good morning"


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ModelError, match=f"{tmp_path}.*model.bin"):
        Whisper(str(tmp_path), threads=1)


def test_the_hint_s_sentences_come_last_and_outlast_a_large_house(whisper):
    hint = ["Open the box.", *(f"lamp {number}" for number in range(99)), "Jarvis"]
    prompt = whisper._tokenizer.decode(whisper._hinted(hint))

    assert prompt.startswith(" Lamp 0, lamp 1,")
    assert prompt.endswith("Jarvis. Open the box.")


@pytest.mark.parametrize(
    ("tokens", "length"),
    [
        ([1, 2, 3, 4, 5] * 3 + [1, 2], 5),
        ([1, 2, 3, 4, 5] * 2 + [1, 2], 5),
        ([1, 2, 3, 4, 5] * 2, 0),
        ([9, *[1, 2, 3, 4] * 4], 0),
        ([1, 2] * 9, 0),
    ],
)
def test_only_a_loop_of_the_whole_sentence_is_cut_to_one(tokens, length):
    assert _repeated_length(tokens) == length
