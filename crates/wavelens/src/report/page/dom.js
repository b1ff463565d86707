// Elements and numbers. Text from the run only ever becomes text nodes, never markup.

/** `h("div.a.b", {title}, children...)`. The properties may be left out, and children that are null or false are. */
function h(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  if (rest[0]?.constructor === Object) {
    const { style, ...properties } = rest.shift();
    Object.assign(element, properties);
    Object.assign(element.style, style);
  }
  return fill(element, rest);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const INTEGER = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const FIGURES = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const known = (spell) => (value) => (Number.isFinite(value) ? spell(value) : "–");
const int = known(INTEGER.format);
const real = known((value) => (Math.abs(value) >= 100 ? INTEGER : FIGURES).format(value));
const percent = known((share) => `${(100 * share).toFixed(1)}%`);
const hex = (address) => `0x${address.toString(16)}`;
const counted = (count, noun) => `${int(count)} ${noun}${count === 1 ? "" : "s"}`;
const signed = (spell) => known((value) => (value > 0 ? "+" : value < 0 ? "−" : "") + spell(Math.abs(value)));
const duration = known((ns) => {
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, size]) => Math.abs(ns) >= size) ?? ["ns", 1];
  return `${real(ns / size)} ${unit}`;
});
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const baseName = (path) => path.split(/[/\\]/).pop();
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const greatest = (items, of) => items.reduce((most, item) => Math.max(most, of(item) ?? 0), 0);
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

/** How many of the indices below `length` satisfy `isBefore`, which holds up to some index and not after. */
function partition(length, isBefore) {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

const color = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const swatch = (name) => h("span.swatch", { style: { background: `var(--${name})` } });

/** `parts` are `[share of the width, colour, title]`. */
function bar(...parts) {
  const part = ([share, name, title = ""]) =>
    share > 0 && h("span", { title, style: { width: `${100 * Math.min(share, 1)}%`, background: `var(--${name})` } });
  return h("span.bar", parts.map(part));
}

const toolbar = (title, ...rest) => h(".toolbar", h("h2", title), rest);

function chooser(label, names, chosen, onChange) {
  const options = names.map((name, index) => h("option", { selected: index === chosen }, name));
  return h("select", { ariaLabel: label, onchange: (event) => onChange(event.target.selectedIndex) }, options);
}

/** Shows `text` beside the pointer, or nothing if there is none. */
function tip(event, text) {
  const element = document.getElementById("tip");
  element.hidden = !text;
  if (!text) return;
  element.textContent = text;
  element.style.left = `${Math.min(event.clientX + 14, innerWidth - element.offsetWidth - 6)}px`;
  const below = event.clientY + 18;
  element.style.top = `${below + element.offsetHeight > innerHeight ? below - 30 - element.offsetHeight : below}px`;
}

/** Calls `draw(context, width, height)` whenever the canvas changes size. Returns what asks for a redraw. */
function painter(canvas, draw) {
  let asked = false;
  const paint = () => {
    asked = false;
    const { clientWidth: width, clientHeight: height } = canvas;
    if (!width || !height) return;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11px ${color("mono")}`;
    context.textBaseline = "middle";
    draw(context, width, height);
  };
  const ask = () => {
    if (!asked) requestAnimationFrame(paint);
    asked = true;
  };
  new ResizeObserver(ask).observe(canvas);
  return ask;
}

/** Calls `move` with the pointer's events from a press on `element` to its release, and then `release`. */
function onDrag(element, start) {
  element.onpointerdown = (press) => {
    if (press.button !== 0) return;
    const { move, release } = start(press);
    const drag = new AbortController();
    element.setPointerCapture(press.pointerId);
    element.addEventListener("pointermove", move, { signal: drag.signal });
    element.addEventListener("pointerup", (event) => release?.(event), { signal: drag.signal });
    element.addEventListener("lostpointercapture", () => drag.abort(), { signal: drag.signal });
  };
}

/** The JSON that the command compressed. */
async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
