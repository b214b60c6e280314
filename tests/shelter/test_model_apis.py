"""The agent on each of the three APIs, against a mock that is as strict as the providers."""

import json
import threading

import pytest
from providers import APIS, Provider, Raw, Reply

from .service import Visitor, start_agent, start_gateway, start_site
from .stack import AGENT, Stack, send

CHAT, RESPONSES, MESSAGES = APIS
READ = ("get_ticket", {"ticket_id": "TKT-1002"})
PROPOSE = ("set_ticket_priority", {"ticket_id": "TKT-1002", "priority": "high", "rationale": "You asked."})


@pytest.fixture
def desk(closing, tmp_path):
    return closing(Stack(tmp_path / "app", "helpdesk", None))


@pytest.fixture
def provider(closing):
    return closing(Provider())


def visit(desk, provider, api):
    desk.start_tools()
    agent = start_agent(desk, provider, MODEL=f"{api}:m")
    return Visitor(start_gateway(desk, agent.urls["agent"]).urls["page"], AGENT)


@pytest.mark.parametrize("api", APIS)
def test_each_stop_is_told_and_its_call_proposes_nothing(desk, provider, api):
    visitor = visit(desk, provider, api)
    provider.script = [Reply("Let me look.", [READ], "Private thoughts."), Reply("It is about VAT.")]
    turn = visitor.say("What is TKT-1002 about?")
    assert (turn["said"], turn["notice"]) == ("Let me look.It is about VAT.", None)
    refusal = Reply("I will not.", stop="refusal") if api == MESSAGES else Reply(refusal="I will not.")
    cut = {CHAT: "length", RESPONSES: "max_output_tokens", MESSAGES: "max_tokens"}[api]
    stops = [("refused", refusal), *[("filtered", Reply("I will", stop="content_filter"))] * (api != MESSAGES)]
    for code, reply in stops:
        reply.calls, provider.script = [PROPOSE], [reply]
        turn = visitor.say("Raise it.", turn["conversation"])
        assert (turn["said"], turn["notice"]["code"], turn["proposals"]) == (reply.text + reply.refusal, code, [])
    # The start of an address is held back, though the loop goes on.
    provider.script = [Reply("Ask ann.lee@exam", [PROPOSE], stop=cut), Reply("It is not", stop=cut)]
    turn = visitor.say("Raise it.", turn["conversation"])
    assert (turn["said"].split(), turn["notice"]["code"]) == (["Ask", "It", "is", "not"], "cut_off")
    assert turn["proposals"] == []


def test_a_failure_gives_a_plain_message_without_the_providers_words(desk, provider):
    visitor = visit(desk, provider, MESSAGES)
    for status, kind, words, message in [
        (400, "invalid_request_error", "Your credit balance is too low, acme.", "Tell whoever runs this service."),
        (401, "authentication_error", "marked-model-key of acme is not valid", "Tell whoever runs this service."),
        (400, "invalid_request_error", "prompt is too long for acme", "or a new conversation."),
        (429, "rate_limit_error", "acme is over its limit", "The model is busy. Try again shortly."),
    ]:
        body = {"type": "error", "error": {"type": kind, "message": words}}
        provider.script = [Raw(status, body, {"retry-after": "60"})]
        turn = visitor.say("Hello")
        assert turn["notice"]["message"].endswith(message)
        assert "acme" not in json.dumps(turn)
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    provider.script = [Reply("The ticket is about a wrong rate of VAT on an invoice.", [PROPOSE], error=overloaded)]
    turn = visitor.say("Hello")
    assert (turn["notice"]["code"], turn["proposals"], len(provider.requests)) == ("model_unavailable", [], 5)


def test_a_call_that_groq_rejects_in_its_stream_is_tried_again_by_the_model(desk, provider):
    error = {"message": "Failed to call a function.", "code": "tool_use_failed", "status_code": 400}
    provider.script = [Reply(calls=[READ], error={"error": error}), Reply(calls=[READ]), Reply("It is about VAT.")]
    turn = visit(desk, provider, CHAT).say("What is TKT-1002 about?")
    assert (turn["said"], turn["notice"]) == ("It is about VAT.", None)


def test_the_settings_are_laid_over_the_files_cap_and_fields(desk, provider):
    own = "  max_reply_tokens: 500\n  request_fields: {reasoning: {effort: low, summary: auto}}\n"
    desk.edit("  max_tool_calls:", f"{own}  max_tool_calls:")
    desk.start_tools()

    def ask(**settings):
        url, provider.script = start_agent(desk, provider, **settings).urls["agent"], [Reply("Hello.")]
        headers = desk.headers("GATEWAY_TO_AGENT", AGENT)
        send(f"{url}/v1/chat/completions", {"messages": [{"role": "user", "content": "Hello"}]}, headers)
        return provider.requests[-1], send(f"{url}/version", headers=headers).json

    request, version = ask(MODEL=f"{RESPONSES}:m")
    assert (request["max_output_tokens"], request["reasoning"]["effort"]) == (500, "low")
    request, other = ask(
        MODEL=f"{RESPONSES}:m", MAX_REPLY_TOKENS="900", REQUEST_FIELDS='{"reasoning":{"effort":"high"}}'
    )
    assert (request["max_output_tokens"], request["reasoning"]) == (900, {"effort": "high", "summary": "auto"})
    assert (version["max_reply_tokens"], other["max_reply_tokens"]) == (500, 900)
    assert version["request_fields_digest"] != other["request_fields_digest"]


@pytest.mark.parametrize("api", [RESPONSES, MESSAGES])
def test_the_page_shows_text_as_it_arrives_and_then_why_it_stopped(desk, provider, browser, api):
    held, cut = threading.Event(), "max_tokens" if api == MESSAGES else "max_output_tokens"
    provider.script = [
        Reply("The first words come early, and then there is a long wait for the last", stop=cut, pause=held)
    ]
    url = start_site(desk, provider, MODEL=f"{api}:m")
    name, value = Visitor(url, AGENT).cookie.split("=", 1)
    with browser.new_context() as context:
        context.add_cookies([{"name": name, "value": value, "url": url}])
        page = context.new_page()
        page.goto(url)
        page.get_by_role("textbox").fill("Hello")
        page.keyboard.press("Enter")
        page.get_by_text("The first words").wait_for(timeout=20_000)
        assert "the last" not in page.locator(".answer").inner_text()
        held.set()
        page.get_by_text("This answer was cut off").wait_for()
        assert "the last" in page.locator(".answer").inner_text()


def test_only_a_change_of_api_that_worked_is_kept_for_later_messages(desk, provider):
    visitor = visit(desk, provider, "openai")
    use_responses = Raw(400, {"error": {"message": "Please use /v1/responses instead."}})
    provider.script = [use_responses, Raw(404, {}), use_responses, Reply("One."), Reply("Two.")]
    assert [visitor.say("Hello")["said"] for _ in range(3)] == ["", "One.", "Two."]
    assert provider.paths == ["/v1/chat/completions", "/v1/responses"] * 2 + ["/v1/responses"]
