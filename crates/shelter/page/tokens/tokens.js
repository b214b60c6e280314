// Tokens for other MCP clients: the form that makes one, above the list.

import { attempt, whileBusy } from "../lib/actions.js";
import { RequestError, post } from "../lib/api.js";
import { announce, el, errorLine, facts, fill } from "../lib/dom.js";
import { TokenList } from "./list.js";

const ABOUT = "With a token, another MCP client can read and propose as you. It can never approve.";
const DAYS = [1, 7, 30, 90];
const USUAL_DAYS = 30;

/** @param {string | null} mcpUrl */
export function tokens(mcpUrl) {
  const place = el("div", "stack");
  const list = new TokenList((id) => place.querySelector(`#secret-${id}`)?.remove());
  const line = errorLine();
  const form = tokenForm(line, list, (made) => {
    const card = shownOnce(made, mcpUrl);
    // Above any earlier one, which may not have been copied yet.
    place.prepend(card);
    card.focus();
  });
  return el("div", "sheet tokens", el("h2", "", "Tokens"), el("p", "quiet", ABOUT), form, line, place, list.element);
}

/**
 * @typedef {{id: string, token: string, label: string}} MadeToken
 * @param {Element} line @param {TokenList} list @param {(made: MadeToken) => void} onMade
 */
function tokenForm(line, list, onMade) {
  const name = el("input", { required: true, maxLength: 60, placeholder: "My editor", autocomplete: "off" });
  const days = daysChoice();
  const button = el("button", "primary", "Make a token");
  const form = el("form", "fields", el("label", "", "Name", name), el("label", "", "Lasts", days), button);
  // It stays until a reply has come, so to send the form again gives the token whose reply was lost.
  let requestId = crypto.randomUUID();
  const make = async () => {
    const label = name.value.trim();
    try {
      const made = await post("/api/tokens", { label, days: Number(days.value), request_id: requestId });
      requestId = crypto.randomUUID();
      form.reset();
      onMade({ ...made, label });
    } catch (error) {
      if (error instanceof RequestError && error.code === "ended") requestId = crypto.randomUUID();
      throw error;
    } finally {
      list.refresh();
    }
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    whileBusy(button, () => attempt(line, make));
  };
  return form;
}

export function daysChoice() {
  return el("select", "", ...DAYS.map(daysOption));
}

/** @param {number} days */
function daysOption(days) {
  const text = days === 1 ? "1 day" : `${days} days`;
  return el("option", { value: `${days}`, defaultSelected: days === USUAL_DAYS }, text);
}

/** @param {MadeToken} made @param {string | null} mcpUrl */
function shownOnce({ id, token, label }, mcpUrl) {
  const secret = el("span", "secret", token);
  const line = errorLine();
  const copy = el("button", "", "Copy the token");
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(token);
      fill(line);
      fill(copy, "Copied");
      announce("Copied");
    } catch {
      getSelection()?.selectAllChildren(secret);
      fill(copy, "Copy the token");
      fill(line, "The browser did not let the page copy it. It is selected now, so copy it yourself.");
    }
  };
  const settings = facts([
    ["Name", label],
    ["URL", mcpUrl && el("code", "", mcpUrl)],
    ["Header", el("code", "", "Authorization: Bearer ", secret)],
  ]);
  const title = "Copy it now. It is not shown again.";
  const card = { id: `secret-${id}`, className: "card", tabIndex: -1, role: "group", ariaLabel: title };
  return el("div", card, el("h3", "", title), settings, line, el("div", "buttons", copy));
}
