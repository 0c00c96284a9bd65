"""Make small GGUF files with llama.cpp's own tools, and record what those tools make of them.

Usage: python scripts/gguf_reference.py LLAMA_CPP_SOURCE LLAMA_TOKENIZE crates/generica-engine/tests/reference
Needs PyTorch, transformers and sentencepiece. Run it after architecture_reference.py.
Models that are converted already are kept.
"""

import importlib
import io
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
import tokenizers

SOURCE, TOKENIZE, REFERENCE = map(Path, sys.argv[1:4])
sys.path[:0] = [str(SOURCE), str(SOURCE / "gguf-py")]
gguf = importlib.import_module("gguf")
conversion = importlib.import_module("conversion")

# Where each type keeps its f16 scales; its other bytes may be anything.
SCALES = {
    "Q4_0": [0],
    "Q4_1": [0, 2],
    "Q5_0": [0],
    "Q5_1": [0, 2],
    "Q8_0": [0],
    "Q4_K": [0, 2],
    "Q5_K": [0, 2],
    "Q6_K": [208],
}
TEXTS = [
    "Birds can fly",
    "Most mosquitoes don't carry malaria, and THEY'RE not DNA-based!",
    "In 2024, 1234567 lions had 3.5 manes (or so).",
    "Piñatas hold 🍬 sweets; 熊猫 eat bamboo",
    "Owls  hunt   mice.\n\nThe iPhone\tand/or\r\nMcDonald's  ",
    "Tags such as <s> and </s> stay text",
]
MARKED_TEXTS = [
    "<|user|>\nDo owls hunt?<|end|>\n<|user|>Birds can fly<|end|>",
    "<s>Owls <think>\n\n</think>  hunt   mice <|end|> </s>",
    " Owls hunt",
]
# Tokens that a chat model adds: those of its template are control tokens, and others user-defined.
ADDED = {"<|user|>": 3, "<|end|>": 3, "<think>": 4, "</think>": 4}


def finish(writer: Any) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_placeholder_vocabulary(model: Any) -> None:
    writer, count = model.gguf_writer, model.hparams["vocab_size"]
    writer.add_tokenizer_model("llama")
    writer.add_token_list(["<s>", "<unk>", "</s>", "▁", *map(chr, range(65, 61 + count))])
    writer.add_token_types([3, 2, 3] + [1] * (count - 3))
    writer.add_token_scores([0.0] * count)
    writer.add_bos_token_id(0)
    writer.add_unk_token_id(1)
    writer.add_eos_token_id(2)


def convert(folder: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    # The converter drops Mistral's window, and llama.cpp has no dense layers among Qwen3's experts.
    if folder.name in ["mistral", "qwen3-moe-mixed"] or (folder / "model.gguf").exists():
        return
    kind = conversion.get_model_class(config["architectures"][0])
    model = kind(folder, gguf.LlamaFileType.MOSTLY_BF16, folder / "model.gguf", eager=True)
    model.hparams.setdefault("rotary_pct", model.rope_parameters.get("partial_rotary_factor"))
    model.set_vocab = lambda: add_placeholder_vocabulary(model)
    model._create_vocab_sentencepiece = lambda: [range(model.hparams["vocab_size"])]
    # Gemma 3's converter cuts the embeddings to the length of this file's vocabulary.
    (folder / "tokenizer.model").touch()
    model.write()
    (folder / "tokenizer.model").unlink()


def write_blocks(path: Path) -> None:
    """For each type, random blocks beside the values that they stand for."""
    random, writer = np.random.default_rng(0), gguf.GGUFWriter(path, "llama")
    for name, places in SCALES.items():
        kind = gguf.GGMLQuantizationType[name]
        values, size = gguf.GGML_QUANT_SIZES[kind]
        blocks = random.integers(256, size=(512 // values, size), dtype=np.uint8)
        for place in places:
            scales = random.uniform(-1, 1, (len(blocks), 1)) / (1e3 if values > 32 else 1e2)
            blocks[:, place : place + 2] = scales.astype(np.float16).view(np.uint8)
        writer.add_tensor(name, blocks.reshape(2, -1), raw_dtype=kind)
        writer.add_tensor(f"{name}.values", gguf.dequantize(blocks.reshape(2, -1), kind))
    finish(writer)


def vocabulary_writer(path: Path) -> Any:
    writer = gguf.GGUFWriter(path, path.stem if path.stem in ["phi3", "gemma2"] else "llama")
    writer.add_name(path.stem)
    writer.add_context_length(64)
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)
    return writer


def write_sentencepiece(path: Path, corpus: list[str]) -> None:
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(corpus),
        model_writer=trained,
        model_type="bpe",
        vocab_size=500,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        minloglevel=2,
    )
    model = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue())
    writer, ids = vocabulary_writer(path), range(model.vocab_size())
    writer.add_tokenizer_model("llama")
    # Gemma's converter makes runs of spaces user-defined tokens.
    added = {**ADDED, "  ": 4} if path.stem == "gemma2" else ADDED
    if path.stem == "phi3":
        added = {**added, "<|endoftext|>": 3}
    writer.add_add_space_prefix(path.stem != "gemma2")
    writer.add_token_list([*map(model.id_to_piece, ids), *added])
    writer.add_token_scores([*map(model.get_score, ids), *[-1000.0] * len(added)])
    kinds = [6 if model.is_byte(each) else 1 for each in ids[3:]]
    writer.add_token_types([2, 3, 3, *kinds, *added.values()])
    finish(writer)


def write_byte_level(path: Path, corpus: list[str]) -> None:
    """Merges are learned across words, so that a wrong cut gives other tokens."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    byte_level = tokenizers.pre_tokenizers.ByteLevel
    tokenizer.pre_tokenizer = byte_level(add_prefix_space=False, use_regex=False)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=480,
        max_token_length=4,
        initial_alphabet=byte_level.alphabet(),
        special_tokens=["<pad>", "<s>", "</s>"],
    )
    tokenizer.train_from_iterator(corpus, trainer)
    model, writer = json.loads(tokenizer.to_str())["model"], vocabulary_writer(path)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(path.stem)
    # No merge makes the last token, so only tokenizers that take whole words find it.
    writer.add_token_list([*model["vocab"], "Ġmosquitoes", *ADDED])
    writer.add_token_types([3] * 3 + [1] * (len(model["vocab"]) - 2) + [*ADDED.values()])
    writer.add_token_merges([" ".join(merge) for merge in model["merges"]])
    finish(writer)


def tokens(path: Path, text: str) -> list[int]:
    # llama.cpp takes no whole words under the first name, but SmolLM3's tokenizer.json does.
    # Its older builds cut the second as Llama 3 does.
    same = {"smaug-bpe": "llama-bpe", "pixtral": "tekken"}
    path = path.with_stem(same.get(path.stem, path.stem))
    flags = ["--ids", "--no-bos", "--no-escape", "--stdin"]
    if text not in MARKED_TEXTS:
        flags.append("--no-parse-special")
    command = [str(TOKENIZE), "--model", str(path), *flags]
    output = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    return list(json.loads(output))


def main() -> None:
    for model in sorted((REFERENCE / "architectures").iterdir()):
        convert(model)
    folder = REFERENCE / "gguf"
    folder.mkdir(exist_ok=True)
    write_blocks(folder / "blocks.gguf")

    corpus = [text for text in TEXTS if "<" not in text] * 3
    sentencepieces = ["sentencepiece", "gemma2", "phi3"]
    for name in sentencepieces:
        write_sentencepiece(folder / f"{name}.gguf", corpus)
    byte_levels = ["gpt-2", "olmo", "smollm", "llama-bpe", "qwen2", "tekken"]
    byte_levels += ["smaug-bpe", "falcon3", "pixtral", "dbrx", "gpt-4o"]
    for name in byte_levels:
        write_byte_level(folder / f"{name}.gguf", corpus)
    names = [*sentencepieces, *byte_levels]
    # After a control token llama.cpp always puts a space, which Mistral's tokenizer.json does not.
    for file, chosen, texts in [("tokens", names, TEXTS), ("marked", names[1:], MARKED_TEXTS)]:
        expected = {
            name: {text: tokens(folder / f"{name}.gguf", text) for text in texts} for name in chosen
        }
        (folder / f"{file}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
