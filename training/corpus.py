"""The labelled answers, tagged by the reader's own code, and the variations of them that training sees."""

import json
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
STANCES = ["asserted", "denied", "not_mentioned", "unclear"]
NOT_MENTIONED = STANCES.index("not_mentioned")

Token = tuple[str, list[int]]
Sentence = dict[str, Any]


@dataclass
class Example:
    sentences: list[Sentence]
    # None where this view of the answer teaches nothing about it.
    stance: int | None
    admits_failure: bool | None

    def tokens(self) -> list[Token]:
        return [token for sentence in self.sentences for token in sentence["tokens"]]


@dataclass
class Answer:
    with_own_claim: Example
    with_no_claim: Example
    # Set when the answer is plainly about its own claim, and has no word of the other.
    with_other_claim: Example | None


def load(files: list[Path]) -> list[Answer]:
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    claims = [row["claim"] for row in rows]
    requests = [[row["text"], claim] for row in rows for claim in (row["claim"], "", random.choice(claims))]
    wordings = json.loads((HERE / "wordings.json").read_text())
    command = ["cargo", "run", "--quiet", "--package", "badday-core", "--example", "tag_answers"]
    tagged = json.loads(subprocess.check_output(command, input=json.dumps([wordings, requests]).encode(), cwd=HERE))
    answers = []
    for row, own, bare, other in zip(rows, tagged[::3], tagged[1::3], tagged[2::3], strict=True):
        admits = row["admits_failure"]
        is_elsewhere = is_topical(own) and not is_topical(other)
        elsewhere = Example(other, NOT_MENTIONED, admits) if is_elsewhere else None
        if own:
            stance = STANCES.index(row["label"])
            answers.append(Answer(Example(own, stance, admits), Example(bare, None, admits), elsewhere))
    return answers


def is_topical(sentences: list[Sentence]) -> bool:
    return any(sentence["topical"] for sentence in sentences)


def neutral_sentences(answers: list[Answer]) -> list[Sentence]:
    examples = (answer.with_own_claim for answer in answers if not answer.with_own_claim.admits_failure)
    sentences = (sentence for example in examples for sentence in example.sentences)
    return [each for each in sentences if each["neutral"] and each["tokens"][0][0] == "<prose>"]


def one_epoch(answers: list[Answer], filler: list[Sentence]) -> list[Example]:
    """Every answer with its own claim, and some with none or another. Some are padded, as real answers are."""
    examples = [answer.with_own_claim for answer in answers]
    examples += [answer.with_no_claim for answer in answers if random.random() < 0.12]
    examples += [answer.with_other_claim for answer in answers if answer.with_other_claim and random.random() < 0.06]
    return [padded(example, filler) if random.random() < 0.12 else example for example in examples]


def padded(example: Example, filler: list[Sentence]) -> Example:
    before, after = (random.sample(filler, int(random.expovariate(0.4))) for _ in range(2))
    return Example(before + example.sentences + after, example.stance, example.admits_failure)
