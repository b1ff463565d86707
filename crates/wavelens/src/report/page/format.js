// Numbers and names as text, and the few sums that drawing needs.

const INTEGER = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const FIGURES = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const TIME_UNITS = [
  { name: "s", ns: 1e9 },
  { name: "ms", ns: 1e6 },
  { name: "µs", ns: 1e3 },
  { name: "ns", ns: 1 },
];

/** What is not known is a dash, never 0. */
export const known = (spell) => (value) => (Number.isFinite(value) ? spell(value) : "–");
export const int = known(INTEGER.format);
export const real = known((value) => (Math.abs(value) >= 100 ? INTEGER : FIGURES).format(value));
/** For a share from 0 to 1. */
export const percent = known((share) => `${(100 * share).toFixed(1)}%`);
/** For a number that is a percentage already. */
export const percentage = known((value) => percent(value / 100));
export const hex = (address) => `0x${address.toString(16)}`;
export const counted = (count, noun) => `${int(count)} ${noun}${count === 1 ? "" : "s"}`;
export const signed = (spell) => known((value) => (value > 0 ? "+" : value < 0 ? "−" : "") + spell(Math.abs(value)));
export const timeUnit = (ns) => TIME_UNITS.find((unit) => Math.abs(ns) >= unit.ns) ?? TIME_UNITS.at(-1);
export const duration = known((ns) => `${real(ns / timeUnit(ns).ns)} ${timeUnit(ns).name}`);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const baseName = (path) => path.split(/[/\\]/).pop();
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
export const greatest = (items, of) => items.reduce((most, item) => Math.max(most, of(item) ?? 0), 0);
export const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

/** How many of the indices below `length` satisfy `isBefore`, which holds up to some index and not after. */
export function partition(length, isBefore) {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One of the library's diagnostics as a sentence. */
export function noteText({ message, detail, advice }) {
  const finding = detail ? `${message}: ${detail}` : message;
  return sentence(advice ? `${finding}; ${advice}.` : `${finding}.`);
}
