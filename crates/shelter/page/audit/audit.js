// The audit trail: the rows that a person may see and the filter in the address finds.

import { marksLegend } from "../approvals/marks.js";
import { RequestError, get } from "../lib/api.js";
import { announce, el, errorLine, fill } from "../lib/dom.js";
import { pagedList } from "../lib/loading.js";
import { changed } from "./address.js";
import { exportButtons } from "./export.js";
import { FilterForm } from "./filter.js";
import { auditRow } from "./row.js";
import { rowCount } from "./words.js";

/** @import {AuditPage} from "./types.js" */

const ABOUT = "What was proposed, and what became of it.";
const AS_AUDITOR = "As an auditor, you see every row.";
const AS_USER = "You see your own requests and those that you may approve.";

/** @param {URLSearchParams} filter */
export function audit(filter) {
  const about = el("p", "quiet", ABOUT);
  const reads = el("a", { href: "#/audit/reads" }, "What was read");
  const place = el("div", "");
  // An export goes on while the filter changes, so its failure is shown outside the results.
  const line = errorLine();
  /** @param {AuditPage} page */
  const onLoaded = (page) => {
    about.textContent = `${ABOUT} ${page.is_auditor ? AS_AUDITOR : AS_USER}`;
    form.learnFrom(page);
  };
  const show = (/** @type {URLSearchParams} */ chosen) => fill(place, results(chosen, line, onLoaded));
  const form = new FilterForm(filter, show);
  show(filter);
  return el("div", "sheet trail", el("h2", "", "Audit trail"), about, reads, form.element, line, place);
}

/**
 * Each filter gets new elements, so the rows of another never pass for its own.
 * @param {URLSearchParams} filter @param {Element} line @param {(page: AuditPage) => void} onLoaded
 */
function results(filter, line, onLoaded) {
  const element = el("div", "stack");
  const toolbar = el("div", { className: "toolbar", hidden: true });
  /** @param {AuditPage} page */
  const showCount = (page) => {
    const count = rowCount(page.count);
    const progress = el("span", "quiet");
    const buttons = el("div", "buttons", ...exportButtons(filter, line, progress));
    fill(toolbar, el("strong", "", count), marksLegend(), progress, buttons);
    toolbar.hidden = page.count === 0;
    announce(count);
    onLoaded(page);
  };
  /** @param {string | null} before @returns {Promise<AuditPage>} */
  const fetchPage = async (before) => {
    try {
      const page = await get(`/api/audit?${changed(filter, { before: before ?? "" })}`);
      if (!before && element.isConnected) showCount(page);
      return page;
    } catch (error) {
      // To try again would not help.
      if (error instanceof RequestError && error.code === "bad_request") {
        fill(element, el("p", { className: "failure error", role: "alert" }, error.message));
      }
      throw error;
    }
  };
  const empty = filter.size ? "No rows match these filters." : "Nothing has been proposed yet.";
  fill(element, toolbar, pagedList("The audit trail", fetchPage, (row) => auditRow(row, filter), empty));
  return element;
}
