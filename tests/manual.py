"""The docs as data: their code blocks, commands and tables."""

import re
import shlex

from conftest import ROOT

PAGES = {
    str(path.relative_to(ROOT)): path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
PROGRAMS = ["badday", "shelter"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def shell_lines(page):
    """A line goes on after a backslash, and inside quotes."""
    lines = []
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if lines and lines[-1].split(" # ")[0].count("'") % 2:
            lines[-1] += line
        elif line:
            lines.append(line)
    return lines


def own_command(line):
    """The words of a line that starts one of the programs, up to any redirection or second command."""
    words = shlex.split(line, comments=True)
    while words and re.match(r"\w+=", words[0]):
        words.pop(0)
    ends = [at for at, word in enumerate(words) if word in [">", ">>", "&&", "|"]]
    return words[: min(ends, default=len(words))] if words and words[0] in PROGRAMS else None


def column(page, title):
    """The cells under this title, in all the page's tables."""
    cells = []
    for table in re.findall(r"(?:^\|.*\n)+", PAGES[page], re.MULTILINE):
        head, _, *rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
        cells += [row[head.index(title)] for row in rows if title in head]
    return cells
