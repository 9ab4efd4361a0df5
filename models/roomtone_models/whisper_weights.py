"""Whisper's weights, fetched and converted for CTranslate2 without torch."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors import safe_open
from tokenizers import Tokenizer

from roomtone_models.fetch import ModelError, download, fetched

GRAPHS_VERSION = 1  # raise it when `whisper_graphs` writes something else
_FILES = ["*.json", "model.safetensors", "model.bin", "vocabulary.txt"]


def whisper_folder(model: str) -> Path:
    """Find or fetch a size ("base.en"), a Hugging Face id, or a ready CTranslate2 folder."""
    if Path(model).is_absolute():
        return Path(model)
    repository = model if "/" in model else f"openai/whisper-{model}"

    def build(folder: Path) -> None:
        download(repository, _FILES, folder)
        if (folder / "model.bin").is_file():
            return
        if reason := _failure_of(__name__, folder):
            raise ModelError(
                f"Cannot convert {repository}: {reason}. "
                "Choose a Whisper model with a model.safetensors, or a CTranslate2 one."
            )

    return fetched(repository, build)


def graphs_folder(model: Path) -> Path:
    """Find or write the ONNX graphs of the CTranslate2 model in a folder."""

    def build(folder: Path) -> None:
        if reason := _failure_of("roomtone_models.whisper_graphs", model, folder):
            raise ValueError(reason)

    # An owner's folder may be read-only, or be given another model.
    weights = (model / "model.bin").stat()
    version = f"{GRAPHS_VERSION}-{weights.st_size}-{int(weights.st_mtime)}"
    return fetched(f"{model.name}-graphs-{version}", build)


def _failure_of(module: str, *folders: Path) -> str:
    """It runs in a process of its own, which gives its gigabyte back."""
    command = [sys.executable, "-P", "-m", module, *map(str, folders)]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    last_line = run.stderr.strip().rpartition("\n")[2]
    return (last_line or "it ran out of memory") if run.returncode else ""


class _Weights:
    """Copies tensors from their Transformers names into CTranslate2's layers."""

    def __init__(self, path: Path) -> None:
        self._file: Any = safe_open(path, "numpy")

    def tensor(self, name: str) -> np.ndarray:
        return np.asarray(self._file.get_tensor(f"model.{name}"), np.float32)

    def fill_linear(self, layer: Any, *names: str) -> None:
        """Several names are stacked, as CTranslate2 runs them as one product."""
        layer.weight = np.concatenate([self.tensor(f"{name}.weight") for name in names])
        rows = len(layer.weight) // len(names)
        layer.bias = np.concatenate([self._bias(name, rows) for name in names])

    def fill_norm(self, layer: Any, name: str) -> None:
        layer.gamma, layer.beta = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def fill_attention(self, layer: Any, name: str, *groups: str) -> None:
        """Each group names the projections (q, k, v, out) of one of the layer's products."""
        self.fill_norm(layer.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(layer.linear, groups, strict=True):
            self.fill_linear(linear, *(f"{name}.{part}_proj" for part in group.split()))

    def fill_stack(self, stack: Any, name: str) -> None:
        stack.position_encodings.encodings = self.tensor(f"{name}.embed_positions.weight")
        self.fill_norm(stack.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(stack.layer):
            prefix = f"{name}.layers.{number}"
            self.fill_attention(layer.self_attention, f"{prefix}.self_attn", "q k v", "out")
            if name == "decoder":
                self.fill_attention(layer.attention, f"{prefix}.encoder_attn", "q", "k v", "out")
            self.fill_norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
            self.fill_linear(layer.ffn.linear_0, f"{prefix}.fc1")
            self.fill_linear(layer.ffn.linear_1, f"{prefix}.fc2")

    def _bias(self, name: str, rows: int) -> np.ndarray:
        has_none = name.endswith("k_proj")
        return np.zeros(rows, np.float32) if has_none else self.tensor(f"{name}.bias")


def _convert(folder: Path) -> None:
    """Replace the Transformers model in `folder` with an int8 CTranslate2 one."""
    shape = json.loads((folder / "config.json").read_bytes())
    decoding = json.loads((folder / "generation_config.json").read_bytes())
    spec = WhisperSpec(
        shape["encoder_layers"],
        shape["encoder_attention_heads"],
        shape["decoder_layers"],
        shape["decoder_attention_heads"],
    )
    weights = _Weights(folder / "model.safetensors")
    weights.fill_linear(spec.encoder.conv1, "encoder.conv1")
    weights.fill_linear(spec.encoder.conv2, "encoder.conv2")
    weights.fill_stack(spec.encoder, "encoder")
    weights.fill_stack(spec.decoder, "decoder")
    embeddings = weights.tensor("decoder.embed_tokens.weight")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    # Some tokenizers leave out the timestamp tokens. They are never used, but each needs a name.
    spec.register_vocabulary(
        [tokenizer.id_to_token(token) or f"<|{token}|>" for token in range(len(embeddings))]
    )
    spec.config.suppress_ids = decoding["suppress_tokens"]
    spec.config.suppress_ids_begin = decoding["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(decoding.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
    (folder / "model.safetensors").unlink()
    shutil.rmtree(folder / ".cache", ignore_errors=True)


if __name__ == "__main__":
    _convert(Path(sys.argv[1]))
