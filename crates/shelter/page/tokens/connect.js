// Asks whether an MCP client that signs in by OAuth may act for this person.

import { attempt, whileBusy } from "../lib/actions.js";
import { get, post } from "../lib/api.js";
import { el, errorLine, exact, facts, fill } from "../lib/dom.js";
import { LoadStatus } from "../lib/loading.js";
import { daysChoice } from "./tokens.js";

/** @typedef {{name: string | null, destination: string, is_local: boolean}} Client */

const POWERS = "It could read all that your tools give, and make proposals in your name. It can never approve.";
const WARNING = "Allow it only if you have just asked this client to connect. Anyone can give a client any name.";

/** @param {URLSearchParams} query the client's own request */
export function connect(query) {
  const request = Object.fromEntries(query);
  const place = el("div", "");
  const status = new LoadStatus("The request");
  status.load(
    () => get("/api/oauth/request", request),
    (client) => fill(place, question(client, request)),
  );
  return el("div", "sheet tokens", el("h2", "", "Connect an MCP client"), place, status.element);
}

/** @param {Client} client @param {Record<string, string>} request */
function question({ name, destination, is_local: isLocal }, request) {
  const [line, days] = [errorLine(), daysChoice()];
  /** @param {string} title @param {boolean} isAllowed */
  const button = (title, isAllowed) => {
    const element = el("button", isAllowed ? "primary" : "", title);
    const answer = async () => {
      const { redirect } = await post("/api/oauth/consent", { request, days: isAllowed ? Number(days.value) : null });
      fill(card, el("p", { role: "status" }, "Your answer is on its way to the client. You can close this page."));
      location.assign(redirect);
    };
    element.onclick = () => whileBusy(element, () => attempt(line, answer));
    return element;
  };
  const about = facts([
    ["It calls itself", name ? el("bdi", "", exact(name)) : "nothing"],
    ["Your answer goes to", el("span", "", el("code", "", destination), isLocal && ", a program on this computer")],
  ]);
  const buttons = el("div", "buttons", button("Refuse", false), button("Allow", true));
  const choice = el("div", "fields", el("label", "", "Lasts", days));
  const card = el("div", "card", about, el("p", "", POWERS), el("p", "notice", WARNING), choice, line, buttons);
  return card;
}
