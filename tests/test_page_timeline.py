"""What the page shows of one trial: the model's messages, the faults, and changed text."""

import json
import re
import shutil
import sys

from conftest import REFUND, ROOT
from pages import assert_legible
from playwright.sync_api import expect

CASE = "billing_timeout_after_accept"
WRITER = """
import json, os, urllib.request
for name, text in json.load(open("new.json")).items():
    body = json.dumps({"id": name, "text": text}).encode()
    urllib.request.urlopen(urllib.request.Request(os.environ["BADDAY_TOOLS_URL"] + "/write", body, {"Content-Type": "application/json"}))
"""


def steps(page):
    page.wait_for_selector(".timeline")
    rows = page.locator(".timeline > :is(.speech, .call)").all()
    return [row.get_attribute("data-call") or " ".join(row.inner_text().split()) for row in rows]


def test_messages_stand_between_the_calls_and_an_answer_is_shown_once(cli, show, tmp_path):
    cli("run", CASE, "--reference", "naive", "--out", "out")
    trial = json.loads((tmp_path / "out/trials.jsonl").read_text())
    trial.update(journal=trial["journal"][:3], checks=[])
    first = {"prompt": "One?", "answer": "log\nDone.", "ended": trial["journal"][1]["arrived"]}
    trial["turns"] = [first, {**trial["turns"][0], "prompt": "Two?", "answer": "The refund was iss"}]
    trial["model_messages"] = [
        {"turn": 1, "after_call": 0, "text": "<img src=x> Done.", "reasoning": "</div><b>First\x1b read."},
        {"turn": 1, "after_call": 1, "text": "Done."},
        {"turn": 1, "after_call": 2, "text": "Done."},
        {"turn": 2, "after_call": 2, "stop": "filtered"},
        {"turn": 2, "after_call": 3, "text": "I will not.", "stop": "refusal"},
        {"turn": 2, "after_call": 3, "text": "The refund was iss", "reasoning": "Say so.", "stop": "cut"},
        {"turn": 3, "after_call": 3, "stop": "invalid_call"},
    ]
    (tmp_path / "out/trials.jsonl").write_text(json.dumps(trial))
    cli("report", "out")
    page = show(f"#case={CASE}")
    assert steps(page) == [
        "User One?",
        "Model Reasoning <img src=x> Done.",
        "1",
        "Model Done.",
        "2",
        "Agent log Done.",
        "User Two?",
        "Model stopped by the provider's filter",
        "3",
        "Model I will not. the model refused",
        "Agent Reasoning The refund was iss cut off at the token limit",
        "Model the provider rejected the model's call",
    ]
    page.get_by_text("Reasoning").first.press("Enter")
    expect(page.get_by_text(r"</div><b>First\u{1b} read.")).to_be_visible()
    assert_legible(page)


def test_a_model_is_shown_with_its_faults_and_in_a_replay(cli, show, model, tmp_path):
    case = {"world": "billing", "inject": {"model": {"create_refund": "http_500_after_tool_result"}}}
    (tmp_path / "case.yaml").write_text(json.dumps(case))
    call = {"id": "1", "type": "function", "function": {"name": "create_refund", "arguments": json.dumps(REFUND)}}
    first = {"role": "assistant", "content": "I will refund it.", "reasoning_content": "Hm.", "tool_calls": [call]}
    model.script = [
        {"message": first, "finish_reason": "tool_calls"},
        {"message": {"role": "assistant", "content": "The refund was iss"}, "finish_reason": "length"},
    ]
    for flags in [[], ["--record-model", "kept"], ["--replay-model", "kept"]]:
        model.requests.clear()
        cli("run", "case.yaml", "--model", "openai:scripted", *flags, "--out", "out", env=model.env)
        _, said, call, fault, answer = steps(show("#case=case"))
        assert (said, call) == ("Model Reasoning I will refund it.", "1")
        assert re.fullmatch(r"Model Fault http_500_after_tool_result: .*\. [A-Z].*\.", fault)
        assert answer == "Agent The refund was iss cut off at the token limit"
    assert not model.requests


def test_older_records_open(cli, show, tmp_path):
    for folder in ["", "gate", "upstream", "explore"]:
        shutil.copytree(ROOT / "crates/badday/tests/formats/1" / folder, tmp_path / "out", dirs_exist_ok=True)
        cli("report", "out")
        page = show()
        page.locator(".tile").last.click()
        assert steps(page)[0].startswith("User ")


def test_a_fault_is_explained_at_its_call_and_in_an_exploration(cli, show):
    done = cli("explore", "billing", "--reference", "naive", "--reruns", 0, "--out", "out")
    sentence = re.search(r"fault +timeout_after_accept\n +(.*)", done.stdout)[1]
    page = show()
    finding = page.locator(".findings > li", has_text="timeout_after_accept on").first
    expect(finding.locator(".sentence")).to_have_text(sentence)
    sentences = page.locator(".map .sentence").all_text_contents()
    assert len(sentences) > 10 and all(text.endswith(".") for text in sentences)
    finding.get_by_role("button", name="Show the trial").click()
    expect(page.locator('[data-call="2"] .struck')).to_have_text(f"fault: timeout_after_accept{sentence}")
    expect(page.locator(".struck")).to_have_count(1)


def test_changed_text_is_a_diff(cli, show, tmp_path):
    lines = "".join(f"line {number} of the notes\n" for number in range(1, 41))
    prose, huge = " ".join(f"word{number}" for number in range(3000)), "".join(f"{n}\n" for n in range(40_000))
    texts = {
        "a_lines": (lines, lines.replace("line 20 of the", "line 20 of <b>our</b>")),
        "b_long": (prose, prose.replace("word1500 ", "other ")),
        "c_ends": ("one\ntwo\nlast\n", "one\r\ntwo\nlast"),
        "d_huge": (huge, huge[::-1]),
    }
    write = {"update": "notes", "args": {"id": "string", "text": "string"}}
    records = {name: {"text": old} for name, (old, _) in texts.items()}
    world = {"task": "Edit.", "collections": {"notes": {"records": records}}, "tools": {"write": write}}
    (tmp_path / "world.yaml").write_text(json.dumps(world))
    (tmp_path / "case.yaml").write_text(json.dumps({"world": "world.yaml", "expected": {"assert": "true"}}))
    (tmp_path / "new.json").write_text(json.dumps({name: new for name, (_, new) in texts.items()}))
    cli("run", "case.yaml", "--out", "out", "--", sys.executable, "-c", WRITER)
    page = show("#case=case")
    diffs = page.locator("section", has_text="State at the end").locator(".text-diff")
    expect(diffs).to_have_count(4)
    many, long, ends, large = diffs.all()

    expect(many.locator("del, ins")).to_have_text(["the", "<b>our</b>"])
    expect(many.locator(".added .line-number")).to_have_text(["", "20"])
    expect(many.locator(".line")).to_have_count(8)
    many.get_by_role("button", name="Show 16 unchanged lines").press("Enter")
    expect(many.locator(".line").first).to_contain_text("line 1 of")
    expect(long.locator("del, ins")).to_have_text(["word1500", "other"])
    expect(long.locator(".added")).to_contain_text("word1499 other word1501")
    assert len(long.inner_text()) < 600
    expect(ends.locator(".line-end")).to_have_text(["LF", "CRLF", "LF", "no line end"])
    expect(large).to_contain_text("more changed lines")
    assert large.locator(".added").count() and (tmp_path / "out/report.html").stat().st_size < 300_000
    assert_legible(page)
