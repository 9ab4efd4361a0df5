"""Wake word detectors. Each remembers what it has heard, so each stream needs its own."""

import copy
import ctypes
import json
from collections import deque
from pathlib import Path
from typing import Protocol

import numpy as np
import pymicro_wakeword
import pyopen_wakeword
from numpy.typing import NDArray

from roomtone_models.audio import RATE, Samples
from roomtone_models.errors import ModelError

_MICRO_FEATURES = 40  # the last dimension of each kind's input tells the two apart
_OPEN_FEATURES = 96
_OPEN_THRESHOLD = 0.5  # what its models are trained for
_OPEN_CONTEXT_SAMPLES = 40 * 1280  # whole 80 ms steps, and more than its models look back over
# In microWakeWord's frames of 10 ms. A sound begins where its bands rise.
_RISE, _RISE_WITHIN = 4.5, 4
_LULL = range(30, 101)  # from one sound's beginning to the next one's
_LULL_KEPT = 20
_BEFORE_LULL, _AFTER_LULL = 100, 90
_BAD_MANIFEST = (
    OSError,
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)


class WakeWord(Protocol):
    phrase: str
    threshold: float

    def score(self, samples: Samples) -> float:
        """Hear any length of 16 kHz audio, and return the best score (0 to 1) within it."""

    def reset(self) -> None:
        """Forget what has been heard."""


class MicroWakeWord:
    """`model` is a built-in name, or the path of a model's .json (or the .tflite beside it)."""

    def __init__(self, model: str | Path) -> None:
        built_in = Path(pymicro_wakeword.__file__).parent / "models"
        names = [known.value for known in pymicro_wakeword.Model]
        self.manifest = manifest = _locate(model, built_in, names).with_suffix(".json")
        try:
            weights = manifest.parent / json.loads(manifest.read_bytes())["model"]
            _check(weights, _MICRO_FEATURES, "microWakeWord")
            self._model = pymicro_wakeword.MicroWakeWord.from_config(manifest)
            self.phrase = _spoken(self._model.wake_word)
            self.threshold = float(self._model.probability_cutoff)
            if not 0 <= self.threshold <= 1 or not self.phrase.isprintable():
                raise ValueError("it needs a probability_cutoff from 0 to 1, and a plain wake_word")
        except _BAD_MANIFEST as error:
            raise ModelError(
                f"Cannot use {manifest} ({type(error).__name__}: {error}). A microWakeWord model "
                "is a .json and a .tflite in one folder; a lone .tflite is probably an "
                "openWakeWord model, which needs the wake engine `open`."
            ) from error
        self._features = pymicro_wakeword.MicroWakeWordFeatures()

    def score(self, samples: Samples) -> float:
        frames = self._features.process_streaming(samples.tobytes())
        return max(map(self._hear, frames), default=0.0)

    def reset(self) -> None:
        """The front end keeps its estimate of the room's noise, which takes seconds to learn."""
        self._model.reset()

    def _hear(self, frame: NDArray[np.float64]) -> float:
        return self._model.process_streaming_prob(frame) or 0.0


class PatientWakeWord(MicroWakeWord):
    """Also hears "hey, ... Jarvis", though the models know only a phrase said in one breath.

    When a sound follows a lull, a spare model hears the last moments again with that lull cut
    short. Nobody said it that way, so its score never passes the threshold: it raises a doubt.
    """

    def __init__(self, model: str | Path) -> None:
        super().__init__(model)
        self._recent = deque[NDArray[np.float64]](maxlen=_BEFORE_LULL + _LULL.stop)
        self._since_rise = _LULL.stop
        self._frames_left: dict[pymicro_wakeword.MicroWakeWord, int] = {}  # for each spare model

    def reset(self) -> None:
        super().reset()
        self._forget()

    def _forget(self) -> None:
        self._recent.clear()
        self._frames_left.clear()
        self._since_rise = _LULL.stop

    def _hear(self, frame: NDArray[np.float64]) -> float:
        if (score := super()._hear(frame)) > self.threshold:
            self._forget()  # heard again, the phrase would run into the next one and hide it
            return score
        self._since_rise += 1
        earlier = self._recent[-_RISE_WITHIN] if len(self._recent) >= _RISE_WITHIN else frame
        if np.maximum(frame - earlier, 0).sum() > _RISE * _MICRO_FEATURES:
            if self._since_rise in _LULL:
                self._skip_lull()
            self._since_rise = 0
        self._recent.append(frame)
        doubt = 0.0
        for spare, left in self._frames_left.items():
            if left:
                self._frames_left[spare] -= 1
                doubt = max(doubt, spare.process_streaming_prob(frame) or 0.0)
        return max(score, min(doubt, self.threshold))

    def _skip_lull(self) -> None:
        idle = (spare for spare, left in self._frames_left.items() if not left)
        spare = next(idle, None) or pymicro_wakeword.MicroWakeWord.from_config(self.manifest)
        recent = list(self._recent)
        for frame in (
            recent[: _LULL_KEPT - self._since_rise][-_BEFORE_LULL:] + recent[-_RISE_WITHIN:]
        ):
            spare.process_streaming_prob(frame)
        self._frames_left[spare] = _AFTER_LULL


class OpenWakeWord:
    """`model` is a built-in name, or the path of a .tflite named after its phrase."""

    def __init__(self, model: str | Path) -> None:
        built_in = Path(pyopen_wakeword.__file__).parent / "models"
        weights = _locate(model, built_in, [known.value for known in pyopen_wakeword.Model])
        _check(weights, _OPEN_FEATURES, "openWakeWord")
        self.phrase = _spoken(weights.stem.partition("_v0")[0])  # as in hey_jarvis_v0.1
        self.threshold = _OPEN_THRESHOLD
        self._model = pyopen_wakeword.OpenWakeWord.from_model(weights)
        self._features = pyopen_wakeword.OpenWakeWordFeatures.from_builtin()

        # The library's own reset runs 8 s of silence through the model each time. We run a little
        # once, and restore the state that it leaves.
        self._features.new_audio_samples = _OPEN_CONTEXT_SAMPLES - 1
        self._score(bytes(2))
        self._after_silence = [
            (part, name, copy.copy(getattr(part, name)))
            for part, names in (
                (self._features, ("audio", "new_audio_samples", "mels", "new_mels")),
                (self._model, ("embeddings", "new_embeddings")),
            )
            for name in names
        ]

    def score(self, samples: Samples) -> float:
        seconds = range(0, len(samples), RATE)  # the library's buffer is of a fixed size
        return max((self._score(samples[at : at + RATE].tobytes()) for at in seconds), default=0.0)

    def reset(self) -> None:
        for part, name, value in self._after_silence:
            setattr(part, name, copy.copy(value))

    def _score(self, audio: bytes) -> float:
        embeddings = self._features.process_streaming(audio)
        return max((s for e in embeddings for s in self._model.process_streaming(e)), default=0.0)


def _spoken(name: str) -> str:
    return " ".join(name.lower().replace("_", " ").replace("-", " ").split())


def _locate(model: str | Path, built_in: Path, names: list[str]) -> Path:
    name = _spoken(str(model)).replace(" ", "_").replace("ok_", "okay_")
    if name in names:
        return built_in / f"{name}.tflite"
    if (path := Path(model).expanduser()).is_file():
        return path
    raise ModelError(
        f"There is no wake word {str(model)!r}. Choose one of {', '.join(sorted(names))}, "
        "or give the path of a model file."
    )


def _check(weights: Path, features: int, engine: str) -> None:
    """Both libraries crash the process on a damaged model, or on one of the other's."""
    loaded = pymicro_wakeword.MicroWakeWord.from_builtin(pymicro_wakeword.Model.ALEXA)
    tflite = loaded.lib
    model = tflite.TfLiteModelCreateFromFile(bytes(weights))
    interpreter: ctypes.c_void_p | None = model and tflite.TfLiteInterpreterCreate(model, None)
    fits = False
    if interpreter:
        tensor = tflite.TfLiteInterpreterGetInputTensor(interpreter, 0)
        shape = [
            tflite.TfLiteTensorDim(tensor, i) for i in range(tflite.TfLiteTensorNumDims(tensor))
        ]
        fits = shape[2:] == [features]
        tflite.TfLiteInterpreterDelete(interpreter)
    if model:
        tflite.TfLiteModelDelete(model)
    if not fits:
        raise ModelError(
            f"{weights} is missing, damaged or not for {engine}. "
            "Download its .tflite again, or choose the other wake engine."
        )
