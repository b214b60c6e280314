"""All three processes, and a visitor who uses the gateway without a browser."""

from .stack import send

ANY_PORT = ["--listen", "127.0.0.1:0"]
RAILS_OFF = """  rails:
    input: {block_overrides: false}
    output: {block_secrets: false, mask_personal_data: false}
"""


def start_agent(stack, model, tools_url=None, **settings):
    usual = {"MODEL": "openai:scripted", "MODEL_URL": f"{model.url}/v1", "MODEL_KEY": "marked-model-key"}
    return stack.start("agent", *ANY_PORT, TOOLS_URL=tools_url or stack.tools.urls["mcp"], **{**usual, **settings})


def start_gateway(stack, agent_url, approvals_url=None, **settings):
    """With the demo sign-in, unless a provider is set."""
    words = ANY_PORT if "OIDC_ISSUER" in settings else [*ANY_PORT, "--dev"]
    approvals_url = approvals_url or stack.tools.urls["approvals"]
    return stack.start("gateway", *words, AGENT_URL=agent_url, APPROVALS_URL=approvals_url, **settings)


def start_site(stack, model, **settings):
    """Gives the page's address."""
    stack.start_tools(**settings)
    stack.agent = start_agent(stack, model, **settings)
    return start_gateway(stack, stack.agent.urls["agent"], **settings).urls["page"]


def set_rails(stack, rails):
    stack.edit("  max_tool_calls:", f"{rails}  max_tool_calls:")


class Visitor:
    def __init__(self, url, user):
        self.url = url
        self.cookie = send(f"{url}/api/demo-sign-in", {"id": user["id"]}).headers["set-cookie"].split(";")[0]
        self.csrf = send(f"{url}/api/session", headers={"Cookie": self.cookie}).json["csrf"]

    def ask(self, path, body=None, **headers):
        usual = {"Cookie": self.cookie, "X-CSRF-Token": self.csrf}
        return send(f"{self.url}/api{path}", body, {**usual, **{k.replace("_", "-"): v for k, v in headers.items()}})

    def say(self, text, conversation=None, **headers):
        """Gives the turn as it was stored, with its conversation."""
        events = self.ask("/messages", {"text": text, "conversation": conversation}, **headers).events
        conversation = events[0]["turn"]["conversation"]
        turn = self.ask(f"/conversations/{conversation}").json["turns"][-1]
        said = "".join(part.get("text", "") for part in turn["answer"]["parts"])
        return {**turn, "conversation": conversation, "said": said, "notice": turn["answer"]["notice"]}

    def approve(self, card):
        return self.ask(f"/proposals/{card['nonce']}/approve", {"digest": card["digest"]})
