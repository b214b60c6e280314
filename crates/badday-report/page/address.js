// What the reader has chosen. It is kept in the address, so a link leads to the same view, and Back to the one before.

const NO_FILTERS = { text: "", verdict: "", suite: "", category: "", cause: "" };
/** `run` is `baseline` while one of the baseline's trials is open. */
const NO_CASE = { case: "", run: "", trial: "", call: "" };
const defaultView = { ...NO_FILTERS, k: String(run.k), ...NO_CASE };
const view = { ...defaultView };
const viewKeys = /** @type {(keyof View)[]} */ (Object.keys(view));

/** @typedef {typeof defaultView} View */

/** Names the current entry of the browser's history. */
let entry = 0;
/**
 * For each entry that the reader left, how the panel stood.
 * @type {Map<number, Position>}
 */
const positions = new Map();
/** Whether the current entry was made by typing, so that the next key may change it. */
let isTyping = false;

/** @param {Partial<View>} changes */
function addressWith(changes) {
  const wanted = { ...view, ...changes };
  const changed = viewKeys.filter((key) => wanted[key] !== defaultView[key]);
  return `#${new URLSearchParams(changed.map((key) => [key, wanted[key]]))}`;
}

/** @param {"replaceState" | "pushState"} how */
function writeAddress(how) {
  try {
    history[how](entry, "", addressWith({}));
  } catch {
    // A CI system may show the page in a frame that has no address of its own.
  }
}

/**
 * Makes a step that Back undoes.
 * @param {Partial<View>} changes
 */
function addEntry(changes) {
  if (addressWith(changes) === addressWith({})) return;
  leaveEntry();
  entry = Math.random();
  Object.assign(view, changes);
  writeAddress("pushState");
}

/**
 * Makes the address of the current step more exact.
 * @param {Partial<View>} changes
 */
function amendEntry(changes) {
  Object.assign(view, changes);
  writeAddress("replaceState");
}

function leaveEntry() {
  const position = panelPosition();
  if (position) positions.set(entry, position);
  isTyping = false;
}

/** After Back, Forward, a reload, or an address that was typed. */
function readAddress() {
  leaveEntry();
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of viewKeys) view[key] = given.get(key) ?? defaultView[key];
  entry = history.state ?? Math.random();
  if (location.hash && history.state === null) writeAddress("replaceState");
}

/**
 * Opens a case, a trial or a call.
 * @param {Partial<typeof NO_CASE>} place
 */
function go(place) {
  addEntry({ ...NO_CASE, ...place });
  showPanel();
}

/**
 * A real link, so that it can be copied or opened in a new tab.
 * @param {Partial<typeof NO_CASE>} place
 * @param {...(Child | Child[])} children
 */
function link(place, ...children) {
  const made = element("a", { href: addressWith({ ...defaultView, ...place }) }, ...children);
  made.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(place);
  });
  return made;
}
