// The frame of the page, and its routes.

import { loadSession, post } from "./api.js";
import { audit } from "./audit.js";
import { Chat } from "./chat.js";
import { el, fill, poll } from "./dom.js";
import { inbox, pending, proposal } from "./inbox.js";
import { resumeDestination, signIn } from "./sign_in.js";
import { tokens } from "./tokens.js";

/** @import {Session, User} from "./api.js" */

const COUNT_MS = 10_000;

let listeners = new AbortController();

async function start() {
  listeners.abort();
  listeners = new AbortController();
  try {
    const session = await loadSession();
    document.title = session.title;
    if (session.user) frame(session, session.user, listeners.signal);
    else fill(document.body, signIn(session, start));
  } catch (error) {
    const cause = el("p", { className: "error", role: "alert" }, /** @type {Error} */ (error).message);
    fill(document.body, el("main", "splash", cause, el("button", { onclick: start }, "Try again")));
  }
}

/** @param {Session} session @param {User} user @param {AbortSignal} signal */
function frame(session, user, signal) {
  const [main, count] = [el("main", { tabIndex: -1 }), el("span", "count")];
  /** @type {[string, string, (id: string | null) => HTMLElement][]} */
  const pages = [
    ["inbox", "Inbox", (id) => (id ? proposal(id) : inbox())],
    ["audit", "Audit", audit],
  ];
  const { chat: chatSettings, tokens: tokenSettings } = session;
  const box = el("textarea", { rows: 1, ariaLabel: "Message", placeholder: "Ask, or request a change" });
  if (chatSettings) pages.unshift(["chat", "Chat", (id) => new Chat(chatSettings, id, box).element]);
  if (tokenSettings) pages.push(["tokens", "Tokens", () => tokens(tokenSettings.mcp_url)]);
  const links = pages.map(([name, title]) => el("a", { href: `#/${name}` }, title, name === "inbox" && " ", name === "inbox" && count));
  const route = () => {
    const [, name, id] = location.hash.split("/");
    const at = Math.max(pages.findIndex((page) => page[0] === name), 0);
    links.forEach((link, index) => (link.ariaCurrent = index === at ? "page" : null));
    document.title = `${pages[at]?.[1]} · ${session.title}`;
    fill(main, pages[at]?.[2](pages[at][0] === name && id ? id : null));
    (main.querySelector("textarea") ?? main).focus({ preventScroll: true });
  };
  const recount = async () => {
    const waiting = (await pending().catch(() => [])).filter((card) => card.may_approve).length;
    count.textContent = waiting ? `${waiting}` : "";
  };
  const signOut = async () => {
    const next = await post("/api/sign-out").then(() => "/", () => "/#/sign-in/unrevoked");
    history.replaceState(null, "", next);
    start();
  };
  const brand = el("h1", "", el("img", { src: "/assets/icon.svg", alt: "" }), session.title);
  const who = el("div", "who", el("span", { title: user.id }, user.name ?? user.id), el("button", { onclick: signOut }, "Sign out"));
  fill(document.body, el("header", "top", brand, el("nav", "", ...links), who), main);
  addEventListener("hashchange", route, { signal });
  addEventListener("answered", recount, { signal });
  addEventListener("signed-out", start, { signal });
  resumeDestination();
  route();
  recount();
  poll(main, COUNT_MS, recount);
}

start();
