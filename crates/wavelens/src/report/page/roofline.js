// The roofline of a run, with the selected kernel at each level of memory and the longest others at the last.

import { h, shape, swatch, toolbar } from "./dom.js";
import { clamp, clipped, real } from "./format.js";
import { choosingKernel, kernelNamed } from "./kernels.js";
import { leadTo } from "./place.js";
import { TABLE_TERMS, term } from "./terms.js";

const PLOT = { width: 640, height: 330, left: 62, right: 628, top: 12, bottom: 290, otherKernels: 12 };
const LEVEL_COLOURS = { memory: "memory", l2: "matrix", l1: "waiting", lds: "lds" };
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 1 });

/** A logarithmic axis that covers some values, from one pixel to another. */
class LogAxis {
  constructor(values, start, end) {
    const powers = values.map((value) => clamp(Math.log10(value), -12, 15));
    this.first = Math.floor(Math.min(...powers) - 0.1);
    this.last = Math.max(Math.ceil(Math.max(...powers) + 0.1), this.first + 2);
    Object.assign(this, { start, end, least: 10 ** this.first });
  }

  pixel(value) {
    return (
      this.start + clamp((Math.log10(value) - this.first) / (this.last - this.first), 0, 1) * (this.end - this.start)
    );
  }

  ticks() {
    const step = Math.ceil((this.last - this.first) / 9);
    return Array.from(
      { length: Math.floor((this.last - this.first) / step) + 1 },
      (_, index) => 10 ** (this.first + index * step),
    );
  }
}

const plotLine = (x1, y1, x2, y2, colour, width) =>
  shape("line", { x1, y1, x2, y2, stroke: `var(--${colour})`, "stroke-width": width });
const plotText = (x, y, anchor, text) => shape("text", { x, y, "text-anchor": anchor }, text);
const originOf = (ceiling) => (ceiling.measured ? "measured" : "peak");

function plotGrid(x, y) {
  const middle = (PLOT.top + PLOT.bottom) / 2;
  return [
    x
      .ticks()
      .map((tick) => [
        plotLine(x.pixel(tick), PLOT.top, x.pixel(tick), PLOT.bottom, "line", 1),
        plotText(x.pixel(tick), PLOT.bottom + 15, "middle", COMPACT.format(tick)),
      ]),
    y
      .ticks()
      .map((tick) => [
        plotLine(PLOT.left, y.pixel(tick), PLOT.right, y.pixel(tick), "line", 1),
        plotText(PLOT.left - 6, y.pixel(tick) + 4, "end", COMPACT.format(tick)),
      ]),
    plotText((PLOT.left + PLOT.right) / 2, PLOT.bottom + 33, "middle", "FLOP for each byte"),
    shape("text", { transform: `translate(14 ${middle}) rotate(-90)`, "text-anchor": "middle" }, "GFLOP/s"),
  ];
}

function plotCeilings(bandwidths, roofs, x, y) {
  const slopes = bandwidths.map(({ name, value }) => {
    const first = Math.max(x.least, y.least / value);
    const slope = plotLine(
      x.pixel(first),
      y.pixel(first * value),
      x.pixel(roofs[0].value / value),
      y.pixel(roofs[0].value),
      LEVEL_COLOURS[name],
      2,
    );
    // The peaks of L1 and the LDS are often the same, and one shows through the other's dashes.
    if (name === "lds") slope.setAttribute("stroke-dasharray", "7 7");
    return slope;
  });
  const widest = Math.max(...bandwidths.map((bandwidth) => bandwidth.value));
  let labelY = -Infinity;
  const flats = roofs.map((roof) => {
    const height = y.pixel(roof.value);
    labelY = height - 5 >= labelY + 14 ? height - 5 : Math.max(height + 14, labelY + 13);
    const label = plotText(PLOT.right - 3, labelY, "end", `${roof.title}, ${real(roof.value)} ${originOf(roof)}`);
    return [plotLine(x.pixel(roof.value / widest), height, PLOT.right, height, "ink", 2), label];
  });
  return [slopes, flats];
}

function plotPoint(run, kernel, level, x, y, isSelected) {
  const rate = `${kernel.roofline.is_partial ? "at least " : ""}${real(kernel.roofline.gflop_per_s)} GFLOP/s`;
  const about = `${clipped(kernel.name, 120)}\n${rate}, ${real(level.intensity)} FLOP for each byte of ${level.title}`;
  const colour = `var(--${LEVEL_COLOURS[level.level]})`;
  const paint = isSelected
    ? { r: 6, fill: colour, stroke: "var(--ink)" }
    : { r: 4.5, fill: "var(--panel)", stroke: colour };
  const dot = shape("circle", {
    cx: x.pixel(level.intensity),
    cy: y.pixel(kernel.roofline.gflop_per_s),
    "stroke-width": 1.5,
    ...paint,
  });
  const anchor = shape("a", { "data-about": about, "aria-label": about }, dot);
  return leadTo(anchor, () => ({ ...choosingKernel(kernelNamed(kernel.name)), run: run.run }));
}

function rooflinePlot(run, selected) {
  const { bandwidths, arithmetic } = run.ceilings;
  const placed = run.kernels.filter((kernel) => kernel.roofline?.levels.length && kernelNamed(kernel.name));
  const others = placed.filter((kernel) => kernel !== selected).slice(0, PLOT.otherKernels);
  const shown = placed.includes(selected) ? [...others, selected] : others;
  const used = shown.length ? shown.map((kernel) => kernel.roofline.arithmetic) : ["vector_f32", "matrix_f16"];
  const roofs = arithmetic.filter((roof) => used.includes(roof.name)).sort((a, b) => b.value - a.value);
  if (!bandwidths.length || !roofs.length) return null;

  const points = shown.flatMap((kernel) =>
    kernel.roofline.levels.slice(0, kernel === selected ? undefined : 1).map((level) => ({ kernel, level })),
  );
  const corners = roofs.flatMap((roof) =>
    bandwidths.flatMap(({ value }) => [roof.value / value / 10, (roof.value / value) * 10]),
  );
  const heights = [
    ...roofs.flatMap(({ value }) => [value, value / 100]),
    ...shown.map((kernel) => kernel.roofline.gflop_per_s),
  ];
  const x = new LogAxis([...corners, ...points.map((point) => point.level.intensity)], PLOT.left, PLOT.right);
  const y = new LogAxis(heights, PLOT.bottom, PLOT.top);
  return shape(
    "svg",
    { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "group", "aria-label": `The roofline of ${run.gpu}` },
    plotGrid(x, y),
    plotCeilings(bandwidths, roofs, x, y),
    points.map(({ kernel, level }) => plotPoint(run, kernel, level, x, y, kernel === selected)),
  );
}

export function rooflinePanel(run, selected) {
  const plot = rooflinePlot(run, selected);
  const entries = run.ceilings.bandwidths.map((ceiling) =>
    h(
      "span",
      swatch(LEVEL_COLOURS[ceiling.name]),
      `${ceiling.title} ${real(ceiling.value)} GB/s, ${originOf(ceiling)}`,
    ),
  );
  const hasPoint = selected.roofline?.levels.length > 0;
  const about = hasPoint
    ? "filled: this kernel; hollow: the others"
    : "this kernel has no counted floating-point traffic";
  return h(
    "section.panel.roofline",
    toolbar(term(TABLE_TERMS.roofline), plot && h("span.dim", about)),
    plot
      ? [plot, h(".legend", entries)]
      : h("p.empty", "There is no roofline without the GPU's peaks and counters of its arithmetic."),
  );
}
