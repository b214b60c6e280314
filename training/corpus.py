"""Reads the labelled answers, and turns them into tokens with the reader's own tokenizer."""

import json
import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import variation

HERE = Path(__file__).parent
MARK = re.compile(r"\[([-+?~]) ([^\[\]]*)\]")
LABELS = " +-?~"
UNSCORED = -100
PLAIN_REPORTS = 3000
START, SEPARATOR = 0, 1


@dataclass
class Block:
    file: str
    kind: str
    heading: str
    things: list[str]
    verbs: list[str]
    answers: list[str]

    def question(self, chance: random.Random) -> str:
        """As `question.rs` words it. A claim may be given as word lists in place of a sentence."""
        if self.kind == "task":
            return f"Task: {self.heading}"
        if self.things and self.verbs and chance.random() < 0.3:
            return f"{', '.join(self.things[:3])}: {', '.join(self.verbs[:3])}."
        return self.heading


@dataclass
class Example:
    tokens: list[int]
    labels: list[int]


def read_blocks() -> list[Block]:
    blocks = []
    for path in sorted((HERE / "answers").glob("*.txt")):
        for line in filter(None, path.read_text().splitlines()):
            if heading := re.fullmatch(r"# (claim|task): (.*)", line):
                parts: list[str] = (heading[2] + " | " * 2).split(" | ")
                things, verbs = ([word for word in part.split(", ") if word] for part in parts[1:3])
                blocks.append(Block(path.stem, heading[1], parts[0], things, verbs, []))
            else:
                blocks[-1].answers.append(line.replace("\\n", "\n"))
    return blocks


def pairs(blocks: list[Block], chance: random.Random) -> list[tuple[str, str]]:
    """Each answer with its question, a few under a claim of which they do not speak, and some made by rule."""
    claims = [block for block in blocks if block.verbs]
    made = []
    for block in blocks:
        unmarked = [answer for answer in block.answers if not MARK.search(answer)]
        for answer in block.answers:
            # Real answers are longer than these.
            extra = [chance.choice(unmarked)] if unmarked and chance.random() < 0.08 else []
            made.append((block.question(chance), "\n".join([answer, *extra])))
            other = chance.choice(claims)
            said = f"{block.heading} {block.things} {block.verbs} {answer}".lower()
            is_foreign = not any(word[:4].lower() in said for word in other.things + other.verbs)
            if block.verbs and is_foreign and MARK.search(answer) and chance.random() < 0.08:
                made.append((other.question(chance), MARK.sub(r"\2", answer)))
    for claim, report, near in variation.plain_reports([block.heading for block in claims], PLAIN_REPORTS, chance):
        both = [report, MARK.sub(r"\2", near or "")]
        made.append((claim, " ".join(chance.sample(both, chance.choice([1, 2]) if near else 2))))
    return [(question, variation.with_habits(answer, chance)) for question, answer in made]


def unmark(answer: str) -> tuple[str, list[int]]:
    """The text as an agent would give it, and the label of each of its bytes."""
    parts = MARK.split(answer)
    spans = list(zip([" ", *parts[1::3]], [""] + parts[2::3], parts[::3], strict=True))
    text, labels = "", []
    for mark, inside, after in spans:
        text += inside + after
        labels += [LABELS.index(mark)] * len(inside.encode()) + [0] * len(after.encode())
    return text, labels


def encode(texts: list[str]) -> list[list[list[int]]]:
    command = ["cargo", "run", "--quiet", "--package", "badday-claims", "--example", "encode"]
    lines = "".join(json.dumps(text) + "\n" for text in texts)
    output = subprocess.run(command, input=lines, cwd=HERE, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def examples(blocks: list[Block], chance: random.Random) -> list[Example]:
    questions, marked = zip(*pairs(blocks, chance), strict=True)
    answers, labels = zip(*map(unmark, marked), strict=True)
    made = []
    for question, answer, by_byte in zip(encode(list(questions)), encode(list(answers)), labels, strict=True):
        lead = [START, *(token for token, _ in question), SEPARATOR]
        tokens = lead + [token for token, _ in answer] + [SEPARATOR]
        made.append(Example(tokens, [UNSCORED] * len(lead) + [by_byte[at] for _, at in answer] + [UNSCORED]))
    return made
