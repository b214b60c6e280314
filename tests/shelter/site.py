"""shelter as a browser meets it: behind a balancer, with a real OpenID provider and PostgreSQL."""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from . import models
from .fakes import Balancer
from .service import start_agent, start_gateway
from .stack import Process

AXE = Path(__file__).parents[1] / "node_modules/axe-core/axe.min.js"
CHANGE = "Set the priority of TKT-1002 to high."
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
expect.set_options(timeout=20_000)


class Site:
    def __init__(self, desk, model, browser, closing):
        self.desk, self.model, self.browser, self.closing = desk, model, browser, closing
        self.front, self.mistakes = closing(Balancer()), []
        # Another site than the provider's, as in production.
        self.url = self.front.url.replace("127.0.0.1", "localhost")
        model.behaviour = models.careful

    def start(self, tools=(), **settings):
        desk, script = self.desk, Path(__file__).with_name("provider.mjs")
        provider = Process([shutil.which("node"), script, self.url], None, desk.folder / "provider.log")
        desk.processes.append(provider)
        self.issuer = next(line for line in provider.child.stdout if line.startswith("issuer")).split()[1]
        desk.start_tools(**dict(tools))
        oidc = {"OIDC_ISSUER": self.issuer, "OIDC_CLIENT_ID": "shelter", "OIDC_CLIENT_SECRET": "marked-client-secret"}
        agent = start_agent(desk, self.model)
        self.gateway_settings = {"agent_url": agent.urls["agent"], "PUBLIC_URL": self.url, **oidc, **settings}
        gateway = start_gateway(desk, **self.gateway_settings)
        self.front.targets = [gateway.urls["page"]]

    def open(self, path="/", **options):
        context = self.closing(self.browser.new_context(**{"viewport": {"width": 1180, "height": 800}, **options}))
        # The provider's own form asks for a web font.
        context.route(lambda url: urlsplit(url).hostname not in ["localhost", "127.0.0.1"], lambda route: route.abort())
        page = context.new_page()
        page.on("pageerror", lambda error: self.mistakes.append(error))
        page.on("console", lambda line: self.mistakes.append(line.text) if "Security Policy" in line.text else None)
        page.goto(self.url + path)
        return page

    def sign_in(self, user, path="/", **options):
        return self.sign_in_at(self.open(path, **options), user)

    def sign_in_at(self, page, user):
        """The provider must have forgotten this browser."""
        page.get_by_role("link", name="Sign in").click()
        page.fill("[name=login]", user)
        page.fill("[name=password]", "any")
        page.get_by_role("button", name="Sign-in").click()
        page.get_by_role("button", name="Continue").click()
        return page


def say(page, text):
    expect(page.get_by_role("button", name="Send")).to_be_enabled()
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Control+Enter" if page.evaluate("navigator.maxTouchPoints") else "Enter")


VIOLATIONS = """async () => (await axe.run({resultTypes: ["violations"]})).violations.map(
  ({id, nodes}) => `${id}: ${nodes.map((node) => `${node.html.slice(0, 150)} ${node.failureSummary}`)}`)"""
SIDEWAYS = """[...document.querySelectorAll("html, main, .transcript")].some((it) => it.scrollWidth > it.clientWidth)"""


def check_screen(page, name):
    """axe finds nothing, in light mode at a desk and in dark mode on a phone, and nothing scrolls sideways.
    SCREENSHOTS names a folder for pictures of both."""
    size = page.viewport_size
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    for suffix, scheme, viewport in [("", "light", size), ("-phone", "dark", PHONE["viewport"])]:
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}{suffix}.png")
        violations = page.evaluate(VIOLATIONS)
        assert not violations, "\n".join([name + suffix, *violations])
        assert not page.evaluate(SIDEWAYS), f"{name}{suffix} scrolls sideways"
    page.set_viewport_size(size)
    page.emulate_media(color_scheme="light")
