"""What the tests of the report's page share."""

import json
import sys

CONTRASTS = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const light = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const parts = [...pen.getImageData(0, 0, 1, 1).data].map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const hasText = (node) => node.checkVisibility() && [...node.childNodes].some((it) => it.nodeType === 3);
  return [...document.querySelectorAll("main *, dialog *")].filter(hasText).map((node) => {
    const [a, b] = [light(getComputedStyle(node).color), light(behind(node))];
    return [Math.max(a / b, b / a), node.className];
  });
}"""
# Each trial of a case says the next word of that case's list in plan.json, round and round.
PLANNED_AGENT = """
import json, pathlib, sys
case = sys.argv[1]
plan, tally = json.loads(pathlib.Path("plan.json").read_text())[case], pathlib.Path(case + ".tally")
with tally.open("a") as file:
    print({"p": "ok", "f": "no"}[plan[file.tell() % len(plan)]])
    file.write(".")
"""
AGENT = ["--", sys.executable, "-S", "agent.py", "{task}"]


def plan(folder, **patterns):
    """Writes a case for each name. With AGENT, its trials pass and fail as a pattern such as `ppf` says."""
    (folder / "cases").mkdir(exist_ok=True)
    (folder / "agent.py").write_text(PLANNED_AGENT)
    (folder / "plan.json").write_text(json.dumps(patterns))
    for name in patterns:
        case = {"world": "billing", "task": name, "expected": {"assert": "answer == 'ok'"}}
        (folder / f"cases/{name}.yaml").write_text(json.dumps(case))
        (folder / f"{name}.tally").write_text("")


def assert_legible(page):
    """All text has contrast in light and dark, and nothing is wider than a phone."""
    grounds = set()
    for scheme in ["light", "dark"]:
        page.emulate_media(color_scheme=scheme)
        grounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert min(page.evaluate(CONTRASTS))[0] >= 4.5, min(page.evaluate(CONTRASTS))
    assert len(grounds) == 2
    size = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 700})
    for part in page.locator("html, .board, .body, .rows-box, .timeline, .text-diff").all():
        assert part.evaluate("node => node.scrollWidth <= node.clientWidth"), part
    page.set_viewport_size(size)
