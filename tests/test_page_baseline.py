"""`--baseline`"""

import json
import shutil

from pages import AGENT, assert_legible, plan
from playwright.sync_api import expect


def test_the_page_says_what_moved_and_opens_both_trials(cli, show, tmp_path):
    plan(tmp_path, broke="p", mended="f", wobbled="p", steady="p", dropped="p")
    cli("run", "cases", "--trials", 8, "--out", "before", *AGENT)
    shutil.rmtree(tmp_path / "cases")
    plan(tmp_path, broke="pfffffff", mended="p", wobbled="pppppppf", steady="p", added="p")
    edited = tmp_path / "cases/steady.yaml"
    edited.write_text(edited.read_text().replace("== 'ok'", "!= 'no'"))
    done = cli("run", "cases", "--trials", 8, "--timeout", 99, "--out", "out", "--baseline", "before", *AGENT)
    compared = cli("compare", "before", "out", "--format", "markdown").stdout
    assert "Against the baseline: regression" in done.stdout
    assert "Against the baseline: regression" in (tmp_path / "out/summary.md").read_text()
    shutil.rmtree(tmp_path / "before")

    page = show()
    section = page.get_by_role("region", name="Against the baseline")
    expect(section).to_contain_text("1 case fell by more than chance: broke.")
    expect(section).to_contain_text("Cases that only one run has were not judged")
    expect(section.locator(".flag")).to_contain_text("was edited, so a change may not be the agent's: steady")
    expect(section.get_by_role("table", name="What differs")).to_contain_text("timeout300 s99 s")
    for title, name in [("Worse", "broke"), ("Better", "mended"), ("Moved, but each alone could be chance", "wobbled")]:
        _, *figures, _, _ = section.locator(f'[aria-label="{title}"] td').all_text_contents()
        assert f"| `{name}` | {' | '.join(figures)} |" in compared.replace("&#60;", "<")
    notes = {"broke": "▼ worse, was 8/8", "mended": "▲ better, was 0/8", "wobbled": "was 8/8", "added": "not compared"}
    for name, note in notes.items():
        expect(page.locator(f'[data-case="{name}"] .shift')).to_have_text(note)
    expect(page.locator('[data-case="steady"] .shift')).to_have_count(0)
    assert_legible(page)

    earlier, later = section.get_by_role("table", name="Worse").get_by_role("link").all()
    expect(show(later.get_attribute("href")).locator(".trial-head h3")).to_have_text("Trial 2: fail")
    page.bring_to_front()
    earlier.press("Enter")
    for key, heading, answer in [
        ("ArrowRight", "The baseline's trial 2: pass", "ok"),
        ("b", "Trial 2: fail", "no"),
        ("b", "The baseline's trial 1: pass", "ok"),
    ]:
        page.keyboard.press(key)
        expect(page.locator(".trial-head h3")).to_have_text(heading)
        expect(page.locator(".said").last).to_have_text(answer)
    assert_legible(page)
    page.keyboard.press("Escape")
    expect(earlier).to_be_focused()


def test_too_few_trials_claim_no_change(cli, show, tmp_path):
    plan(tmp_path, case="pf")
    cli("run", "cases", "--out", "out", *AGENT)
    cli("run", "cases", "--out", "out", "--baseline", "out", *AGENT)
    page = show()
    expect(page.locator(".comparison h2")).to_contain_text("too few trials to tell")
    assert "worse" not in page.locator("main").text_content().lower()
    expect(show("#case=case&run=baseline").locator(".trial-head h3")).to_have_text("The baseline's trial 1: pass")


def test_each_command_that_writes_reports_takes_it_and_keeps_its_exit_code(cli, tmp_path):
    plan(tmp_path, case="ppppppffffff")
    flags = ["cases", "--trials", 6, "--min-pass-rate", 0]
    cli("run", *flags, "--out", "before", *AGENT)
    for shard in [1, 2]:
        cli("run", *flags, "--shard", f"{shard}/2", "--out", shard, *AGENT)
    for words in [["merge", 1, 2, "--out", "out"], ["report", "out"], ["regrade", "out", "--out", "again"]]:
        done = cli(*words, "--baseline", "before/report.html")
        assert done.returncode == 0 and "Against the baseline: regression" in done.stdout
        assert '"reading":"worse"' in (tmp_path / words[-1] / "report.html").read_text()


def test_a_bad_baseline_is_refused_before_anything_is_run_or_moved(cli, tmp_path):
    plan(tmp_path, case="p")
    cli("run", "cases", "--out", "out", *AGENT)
    cli("run", "billing_happy_path", "--reference", "naive", "--out", "other")
    cli("explore", "billing", "--reference", "careful", "--fault", "timeout_after_accept", "--out", "explored")
    for name, trials in [("empty", ""), ("damaged", "[]\n")]:
        shutil.copytree(tmp_path / "out", tmp_path / name)
        (tmp_path / name / "trials.jsonl").write_text(trials)
    before = {file: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    for baseline, message in [
        ("nowhere", "nowhere"),
        ("other", "no trial of any case of this run"),
        ("empty", "no trial of any case of this run"),
        ("explored", "holds an exploration"),
        ("damaged", "line 1 cannot be used"),
        ("./out", "cannot be its own baseline"),
    ]:
        resume = ["--resume"] * (baseline == "./out")
        for start, end in [(["run", "cases", "--out", "out", *resume], AGENT), (["report", "out"], [])]:
            done = cli(*start, "--baseline", baseline, *end)
            assert done.returncode == 2 and message in done.stderr
    assert {file: file.read_bytes() for file in (tmp_path / "out").iterdir()} == before
    assert (tmp_path / "case.tally").read_text() == "." and json.loads(before[tmp_path / "out/run.json"])["finished"]
