"""The real `supertonic` package runs here, on stand-in graphs in place of its weights."""

import json
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import onnx
import pytest

from roomtone import cli
from roomtone_models.fetch import ModelError
from roomtone_models.supertonic import VOICES, Supertonic

# The hum lasts 10 ms a character, and its level is the voice style's one number.
GRAPHS = {
    "duration_predictor": """(int64[1,N] text_ids, float[1,1,1] style_dp, float[1,1,N] text_mask)
        => (float[1] seconds) <int64[2] axes = {1, 2}, float each = {0.01}> {
        count = ReduceSum<keepdims=0>(text_mask, axes)  seconds = Mul(count, each) }""",
    "text_encoder": """(int64[1,N] text_ids, float[1,1,1] style_ttl, float[1,1,N] text_mask)
        => (float[1,1,N] text_emb) { text_emb = Identity(text_mask) }""",
    "vector_estimator": """(float[1,1,L] noisy_latent, float[1,1,N] text_emb,
        float[1,1,1] style_ttl, float[1,1,N] text_mask, float[1,1,L] latent_mask,
        float[1] current_step, float[1] total_step)
        => (float[1,1,L] latent) { latent = Mul(latent_mask, style_ttl) }""",
    "vocoder": "(float[1,1,L] latent) => (float[1,L] wave) { wave = Flatten(latent) }",
}


def write_style(path, level):
    style = {"dims": [1, 1, 1], "data": [level]}
    path.write_text(json.dumps({"style_ttl": style, "style_dp": style}))


def write_stand_in(repo_id, local_dir, revision):
    graphs, styles = Path(local_dir, "onnx"), Path(local_dir, "voice_styles")
    graphs.mkdir(parents=True)
    styles.mkdir()
    for name, graph in GRAPHS.items():
        model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {name} {graph}')
        onnx.save(model, graphs / f"{name}.onnx")
    shape = {
        "ae": {"sample_rate": 44100, "base_chunk_size": 1},
        "ttl": {"chunk_compress_factor": 1, "latent_dim": 1},
    }
    (graphs / "tts.json").write_text(json.dumps(shape))
    (graphs / "unicode_indexer.json").write_text(json.dumps([-1] * 32 + list(range(95))))
    for voice in VOICES:
        write_style(styles / f"{voice}.json", 0.5 if voice == "M1" else 0.25)


def offline(**_):
    raise ConnectionError("no route to host")


@pytest.fixture(autouse=True)
def stand_in_weights(monkeypatch, tmp_path):
    monkeypatch.setenv("ROOMTONE_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", write_stand_in)


@pytest.mark.parametrize(("voice", "level"), [("M1", 16384), ("f3", 8192)])
def test_it_speaks_in_the_chosen_voice(voice, level):
    audio = Supertonic(voice).synthesize("Hello there.")
    assert (audio.rate, audio.samples.ndim, audio.samples.dtype) == (44100, 1, np.int16)
    assert audio.seconds == pytest.approx(len("<en>Hello there.</en>") * 0.01 / 1.05, abs=0.001)
    assert np.median(audio.samples) == level


def test_a_voice_may_be_a_style_file(tmp_path):
    write_style(tmp_path / "mine.json", 0.125)
    assert np.median(Supertonic(str(tmp_path / "mine.json")).synthesize("Hi.").samples) == 4096


def test_characters_it_cannot_say_are_dropped():
    voice = Supertonic()
    assert voice.synthesize("Tea 茶 time.").seconds == voice.synthesize("Tea time.").seconds
    assert voice.synthesize("茶 😀").seconds == voice.synthesize("").seconds == 0


def test_an_accent_it_cannot_say_does_not_take_the_letter_with_it():
    voice = Supertonic()
    assert voice.synthesize("Zoë's café.").seconds == voice.synthesize("Zoe's cafe.").seconds


def test_it_starts_offline_once_fetched(monkeypatch):
    Supertonic()
    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    assert Supertonic().synthesize("Hi.").seconds > 0


def test_a_failed_download_names_the_cure_and_is_tried_again(monkeypatch):
    with monkeypatch.context() as outage:
        outage.setattr(huggingface_hub, "snapshot_download", offline)
        with pytest.raises(ModelError, match=r"no route to host.*huggingface\.co"):
            Supertonic()
    assert Supertonic().synthesize("Hi.").seconds > 0


@pytest.mark.parametrize("voice", ["en_US-ljspeech-medium", "absent.json", ""])
def test_a_wrong_voice_is_refused_before_any_download(voice, tmp_path):
    with pytest.raises(ModelError, match="one of M1, M2"):
        Supertonic(voice)
    assert not (tmp_path / "models").exists()


@pytest.mark.parametrize("content", ["", "[]", "{}", "3"])
def test_a_damaged_style_file_is_named(tmp_path, content):
    (tmp_path / "mine.json").write_text(content)
    with pytest.raises(ModelError, match=r"mine\.json"):
        Supertonic(str(tmp_path / "mine.json"))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "supertonic", None)
    monkeypatch.setattr(cli, "_run", lambda *_: Supertonic())
    with pytest.raises(SystemExit, match=r"Roomtone's \[supertonic\] extra"):
        cli.main(["serve"])
