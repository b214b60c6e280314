"""Tokens from the page: each is made once, and is listed as dead however it dies."""

import secrets
from concurrent.futures import ThreadPoolExecutor

from .service import Visitor, start_gateway, start_site
from .stack import AGENT, LEAD, public_key


def make(visitor, label, **more):
    return visitor.ask("/tokens", {"label": label, "days": 1, **more})


def works(desk, made):
    return desk.rpc("tools/list", {}, {"Authorization": f"Bearer {made['token']}"}).status == 200


def ends(visitor):
    return {each["label"]: each["ended"] and each["ended"]["cause"] for each in visitor.ask("/tokens").json["items"]}


def test_requests_that_repeat_or_race_make_one_token_and_keep_to_the_limit(desk, model):
    url = start_site(desk, model)
    visitor = Visitor(url, AGENT)
    with ThreadPoolExecutor(8) as pool:
        first, *repeats = pool.map(lambda _: make(visitor, "Editor", request_id="one").json, range(8))
        assert repeats == [first] * 7 and works(desk, first)
        assert sorted(pool.map(lambda _: make(visitor, "Script").status, range(4))) == [200, 409, 409, 409]
        assert make(Visitor(url, AGENT), "Editor", request_id="one").code == "name_taken"
        assert make(Visitor(url, LEAD), "Editor", request_id="one").json["id"] != first["id"]
        assert sorted(pool.map(lambda n: make(visitor, f"Bot {n}").status, range(24))) == [200] * 18 + [400] * 6
    assert [visitor.ask(f"/tokens/{first['id']}/revoke", {}).status for _ in range(2)] == [200, 200]
    assert make(visitor, "Editor", request_id="one").code == "ended" and not works(desk, first)
    for number in range(35):
        visitor.ask(f"/tokens/{make(visitor, f'Brief {number}').json['id']}/revoke", {})
    listed = visitor.ask("/tokens").json
    assert [each["ended"] is None for each in listed["items"]] == [True] * 19 + [False] * 31
    assert listed["has_older"] and listed["items"][19]["label"] == "Brief 34"


def test_a_dead_token_is_listed_with_what_ended_it_first(desk, model):
    url = start_site(desk, model)
    visitor = Visitor(url, AGENT)
    made = {label: make(visitor, label).json for label in ["Old", "By id", "By user"]}
    desk.sql("UPDATE shelter.client_tokens SET expires_at = created_at WHERE label = 'Old'")
    desk.run("revoke", "--token", made["By id"]["id"])
    desk.run("revoke", "--user", AGENT["id"])
    visitor = Visitor(url, AGENT)
    by_key = make(visitor, "By key").json
    assert ends(visitor) == {"Old": "expired", "By id": "revoked", "By user": "user_revoked", "By key": None}
    assert all(each["ended"]["at"] >= each["created_at"] for each in visitor.ask("/tokens").json["items"][1:])
    assert works(desk, by_key) and not works(desk, made["By user"])

    desk.start_tools(PUBLIC_KEY_CLIENT_TOKEN=public_key(secrets.token_hex(32)))
    visitor = Visitor(start_gateway(desk, desk.agent.urls["agent"]).urls["page"], AGENT)
    assert ends(visitor)["By key"] == "key_removed" and not works(desk, by_key)
    assert make(visitor, "Unusable").status == 503 and len(ends(visitor)) == 4
