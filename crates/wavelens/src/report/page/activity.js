// The chart of what each GPU did over the application's time, with its longest gaps and its ranges.

import { AXIS_HEIGHT, colourOf, devicePixels, paintAxis, paintLabel, painter } from "./canvas.js";
import { Columns } from "./columns.js";
import { h, onHover, onKeys, toolbar } from "./dom.js";
import { duration, greatest, percent, timeUnit } from "./format.js";
import { adjust, go, place } from "./place.js";
import { APPLICATION_TERMS, legendEntry } from "./terms.js";
import { Viewport } from "./viewport.js";

/** The parts of a GPU's time, each with its field in the library's result. */
export const TIME_PARTS = [
  { ...APPLICATION_TERMS.idle, field: "idle_ns" },
  { ...APPLICATION_TERMS.copies, field: "exposed_copy_ns" },
  { ...APPLICATION_TERMS.collectives, field: "exposed_collective_ns" },
  { ...APPLICATION_TERMS.compute, field: "compute_ns" },
];
const CHART = { gpu: 40, crowdedGpu: 16, gaps: 6, range: 15, mostRanges: 8 };
const CAUSES = { host: "host", kernel_to_kernel: "kernel to kernel", other: "queued", unselected: "unselected work" };

export const causeText = (gap) => CAUSES[gap.cause] ?? "unknown";
export const gpuLabel = (gpu) => (gpu.rank === null ? gpu.gpu : `rank ${gpu.rank}`);

/** A time on an axis, with the digits that its step needs. */
function tickText(ns, step) {
  const unit = timeUnit(Math.max(ns, step));
  const digits = Math.max(0, Math.ceil(Math.log10(unit.ns / step)));
  return `${(ns / unit.ns).toFixed(digits)} ${unit.name}`;
}

export class ActivityChart {
  constructor({ gpus, ranges }) {
    this.gpus = gpus;
    this.ranges = ranges.filter((range) => range.stretches.length);
    this.rows = [];
    const ariaLabel = "What each GPU did. W and S zoom, and A and D or the arrow keys pan.";
    this.canvas = h("canvas", { tabIndex: 0, role: "application", ariaLabel });
    this.redraw = painter(this.canvas, (context, _, height) => this.paint(context, height));
    this.viewport = new Viewport(this.canvas, {
      shortest: 1000,
      onMove: () => adjust({ since: this.viewport.ends[0], until: this.viewport.ends[1] }),
      onClick: (event) => {
        const gpu = this.rowAt(event)?.gpu;
        if (gpu) go({ gpu: gpus.indexOf(gpu) });
      },
    });
    this.viewport.setBounds(
      gpus.reduce((first, gpu) => Math.min(first, gpu.start_ns), Infinity),
      greatest(gpus, (gpu) => gpu.end_ns),
    );
    onHover(this.canvas, (event) => this.describe(this.rowAt(event), this.viewport.timeAt(event)));
    const pan = (share) => () => this.viewport.pan(share * this.viewport.length);
    onKeys(this.canvas, { ArrowLeft: pan(-0.2), ArrowRight: pan(0.2) });
    this.range = h("span.range.dim");
    const gap = { ...APPLICATION_TERMS.gap, title: "Longest gaps", colour: "stalled" };
    const legend = h(
      ".legend",
      [...TIME_PARTS.toReversed(), gap].map((part) => legendEntry(part)),
    );
    this.element = h(
      "section.panel.wide.activity",
      toolbar("Over time", this.viewport.buttons(), this.range, legend),
      this.canvas,
    );
  }

  /** The changes that zoom to a gap. */
  showing(gap) {
    const since = Math.max(0, gap.start_ns - 2 * gap.duration_ns - this.viewport.begin);
    return { since, until: since + 5 * gap.duration_ns };
  }

  /** The selected GPU has the ranges of its run under it. */
  follow(selected) {
    let top = AXIS_HEIGHT + 2;
    this.rows = [];
    for (const gpu of this.gpus) {
      const height = (this.gpus.length > 8 && gpu !== selected ? CHART.crowdedGpu : CHART.gpu) + CHART.gaps;
      this.rows.push({ gpu, top, height, isSelected: gpu === selected && this.gpus.length > 1 });
      top += height + 3;
      for (const range of this.ranges
        .filter((range) => gpu === selected && range.run === gpu.run)
        .slice(0, CHART.mostRanges)) {
        this.rows.push({ range, top, height: CHART.range });
        top += CHART.range;
      }
      top += 4;
    }
    this.canvas.style.height = `${top}px`;
    this.viewport.follow(place.since, place.until);
    const slice = selected.slices[0];
    const step = slice ? slice.end_ns - slice.start_ns : 0;
    this.range.textContent =
      duration(this.viewport.length) + (400 * step > this.viewport.length ? `, in steps of ${duration(step)}` : "");
    this.redraw();
  }

  rowAt({ offsetY }) {
    return this.rows.find((row) => row.top <= offsetY && offsetY < row.top + row.height);
  }

  describe(row, time) {
    if (!row?.gpu) return row && `${row.range.name}\n${APPLICATION_TERMS.range.about}`;
    const lines = [`${row.gpu.run}, ${row.gpu.gpu}`];
    const slice = row.gpu.slices.find((slice) => slice.start_ns <= time && time < slice.end_ns);
    if (!slice || time < this.viewport.from) return lines[0];
    const shares = TIME_PARTS.slice(1).map(
      (part) => `${part.title} ${percent(slice[part.field] / (slice.end_ns - slice.start_ns))}`,
    );
    lines.push(`at ${duration(time)}: ${shares.reverse().join(", ")}`);
    const gap = row.gpu.gaps.longest.find((gap) => gap.start_ns <= time && time < gap.start_ns + gap.duration_ns);
    if (gap) lines.push(`a gap of ${duration(gap.duration_ns)}; cause: ${causeText(gap)}`);
    return lines.join("\n");
  }

  paint(context, height) {
    const { viewport } = this;
    paintAxis(context, {
      width: viewport.width,
      from: viewport.from,
      scale: viewport.scale,
      title: "since the start",
      spell: tickText,
    });
    for (const row of this.rows) {
      if (row.isSelected) {
        context.fillStyle = colourOf("chosen");
        context.fillRect(0, row.top, viewport.xOf(viewport.from) - 2, row.height);
      }
      paintLabel(context, row.gpu ? gpuLabel(row.gpu) : row.range.name, row.top + row.height / 2);
      if (row.gpu) this.paintGpu(context, row);
      else this.paintSpans(context, row.range.stretches, row.top + 2, row.height - 4, "memory");
    }
    if (viewport.measured) {
      const text = duration(viewport.measured.end - viewport.measured.begin);
      viewport.paintMeasure(context, { top: 2, height, colour: colourOf("link"), ground: colourOf("panel"), text });
    }
  }

  paintGpu(context, { gpu, top, height }) {
    const { from, length, width } = this.viewport;
    const columns = new Columns(devicePixels(width), TIME_PARTS.length);
    const xOf = (time) => ((time - from) * columns.width) / length;
    for (const slice of gpu.slices) {
      let idle = 1;
      for (let part = 1; part < TIME_PARTS.length; part++) {
        const share = slice[TIME_PARTS[part].field] / (slice.end_ns - slice.start_ns);
        columns.spread(xOf(slice.start_ns), xOf(slice.end_ns), part, share);
        idle -= share;
      }
      columns.spread(xOf(slice.start_ns), xOf(slice.end_ns), 0, idle);
    }
    columns.paint(
      context,
      top,
      height - CHART.gaps,
      TIME_PARTS.map((part) => part.colour),
    );
    const gaps = gpu.gaps.longest.map((gap) => ({ start_ns: gap.start_ns, end_ns: gap.start_ns + gap.duration_ns }));
    this.paintSpans(context, gaps, top + height - CHART.gaps + 1, CHART.gaps - 2, "stalled");
  }

  paintSpans(context, spans, y, height, colour) {
    const { viewport } = this;
    context.fillStyle = colourOf(colour);
    for (const span of spans.filter((span) => span.end_ns > viewport.from && span.start_ns < viewport.to)) {
      const left = viewport.xOf(span.start_ns);
      context.fillRect(left, y, Math.max(0.5, viewport.xOf(span.end_ns) - left), height);
    }
  }
}
