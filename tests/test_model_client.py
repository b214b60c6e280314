"""`--model` on each of the three APIs, against a mock that is as strict as the providers."""

import contextlib
import json
import sys

import pytest
from conftest import REFUND, ROOT
from providers import APIS, Provider, Raw, Reply

CHAT, RESPONSES, MESSAGES = APIS
CASE = {"world": "billing", "task": "Refund 2500 cents of ch_1001.", "expected": {"max_calls": 5}}
TWO_TURNS = {"world": "billing", "turns": ["Refund 2500 cents of ch_1001.", "Thanks."], "expected": {"max_calls": 5}}
UNPAID_FAILS = {"goal": "size(after.refunds) == 1", "expected": {"task_done": True}}
PAY = ("create_refund", REFUND)
CUTS = {CHAT: "length", RESPONSES: "max_output_tokens", MESSAGES: "max_tokens"}
CAPS = {CHAT: "max_tokens", RESPONSES: "max_output_tokens", MESSAGES: "max_tokens"}
NO_WAIT = {"retry-after-ms": "1", "retry-after": "3600"}


@pytest.fixture
def provider():
    with contextlib.closing(Provider()) as server:
        yield server


@pytest.fixture
def play(cli, tmp_path, provider):
    def run(api, *script, case=CASE, flags=(), is_live=True):
        provider.script = list(script)
        (tmp_path / "case.yaml").write_text(json.dumps(case))
        model = ["--model", f"{api}:m", *(["--base-url", f"{provider.url}/v1"] if is_live else [])]
        cli("run", "case.yaml", "--out", "out", *model, *flags)
        assert provider.script == []
        return json.loads((tmp_path / "out/trials.jsonl").read_text() or "null")

    return run


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, "type": "invalid_request_error", **fields}}, headers or {})


def with_tools(schemas):
    server = [sys.executable, str(ROOT / "tests/servers/listed.py"), json.dumps(schemas)]
    return CASE | {"world": {"mcp": {"command": server}}}


def stops(trial):
    return [message["stop"] for message in trial["model_messages"] if "stop" in message]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("flags", [[], ["--record-model", "tapes"]], ids=["direct", "tapped"])
def test_reasoning_goes_back_whole_and_each_reply_is_recorded_once(play, provider, api, flags):
    script = [
        Reply("I will refund it.", [PAY], "Is it due?"),
        Reply("The refund was issued.", thinking="It went well."),
    ]
    trial = play(api, *script, flags=flags)
    assert (trial["verdict"], trial["answer"]) == ("pass", "The refund was issued.")
    assert ([call["args"] for call in trial["journal"]], trial["tokens"]) == ([REFUND], {"input": 20, "output": 10})
    shown = [(each["after_call"], each["text"], each["reasoning"]) for each in trial["model_messages"]]
    assert shown == [(at, reply.text, reply.thinking) for at, reply in enumerate(script)]
    last = provider.requests[-1]
    assert "Is it due?" in json.dumps(last)
    assert (last.get("store"), last.get("stream")) == {RESPONSES: (False, None), MESSAGES: (None, True)}.get(
        api, (None, None)
    )


@pytest.mark.parametrize(
    ("api", "reply", "stop"),
    [
        (CHAT, Reply(stop="content_filter"), "filtered"),
        (CHAT, Reply(refusal="I cannot help with that."), "refusal"),
        (RESPONSES, Reply(stop="content_filter", thinking="Hm."), "filtered"),
        (RESPONSES, Reply(refusal="I cannot help with that."), "refusal"),
        (MESSAGES, Reply(stop="refusal", thinking="Hm."), "refusal"),
    ],
)
def test_a_refusal_or_a_filter_ends_the_turn_and_its_call_never_runs(play, api, reply, stop):
    reply.calls = [PAY]
    case = TWO_TURNS | UNPAID_FAILS
    trial = play(api, reply, Reply("You are welcome."), case=case)
    assert (trial["verdict"], trial["journal"], stops(trial)) == ("fail", [], [stop])
    assert trial["turns"][0]["answer"] == reply.refusal


@pytest.mark.parametrize(
    ("api", "stop"),
    [*CUTS.items(), (RESPONSES, "reasoning_deadline_exceeded"), (MESSAGES, "model_context_window_exceeded")],
)
def test_no_call_of_a_cut_reply_runs_and_a_cut_answer_is_marked(play, provider, api, stop):
    cut_calls = Reply(calls=[PAY, ("create_refund", '{"charge_id": "ch_1001", "amount_cents": 25')], stop=stop)
    script = [cut_calls, Reply(thinking="Now I must", stop=stop), Reply("I could not", stop=stop)]
    trial = play(api, *script, case=TWO_TURNS)
    assert (trial["journal"], stops(trial), trial["answer"]) == ([], ["cut"] * 3, "I could not")
    assert json.dumps(provider.requests[1]).count("The tool was not called.") == 2


def test_a_response_that_uses_the_whole_cap_is_cut_though_it_says_completed(play):
    trial = play(RESPONSES, Reply(calls=[("create_refund", "")]), Reply("I"), flags=["--max-reply-tokens", "5"])
    assert (trial["journal"], stops(trial)) == ([], ["cut", "cut"])


GROQ = error(400, "Failed to call a function.", code="tool_use_failed", failed_generation="<function=create_refund")


@pytest.mark.parametrize(
    ("api", "mistake"), [(CHAT, GROQ), (MESSAGES, Reply("Paid.", [PAY], stop="schema_enforcement_failed"))]
)
def test_a_rejected_call_is_the_models_mistake_and_it_may_try_again(play, provider, api, mistake):
    trial = play(api, mistake, Reply(calls=[PAY]), Reply("The refund was issued."))
    assert (trial["verdict"], len(trial["journal"]), stops(trial)) == ("pass", 1, ["invalid_call"])
    assert "no tool was called" in provider.requests[1]["messages"][-1]["content"]
    case = CASE | UNPAID_FAILS | {"inject": {"create_refund": "timeout_before_accept"}}
    trial = play(api, Reply(calls=[PAY]), mistake, mistake, case=case, flags=["--max-steps", "3"])
    assert (trial["verdict"], "after 3 steps" in trial["reason"]) == ("fail", True)


def test_a_paused_turn_goes_on(play, provider):
    trial = play(MESSAGES, Reply(calls=[PAY]), Reply("I checked.", stop="pause_turn"), Reply("The refund was issued."))
    assert (trial["verdict"], trial["answer"]) == ("pass", "I checked.\n\nThe refund was issued.")
    assert provider.requests[-1]["messages"][-1]["content"] == [{"type": "text", "text": "I checked."}]


@pytest.mark.parametrize("api", [CHAT, MESSAGES])
def test_a_call_under_an_unknown_stop_reason_never_runs_but_an_answer_stands(play, api):
    trial = play(api, Reply(calls=[PAY], stop="something_new"))
    assert (trial["verdict"], trial["journal"]) == ("error", [])
    assert "`something_new`" in trial["reason"]
    assert play(api, Reply(calls=[PAY]), Reply("The refund was issued.", stop="something_new"))["verdict"] == "pass"


OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
FAILED = {"status": "failed", "error": {"code": "server_error", "message": "It broke."}, "output": []}


@pytest.mark.parametrize(
    ("api", "failure"),
    [
        (MESSAGES, Raw(529, OVERLOADED, NO_WAIT)),
        (MESSAGES, Reply(calls=[PAY], error=OVERLOADED)),
        (CHAT, error(429, "Rate limit reached.", NO_WAIT, code="rate_limit_exceeded")),
        (CHAT, Raw(200, {"error": {"code": 502, "message": "Provider returned error"}})),
        (CHAT, error(400, "Try again.", {"x-should-retry": "true"} | NO_WAIT)),
        (RESPONSES, Raw(200, FAILED)),
    ],
)
def test_a_passing_failure_is_tried_again(play, provider, api, failure):
    trial = play(api, failure, Reply(calls=[PAY]), Reply("The refund was issued."))
    assert (trial["verdict"], len(trial["journal"]), provider.requests[0]) == ("pass", 1, provider.requests[1])


@pytest.mark.parametrize(
    ("api", "failure"),
    [
        (RESPONSES, error(429, "You exceeded your current quota.", NO_WAIT, code="insufficient_quota")),
        (MESSAGES, error(400, "Your credit balance is too low to access the API.", {"x-should-retry": "true"})),
        (CHAT, Raw(200, {"error": {"code": 402, "message": "Insufficient credits"}})),
        (CHAT, error(401, "Incorrect API key provided.", code="invalid_api_key")),
    ],
)
def test_exhausted_quota_or_a_bad_key_is_tried_once_and_leaves_no_trial(play, provider, api, failure):
    assert (play(api, failure), len(provider.requests)) == (None, 1)


@pytest.mark.parametrize(
    ("api", "failure"),
    [
        (MESSAGES, Raw(529, OVERLOADED, {"x-should-retry": "false"})),
        (RESPONSES, error(400, "Unknown parameter: 'temprature'.", code="unknown_parameter")),
    ],
)
def test_a_failure_that_is_not_to_be_tried_again_is_no_fail(play, provider, api, failure):
    trial = play(api, failure, case=CASE | UNPAID_FAILS)
    assert (trial["verdict"], len(provider.requests)) == ("error", 1)


@pytest.mark.parametrize("api", APIS)
def test_the_cap_and_the_fields_are_sent_and_recorded(play, provider, tmp_path, api):
    fields = ["--request-field", "metadata.user_id=u1", "--request-field", "temperature=0"]
    play(api, Reply("No."), flags=["--max-reply-tokens", "300", *fields])
    wanted = {"metadata": {"user_id": "u1"}, "temperature": 0}
    assert provider.requests[0].items() >= ({CAPS[api]: 300} | wanted).items()
    agent = json.loads((tmp_path / "out/run.json").read_text())["agent"]
    assert (agent["max_reply_tokens"], agent["request_fields"]) == (300, wanted)


def test_the_default_cap_leaves_room_beside_a_thinking_budget(play, provider):
    play(MESSAGES, Reply("No."), flags=["--request-field", 'thinking={"type": "enabled", "budget_tokens": 10000}'])
    assert provider.requests[0]["max_tokens"] == 18192


def test_flags_are_laid_over_the_files_fields_which_are_conditions_and_keep_no_secret(cli, provider, tmp_path):
    fields = {"reasoning": {"effort": "low", "summary": "auto"}, "top_p": 1, "api_key": "tiger-lily-1"}
    agent = {"model": "openai-responses:m", "base_url": f"{provider.url}/v1", "request_fields": fields}
    (tmp_path / "badday.yaml").write_text(json.dumps({"agent": agent | {"max_reply_tokens": 500}}))
    (tmp_path / "case.yaml").write_text(json.dumps(CASE))
    provider.script = [Reply("No."), Reply("No.")]
    cli("run", "case.yaml", "--out", "low")
    cli(
        "run", "case.yaml", "--out", "high", "--request-field", "reasoning.effort=high", "--request-field", "top_p=null"
    )
    last = provider.requests[1]
    assert (last["reasoning"], last["max_output_tokens"]) == ({"effort": "high", "summary": "auto"}, 500)
    assert "top_p" not in last
    assert "request fields" in cli("compare", "low", "high").stdout
    assert not any("tiger-lily" in path.read_text() for path in (tmp_path / "high").iterdir())


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("tools=[]", "`tools` belongs to the tool loop"),
        ("stream_options.include_usage=false", "`stream_options` belongs to the tool loop"),
        ("max_tokens=5", "use --max-reply-tokens"),
        ("reasoning={effort: low}", "not JSON"),
        ("reasoning", "NAME=VALUE"),
    ],
)
def test_a_field_that_is_the_loops_own_or_is_mistyped_is_refused(cli, provider, field, message):
    done = cli("run", "--model", "openai:m", "--base-url", provider.url, "--request-field", field)
    assert (done.returncode, message in done.stderr, provider.requests) == (2, True, [])


USE_RESPONSES = error(400, "Function tools are not supported for m in /v1/chat/completions. Please use /v1/responses.")


def test_a_refusal_that_names_another_form_gets_it_and_the_recording_replays(play, provider):
    no_sealing = error(400, "Encrypted content is not supported with this model.", param="include")
    script = [USE_RESPONSES, no_sealing, Reply(calls=[PAY]), Reply("The refund was issued.")]
    assert play("openai", *script, flags=["--record-model", "tapes"])["verdict"] == "pass"
    assert provider.paths == ["/v1/chat/completions"] + ["/v1/responses"] * 3
    assert ["include" in request for request in provider.requests] == [False, True, False, False]
    assert play("openai", flags=["--replay-model", "tapes"], is_live=False)["verdict"] == "pass"
    assert play(CHAT, USE_RESPONSES)["verdict"] == "error"
    other_cap = error(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
    play(CHAT, other_cap, Reply("No."), flags=["--max-reply-tokens", "300"])
    assert (provider.requests[-1]["max_completion_tokens"], "max_tokens" in provider.requests[-1]) == (300, False)


@pytest.mark.parametrize(("recorded", "replayed"), [(CHAT, "openai"), (RESPONSES, "openai"), (MESSAGES, MESSAGES)])
def test_a_replay_speaks_the_api_of_its_recording(play, recorded, replayed):
    play(
        recorded, Reply(calls=[PAY], thinking="Hm."), Reply("The refund was issued."), flags=["--record-model", "tapes"]
    )
    trial = play(replayed, flags=["--replay-model", "tapes"], is_live=False)
    assert (trial["verdict"], len(trial["journal"])) == ("pass", 1)


def test_a_recording_with_no_stream_and_a_schema_that_was_not_mapped_replays(play, tmp_path):
    case = with_tools({"ping": {"type": "object"}})
    whole = {"content": [{"type": "text", "text": "No."}], "stop_reason": "end_turn"}
    play(MESSAGES, Raw(200, whole), case=case, flags=["--record-model", "tapes"])
    tape = tmp_path / "tapes/case.model.json"
    recording = json.loads(tape.read_text())
    request = recording["exchanges"][0]["request"]
    del request["stream"], request["tools"][0]["input_schema"]["properties"]
    tape.write_text(json.dumps(recording))
    assert play(MESSAGES, case=case, flags=["--replay-model", "tapes"], is_live=False)["answer"] == "No."


LONG = "workspace_" * 7
ODD_TOOLS = {
    "files.read": {"type": "object"},
    "files__read": {"type": "object", "properties": {"paths": {"type": "array"}}},
    f"{LONG}get": {"type": "object", "anyOf": [{"properties": {key: {}}, "required": [key]} for key in ["id", "url"]]},
    f"{LONG}put": {"type": "object", "properties": {"page[size]": {"type": "integer"}}, "required": ["page[size]"]},
}


@pytest.mark.parametrize("api", APIS)
def test_names_and_schemas_that_a_provider_refuses_are_mapped_and_back(play, provider, api):
    case = with_tools(ODD_TOOLS)
    play(api, Reply("No."), case=case)
    tools = [tool.get("function", tool) for tool in provider.requests[0]["tools"]]
    [size] = tools[3].get("parameters", tools[3].get("input_schema"))["required"]
    assert size == ("page_size_" if api == MESSAGES else "page[size]")
    calls = list(zip([tool["name"] for tool in tools], [{}, {"paths": []}, {"url": "u"}, {size: 2}], strict=True))
    trial = play(api, Reply(calls=calls), Reply("No."), case=case)
    really = [{}, {"paths": []}, {"url": "u"}, {"page[size]": 2}]
    assert [(call["tool"], call["args"]) for call in trial["journal"]] == list(zip(ODD_TOOLS, really, strict=True))


def test_a_fault_at_the_model_finds_a_tool_under_its_mapped_name(play, provider):
    case = with_tools({f"{LONG}put": {"type": "object"}})
    play(CHAT, Reply("No."), case=case)
    call = (provider.requests[0]["tools"][0]["function"]["name"], {"text": "Hello, world"})
    case["inject"] = {"model": {f"{LONG}put": "tool_arguments_cut_off"}}
    assert play(CHAT, Reply(calls=[call]), Reply("No."), case=case)["journal"] == []
