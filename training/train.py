"""Trains the claim reader on `answers/`, and writes it into `crates/badday-claims/reader`."""

import argparse
import random
from pathlib import Path

import corpus
import export
import torch
from corpus import UNSCORED, Example
from network import Network
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

BATCH = 16
PASSES = 4
RATE = 2.5e-4
# The other files teach it to take much as off the topic. A short last stage, with these, brings it back.
CLOSING_FILES = {"agentdojo", "paraphrases"}
CLOSING_RATE = 1e-4
# The weights end between the two stages, so that the reader is in doubt where those disagree.
CLOSING_SHARE = 0.5
# Each block learns at this share of the rate of the one above it.
SLOWING = 0.9


def batches(examples: list[Example], chance: random.Random) -> list[tuple[Tensor, Tensor]]:
    """Examples of like length go together, so that little is padding."""
    ordered = sorted(examples, key=lambda example: len(example.tokens) + chance.random() * 2)
    made = []
    for start in range(0, len(ordered), BATCH):
        group = ordered[start : start + BATCH]
        tokens = pad_sequence([torch.tensor(example.tokens) for example in group], True, -1)
        made.append((tokens, pad_sequence([torch.tensor(example.labels) for example in group], True, UNSCORED)))
    chance.shuffle(made)
    return made


def loss_of(network: Network, tokens: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(network(tokens).mT, labels, label_smoothing=0.01)


def train(network: Network, steps: list[tuple[Tensor, Tensor]], rate: float) -> None:
    parts = [network.labels, *reversed(network.blocks)]
    rates = [10 * rate, *(rate * SLOWING**depth for depth in range(len(network.blocks)))]
    groups = [{"params": part.parameters(), "lr": own} for part, own in zip(parts, rates, strict=True)]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(step / 60, 1 - step / len(steps)))
    recent = 0.0
    for number, batch in enumerate(steps, 1):
        loss = loss_of(network, *batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        recent += loss.item()
        if number % 50 == 0:
            print(f"step {number} of {len(steps)}: loss {recent / 50:.3f}", flush=True)
            recent = 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-stage", type=Path, help="keep its weights in this file, or take them from it")
    kept = parser.parse_args().first_stage
    torch.manual_seed(0)
    chance = random.Random(0)
    blocks = corpus.read_blocks()
    closing = [block for block in blocks if block.file in CLOSING_FILES]
    main_part = [block for block in blocks if block.file not in CLOSING_FILES]
    export.write_pieces()
    network = Network()
    if kept and kept.exists():
        # The embeddings are not trained, and depend on the words of the answers.
        network.load_state_dict(torch.load(kept) | {"embeddings": network.embeddings})
    else:
        train(network, [it for _ in range(PASSES) for it in batches(corpus.examples(main_part, chance), chance)], RATE)
        if kept:
            torch.save(network.state_dict(), kept)
    steps = batches(corpus.examples(closing * 2 + chance.sample(main_part, len(main_part) // 3), chance), chance)
    first = {name: weights.clone() for name, weights in network.state_dict().items()}
    train(network, steps, CLOSING_RATE)
    network.load_state_dict(
        {name: first[name].lerp(last, CLOSING_SHARE) for name, last in network.state_dict().items()}
    )
    export.write_weights(network, [tokens for tokens, _ in steps[:30]])


if __name__ == "__main__":
    main()
