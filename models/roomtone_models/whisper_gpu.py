"""Whisper on an NVIDIA GPU, by CTranslate2. Other words are still scored on the CPU."""

from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor

from roomtone_models.errors import ModelError
from roomtone_models.whisper_network import WINDOW_SAMPLES, Decoder, Floats, load_silence
from roomtone_models.whisper_runtime import LARGEST_TO_SCORE, Encoded, GoesOn, Written
from roomtone_models.whisper_tree import Silence, Tokens
from roomtone_models.whisper_weights import graphs_folder

MAX_LENGTH = 448


class OnGpu:
    def __init__(self, model: Path, threads: int, device: str) -> None:
        if device == "cuda" and not ctranslate2.get_cuda_device_count():
            raise _no_gpu("no NVIDIA GPU was found")
        try:
            self._model = ctranslate2.models.Whisper(
                str(model), device, compute_type="int8_float32", intra_threads=threads
            )
            self._log_mel = FeatureExtractor(feature_size=self._model.n_mels)
            # NVIDIA's libraries are loaded at their first use.
            self._whole_silence = self._encode(np.zeros(WINDOW_SAMPLES, np.float32))
        except RuntimeError as error:
            if "model.bin" in str(error):
                raise
            raise _no_gpu(error) from error
        self._silence = None
        if self._whole_silence.shape[1] <= LARGEST_TO_SCORE:
            graphs = graphs_folder(model)
            self._silence = Silence(Decoder(graphs, threads), load_silence(graphs))

    def encode(self, wave: Floats) -> Encoded:
        speech = self._encode(wave)
        window = np.concatenate([speech, self._whole_silence[len(speech) :]])
        tree = self._silence.after(speech) if self._silence else None
        return Encoded(partial(self._write, window), tree)

    def _encode(self, wave: Floats) -> Floats:
        features = self._log_mel(wave[:WINDOW_SAMPLES], padding=0)
        encoded: Floats = _array(self._model.encode(_batch_of(features), to_cpu=True))[0]
        return encoded

    def _write(
        self, window: Floats, prompt: Tokens, opening: Tokens, limit: int, goes_on: GoesOn
    ) -> Written:
        whole = [*prompt, *opening]
        (result,) = self._model.generate(
            _batch_of(window),
            [whole],
            beam_size=1,
            # CTranslate2 allows half of this, and counts the prompt too.
            max_length=min(MAX_LENGTH, limit + max(limit, len(whole))),
            return_scores=True,
            return_logits_vocab=True,
            return_no_speech_prob=True,
        )
        logits = np.array([_array(row).ravel() for row in result.logits[0]])
        return Written(result.sequences_ids[0], logits, result.scores[0], result.no_speech_prob)


def _no_gpu(reason: object) -> ModelError:
    return ModelError(
        f'Cannot run Whisper with device = "cuda": {reason}. It needs an NVIDIA GPU, its driver, '
        'and cuBLAS for CUDA 12. Install them, or set device = "cpu" in [speech_to_text].'
    )


def _array(tensor: Any) -> Floats:
    return np.array(tensor.to_device(ctranslate2.Device.cpu), np.float32)


def _batch_of(array: Floats) -> Any:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(array[None], np.float32))
