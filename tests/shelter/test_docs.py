"""What the docs say of shelter, against the code."""

import re

from .stack import ROOT


def text_of(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def test_each_of_the_fourteen_mistakes_names_tests_that_exist():
    rows = [line.split(" | ") for line in text_of("docs/anti-patterns.md").splitlines() if re.match(r"\| \d", line)]
    defined = set(re.findall(r"(?:def|#\[test\]\s+fn) (\w+)", text_of("tests/shelter/*.py", "crates/**/*.rs")))
    assert [row[0] for row in rows] == [f"| {number}" for number in range(1, 15)]
    for row in rows:
        named = set(re.findall(r"`(\w+)`", row[-1]))
        assert named and named <= defined


def test_the_settings_in_the_docs_are_those_in_the_code():
    declared = re.search(r"^settings! \{(.*?)^\}", text_of("crates/shelter/src/settings.rs"), re.DOTALL | re.MULTILINE)
    documented = re.findall(r"`SHELTER_(\w+)`", text_of("docs/shelter/deploying.md"))
    assert set(documented) == set(re.findall(r"^ +([A-Z_]+)", declared[1], re.MULTILINE))
