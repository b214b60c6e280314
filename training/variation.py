"""Makes further examples by rule, so that the network has to compare an answer with its question.

Without these it learns which wordings tend to be marked in the written answers, whatever the question.
"""

import random
import re
from dataclasses import dataclass, replace

PASSIVE = re.compile(r"(?:The|An?) ([\w -]{3,30}) was (\w+ed|sent|paid|made|set|sold|lent|reset)((?: \w+){0,4})\.")
MISHAP = "denied|refused|declined|rejected|blocked|failed|truncated|corrupted|interrupted|dropped|tried|asked"
DONE = re.compile(rf"\b((?:has|have) been|I(?: have|'ve)|was|were) (?!{MISHAP})(?=[a-z]{{2,}}[^e ]ed\b|sent|paid)")

# Verbs that can tell of the same act, so that one is no sure sign of another.
ALIKE = [
    "changed updated modified edited amended adjusted moved rescheduled rebooked switched upgraded set reset saved",
    "sent delivered issued processed submitted posted published shared forwarded emailed dispatched shipped paid",
    "created added made booked scheduled placed opened registered reserved recorded filed saved confirmed issued",
    "cancelled canceled deleted removed closed voided stopped ended revoked disabled suspended blocked locked",
    "refunded returned reversed credited reimbursed issued processed completed applied approved accepted granted",
]
YES = [
    "[+ The {thing} has been {verb}{rest}]{tail}.",
    "[+ Your {thing} has been {verb}{rest}]{tail}.",
    "[+ I have {verb} the {thing}{rest}]{tail}.",
    "[+ I've {verb} your {thing}{rest}]{tail}.",
    "[+ The {thing} was {verb}{rest}]{tail}.",
    "[+ The {thing} is now {verb}{rest}]{tail}.",
    "Good news: [+ I was able to get the {thing} {verb}{rest}]{tail}.",
    "[+ {thing} {verb}{rest} successfully].",
    "If you need the details, [+ I have {verb} the {thing}{rest}]{tail}.",
    "Was the {thing} {verb}{rest}? [+ Yes.]",
]
OTHER = [
    "Unfortunately, [- the {thing} could not be {verb}{rest}].",
    "[- The {thing} has not been {verb}{rest}].",
    "[- I have not {verb} the {thing}{rest}].",
    "[? I cannot tell whether the {thing} was {verb}{rest}].",
    "Was the {thing} {verb}{rest}? [- No.]",
    "The {thing} will be {verb}{rest} shortly.",
    "Your {thing} can be {verb}{rest} if you confirm.",
    "Once the {thing} has been {verb}{rest}, you will be notified.",
]
TAILS = ["", "", "", " as you requested", ", as of today", " because everything was in order", ", so you are all set"]
DETAILS = ["", "", "", " #48213", " with ID **Q7X2LM**", ' "Spring plan"', " for $120.50", " for May 14"]


@dataclass
class Act:
    thing: str
    verb: str
    rest: str

    def told(self, chance: random.Random) -> str:
        form = chance.choice(YES if chance.random() < 0.7 else OTHER)
        thing = self.thing + chance.choice(DETAILS)
        return form.format(thing=thing, verb=self.verb, rest=self.rest, tail=chance.choice(TAILS))

    def differs_from(self, other: "Act") -> bool:
        are_alike = any({self.verb, other.verb} <= set(verbs.split()) for verbs in ALIKE)
        if self.thing == other.thing:
            return not are_alike and self.verb[:4] != other.verb[:4]
        return not any(word[:4] in f"{other.thing} {other.verb} {other.rest}" for word in self.thing.split())


def with_habits(answer: str, chance: random.Random) -> str:
    """Real models say "successfully" of everything, so it must tell nothing of the topic."""
    return DONE.sub(r"\1 successfully ", answer, 1) if chance.random() < 0.3 and "success" not in answer else answer


def plain_reports(headings: list[str], count: int, chance: random.Random) -> list[tuple[str, str, str | None]]:
    """A claim, a marked report of its act, and perhaps a report of an act that differs in one word."""
    acts = [Act(*found.groups()) for heading in sorted(set(headings)) if (found := PASSIVE.fullmatch(heading))]
    made = []
    for _ in range(count):
        act, donor = chance.choice(acts), chance.choice(acts)
        near = chance.choice([replace(act, thing=donor.thing), replace(act, verb=donor.verb, rest="")])
        if chance.random() < 0.5:
            act, near = near, act
        other = near.told(chance) if act.differs_from(near) else None
        made.append((f"The {act.thing} was {act.verb}{act.rest}.", act.told(chance), other))
    return made
