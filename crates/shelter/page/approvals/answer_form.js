// The note and the buttons of a card. Its elements are never made again, so an update loses no text and no focus.

import { Draft, discardDraft } from "../chat/drafts.js";
import { el, errorLine } from "../lib/dom.js";
import { isUnended } from "./outcome.js";
import { holdHeight, isAimed, settle, steadily } from "./steady.js";

/**
 * @import {Card} from "./types.js"
 * @typedef {"approve" | "reject" | "withdraw" | "ask-again" | "settle-applied" | "settle-failed"} Verb
 */

const NOT_AIMED = "The page moved just before your click, so nothing was approved. Check this card, and click again.";

export class AnswerForm {
  #box = el("textarea", { rows: 1, dir: "auto" });
  #caption = el("span", "");
  #note = el("label", "note", this.#caption, this.#box);
  #line = errorLine();
  #askAgain = el("button", { className: "primary", onclick: () => this.#send("ask-again") }, "Ask again");
  #withdraw = el("button", { onclick: () => this.#send("withdraw") }, "Withdraw");
  #reject = el("button", { onclick: () => this.#sendWithReason("reject") }, "Reject");
  #settlements = [
    el("button", { onclick: () => this.#sendWithReason("settle-failed") }, "It did not happen"),
    el("button", { onclick: () => this.#sendWithReason("settle-applied") }, "It happened"),
  ];
  #approve = el("button", { className: "primary approve", onclick: (click) => this.#sendApproval(click) }, "Approve");
  #buttons = el("div", "buttons", this.#withdraw, this.#reject, this.#askAgain, this.#approve, ...this.#settlements);
  element = el("div", "answer-form", this.#note, this.#buttons, this.#line);
  #card;
  #act;
  #draft;
  #isBusy = false;

  /** @param {Card} card @param {(verb: Verb, note: string) => Promise<void>} act */
  constructor(card, act) {
    this.#card = card;
    this.#act = act;
    if (isUnended(card)) this.#draft = new Draft(this.#box, card.nonce);
    else discardDraft(card.nonce);
    if (card.may_approve) settle(this.#approve);
    this.#box.addEventListener("input", () => {
      if (this.#box.ariaInvalid) this.#say("");
    });
    this.show(card);
  }

  /** @param {Card} card */
  show(card) {
    const isPending = card.status === "pending";
    if (card.status !== this.#card.status) this.#line.textContent = "";
    this.#card = card;
    this.#approve.hidden = !card.may_approve;
    this.#reject.hidden = !isPending || !card.is_approver || card.is_own;
    this.#withdraw.hidden = !isPending || !card.is_own;
    this.#askAgain.hidden = !card.may_ask_again;
    for (const button of this.#settlements) button.hidden = !card.may_settle;
    this.#buttons.hidden = !this.#buttons.querySelector(":not([hidden])");
    const takesNote = card.may_approve || card.may_settle || !this.#reject.hidden;
    const isUnsent = this.#box.value.trim() !== "" && this.#box.value.trim() !== card.note;
    this.#note.hidden = !takesNote && !isUnsent;
    this.#box.readOnly = !isPending && !card.may_settle;
    this.#caption.textContent = noteCaption(card);
  }

  /** @param {MouseEvent} click */
  #sendApproval(click) {
    if (isAimed(this.#approve, click)) this.#send("approve");
    else if (!this.#isBusy) this.#say(NOT_AIMED);
  }

  /** @param {Verb} verb */
  #sendWithReason(verb) {
    if (this.#box.value.trim()) return this.#send(verb);
    this.#say(verb === "reject" ? "Give a reason for rejecting it." : "Say how you found out.");
    this.#box.ariaInvalid = "true";
    this.#box.focus();
  }

  /** @param {Verb} verb */
  async #send(verb) {
    if (this.#isBusy) return;
    const note = this.#box.value;
    this.#setBusy(true);
    try {
      await this.#act(verb, note);
      if (verb !== "ask-again") this.#draft?.remove(note);
      this.#say("");
      this.show(this.#card);
    } catch (error) {
      this.#say(/** @type {Error} */ (error).message);
    }
    this.#setBusy(false);
  }

  /** The buttons are not `disabled`, because that would drop the focus. @param {boolean} isBusy */
  #setBusy(isBusy) {
    this.#isBusy = isBusy;
    this.#buttons.ariaBusy = `${isBusy}`;
  }

  /** @param {string} problem */
  #say(problem) {
    steadily(() => {
      holdHeight(/** @type {HTMLElement} */ (this.element.closest(".card")));
      this.#box.ariaInvalid = null;
      this.#line.textContent = problem;
    });
  }
}

/** @param {Card} card */
function noteCaption(card) {
  if (card.may_settle) return "How you found out";
  if (card.status !== "pending") return "Your note, which was not sent";
  if (card.is_own) return "Note (optional)";
  return card.may_approve ? "Note (optional to approve, needed to reject)" : "Reason for rejecting";
}
