"""Trains the claim reader on `answers/`, and writes it into `crates/badday-claims/reader`."""

import argparse
import random
from itertools import compress

import corpus
import torch
from corpus import HERE, STANCES, Example
from network import Network
from torch import Tensor
from torch.nn import functional

BATCH = 32
# How far an answer's vectors are pushed in the direction that hurts most.
PUSH = 0.4


def loss(scores: Tensor, batch: list[Example]) -> Tensor:
    stances = torch.tensor([-1 if each.stance is None else each.stance for each in batch])
    admits = torch.tensor([float(bool(each.admits_failure)) for each in batch])
    stance = functional.cross_entropy(scores[:, :-1], stances, ignore_index=-1, reduction="none", label_smoothing=0.01)
    return stance.mean() + 0.5 * functional.binary_cross_entropy_with_logits(scores[:, -1], admits)


def batches(examples: list[Example]) -> list[list[Example]]:
    by_length = sorted(examples, key=lambda each: len(each.tokens()) * random.uniform(0.85, 1.15))
    groups = [by_length[start : start + BATCH] for start in range(0, len(by_length), BATCH)]
    return random.sample(groups, len(groups))


def train(answers: list[corpus.Answer], epochs: int) -> Network:
    network = Network([answer.with_own_claim for answer in answers])
    filler = corpus.neutral_sentences(answers)
    plan = [batch for _ in range(epochs) for batch in batches(corpus.one_epoch(answers, filler))]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=len(plan), pct_start=0.1)
    for batch in plan:
        optimizer.zero_grad()
        vectors, present = network.embed(batch)
        vectors.retain_grad()
        torch.autograd.backward(loss(network(vectors, present), batch), retain_graph=True)
        assert vectors.grad is not None
        slope = vectors.grad.flatten(1)
        push = functional.normalize(slope).view_as(vectors) * PUSH
        torch.autograd.backward(loss(network(vectors + push, present), batch))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
    return network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=14)
    parser.add_argument("--try-out", action="store_true", help="leave a tenth out, score on it, and write nothing")
    args = parser.parse_args()
    random.seed(1)
    torch.manual_seed(1)
    answers = corpus.load(sorted((HERE / "answers").glob("*.jsonl")))
    # In runs, since neighbouring answers can be near pairs.
    is_aside = [args.try_out and number // 20 % 10 == 0 for number in range(len(answers))]
    aside = list(compress(answers, is_aside))
    network = train(list(compress(answers, (not each for each in is_aside))), args.epochs)
    if not aside:
        network.export(HERE.parent / "crates/badday-claims/reader")
        return
    with torch.no_grad():
        scores = torch.cat([network(*network.embed([answer.with_own_claim])) for answer in aside])
    stances = torch.tensor([answer.with_own_claim.stance for answer in aside])
    right = (scores[:, : len(STANCES)].argmax(1) == stances).float().mean()
    print(f"The likeliest stance is right for {right:.1%} of {len(aside)} answers.")


if __name__ == "__main__":
    main()
