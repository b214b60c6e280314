// The proposals that a person made or may approve.

import { get } from "../lib/api.js";
import { announce, el } from "../lib/dom.js";
import { LoadStatus, pagedList, poll } from "../lib/loading.js";
import { CardView } from "./card.js";
import { isUnended } from "./outcome.js";
import { steadily } from "./steady.js";
import { REFRESH_MS, refreshAll } from "./watch.js";

/**
 * @import {Page} from "../lib/api.js"
 * @import {Card} from "./types.js"
 */

/** A list of cards that were pending when they came. New ones go last and answered ones stay, so that little moves. */
class Group {
  /** @type {CardView[]} */
  views = [];
  #count = el("span", "tally");
  #list = el("div", "stack");
  #empty;
  #isCounted;

  /**
   * @param {string} title @param {(card: Card) => boolean} isCounted
   * @param {string} [empty] said while it has no cards. Without this, it is hidden then
   */
  constructor(title, isCounted, empty) {
    this.#isCounted = isCounted;
    this.#empty = empty ? el("p", "empty", empty) : null;
    const heading = el("h2", "", title, " ", this.#count);
    const properties = { className: "group", ariaLabel: title, hidden: true };
    this.element = el("section", properties, heading, this.#empty, this.#list);
  }

  /** @param {CardView} view */
  add(view) {
    this.views.push(view);
    this.#list.append(view.element);
  }

  recount() {
    this.#count.textContent = `${this.views.filter((view) => view.isOpen && this.#isCounted(view.card)).length}`;
    this.element.hidden = this.views.length === 0 && !this.#empty;
    if (this.#empty) this.#empty.hidden = this.views.length > 0;
  }
}

class Inbox {
  /** @type {Map<string, CardView>} */
  #views = new Map();
  #forMe = new Group("Waiting for you", isForMe, "Nothing is waiting for your answer.");
  #own = new Group("Your requests", isUnended);
  #others = new Group("Not for you to approve", isUnended);
  #groups = [this.#forMe, this.#own, this.#others];
  #status = new LoadStatus("The inbox");
  #earlier = el("section", { className: "group", ariaLabel: "Earlier", hidden: true }, el("h2", "", "Earlier"));
  element = el("div", "sheet inbox", el("h2", "", "Inbox"), ...this.#groups.map((it) => it.element), this.#earlier);

  constructor() {
    this.element.append(this.#status.element);
    const show = (/** @type {Card[]} */ cards) => this.#showPending(cards);
    this.#status.load(allPending, show);
    poll(this.element, REFRESH_MS, () => this.#status.refresh(allPending, show));
  }

  /** @param {Card[]} cards newest first */
  #showPending(cards) {
    const isFirst = this.#earlier.hidden;
    const arrived = cards.filter((card) => isForMe(card) && !this.#views.has(card.nonce)).length;
    steadily(() => {
      for (const card of cards.toReversed()) this.#place(card).update(card);
      this.#recount();
    });
    if (isFirst) this.#showEarlier();
    else if (arrived) announce(`${arrived === 1 ? "A new proposal waits" : "New proposals wait"} for you.`);
    const listed = new Set(cards.map((card) => card.nonce));
    const ended = [...this.#views.values()].filter((view) => view.isOpen && !listed.has(view.card.nonce));
    // If this fails, those cards are asked for again in a moment.
    refreshAll(ended).catch(() => {});
    dispatchEvent(new CustomEvent("waiting", { detail: cards.filter(isForMe).length }));
  }

  #showEarlier() {
    const list = pagedList(
      "Earlier proposals",
      (before) => get("/api/proposals", { ended: "true", before }),
      (/** @type {Card} */ card) => !this.#views.has(card.nonce) && this.#view(card, true).element,
      "There are no earlier proposals.",
    );
    this.#earlier.append(list);
    this.#earlier.hidden = false;
  }

  /** Gives its view, which is added to its group if it is new. @param {Card} card */
  #place(card) {
    const known = this.#views.get(card.nonce);
    if (known) return known;
    const view = this.#view(card, false);
    const group = isForMe(card) ? this.#forMe : card.is_own ? this.#own : this.#others;
    group.add(view);
    return view;
  }

  /** @param {Card} card @param {boolean} isBrief */
  #view(card, isBrief) {
    const onChange = (/** @type {Card} */ changed) => {
      this.#place(changed);
      this.#recount();
    };
    const view = new CardView(card, onChange, { isBrief });
    this.#views.set(card.nonce, view);
    return view;
  }

  #recount() {
    for (const group of this.#groups) group.recount();
  }
}

export function inbox() {
  return new Inbox().element;
}

/** @param {Card} card */
function isForMe(card) {
  return card.may_approve || card.may_settle;
}

/** Newest first. */
async function allPending() {
  const cards = [];
  let before = null;
  do {
    /** @type {Page<Card>} */
    const page = await get("/api/proposals", { before });
    cards.push(...page.items);
    before = page.next;
  } while (before !== null);
  return cards;
}
