"""A real llama.cpp server with SmolLM2.

Import the `llama` fixture, and mark the test `real_time` and `needs("llama-server")`. The model's
makers publish no GGUF of it, so the first run converts their weights.
"""

import json
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import gguf
import httpx
import numpy as np
import pytest
import safetensors

from benchmarks.scratch_house import free_port
from roomtone_models.fetch import download, fetched

SMALLEST, SMALL = "SmolLM2-135M-Instruct", "SmolLM2-1.7B-Instruct"
SOURCES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
STARTS_WITHIN_S = 120


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    with serving(SMALLEST, tmp_path_factory.mktemp("llama") / "server.log") as server:
        yield server.entry


class Server(NamedTuple):
    entry: dict  # for `[[assistant.model]]`
    pid: int


def converted(name):
    return fetched(f"{name.lower()}-gguf", partial(_build, name)) / "model.gguf"


@contextmanager
def serving(name, log, threads=1):
    port = free_port()
    command = ["llama-server", "--model", converted(name), "--alias", "smollm2"]
    command += ["--host", "127.0.0.1", "--port", port, "--ctx-size", 8192, "--parallel", 2]
    command += ["--threads", threads, "--temp", 0]
    with log.open("wb") as output:
        server = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + STARTS_WITHIN_S
        while not _is_ready(port):
            assert server.poll() is None, log.read_text()[-2000:]
            assert time.monotonic() < deadline, "llama-server did not start"
            time.sleep(0.2)
        url = f"http://127.0.0.1:{port}/v1"
        entry = {"url": url, "name": "smollm2", "timeout_seconds": 120, "keep_warm": False}
        yield Server(entry, server.pid)
    finally:
        server.kill()
        server.wait()


def _is_ready(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


def _build(name, folder):
    download(f"HuggingFaceTB/{name}", SOURCES, folder)
    shape, tokenizer, chat = (json.loads((folder / name).read_bytes()) for name in SOURCES[:3])
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    _add_shape(writer, shape)
    _add_tokenizer(writer, shape, tokenizer, chat)
    _add_weights(writer, shape, folder / "model.safetensors")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    (folder / "model.safetensors").unlink()


def _add_shape(writer, shape):
    writer.add_block_count(shape["num_hidden_layers"])
    writer.add_context_length(shape["max_position_embeddings"])
    writer.add_embedding_length(shape["hidden_size"])
    writer.add_feed_forward_length(shape["intermediate_size"])
    writer.add_head_count(shape["num_attention_heads"])
    writer.add_head_count_kv(shape["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(shape["rms_norm_eps"])
    writer.add_rope_freq_base(shape["rope_theta"])


def _add_tokenizer(writer, shape, tokenizer, chat):
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    marks = {added["content"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if one in marks else kinds.NORMAL for one in tokens])
    writer.add_token_merges([one if isinstance(one, str) else " ".join(one) for one in merges])
    writer.add_bos_token_id(shape["bos_token_id"])
    writer.add_eos_token_id(shape["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])


def _add_weights(writer, shape, file):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, shape["num_hidden_layers"])
    heads = {"q_proj": shape["num_attention_heads"], "k_proj": shape["num_key_value_heads"]}
    kinds = gguf.GGMLQuantizationType
    for name, tensor in safetensors.deserialize(file.read_bytes()):
        weights = gguf.dequantize(np.frombuffer(tensor["data"], np.uint8), kinds.BF16)
        weights = weights.reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows, where the checkpoint pairs a head's two halves.
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        kind = kinds.Q8_0 if weights.ndim == 2 else kinds.F32
        renamed = names.get_name(name, try_suffixes=(".weight",))
        writer.add_tensor(renamed, gguf.quantize(weights, kind), raw_dtype=kind)
