"""The claim reader's network. `crates/badday-claims/src/network.rs` runs what `export` writes."""

from collections import Counter
from pathlib import Path

import torch
from corpus import STANCES, Example
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

WIDTH, HIDDEN, LAYERS, CUES = 64, 96, 2, 128
PRETRAINED = "sentence-transformers/all-MiniLM-L6-v2"
# Its vocabulary has whole words from about here, the commonest first.
COMMON_WORDS = slice(1996, 12000)
UNKNOWN = 0
# Weights are stored as 16-bit integers, in these steps.
STEPS_PER_UNIT = 2048
# The cues that come from a claim's wording are the first ones.
WORDING_CUES = 5


class Network(nn.Module):
    def __init__(self, examples: list[Example]) -> None:
        super().__init__()
        counts = Counter(word for example in examples for word, _ in example.tokens())
        known = pretrained_vectors()
        common = [word for word in list(known)[COMMON_WORDS] if word.isalpha()]
        seen = [word for word, count in counts.items() if count > 1 or word in known]
        self.words = ["<unknown>", *sorted({*common, *seen})]
        self.index = {word: index for index, word in enumerate(self.words)}
        # A word is its pretrained vector, projected, plus one of its own if training meets it often.
        self.pretrained = torch.stack([known.get(word, torch.zeros(WIDTH)) for word in self.words])
        frequent = {word: rank for rank, word in enumerate(filter(lambda word: counts[word] > 2, self.words), 1)}
        self.own_index = torch.tensor([frequent.get(word, UNKNOWN) for word in self.words])
        self.own = nn.Embedding(len(frequent) + 1, WIDTH)
        self.projection = nn.Linear(WIDTH, WIDTH, bias=False)
        self.cues = nn.Linear(CUES, WIDTH, bias=False)
        nn.init.normal_(self.own.weight, std=0.1)
        nn.init.normal_(self.cues.weight, std=0.3)
        # Forwards and backwards, for each layer.
        sizes = [WIDTH] + [2 * HIDDEN] * (LAYERS - 1)
        self.passes = nn.ModuleList(nn.LSTM(size, HIDDEN, batch_first=True) for size in sizes for _ in range(2))
        self.output = nn.Linear(2 * HIDDEN, len(STANCES) + 1)
        self.dropout = nn.Dropout(0.3)

    def word_vectors(self, indexes: Tensor) -> Tensor:
        return torch.add(self.own(self.own_index[indexes]), self.projection(self.pretrained[indexes]))

    def embed(self, batch: list[Example]) -> tuple[Tensor, Tensor]:
        """Each token's vector, and which places hold a token."""
        rows = [example.tokens() for example in batch]
        indexes = [torch.tensor([self.index.get(word, UNKNOWN) for word, _ in row]) for row in rows]
        words = pad_sequence(indexes, batch_first=True, padding_value=-1)
        cues = torch.zeros(*words.shape, CUES)
        places = [(n, at, cue) for n, row in enumerate(rows) for at, (_, own) in enumerate(row) for cue in own]
        cues[torch.tensor(places, dtype=torch.long).reshape(-1, 3).unbind(1)] = 1
        present = words >= 0
        if self.training:
            # Hiding a claim's own words most often makes it lean on the cues, as a user's claim needs.
            chance = torch.where(cues[..., :WORDING_CUES].any(2), 0.25, 0.1)
            words = words.masked_fill(torch.rand(words.shape) < chance, UNKNOWN)
        return self.word_vectors(words.clamp(min=UNKNOWN)) + self.cues(cues), present

    def forward(self, vectors: Tensor, present: Tensor) -> Tensor:
        places = torch.arange(present.shape[1])
        mirror = torch.where(present, present.sum(1, keepdim=True) - 1 - places, places)[..., None]

        def reverse(rows: Tensor) -> Tensor:
            return rows.gather(1, mirror.expand_as(rows))

        for layer in range(LAYERS):
            vectors = self.dropout(vectors)
            forwards, backwards = self.passes[2 * layer](vectors), self.passes[2 * layer + 1](reverse(vectors))
            vectors = torch.cat([forwards[0], reverse(backwards[0])], 2)
        scores: Tensor = self.output(self.dropout(vectors.masked_fill(~present[..., None], -1).amax(1)))
        return scores

    def export(self, folder: Path) -> None:
        """Each matrix is written a row for each input."""
        tensors = [self.word_vectors(torch.arange(len(self.words))), self.cues.weight.T]
        for each in self.passes:
            inputs, recurrent, *biases = each.parameters()
            tensors += [inputs.T, recurrent.T, biases[0] + biases[1]]
        tensors += [self.output.weight.T, self.output.bias]
        steps = (torch.cat([tensor.detach().flatten() for tensor in tensors]) * STEPS_PER_UNIT).round()
        assert steps.abs().max() < 2**15
        (folder / "weights.bin").write_bytes(steps.numpy().astype("<i2").tobytes())
        (folder / "words.txt").write_text("\n".join(self.words) + "\n")


def pretrained_vectors() -> dict[str, Tensor]:
    """Its word embeddings, reduced to their main directions."""
    words = Path(hf_hub_download(PRETRAINED, "vocab.txt")).read_text().splitlines()
    table = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))["embeddings.word_embeddings.weight"]
    table = table - table[COMMON_WORDS].mean(0)
    directions = torch.linalg.svd(table[COMMON_WORDS], full_matrices=False).Vh[:WIDTH]
    return dict(zip(words, nn.functional.normalize(table @ directions.T) * WIDTH**0.5 / 2, strict=True))
