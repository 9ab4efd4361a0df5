"""Whisper's layers on ONNX Runtime, in the parts that `whisper_graphs` describes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.typing import NDArray

from roomtone_models.audio import RATE
from roomtone_models.onnx_session import onnx_session

Floats = NDArray[np.float32]
KeysAndValues = list[Floats]  # of each layer in turn

WINDOW_SAMPLES = 30 * RATE
HEAD_WIDTH = 64  # in every size of Whisper
ZERO = 128  # of a quantised number
POSITION_AXES = (2, 1)  # of keys, and of values


class Embeddings:
    """The file is mapped, so only the tokens that were used take memory."""

    def __init__(self, folder: Path) -> None:
        self._rows = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._scales = np.load(folder / "embedding_scales.npy")

    @staticmethod
    def save(folder: Path, rows: NDArray[np.uint8], scales: Floats) -> None:
        np.save(folder / "embeddings.npy", rows)
        np.save(folder / "embedding_scales.npy", scales)

    def of(self, tokens: list[int]) -> Floats:
        rows = np.asarray(self._rows[tokens], np.float32) - ZERO
        embedded: Floats = rows * self._scales[tokens, None]
        return embedded


class Encoder:
    def __init__(self, folder: Path, threads: int) -> None:
        self._session = onnx_session(folder / "encoder.onnx", threads)
        self._log_mel = FeatureExtractor(feature_size=self._session.get_inputs()[0].shape[1])

    def encode(self, wave: Floats) -> Floats:
        features = self._log_mel(wave[:WINDOW_SAMPLES], padding=0)
        encoded: Floats = self._session.run(None, {"features": features[None]})[0]
        return encoded


class Decoder:
    """Any thread may call it."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._listener, self._decoder, self._writer = (
            onnx_session(folder / f"{part}.onnx", threads)
            for part in ("listener", "decoder", "writer")
        )
        self._embeddings = Embeddings(folder)

    def keys_and_values(self, encoded: Floats) -> KeysAndValues:
        return list(self._listener.run(None, {"encoded": encoded}))

    def decode(
        self,
        tokens: list[int],
        positions: Sequence[int],
        mask: Floats,
        past: KeysAndValues,
        audio: KeysAndValues,
        audio_bias: Floats,
    ) -> tuple[Floats, KeysAndValues]:
        """Return the tokens' states, and `past` with the tokens added to it."""
        inputs = {
            "embedded": self._embeddings.of(tokens),
            "positions": np.array(positions, np.int64),
            "mask": mask,
            "audio_bias": audio_bias,
            **{f"past{number}": one for number, one in enumerate(past)},
            **{f"audio{number}": one for number, one in enumerate(audio)},
        }
        states, *present = self._decoder.run(None, inputs)
        return states, present

    def log_probabilities(self, states: Floats) -> Floats:
        """Of every token, after each state."""
        table: Floats = self._writer.run(None, {"states": states})[0]
        return table


def save_silence(folder: Path) -> None:
    """Encoding a whole window takes a second, and 100 MiB."""
    silence = Encoder(folder, threads=0).encode(np.zeros(WINDOW_SAMPLES, np.float32))
    np.save(folder / "silence.npy", silence)


def load_silence(folder: Path) -> Floats:
    silence: Floats = np.load(folder / "silence.npy")
    return silence
