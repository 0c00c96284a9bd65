"""Convert SmolLM2-135M to GGUF, quantise it with llama.cpp, and check that both programs score it alike.

Usage: python scripts/check_gguf.py GENERICA LLAMA_CPP_BIN FOLDER
Needs the packages gguf and huggingface_hub. The files are left in FOLDER.

llama.cpp rounds activations as it multiplies, and Generica does not. So the check gives llama.cpp
each file's values as F32; its distance on the file itself is only reported.
"""

import json
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download

GENERICA, LLAMA_CPP, FOLDER = map(Path, sys.argv[1:4])
MODEL = "HuggingFaceTB/SmolLM2-135M"
SENTENCES = [
    "Mosquitoes carry malaria",
    "Spiders have 8 legs and don't have wings",
    "Piñatas hold sweets at birthday parties",
    "Glaciers carve U-shaped valleys over 10,000 years",
]
TOLERANCE = 0.005


def tensors(path: Path) -> Iterator[tuple[str, Any]]:
    """Those of a safetensors file in bf16, as f32."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            halves = np.frombuffer(data[start + first : start + last], np.uint16)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def convert(target: Path) -> None:
    source = Path(
        snapshot_download(MODEL, allow_patterns=["*.safetensors", "config.json", "tokenizer.json"])
    )
    config, tokenizer = (
        json.loads((source / name).read_bytes()) for name in ("config.json", "tokenizer.json")
    )
    writer, layers = gguf.GGUFWriter(target, "llama"), config["num_hidden_layers"]
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    ids, special = (
        tokenizer["model"]["vocab"],
        {each["content"] for each in tokenizer["added_tokens"]},
    )
    pieces = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(pieces)
    writer.add_token_types([3 if piece in special else 1 for piece in pieces])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, values in tensors(source / "model.safetensors"):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            halves = values.reshape(-1, 2, head_size // 2, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        stored = values.astype(np.float16) if values.ndim == 2 else values
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def quantise(source: Path, target: Path, kind: str) -> Path:
    command = [LLAMA_CPP / "llama-quantize", "--allow-requantize", source, target, kind]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return target


def post(url: str, body: dict[str, Any]) -> Any:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, json.dumps(body).encode()) as reply:
        return json.load(reply)


@contextmanager
def llama_server(model: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--port {port} -c 256 -np 1 -t 1 -ctk f32 -ctv f32 -fa off --no-warmup --log-disable"
    command = [str(LLAMA_CPP / "llama-server"), "--model", str(model), *flags.split()]
    with subprocess.Popen(command) as server:
        try:
            while server.poll() is None:
                try:
                    post(f"http://127.0.0.1:{port}/tokenize", {"content": "ready"})
                    break
                except OSError:
                    time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def llama_surprisals(model: Path) -> Any:
    """Of every token. The server lists only the likeliest ones, so a very unlikely one is NaN."""
    surprisals = []
    with llama_server(model) as url:
        for sentence in SENTENCES:
            tokens = [0, *post(f"{url}/tokenize", {"content": sentence})["tokens"]]
            for index in range(1, len(tokens)):
                body = {"prompt": tokens[:index], "n_predict": 1, "n_probs": 2000, "temperature": 0}
                (step,) = post(f"{url}/completion", body)["completion_probabilities"]
                listed = {each["id"]: -each["logprob"] for each in step["top_logprobs"]}
                surprisals.append(listed.get(tokens[index], np.nan))
    return np.array(surprisals)


def generica_surprisals(model: Path | str) -> Any:
    flags = ["--model", str(model), "--quantifiers", "gen", "--tokens", "--format", "jsonl"]
    command = [str(GENERICA), "quantify", *SENTENCES, *flags]
    rows = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return np.array(
        [token["surprisal"] for row in rows for token in json.loads(row)["tokens"]["gen"]]
    )


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    half, original = FOLDER / "F16.gguf", generica_surprisals(MODEL)
    convert(half)
    print(
        "type    tokens  largest from llama.cpp on F32  mean from llama.cpp  mean from safetensors"
    )
    for kind in ["F16", "Q8_0", "Q6_K", "Q4_K_M"]:
        model = half if kind == "F16" else quantise(half, FOLDER / f"{kind}.gguf", kind)
        ours = generica_surprisals(model)
        close = abs(ours - llama_surprisals(quantise(model, FOLDER / "F32.gguf", "F32")))
        loose = np.nanmean(abs(ours - llama_surprisals(model)))
        compared, moved = np.isfinite(close).sum(), abs(ours - original).mean()
        print(f"{kind:8}{compared:6}{np.nanmax(close):31.4f}{loose:21.4f}{moved:23.4f}")
        if not (compared > len(ours) / 2 and np.nanmax(close) < TOLERANCE):
            sys.exit(f"{kind} does not agree with llama.cpp")
    (FOLDER / "F32.gguf").unlink()


if __name__ == "__main__":
    main()
