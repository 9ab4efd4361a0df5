"""Sentences as vectors that lie close together when they mean much the same."""

import logging
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from roomtone_models.fetch import ModelError, download, fetched
from roomtone_models.memory import release_freed_memory

if TYPE_CHECKING:
    from roomtone_models.bert import Bert

log = logging.getLogger(__name__)

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_NETWORK = "onnx/model_quantized.onnx"  # a quarter of the size of the full one
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 128


class MiniLM:
    """Any thread may call it. `folder` is also where to keep what is worked out from it."""

    def __init__(self) -> None:
        self.folder = fetched(REPOSITORY, partial(download, REPOSITORY, [_NETWORK, _TOKENIZER]))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a sentence is too short to share out
        options.enable_cpu_mem_arena = False
        try:
            self._tokenizer = Tokenizer.from_file(str(self.folder / _TOKENIZER))
            self._session = onnxruntime.InferenceSession(
                self.folder / _NETWORK, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # their failures have no common base
            raise ModelError(
                f"Cannot load {REPOSITORY}: {error}. Delete {self.folder} to fetch it again."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        release_freed_memory()

    def embed(self, text: str) -> NDArray[np.float32]:
        """Return a unit vector. One at a time: in a batch, quantising lets each sway the others."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


def embedder_for(language_code: str) -> "MiniLM | Bert":
    return MiniLM() if language_code == "en" else _multilingual()


@cache
def _multilingual() -> "Bert":
    from roomtone_models.bert import Bert

    return Bert(MULTILINGUAL)


def embedder_if_possible(language_code: str = "en") -> "MiniLM | Bert | None":
    """A house that cannot fetch the model must still be able to switch its lights."""
    try:
        return embedder_for(language_code)
    except ModelError as error:
        log.warning("Only the usual wording of each command will be understood. %s", error)
        return None
