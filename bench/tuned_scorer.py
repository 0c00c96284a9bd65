"""The fastest f32 scorer that we could write in PyTorch, for GPT-2 and Llama.

It does what Generica does. Sequences are sorted into a tree, so that a shared prefix is computed once
and nothing is padded; the last layer and the head run only where a token is scored. Products are
oneDNN's, on weights packed beforehand, with activations and residuals fused in.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

PASS_ROWS = 1024
ATTENTION_BLOCK = 32
HEAD_CHUNK = 2048


class Linear:
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), PASS_ROWS)
        self.bias = bias

    def __call__(self, x: Tensor, activation: str = "none", algorithm: str = "") -> Tensor:
        fused = torch.ops.mkldnn._linear_pointwise
        return fused(x, self.weight, self.bias, activation, [], algorithm)

    def joined(self, x: Tensor, operation: str, other: Tensor) -> Tensor:
        fused = torch.ops.mkldnn._linear_pointwise.binary
        return fused(x, other, self.weight, self.bias, operation)


@dataclass
class Tree:
    """The distinct prefixes of some sequences, a row each."""

    tokens: list[int] = field(default_factory=list)
    paths: list[list[int]] = field(default_factory=list)
    rows: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, tokens: list[int]) -> list[int]:
        path: list[int] = []
        for token in tokens:
            row = self.rows.setdefault((path[-1] if path else -1, token), len(self.tokens))
            if row == len(self.tokens):
                self.tokens.append(token)
                self.paths.append([*path, row])
            path = self.paths[row]
        return path


class Attention:
    """Blocks of neighbouring rows, each against the keys that any of its rows sees."""

    def __init__(self, paths: list[list[int]]) -> None:
        self.rows = len(paths)
        paths = paths + paths[-1:] * (-len(paths) % ATTENTION_BLOCK)
        longest = max(map(len, paths))
        seen = torch.tensor([path + path[:1] * (longest - len(path)) for path in paths])
        blocks = [block.unique(return_inverse=True) for block in seen.split(ATTENTION_BLOCK)]
        self.keys = torch.nn.utils.rnn.pad_sequence([keys for keys, _ in blocks], batch_first=True)
        places = torch.stack([places for _, places in blocks])
        hidden = torch.full((*places.shape[:2], self.keys.shape[1]), -torch.inf)
        self.mask = hidden.scatter(2, places, 0.0)[:, None]

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Each argument is [rows, heads, size]."""
        padded = torch.nn.functional.pad(queries, (0, 0, 0, 0, 0, -self.rows % ATTENTION_BLOCK))
        gathered = (
            each.index_select(0, self.keys.flatten()).unflatten(0, self.keys.shape).transpose(1, 2)
            for each in (keys, values)
        )
        blocks = padded.unflatten(0, (-1, ATTENTION_BLOCK)).transpose(1, 2)
        attended = scaled_dot_product_attention(blocks, *gathered, self.mask, enable_gqa=True)
        return attended.transpose(1, 2).flatten(2).flatten(0, 1)[: self.rows]


class Gpt2Block:
    def __init__(self, block: Any) -> None:
        self.block = block
        layers = block.attn.c_attn, block.attn.c_proj, block.mlp.c_fc, block.mlp.c_proj
        self.qkv, self.out, self.up, self.down = (
            Linear(each.weight.T, each.bias) for each in layers
        )

    def project(self, x: Tensor, _angles: Any) -> tuple[Tensor, ...]:
        heads = self.qkv(self.block.ln_1(x)).unflatten(1, (3, self.block.attn.num_heads, -1))
        return tuple(heads.unbind(1))

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        x = self.out.joined(attended, "add", x)
        return self.down.joined(self.up(self.block.ln_2(x), "gelu", "tanh"), "add", x)


class LlamaBlock:
    def __init__(self, block: Any) -> None:
        self.block, attention, mlp = block, block.self_attn, block.mlp
        inputs = [each.weight for each in (attention.q_proj, attention.k_proj, attention.v_proj)]
        self.size = attention.head_dim
        self.query_heads, self.key_heads = (len(each) // self.size for each in inputs[:2])
        self.qkv = Linear(torch.cat(inputs))
        layers = attention.o_proj, mlp.gate_proj, mlp.up_proj, mlp.down_proj
        self.out, self.gate, self.up, self.down = (Linear(each.weight) for each in layers)

    def project(self, x: Tensor, angles: Any) -> tuple[Tensor, ...]:
        heads = self.qkv(self.block.input_layernorm(x)).unflatten(1, (-1, self.size))
        turning, values = heads[:, : -self.key_heads], heads[:, -self.key_heads :]
        cos, signed_sin = angles
        turned = (turning * cos).addcmul_(turning.roll(self.size // 2, -1), signed_sin)
        return turned[:, : self.query_heads], turned[:, self.query_heads :], values

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        x = self.out.joined(attended, "add", x)
        normed = self.block.post_attention_layernorm(x)
        return self.down.joined(self.up.joined(normed, "mul", self.gate(normed, "swish")), "add", x)


class TunedScorer:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.base, self.tokenizer = model.base_model, tokenizer
        self.is_gpt2 = model.config.model_type == "gpt2"
        self.blocks: list[Gpt2Block | LlamaBlock] = (
            [Gpt2Block(block) for block in self.base.h]
            if self.is_gpt2
            else [LlamaBlock(block) for block in self.base.layers]
        )
        self.head = model.lm_head.weight
        self.head_chunks = [Linear(chunk) for chunk in self.head.split(HEAD_CHUNK)]

    def hidden_states(self, tree: Tree, wanted: Tensor) -> Tensor:
        x = self.base.get_input_embeddings()(torch.tensor(tree.tokens))
        positions, angles = torch.tensor([len(path) - 1 for path in tree.paths]), None
        if self.is_gpt2:
            x = x + self.base.wpe(positions)
        else:
            cos, sin = (each[0, :, None] for each in self.base.rotary_emb(x, positions[None]))
            sin[..., : sin.shape[-1] // 2] *= -1
            angles = cos, sin
        attention = Attention(tree.paths)
        for block in self.blocks:
            attended = attention(*block.project(x, angles))
            if block is self.blocks[-1]:
                x, attended = x[wanted], attended[wanted]
            x = block.finish(x, attended)
        return self.base.ln_f(x) if self.is_gpt2 else self.base.norm(x)

    def log_probabilities(self, tree: Tree, rows: list[int], targets: list[int]) -> Tensor:
        wanted, places = torch.tensor(rows).unique(return_inverse=True)
        hidden = self.hidden_states(tree, wanted)
        totals = []
        for chunk in self.head_chunks:
            logits = chunk(hidden)
            # The fused log-softmax is quicker than logsumexp, and any one entry gives the total away.
            totals.append(logits[:, 0] - logits.log_softmax(1)[:, 0])
        chosen = (hidden[places] * self.head[targets]).sum(1)
        return chosen - torch.stack(totals).logsumexp(0)[places]

    def surprisals(self, pairs: list[tuple[str, str]]) -> list[float]:
        """The mean surprisal of each pair's ending, after its prefix and a space."""

        def encode(texts: list[str]) -> list[list[int]]:
            encoded = self.tokenizer(texts, add_special_tokens=False).input_ids
            return [[self.tokenizer.bos_token_id, *tokens] for tokens in encoded]

        starts = [len(tokens) for tokens in encode([prefix for prefix, _ in pairs])]
        sequences = encode([f"{prefix} {ending}" for prefix, ending in pairs])
        waiting = sorted(range(len(pairs)), key=sequences.__getitem__, reverse=True)
        totals = torch.zeros(len(pairs))
        while waiting:
            tree, rows, targets, owners = Tree(), [], [], []
            while waiting and len(tree.tokens) < PASS_ROWS:
                index = waiting.pop()
                tokens, start = sequences[index], starts[index]
                rows += tree.add(tokens[:-1])[start - 1 :]
                targets += tokens[start:]
                owners += [index] * (len(tokens) - start)
            totals.index_add_(0, torch.tensor(owners), self.log_probabilities(tree, rows, targets))
        counts = torch.tensor([len(tokens) for tokens in sequences]) - torch.tensor(starts)
        return list((-totals / counts).tolist())
