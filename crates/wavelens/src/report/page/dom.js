// Elements and their events. Text from the run only ever becomes text nodes, never markup.

/**
 * `h("div.a.b", {title}, children...)`. The properties may be left out, and children that are null or false are.
 * `onclick` and its like add listeners, whose results cancel nothing. `about` is shown on hover and on focus.
 */
export function h(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name === "about") element.dataset.about = value;
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element[name] = value;
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** An element of SVG. */
export function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

export const swatch = (colour) => h("span.swatch", { style: { background: `var(--${colour})` } });

/** Each part has its `share` of the width, a `colour`, and perhaps words `about` it. */
export function bar(parts) {
  const element = h("span.bar");
  for (const { share, colour, about = "" } of parts.filter((part) => part.share > 0)) {
    const style = { width: `${100 * Math.min(share, 1)}%`, background: `var(--${colour})` };
    element.append(h("span", { about, style }));
  }
  return element;
}

export const toolbar = (title, ...rest) => h(".toolbar", h("h2", title), rest);
export const button = (text, about, onclick) => h("button", { about, onclick }, text);

/** What scrolls by itself, and so must be within the keyboard's reach. */
export const scroller = (label, ...children) =>
  h(".scroll", { tabIndex: 0, role: "group", ariaLabel: label }, children);

export function chooser(label, names, chosen, onChange) {
  const options = names.map((name, index) => h("option", { selected: index === chosen }, name));
  return h("select", { ariaLabel: label, onchange: (event) => onChange(event.target.selectedIndex) }, options);
}

export function checkbox(label, checked, onChange) {
  const onchange = (event) => onChange(event.target.checked);
  return h("label.check", h("input", { type: "checkbox", checked, onchange }), label);
}

/** Gives a panel the whole width of its view. */
export function wide(panel) {
  panel?.classList.add("wide");
  return panel;
}

/** A panel of paragraphs, or nothing if there are none. */
export function prose(title, paragraphs) {
  if (!paragraphs.length) return null;
  return h(
    "section.panel.wide",
    toolbar(title),
    paragraphs.map((text) => h("p", text)),
  );
}

/** Shows `text` beside a point of the window, or nothing if there is none. */
export function showTip(text, x = 0, y = 0) {
  const element = document.getElementById("tip");
  element.hidden = !text;
  if (!text) return;
  element.textContent = text;
  element.style.left = "0";
  element.style.left = `${Math.max(0, Math.min(x + 14, innerWidth - element.offsetWidth - 6))}px`;
  const fitsBelow = y + 18 + element.offsetHeight <= innerHeight;
  element.style.top = `${fitsBelow ? y + 18 : Math.max(0, y - 22 - element.offsetHeight)}px`;
}

/** Shows what `describe(event)` says of the point under the pointer. */
export function onHover(element, describe) {
  element.addEventListener("pointermove", (event) => {
    showTip(!event.buttons && describe(event), event.clientX, event.clientY);
  });
  element.addEventListener("pointerleave", () => showTip(null));
}

/** `actions` has a function for each key that it takes. All other keys keep their usual meaning. */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (!Object.hasOwn(actions, key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[key](event);
  });
}

/** `start(press)` gives what to call as the pointer moves, `move`, and perhaps when it is let go, `release`. */
export function onDrag(element, start) {
  element.addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    const { move, release } = start(press);
    const drag = new AbortController();
    element.setPointerCapture(press.pointerId);
    element.addEventListener("pointermove", move, { signal: drag.signal });
    element.addEventListener("pointerup", (event) => release?.(event), { signal: drag.signal });
    element.addEventListener("lostpointercapture", () => drag.abort(), { signal: drag.signal });
  });
}
