// The frame of the page, and its routes.

import { inboxCount } from "./approvals/count.js";
import { inbox } from "./approvals/inbox.js";
import { proposal } from "./approvals/proposal.js";
import { audit } from "./audit/audit.js";
import { reads } from "./audit/reads.js";
import { useDraftsOf } from "./chat/drafts.js";
import { ChatPage } from "./chat/page.js";
import { ignoreRepeats } from "./lib/actions.js";
import { loadSession, post } from "./lib/api.js";
import { el, fill } from "./lib/dom.js";
import { currentRoute } from "./lib/route.js";
import { resumeDestination, signIn } from "./sign_in.js";
import { connect } from "./tokens/connect.js";
import { tokens } from "./tokens/tokens.js";

/**
 * @import {Session, User} from "./lib/api.js"
 * @import {Route} from "./lib/route.js"
 * @typedef {{name: string, title: string, badge?: HTMLElement, draw: (route: Route) => HTMLElement}} Tab
 */

const app = /** @type {HTMLElement} */ (document.querySelector("#app"));
let listeners = new AbortController();

async function start() {
  listeners.abort();
  listeners = new AbortController();
  try {
    const session = await loadSession();
    document.title = session.title;
    if (session.user) frame(session, session.user, listeners.signal);
    else fill(app, signIn(session, start));
  } catch (error) {
    const cause = el("p", { className: "error", role: "alert" }, /** @type {Error} */ (error).message);
    const retry = el("button", { onclick: start }, "Try again");
    fill(app, el("main", "splash", el("h1", "", "The page could not be loaded"), cause, retry));
    retry.focus();
  }
}

/** @param {Session} session @param {AbortSignal} signal @returns {Tab[]} */
function tabsOf(session, signal) {
  const chat = session.chat && new ChatPage(session.chat, signal);
  const tokenSettings = session.tokens;
  /** @type {(Tab | null | undefined)[]} */
  const tabs = [
    chat && { name: "chat", title: "Chat", draw: ({ id }) => chat.show(id) },
    { name: "inbox", title: "Inbox", badge: inboxCount(signal), draw: ({ id }) => (id ? proposal(id) : inbox()) },
    { name: "audit", title: "Audit", draw: ({ id, query }) => (id === "reads" ? reads(query) : audit(query)) },
    tokenSettings && {
      name: "tokens",
      title: "Tokens",
      draw: ({ id, query }) => (id === "connect" ? connect(query) : tokens(tokenSettings.mcp_url)),
    },
  ];
  return tabs.filter((tab) => !!tab);
}

/** @param {Session} session @param {User} user @param {AbortSignal} signal */
function frame(session, user, signal) {
  const main = el("main", { tabIndex: -1 });
  const tabs = tabsOf(session, signal);
  const links = tabs.map(({ name, title, badge }) => el("a", { href: `#/${name}` }, title, badge && " ", badge));
  const show = () => {
    const route = currentRoute();
    const tab = tabs.find(({ name }) => name === route.name) ?? tabs[0];
    links.forEach((link, index) => (link.ariaCurrent = tabs[index] === tab ? "page" : null));
    document.title = `${tab.title} · ${session.title}`;
    const page = tab.draw(tab.name === route.name ? route : { ...route, id: null });
    // Putting a page back would lose its scroll positions.
    if (page.parentNode !== main) fill(main, page);
    // On a touch screen, focusing the box would cover the conversation with the keyboard.
    const box = matchMedia("(pointer: coarse)").matches ? null : main.querySelector("textarea");
    (box ?? main).focus({ preventScroll: true });
  };
  const brand = el("h1", "", el("img", { src: "/assets/icon.svg", alt: "" }), session.title);
  const name = el("span", { title: user.id }, user.name ?? user.id);
  const who = el("div", "who", name, el("button", { onclick: signOut }, "Sign out"));
  fill(app, el("header", "top", brand, el("nav", { ariaLabel: "Pages" }, ...links), who), main);
  addEventListener("hashchange", show, { signal });
  addEventListener("signed-out", start, { signal });
  useDraftsOf(user.id, session.draft_keys ?? []);
  resumeDestination();
  show();
}

async function signOut() {
  const next = await post("/api/sign-out").then(() => "/", () => "/#/sign-in/unrevoked");
  history.replaceState(null, "", next);
  start();
}

ignoreRepeats();
start();
