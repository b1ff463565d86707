// The listing, with each instruction's share of the path and its cost, and a map of the whole.

import { colourOf, painter } from "./canvas.js";
import { bar, button, h, onDrag, onKeys, swatch, toolbar } from "./dom.js";
import { baseName, clamp, greatest, hex, int, percent } from "./format.js";
import { gutterOf } from "./gutter.js";
import { ROW_HEIGHT, Rows, unlessSelectingText } from "./lists.js";
import { adjust, go } from "./place.js";
import { TRACE_TERMS, term } from "./terms.js";

/** Of the listing's font, in pixels. */
const CHARACTER_WIDTH = 7.3;

const unlessZero = (value) => (value ? int(value) : "");

/** A share of the critical path, on a ground that is darker for a greater one. */
export function pathCell(share, greatestShare) {
  const background = `color-mix(in srgb, var(--path) ${Math.round(40 * Math.sqrt(share / greatestShare) || 0)}%, transparent)`;
  return h("span.path.number", { style: { background } }, share >= 0.0005 ? percent(share) : "");
}

export class Listing {
  constructor(dispatch) {
    this.dispatch = dispatch;
    this.greatestCost = Math.max(dispatch.costliest[0]?.cost ?? 0, 1);
    this.hasLines = dispatch.instructions.some((row) => row.frames.length);
    this.ranked = dispatch.onPath.length ? dispatch.onPath : dispatch.costliest;
    this.related = new Set();
    this.map = h("canvas.minimap", {
      ariaHidden: true,
      title: dispatch.path ? "The path along the listing" : "Cost along the listing",
    });
    this.drawMap = painter(this.map, (...canvas) => this.paintMap(...canvas));
    this.list = new Rows({
      label: "Listing",
      count: dispatch.rows.length,
      makeRow: (index) => this.row(dispatch.rows[index]),
      onMove: (index, direction) => this.moveTo(index, direction),
      onDraw: (top, height) => {
        this.drawMap();
        this.list.content.append(gutterOf(dispatch, top, height));
      },
    });
    onKeys(this.list.element, { n: () => this.selectNextRanked() });
    onDrag(this.map, (press) => {
      this.scrollTo(press);
      return { move: (event) => this.scrollTo(event) };
    });
    this.element = h("section.panel.listing", this.toolbar(), this.heads(), h(".body", this.list.element, this.map));
    this.fitColumn("--address", hex, (row) => row.address);
    this.fitColumn("--executions", int, (row) => row.executions);
    this.fitColumn("--cycles", int, (row) => Math.max(row.cost, row.charged));
  }

  follow() {
    this.related = this.dispatch.related();
    this.list.select(this.dispatch.selected?.index ?? null);
  }

  fitColumn(variable, spell, valueOf) {
    this.element.style.setProperty(
      variable,
      `${CHARACTER_WIDTH * spell(greatest(this.dispatch.rows, valueOf)).length}px`,
    );
  }

  toolbar() {
    this.status = h("span.dim.grow.clip", { role: "status" });
    this.search = h("input", { type: "search", placeholder: "Find text or address", ariaLabel: "Find in the listing" });
    onKeys(this.search, {
      Enter: (event) => this.find(event.shiftKey ? -1 : 1),
      ArrowDown: () => this.list.element.focus(),
    });
    this.search.addEventListener("input", () => this.status.replaceChildren());
    const text = this.dispatch.onPath.length ? "Next on the path" : "Next costliest";
    const next = button(text, "Steps through the instructions, the greatest share first (N)", () =>
      this.selectNextRanked(),
    );
    return toolbar("Listing", this.search, this.status, next);
  }

  heads() {
    const head = (definition) => [term(definition), h("small", definition.unit)];
    return this.cells(".heads", {
      address: term(TRACE_TERMS.address),
      text: "Instruction",
      path: h("span.path.number", term(TRACE_TERMS.pathShare)),
      executions: head(TRACE_TERMS.executions),
      cost: head(TRACE_TERMS.cost),
      bar: h("span.bar"),
      charged: head(TRACE_TERMS.charged),
      line: term(TRACE_TERMS.source),
    });
  }

  cells(classes, contents) {
    return h(
      `.row${classes}`,
      h("span.address.dim", contents.address),
      h("span.grow.clip", contents.text),
      this.dispatch.path && contents.path,
      h("span.executions.number.dim", contents.executions),
      h("span.cycles.number", contents.cost),
      contents.bar,
      this.dispatch.edges.length > 0 && h("span.cycles.number.awaited", contents.charged),
      this.hasLines && h("span.line.clip.dim", contents.line),
    );
  }

  row(row) {
    const { dispatch } = this;
    if (!row.class) return h(".row.label", h("span.grow.clip", row.text));
    const element = this.cells(`${this.related.has(row) ? ".related" : ""}${row.executions ? "" : ".unrun"}`, {
      address: hex(row.address),
      text: [swatch(dispatch.colourOf(row.class)), row.text],
      path: pathCell(dispatch.pathShare(row.path_cycles), dispatch.path?.instructions[0]?.share),
      executions: unlessZero(row.executions),
      cost: unlessZero(row.cost),
      bar: bar(dispatch.partsOf(row).map(({ cycles, colour }) => ({ share: cycles / this.greatestCost, colour }))),
      charged: unlessZero(row.charged),
      line: baseName(row.frames[0]?.text ?? ""),
    });
    element.title = row.text;
    element.addEventListener(
      "click",
      unlessSelectingText(() => go(dispatch.choosing(row))),
    );
    return element;
  }

  paintMap(context, width, height) {
    const { rows, onPath } = this.dispatch;
    const step = Math.min(height / rows.length, ROW_HEIGHT);
    const weightOf = (row) => (onPath.length ? row.path_cycles : row.cost);
    context.fillStyle = colourOf("chosen");
    context.fillRect(0, (this.list.top / ROW_HEIGHT) * step, width, Math.max(3, (height / ROW_HEIGHT) * step));
    const painted = new Set();
    for (const row of this.ranked) {
      const y = Math.floor(row.index * step);
      if (painted.has(y)) continue;
      painted.add(y);
      context.fillStyle = colourOf(this.dispatch.colourOf(row.class));
      context.fillRect(
        0,
        y,
        Math.max(1, width * Math.sqrt(weightOf(row) / weightOf(this.ranked[0]))),
        clamp(step, 1.5, 6),
      );
    }
  }

  scrollTo(event) {
    const { top, height } = this.map.getBoundingClientRect();
    this.list.element.scrollTop = ((event.clientY - top) / height) * this.list.count * ROW_HEIGHT - height / 2;
  }

  /** Selects the instruction at `index`, or past a label the next in that direction. */
  moveTo(index, direction) {
    const { rows } = this.dispatch;
    while (rows[index] && !rows[index].class) index += direction;
    if (rows[index]) adjust(this.dispatch.choosing(rows[index]));
  }

  /** Selects the next match in a direction, going round. An address matches only its own instruction. */
  find(direction) {
    const { instructions, selected } = this.dispatch;
    const wanted = this.search.value.trim().toLowerCase();
    if (!wanted) return;
    const textsOf = (row) => [hex(row.address), row.text, ...row.frames.map((frame) => frame.text)];
    let matches = instructions.filter((row) => hex(row.address) === wanted || String(row.address) === wanted);
    if (!matches.length)
      matches = instructions.filter((row) => textsOf(row).some((text) => text.toLowerCase().includes(wanted)));
    const isAhead = (row) => direction * (row.index - (selected?.index ?? -1)) > 0;
    const match = direction > 0 ? (matches.find(isAhead) ?? matches[0]) : (matches.findLast(isAhead) ?? matches.at(-1));
    this.status.textContent = match ? `${int(matches.indexOf(match) + 1)} of ${int(matches.length)}` : "No match";
    if (match) go(this.dispatch.choosing(match));
  }

  selectNextRanked() {
    const next = this.ranked[(this.ranked.indexOf(this.dispatch.selected) + 1) % this.ranked.length];
    if (next) go(this.dispatch.choosing(next));
  }
}
