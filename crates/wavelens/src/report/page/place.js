// The one selection, which all views share. It is kept in the address, as in `#analysis?dispatch=1&at=1:0x215c`.

import { h } from "./dom.js";

/** What loses its meaning when a part of the selection changes. */
const DEPENDENTS = {
  dispatch: ["at", "line", "engine", "from", "to", "pair"],
  kernel: ["pair"],
  at: ["line"],
  engine: ["from", "to"],
};
/** Changing the address costs a frame, and browsers limit how often. So a run of changes is written when it pauses. */
const PAUSE_MS = 120;

const placeListeners = [];
let lastAdjustment = -Infinity;
let pendingWrite = null;

/** Each part is a string, or is missing. */
export let place = readAddress();

function readAddress() {
  const [tab, query] = location.hash.slice(1).split("?");
  return { dispatch: "0", ...Object.fromEntries(new URLSearchParams(query)), tab };
}

function addressOf({ tab, ...parts }) {
  if (parts.dispatch === "0") delete parts.dispatch;
  const query = new URLSearchParams(parts).toString().replaceAll("%3A", ":");
  return query ? `#${tab}?${query}` : `#${tab}`;
}

/** The selection with these parts changed. One that is null goes. */
function placeWith(changes) {
  const next = { ...place };
  for (const [part, dependents] of Object.entries(DEPENDENTS)) {
    if (!(part in changes) || String(changes[part] ?? "") === (place[part] ?? "")) continue;
    for (const dependent of dependents) delete next[dependent];
  }
  for (const [part, value] of Object.entries(changes)) {
    if (value === null) delete next[part];
    else next[part] = String(value);
  }
  return next;
}

function writeAddress() {
  clearTimeout(pendingWrite);
  pendingWrite = null;
  history.replaceState(null, "", addressOf(place));
}

function announce() {
  for (const listener of placeListeners) listener();
}

/** Changes the selection, as a step that Back undoes. */
export function go(changes) {
  const next = placeWith(changes);
  if (addressOf(next) !== addressOf(place)) {
    if (pendingWrite) writeAddress();
    history.pushState(null, "", addressOf(next));
  }
  place = next;
  announce();
}

/** Changes it without such a step, for what changes all the time, as a zoom does. */
export function adjust(changes) {
  place = placeWith(changes);
  clearTimeout(pendingWrite);
  if (performance.now() - lastAdjustment > PAUSE_MS) writeAddress();
  else pendingWrite = setTimeout(writeAddress, PAUSE_MS);
  lastAdjustment = performance.now();
  announce();
}

export function onPlace(listener) {
  placeListeners.push(listener);
}

addEventListener("popstate", () => {
  clearTimeout(pendingWrite);
  pendingWrite = null;
  place = readAddress();
  announce();
});

/** Makes an anchor lead to the selection that `changes()` gives. */
export function leadTo(anchor, changes) {
  const point = () => anchor.setAttribute("href", addressOf(placeWith(changes())));
  point();
  // For a new tab or a copy of the link, which must have the selection of that moment.
  anchor.addEventListener("pointerdown", point);
  anchor.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    go(changes());
  });
  return anchor;
}

export const link = (changes, ...content) => leadTo(h("a", content), () => changes);

/** A function that calls `action(key)` when `keyOf()` gives something new. */
export function whenChanged(keyOf, action) {
  let last = Symbol("nothing yet");
  return () => {
    const key = keyOf();
    if (key !== last) action((last = key));
  };
}
