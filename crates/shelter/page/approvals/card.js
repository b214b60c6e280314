// The approval card. All of it comes from the database, and the model's words are marked as its own.

import { RequestError, post } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { AnswerForm } from "./answer_form.js";
import { details, heading } from "./details.js";
import { isUnended, outcome, shownStatus } from "./outcome.js";
import { holdHeight, steadily } from "./steady.js";
import { refreshAll, watch } from "./watch.js";

/**
 * @import {Child} from "../lib/dom.js"
 * @import {Verb} from "./answer_form.js"
 * @import {Card} from "./types.js"
 */

export class CardView {
  element = el("article", { className: "card", tabIndex: -1, ariaLabel: "Proposed change" });
  updatedAt = performance.now();
  #heading = el("div", "stack");
  #details = el("div", "stack");
  #outcome = el("div", { className: "outcome", role: "status" });
  #isLost = false;
  #form;
  #onChange;

  /**
   * @param {Card} card
   * @param {(card: Card) => void} [onChange] gets this card when it has changed, and the new one after "Ask again"
   * @param {{isBrief?: boolean}} [options] a brief card folds its details away
   */
  constructor(card, onChange, { isBrief = false } = {}) {
    this.card = card;
    this.#onChange = onChange;
    this.#form = new AnswerForm(card, (verb, note) => this.#answer(verb, note));
    const body = isBrief ? el("details", "", el("summary", "", "Details"), this.#details) : this.#details;
    fill(this.element, this.#heading, body, el("footer", "", this.#outcome, this.#form.element));
    this.element.dataset.proposal = card.nonce;
    this.#draw();
    watch(this);
  }

  /** Whether the record may still change. */
  get isOpen() {
    return !this.#isLost && (isUnended(this.card) || this.card.delivery?.delivered_at === null);
  }

  /** @param {Card} card */
  update(card) {
    this.updatedAt = performance.now();
    const isOvertaken =
      stage(card) < stage(this.card) || (this.card.replaced_by && !card.replaced_by);
    if (isOvertaken || (!this.#isLost && JSON.stringify(card) === JSON.stringify(this.card))) return;
    this.card = card;
    this.#isLost = false;
    this.#change(() => {
      this.#draw();
      this.#onChange?.(card);
    });
  }

  /** For one that the user may no longer see. */
  lose() {
    this.#isLost = true;
    this.#change(() => {
      this.#form.show({ ...this.card, is_own: false, is_approver: false, may_approve: false, may_ask_again: false, may_settle: false });
      fill(this.#outcome, el("p", "", "This proposal is no longer yours to see."));
    });
  }

  /** @param {() => void} redraw */
  #change(redraw) {
    const focused = this.element.contains(document.activeElement) ? document.activeElement : null;
    steadily(() => {
      holdHeight(this.element);
      redraw();
    });
    if (focused && (!focused.isConnected || focused.closest("[hidden]"))) this.element.focus({ preventScroll: true });
  }

  #draw() {
    this.element.dataset.status = shownStatus(this.card);
    refill(this.#heading, heading(this.card));
    refill(this.#details, details(this.card));
    refill(this.#outcome, outcome(this.card));
    this.#form.show(this.card);
  }

  /** Throws what the form should say. @param {Verb} verb @param {string} note */
  async #answer(verb, note) {
    const [path, body] = {
      approve: ["approve", { digest: this.card.digest, note }],
      reject: ["reject", { reason: note }],
      withdraw: ["withdraw", { reason: note }],
      "ask-again": ["ask-again", {}],
      "settle-applied": ["settle", { happened: true, note }],
      "settle-failed": ["settle", { happened: false, note }],
    }[verb];
    /** @type {Card} */
    let answered;
    try {
      answered = await post(`/api/proposals/${this.card.nonce}/${path}`, body);
    } catch (error) {
      await refreshAll([this]).catch(() => {});
      if (this.#explains(error)) return;
      throw error;
    } finally {
      dispatchEvent(new Event("answered"));
    }
    if (verb === "ask-again") await this.#showSuccessor(answered);
    else this.update(answered);
  }

  /** Whether the card itself now says why the request failed. @param {unknown} error */
  #explains(error) {
    return error instanceof RequestError && (error.message === this.card.detail || (this.card.status === "refused" && this.card.raised !== null));
  }

  /** @param {Card} successor */
  async #showSuccessor(successor) {
    await refreshAll([this]).catch(() => {});
    steadily(() => this.#onChange?.(successor));
    const shown = document.querySelector(`.card[data-proposal="${successor.nonce}"]`);
    if (shown instanceof HTMLElement) shown.focus();
  }
}

/** A proposal only ever moves on, so a reply with an earlier stage is a late one. @param {Card} card */
function stage(card) {
  return isUnended(card) ? ["pending", "applying", "unknown"].indexOf(card.status) : 3;
}

/**
 * What is the same stays, so that it keeps the selection and is not spoken again.
 * @param {Element} element @param {Child[]} children
 */
function refill(element, children) {
  const fresh = element.cloneNode();
  fill(/** @type {Element} */ (fresh), ...children);
  if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
}
