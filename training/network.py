"""The claim reader's network: a pretrained DeBERTa encoder, with a label for each token."""

import json
import re
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

BASE = "cross-encoder/nli-deberta-v3-xsmall"
WIDTH, HEADS, BLOCKS, LABELS = 384, 6, 12, 5
# Tokens that are further apart count as this far.
REACH = 31
PIECES = 22_000
RENAMED = {
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "norm": "output.LayerNorm",
}


def vocabulary() -> list[tuple[str, float, int]]:
    """The base model's lower-case pieces that are common, or in the answers, each with its score and number."""
    pieces = json.loads(Path(hf_hub_download(BASE, "tokenizer.json")).read_text())["model"]["vocab"]
    numbers = {piece: number for number, (piece, _) in enumerate(pieces)}
    numbers["▁i"] = numbers["▁I"]
    # Long numbers and long endings would crowd out words.
    wanted = re.compile(r"▁?(?:[a-z]{1,5}|[0-9]{1,3}|[!-/:-@\[-^`{-~]{1,3})|▁[a-z]*")
    kept = [(piece.replace("▁", "_"), score, numbers[piece]) for piece, score in pieces if wanted.fullmatch(piece)]
    answers = " ".join(path.read_text() for path in (Path(__file__).parent / "answers").glob("*.txt"))
    used = {f"_{word}" for word in re.findall(r"[a-z]+", answers.lower())}
    kept = [entry for rank, entry in enumerate(kept) if rank < PIECES or entry[0] in used]
    return [("[CLS]", 0.0, numbers["[CLS]"]), ("[SEP]", 0.0, numbers["[SEP]"]), *kept]


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_input = nn.Linear(WIDTH, 3 * WIDTH)
        self.attention_output = nn.Linear(WIDTH, WIDTH)
        self.attention_norm = nn.LayerNorm(WIDTH, eps=1e-7)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH, eps=1e-7)

    def distance_tables(self, distances: Tensor) -> Tensor:
        """The query and the key of each distance, as [2, head, value, distance]."""
        weight, bias = self.attention_input.weight[: 2 * WIDTH], self.attention_input.bias[: 2 * WIDTH]
        return functional.linear(distances, weight, bias).view(len(distances), 2, HEADS, -1).permute(1, 2, 3, 0)

    def forward(self, state: Tensor, distances: Tensor, padding: Tensor) -> Tensor:
        batch, length, _ = state.shape
        parts = self.attention_input(state).view(batch, length, 3, HEADS, -1).permute(2, 3, 0, 1, 4).contiguous()
        queries, keys, values = parts.unbind()
        distance_queries, distance_keys = self.distance_tables(distances)
        places = torch.arange(length)
        apart = (places[:, None] - places).clamp(-REACH, REACH).add(REACH).expand(HEADS, batch, -1, -1)
        by_query = (queries.flatten(1, 2) @ distance_keys).unflatten(1, (batch, length)).gather(-1, apart)
        by_key = (keys.flatten(1, 2) @ distance_queries).unflatten(1, (batch, length)).gather(-1, apart.mT).mT
        scores = (queries @ keys.mT + by_query + by_key) * (3 * WIDTH / HEADS) ** -0.5 + padding
        mixed = (scores.softmax(-1) @ values).permute(1, 2, 0, 3).flatten(2)
        state = self.attention_norm(state + self.attention_output(mixed))
        return self.norm(state + self.narrow(functional.gelu(self.widen(state))))


class Network(nn.Module):
    embeddings: Tensor
    distances: Tensor

    def __init__(self) -> None:
        super().__init__()
        stored = load_file(hf_hub_download(BASE, "model.safetensors"))
        base = {name.removeprefix("deberta."): tensor for name, tensor in stored.items()}
        self.norm = nn.LayerNorm(WIDTH, eps=1e-7).requires_grad_(False)
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.labels = nn.Linear(WIDTH, LABELS)
        numbers = [number for _, _, number in vocabulary()]
        self.register_buffer("embeddings", base["embeddings.word_embeddings.weight"][numbers])
        distances = base["encoder.rel_embeddings.weight"][256 - REACH : 256 + REACH + 1]
        norm = base["encoder.LayerNorm.weight"], base["encoder.LayerNorm.bias"]
        self.register_buffer("distances", functional.layer_norm(distances, [WIDTH], *norm, eps=1e-7))
        start = {}
        for kind in ("weight", "bias"):
            start[f"norm.{kind}"] = base[f"embeddings.LayerNorm.{kind}"]
            for number in range(BLOCKS):
                ours, theirs = f"blocks.{number}", f"encoder.layer.{number}"
                parts = [base[f"{theirs}.attention.self.{part}_proj.{kind}"] for part in ("query", "key", "value")]
                start[f"{ours}.attention_input.{kind}"] = torch.cat(parts)
                start |= {f"{ours}.{new}.{kind}": base[f"{theirs}.{old}.{kind}"] for new, old in RENAMED.items()}
        self.load_state_dict(start, strict=False)

    def forward(self, tokens: Tensor) -> Tensor:
        """The scores of each token's labels. A negative token is padding."""
        padding = torch.where(tokens < 0, -1e4, 0.0)[:, None, :]
        state = self.norm(self.embeddings[tokens.clamp(min=0)])
        for block in self.blocks:
            state = block(state, self.distances, padding)
        return self.labels(state)
