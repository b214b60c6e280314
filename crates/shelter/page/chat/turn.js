// One message, its answer, and what the record says that it changed.

import { CardView } from "../approvals/card.js";
import { steadily } from "../approvals/steady.js";
import { announce, el, fill } from "../lib/dom.js";
import { copyButton } from "./copy.js";
import { MarkupView } from "./markup.js";

/**
 * @import {Card} from "../approvals/types.js"
 * @import {Notice} from "../lib/api.js"
 * @import {End, Patch, Turn, TurnState, TurnStatus} from "./types.js"
 */

const UNSAVED = "This answer could not be saved, so its end may be gone after a reload.";

export class TurnView {
  attempt = 0;
  /** The id of its message, once the record has given it. @type {string | null} */
  message = null;
  isRunning = false;
  /** As the record gave it. Null if a stream has ended since. @type {TurnState | null} */
  #state = null;
  #isUnsaved = false;
  #isLast = false;
  #mayRetry = false;
  #text = "";
  /** @type {Map<string, CardView>} */
  #cards = new Map();
  #markup = new MarkupView();
  #working = el("p", "working");
  #notice = el("div", "stack");
  #copy = copyButton("Copy answer", () => this.#text);
  #retry = el("button", { type: "button" }, "Retry");
  #proposals = el("div", "stack");
  #record = el("p", { className: "record", role: "status" });

  /** @param {number} position @param {string} question @param {() => void} onRetry */
  constructor(position, question, onRetry) {
    this.position = position;
    this.#retry.onclick = onRetry;
    const actions = el("div", "actions", this.#retry, this.#copy);
    this.element = el(
      "div",
      { className: "turn", tabIndex: -1 },
      el("h3", "unseen", "You asked"),
      el("p", { className: "question", dir: "auto" }, question),
      el("h3", "unseen", "The assistant answered"),
      el("div", "answer", this.#markup.element, this.#working, this.#notice, actions),
      this.#proposals,
      this.#record,
    );
  }

  /** @param {boolean} isLast */
  set isLast(isLast) {
    this.#isLast = isLast;
    this.#drawButtons();
  }

  /** Whether the record has more than is shown. @param {TurnStatus} status */
  isBehind({ attempt, state }) {
    if (attempt !== this.attempt) return true;
    return this.#isUnsaved ? state === "saved" : state !== this.#state;
  }

  /** @param {Turn} turn */
  show({ message, attempt, state, answer, markup, proposals }) {
    this.message = message;
    if (answer) {
      this.attempt = attempt;
      this.#state = state;
      this.#isUnsaved = false;
      this.#text = answer.parts.flatMap((part) => (part.kind === "text" ? [part.text.trim()] : [])).join("\n\n").trim();
      this.#markup.apply({ keep: 0, add: markup });
      this.#finish(answer.notice);
    } else {
      this.begin(attempt);
    }
    this.showCards(proposals);
  }

  /** @param {number} attempt */
  begin(attempt) {
    if (attempt !== this.attempt) this.#markup.apply({ keep: 0, add: [] });
    this.attempt = attempt;
    this.isRunning = true;
    this.#state = "running";
    this.#isUnsaved = false;
    this.#mayRetry = false;
    this.#text = "";
    this.#working.textContent = "Working";
    fill(this.#notice);
    this.#drawButtons();
    this.#drawRecord();
  }

  /** @param {Patch} patch */
  add(patch) {
    this.#markup.apply(patch);
  }

  /** @param {End} end */
  end({ notice, is_saved: isSaved }) {
    this.#state = null;
    this.#isUnsaved = !isSaved;
    this.#finish(isSaved ? notice : { code: "unsaved", message: `${notice?.message ?? ""} ${UNSAVED}`.trim() });
  }

  lostConnection() {
    if (this.isRunning) this.#working.textContent = "Reconnecting";
  }

  /** @param {Card[]} cards */
  showCards(cards) {
    for (const card of cards.filter(({ nonce }) => !this.#cards.has(nonce))) {
      // A card keeps itself up to date. After "Ask again" it gives the new proposal.
      const view = new CardView(card, (changed) => this.showCards([changed]));
      this.#cards.set(card.nonce, view);
      steadily(() => this.#proposals.append(view.element));
    }
    this.#drawRecord();
  }

  /** A screen reader hears of an answer once, as it ends. @param {Notice | null} notice */
  #finish(notice) {
    if (this.#notice.textContent !== (notice?.message ?? "")) {
      const role = this.isRunning ? "alert" : null;
      fill(this.#notice, notice && el("p", { className: "notice", role }, notice.message));
    }
    if (this.isRunning && !notice) announce("The answer is complete.");
    this.isRunning = false;
    // The same words would be blocked again.
    this.#mayRetry = !!notice && notice.code !== "input_blocked";
    this.#working.textContent = "";
    this.#drawButtons();
  }

  #drawButtons() {
    this.#show(this.#retry, this.#mayRetry && this.#isLast);
    this.#show(this.#copy, this.#text !== "");
  }

  /** @param {HTMLElement} button @param {boolean} isShown */
  #show(button, isShown) {
    if (!isShown && document.activeElement === button) this.element.focus({ preventScroll: true });
    button.hidden = !isShown;
  }

  /** Only once the record was read after the answer's end, since until then a proposal may be missing. */
  #drawRecord() {
    const statuses = [...this.#cards.values()].map((view) => view.card.status);
    const applied = statuses.filter((status) => status === "applied").length;
    const done = ["nothing was applied", "1 change was applied"][applied] ?? `${applied} changes were applied`;
    const open = statuses.filter((status) => status === "applying" || status === "unknown").length;
    const soFar = open > 0 || statuses.includes("pending") ? " so far" : "";
    const known = open > 0 && applied === 0 ? "no change is known to be applied" : done;
    const doubt = ["", " The outcome of 1 change is not known."][open] ?? ` The outcomes of ${open} changes are not known.`;
    const sentence = `From the record: ${known} for this message${soFar}.${doubt}`;
    const text = this.isRunning || (this.#state === null && !this.#isUnsaved) ? "" : sentence;
    if (this.#record.textContent !== text) this.#record.textContent = text;
  }
}
