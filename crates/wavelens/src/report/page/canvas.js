// Drawing on a canvas in the page's colours.

export const LABEL_WIDTH = 112;
export const AXIS_HEIGHT = 18;

const colours = new Map();
const pixelsByName = new Map();
const darkness = matchMedia("(prefers-color-scheme: dark)");
darkness.addEventListener("change", () => {
  colours.clear();
  pixelsByName.clear();
});

/** The value of a variable of the style sheet. */
export function colourOf(name) {
  if (!colours.has(name)) {
    colours.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());
  }
  return colours.get(name);
}

/** Calls `draw(context, width, height)` whenever the canvas changes size or colours. Returns what asks for a redraw. */
export function painter(canvas, draw) {
  let isAsked = false;
  function paint() {
    isAsked = false;
    const { clientWidth: width, clientHeight: height } = canvas;
    if (!width || !height) return;
    const context = canvas.getContext("2d");
    const [pixelsAcross, pixelsDown] = [devicePixels(width), devicePixels(height)];
    if (canvas.width === pixelsAcross && canvas.height === pixelsDown) context.reset();
    else Object.assign(canvas, { width: pixelsAcross, height: pixelsDown });
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11px ${colourOf("mono")}`;
    context.textBaseline = "middle";
    draw(context, width, height);
  }
  function ask() {
    if (!isAsked) requestAnimationFrame(paint);
    isAsked = true;
  }
  new ResizeObserver(ask).observe(canvas);
  darkness.addEventListener("change", ask);
  return ask;
}

/** Labels an axis that begins with `from`, to the right of the labels. `scale` is in pixels for a unit. */
export function paintAxis(context, { width, from, scale, title, spell }) {
  const least = 110 / scale;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => factor * power >= least));
  context.fillStyle = colourOf("dim");
  paintLabel(context, title, AXIS_HEIGHT / 2);
  for (let tick = Math.ceil(from / step); (tick * step - from) * scale < width; tick++) {
    const x = (tick * step - from) * scale;
    context.fillRect(LABEL_WIDTH + Math.round(x), 3, 1, AXIS_HEIGHT - 4);
    const label = spell(Math.abs(tick * step), step);
    if (x + context.measureText(label).width < width) context.fillText(label, LABEL_WIDTH + x + 4, AXIS_HEIGHT / 2);
  }
}

/** The name of a row, whose middle is at `y`. */
export function paintLabel(context, text, y) {
  const most = 16;
  context.fillStyle = colourOf("dim");
  context.fillText(text.length > most ? `${text.slice(0, most - 1)}…` : text, 4, y);
}

/** A colour as one pixel of an ImageData. */
export function pixelOf(name) {
  if (!pixelsByName.has(name)) {
    const bytes = [1, 3, 5].map((at) => parseInt(colourOf(name).slice(at, at + 2), 16));
    pixelsByName.set(name, new Int32Array(Uint8Array.of(...bytes, 255).buffer)[0]);
  }
  return pixelsByName.get(name);
}

/** How many pixels of the screen so many of the page are. */
export const devicePixels = (width) => Math.max(1, Math.floor(width * devicePixelRatio));
