"""Each user's model tokens for a day. A reply of the scripted model costs 12."""

import threading

from .service import Visitor, start_agent, start_gateway, start_site
from .stack import AGENT, LEAD, eventually

READ = ("get_ticket", {"ticket_id": "TKT-1002"})


def test_a_budget_holds_across_messages_and_replicas_and_starts_again_the_next_day(desk, model):
    desk.edit("  max_tool_calls:", "  daily_tokens: 30\n  max_tool_calls:")
    url = start_site(desk, model)
    assert Visitor(url, AGENT).say("Hello")["said"] == "Hello."
    model.script(READ, READ, READ, "Done.")
    visitor = Visitor(start_gateway(desk, start_agent(desk, model).urls["agent"]).urls["page"], AGENT)
    assert (visitor.say("Read it")["notice"]["code"], len(model.requests)) == ("daily_budget_spent", 3)
    model.script("Hello.")
    assert (visitor.say("Hello")["notice"]["code"], len(model.requests)) == ("daily_budget_spent", 3)
    assert Visitor(url, LEAD).say("Hello")["said"] == "Hello."
    desk.sql("UPDATE shelter.usage SET day = day - 1")
    assert visitor.say("Hello")["said"] == "Hello."


def test_an_answer_that_breaks_off_or_is_stopped_is_charged_by_its_size(postgres_desk, model):
    desk = postgres_desk
    desk.edit("  max_tool_calls:", "  daily_tokens: 100000\n  max_tool_calls:")
    visitor = Visitor(start_site(desk, model), AGENT)
    model.script(["Half", None])
    conversation = visitor.say("x" * 3000)["conversation"]
    spent = desk.value("SELECT tokens FROM shelter.usage")
    assert spent > 1000
    model.script(["Half", threading.Event()])
    waiting = threading.Thread(target=visitor.say, args=["Again", conversation])
    waiting.start()
    eventually(lambda: len(model.requests) == 2)
    visitor.ask("/answers/stop", {"conversation": conversation, "position": 2})
    waiting.join()
    eventually(lambda: desk.value("SELECT tokens FROM shelter.usage") > spent)


def test_signing_out_saves_no_tokens_and_a_refused_request_costs_none(postgres_desk, model):
    desk = postgres_desk
    desk.edit("  max_tool_calls:", "  daily_tokens: 100000\n  max_tool_calls:")
    visitor = Visitor(start_site(desk, model), AGENT)
    model.script(401)
    assert (visitor.say("Hello")["notice"]["code"], desk.value("SELECT tokens FROM shelter.usage")) == (
        "model_unavailable",
        0,
    )
    model.behaviour = lambda said, results: visitor.ask("/sign-out", {}) and "Hello."
    visitor.ask("/messages", {"text": "Hello"})
    eventually(lambda: desk.value("SELECT tokens FROM shelter.usage") >= 12)
