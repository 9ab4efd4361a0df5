"""A BERT sentence model on CTranslate2, converted from its published weights without torch."""

import json
import shutil
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import Encoder, specs
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from roomtone_models.fetch import ModelError, download, fetched
from roomtone_models.memory import release_freed_memory

_WEIGHTS, _SHAPE, _TOKENIZER = "model.safetensors", "config.json", "tokenizer.json"
_PIECES = "sentencepiece.bpe.model"
_MOST_TOKENS = 128

Tokenize = Callable[[str], list[int]]


class Bert:
    """It is fetched at once, but takes no memory until it is used. Any thread may call it."""

    def __init__(self, repository: str) -> None:
        self._repository, self.folder = repository, fetched(repository, partial(_build, repository))
        release_freed_memory()
        self._loading = threading.Lock()
        self._loaded: tuple[Tokenize, Encoder] | None = None

    def embed(self, text: str) -> NDArray[np.float32]:
        """Return a unit vector."""
        with self._loading:
            tokenize, encoder = self._loaded = self._loaded or self._load()
        ids = tokenize(text)
        output = encoder.forward_batch([ids], token_type_ids=[[0] * len(ids)])
        mean = np.array(output.last_hidden_state)[0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)

    def _load(self) -> tuple[Tokenize, Encoder]:
        try:
            tokenize = _tokenizer(self.folder)
            encoder = Encoder(str(self.folder), intra_threads=1)
        except Exception as error:  # their failures have no common base
            raise ModelError(
                f"Cannot load {self._repository}: {error}. Delete {self.folder} to fetch it again."
            ) from error
        release_freed_memory()
        return tokenize, encoder


def _tokenizer(folder: Path) -> Tokenize:
    if (folder / _PIECES).exists():  # from tokenizer.json, so many tokens would take 250 MiB more
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_file=str(folder / _PIECES))
        # XLM-R numbers them from one higher, and has its own start, end and unknown: 0, 2 and 3.
        return lambda text: [0, *(n + 1 if n else 3 for n in pieces.encode(text)[:_MOST_TOKENS]), 2]
    tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return lambda text: list(tokenizer.encode(text).ids)


def _build(repository: str, folder: Path) -> None:
    """Leave an int8 CTranslate2 model, a quarter of the size of the published one."""
    download(repository, [_WEIGHTS, _SHAPE, _TOKENIZER, _PIECES], folder)
    spec = _bert(json.loads((folder / _SHAPE).read_bytes()), load_file(folder / _WEIGHTS))
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
    (folder / _WEIGHTS).unlink()
    shutil.rmtree(folder / ".cache", ignore_errors=True)


def _bert(shape: dict[str, Any], tensors: dict[str, NDArray[Any]]) -> Any:
    def fill_linear(layer: Any, *names: str) -> None:
        layer.weight = np.concatenate([tensors[f"{name}.weight"] for name in names])
        layer.bias = np.concatenate([tensors[f"{name}.bias"] for name in names])

    def fill_norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = (tensors[f"{name}.LayerNorm.{one}"] for one in ("weight", "bias"))

    encoder = specs.TransformerEncoderSpec(
        shape["num_hidden_layers"],
        shape["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=specs.EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = tensors["embeddings.word_embeddings.weight"]
    encoder.embeddings[1].weight = tensors["embeddings.token_type_embeddings.weight"]
    encoder.position_encodings.encodings = tensors["embeddings.position_embeddings.weight"]
    fill_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        projections = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        fill_linear(attention.linear[0], *projections)
        fill_linear(attention.linear[1], f"{name}.attention.output.dense")
        fill_norm(attention.layer_norm, f"{name}.attention.output")
        fill_linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        fill_linear(layer.ffn.linear_1, f"{name}.output.dense")
        fill_norm(layer.ffn.layer_norm, f"{name}.output")
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = shape["layer_norm_eps"]
    # It is only ever given ids, but each token needs a name.
    spec.register_vocabulary([str(token) for token in range(shape["vocab_size"])])
    return spec
