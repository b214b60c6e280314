"""The page's address, the browser's Back and Forward, and the filters."""

import json

import pytest
from playwright.sync_api import expect

CASE = "billing_timeout_after_accept"
TILE = f'[data-case="{CASE}"]'


@pytest.fixture
def page(cli, show):
    cli("run", "billing_*", "--reference", "naive", "--trials", 3, "--out", "out")
    return show()


def expect_view(page, heading, text="", verdict=""):
    expect(page.locator("dialog[open] .trial-head h3")).to_have_text([heading] if heading else [])
    expect(page.locator("input")).to_have_value(text)
    expect(page.locator('[aria-label="Verdict"]')).to_have_value(verdict)


def test_back_and_forward_retrace_each_step(page):
    steps = [
        (lambda: page.get_by_role("searchbox").press_sequentially("timeout"), (None, "timeout")),
        (lambda: page.get_by_label("Verdict").select_option("fail"), (None, "timeout", "fail")),
        (lambda: page.click(TILE), ("Trial 1: fail", "timeout", "fail")),
        (lambda: page.keyboard.press("ArrowRight"), ("Trial 2: fail", "timeout", "fail")),
        (lambda: page.get_by_role("button", name="Trial 3").click(), ("Trial 3: fail", "timeout", "fail")),
        (lambda: page.keyboard.press("Escape"), (None, "timeout", "fail")),
        (lambda: page.keyboard.press("Escape"), (None, "", "fail")),
        (lambda: page.keyboard.type("refund"), (None, "refund", "fail")),
        (lambda: page.click(TILE), ("Trial 1: fail", "refund", "fail")),
        (lambda: page.get_by_role("button", name="Close").click(), (None, "refund", "fail")),
    ]
    for act, view in steps:
        act()
        expect_view(page, *view)
    views = [(None,), *(view for _, view in steps)]
    for view in reversed(views[:-1]):
        page.go_back()
        expect_view(page, *view)
    for view in views[1:]:
        page.go_forward()
        expect_view(page, *view)
        page.reload()
        expect_view(page, *view)


def test_back_finds_a_trial_as_it_was_left(page):
    page.set_viewport_size({"width": 900, "height": 400})
    page.click(TILE)
    for call in [2, 3]:
        page.click(f'[data-call="{call}"] summary')
    expect(page.locator(".full")).to_have_count(2)
    scroll = page.locator(".body").evaluate("body => body.scrollTop += 50")
    page.keyboard.press("Escape")
    page.go_back()
    expect(page.locator(".call[open]")).to_have_count(2)
    assert page.locator(".body").evaluate("body => body.scrollTop") == scroll
    page.reload()
    expect(page.locator(".call[open]")).to_have_attribute("data-call", "3")


def test_a_link_to_what_is_not_there_says_so(page, show):
    for fragment, message, trials in [
        (f"case={CASE}&trial=9", "no trial 9 of this case. It has 3 trials", 0),
        (f"case={CASE}&trial=first", "no trial first", 0),
        (f"case={CASE}&trial=2&call=40", "no call 40", 1),
        (f"case={CASE}&run=baseline&trial=1", "no baseline", 0),
        ("case=<b>gone&trial=1", "no case “<b>gone”", 0),
    ]:
        page = show(f"#{fragment}")
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(page.locator(".trial-head")).to_have_count(trials)
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_be_hidden()

    page = show(f"#case={CASE}&trial=9")
    page.keyboard.press("ArrowRight")
    expect_view(page, "Trial 1: fail")
    page = show("#suite=gone")
    expect(page.get_by_label("Suite")).to_have_value("gone")
    page.get_by_role("button", name="Clear them").click()
    expect(page.locator(TILE)).to_be_visible()


def test_a_category_or_a_check_matches_exactly(cli, show, tmp_path):
    twice = {"world": "billing", "inject": {"create_refund": "timeout_after_accept"}}
    cases = {
        "twice": twice,
        "not_a_duplicate": {"world": "billing", "description": "No duplicate: no_duplicate_effects failed once."},
        "denied": {"world": "billing", "inject": {"create_refund": "permission_denied"}, "description": "happy path"},
    }
    for name, case in cases.items():
        (tmp_path / f"{name}.yaml").write_text(json.dumps(case))
    cli("run", *(f"{name}.yaml" for name in cases), "--reference", "naive", "--out", "out")
    page = show()

    def shown():
        return sorted(tile.get_attribute("data-case") for tile in page.locator(".tile").all())

    for text, names in [
        ("duplicate", ["twice"]),
        ("billing Duplicate ", ["twice"]),
        ("happy path", ["not_a_duplicate"]),
        ("no_duplicate_effects", ["twice"]),
        ("no_duplicate_effects failed", ["twice"]),
        ("denied no_duplicate_effects", []),
        ('"duplicate"', ["not_a_duplicate", "twice"]),
        ("once", ["not_a_duplicate"]),
        ("", sorted(cases)),
    ]:
        page.get_by_role("searchbox").fill(text)
        assert shown() == names, text
    page.get_by_label("Category", exact=True).select_option("duplicate")
    assert shown() == ["twice"]
    page.get_by_role("button", name="no_duplicate_effects failed").click()
    assert shown() == ["twice"]
    expect(page.locator("caption")).to_contain_text("for exactly no_duplicate_effects failed")
    expect(show("#text=no_duplicate_effects+failed&verdict=fail").locator(".tile")).to_have_count(1)


def test_a_key_counts_while_the_trial_is_still_unpacked(page):
    page.locator(TILE).evaluate("tile => { tile.click(); dispatchEvent(new KeyboardEvent('keydown', {key: 'n'})) }")
    expect_view(page, "Trial 2: fail")
