// One dispatch as the views need it.

import { page, unpack } from "./data.js";
import { h } from "./dom.js";
import { hex } from "./format.js";
import { link, place } from "./place.js";
import { ACTIVITIES, TRACE_TERMS } from "./terms.js";

const NO_FIGURES = { executions: 0, cost: 0, stall: 0, issue: 0, idle: 0, hidden: null, charged: 0, path_cycles: 0 };

/** An instruction as the address names it. */
export const keyOf = ({ code_object, address }) => `${code_object}:${hex(address)}`;

export class Dispatch {
  static async open(index) {
    const detail = page.details[index];
    const [listing, engines] = await Promise.all([unpack(detail.listing), detail.timeline && unpack(detail.timeline)]);
    return new Dispatch(index, listing, engines ?? []);
  }

  constructor(index, listing, engines) {
    this.index = index;
    this.detail = page.details[index];
    this.explanation = this.detail.explanation;
    this.path = this.explanation.critical_path;
    this.engines = engines;
    this.colours = new Map(listing.classes.map(({ name, activity }) => [name, ACTIVITIES[activity].colour]));
    this.rows = listing.rows.map((row, index) => ({
      ...NO_FIGURES,
      ...row,
      index,
      frames: listing.sources[row.source],
    }));
    this.instructions = this.rows.filter((row) => row.class);
    this.byKey = new Map(this.instructions.map((row) => [keyOf(row), row]));
    this.costliest = this.instructions.filter((row) => row.cost > 0).sort((a, b) => b.cost - a.cost);
    this.onPath = (this.path?.instructions ?? []).map((entry) => this.rowAt(entry)).filter(Boolean);
    this.edges = this.waitEdges();
    this.files = this.sourceFiles(listing.files);
    const [site] =
      this.explanation.findings.find((finding) => finding.kind !== "hot_loop" && finding.sites.length)?.sites ?? [];
    this.firstRow = (site && this.rowAt(site)) ?? this.onPath[0] ?? this.costliest[0] ?? null;
  }

  /** From each wait to each operation that it waited for, the costliest first. */
  waitEdges() {
    const edges = [];
    for (const producer of this.explanation.waits.charged) {
      for (const wait of producer.waits) edges.push({ ...wait, from: this.rowAt(wait), to: this.rowAt(producer) });
    }
    return edges.filter((edge) => edge.from && edge.to).sort((a, b) => b.cycles - a.cycles);
  }

  /** The embedded files by path, the costliest first, each with the figures and instructions of its lines. */
  sourceFiles(packedFiles) {
    const files = new Map();
    for (const { path, text, lines } of packedFiles) {
      const byNumber = new Map(lines.map((line) => [line.line, { ...line, rows: [] }]));
      files.set(path, { path, index: files.size, text: page.sources[text], lines: byNumber });
    }
    for (const row of this.instructions) {
      for (const { path, line } of row.frames.filter((frame) => frame.line && files.has(frame.path))) {
        const { lines } = files.get(path);
        if (!lines.has(line)) lines.set(line, { line, cost: 0, path_cycles: 0, rows: [] });
        if (lines.get(line).rows.at(-1) !== row) lines.get(line).rows.push(row);
      }
    }
    return files;
  }

  rowAt(pc) {
    return this.byKey.get(keyOf(pc));
  }

  /** The selected instruction, or else the first that there is something to say of. */
  get selected() {
    return this.byKey.get(place.at) ?? this.firstRow;
  }

  /** The source line that was selected, if one was, as its `file` and `line`. */
  get selectedLine() {
    const [index, number] = (place.line ?? "").split(":").map(Number);
    const file = [...this.files.values()][index];
    return file?.lines.has(number) ? { file, line: file.lines.get(number) } : null;
  }

  /** The instructions of the selected line, or else the other ends of the selected instruction's arrows. */
  related() {
    const { selected } = this;
    const edges = this.edges.filter((edge) => edge.from === selected || edge.to === selected);
    return new Set(this.selectedLine?.line.rows ?? edges.flatMap((edge) => [edge.from, edge.to]));
  }

  /** The changes that select an instruction, and perhaps a source line of it. */
  choosing(row, file = null, number = 0) {
    return { dispatch: this.index, at: keyOf(row), line: file && `${file.index}:${number}` };
  }

  colourOf(className) {
    return this.colours.get(className) ?? "scalar";
  }

  /** The parts of an instruction's cost. */
  partsOf(row) {
    const own = this.colourOf(row.class);
    if (row.stall === null) return [{ term: TRACE_TERMS.cost, cycles: row.issue, colour: own }];
    return [
      { term: TRACE_TERMS.stall, cycles: row.stall, colour: own === "waiting" || own === "barrier" ? own : "stalled" },
      { term: TRACE_TERMS.issue, cycles: row.issue, colour: own },
      { term: TRACE_TERMS.idle, cycles: row.idle, colour: "idle" },
    ];
  }

  costShare(cycles) {
    return cycles / this.explanation.totals.cost;
  }

  pathShare(cycles) {
    return cycles === null ? null : cycles / this.path?.cycles;
  }

  textAt(pc) {
    return `${hex(pc.address)} ${this.rowAt(pc)?.text ?? pc.text ?? ""}`;
  }

  /** A link to an instruction in the listing. */
  link(pc) {
    const row = this.rowAt(pc);
    const element = row
      ? link({ ...this.choosing(row), tab: "analysis" }, this.textAt(pc))
      : h("span", this.textAt(pc));
    return Object.assign(element, { className: "place", title: this.textAt(pc) });
  }
}
