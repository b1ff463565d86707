// Source text with each line's share of the path and of the cost, linked both ways to the listing.

import { chooser, fill, h, onKeys, toolbar } from "./dom.js";
import { baseName, greatest, percent } from "./format.js";
import { pathCell } from "./listing.js";
import { Rows, unlessSelectingText } from "./lists.js";
import { adjust, go } from "./place.js";
import { TRACE_TERMS, term } from "./terms.js";

export class Source {
  constructor(dispatch) {
    this.dispatch = dispatch;
    this.files = [...dispatch.files.values()];
    const names = this.files.map((file) => baseName(file.path));
    this.chooser = chooser("Source file", names, 0, (index) => this.open(this.files[index]));
    this.body = h(".body");
    const heads = h(
      ".row.heads",
      dispatch.path && h("span.path.number", term(TRACE_TERMS.pathShare)),
      h("span.share.number", term(TRACE_TERMS.costShare)),
      h("span.lineno.number", "Line"),
    );
    this.element = h("section.panel.source", toolbar("Source", this.chooser), heads, this.body);
    this.open(this.files[0]);
  }

  weightOf(lineOrRow) {
    return this.dispatch.path ? lineOrRow.path_cycles : lineOrRow.cost;
  }

  open(file) {
    if (file === this.file) return;
    const texts = file.text.split(/\r?\n/);
    const lines = [...file.lines.values()];
    this.file = file;
    this.greatestWeight = greatest(lines, (line) => this.weightOf(line));
    this.list = new Rows({
      label: `Source of ${file.path}`,
      count: texts.length,
      makeRow: (index) => this.row(index + 1, texts[index]),
      onMove: (index, direction) => this.moveTo(index + 1, direction),
    });
    onKeys(this.list.element, { Enter: () => this.choose(file.lines.get(this.list.selected + 1), go) });
    this.chooser.selectedIndex = file.index;
    this.chooser.title = file.path;
    fill(this.body, this.list.element);
    this.list.reveal((lines.find((line) => this.weightOf(line) === this.greatestWeight)?.line ?? 1) - 1);
  }

  row(number, text) {
    const { dispatch } = this;
    const line = this.file.lines.get(number);
    return h(
      line?.rows.length ? ".row.linked" : ".row",
      { onclick: unlessSelectingText(() => this.choose(line, go)) },
      dispatch.path && pathCell(dispatch.pathShare(line?.path_cycles ?? 0), dispatch.pathShare(this.greatestWeight)),
      h("span.share.number.dim", line?.cost ? percent(dispatch.costShare(line.cost)) : ""),
      h("span.lineno.number.dim", number),
      h("span", text),
    );
  }

  /** Selects the line's weightiest instruction, or if it is selected already, its next. */
  choose(line, change) {
    if (!line?.rows.length) return;
    const { dispatch } = this;
    const rows = line.rows.toSorted((a, b) => this.weightOf(b) - this.weightOf(a) || b.cost - a.cost);
    const next = dispatch.selectedLine?.line === line ? (rows.indexOf(dispatch.selected) + 1) % rows.length : 0;
    change(dispatch.choosing(rows[next], this.file, line.line));
  }

  /** Selects the first line with instructions from this one on, in a direction. */
  moveTo(number, direction) {
    while (number >= 1 && number <= this.list.count && !this.file.lines.get(number)?.rows.length) number += direction;
    if (number !== this.list.selected + 1 || this.list.selected === null)
      this.choose(this.file.lines.get(number), adjust);
  }

  follow() {
    const { selected, selectedLine, files } = this.dispatch;
    const frame = selected?.frames.find(({ path, line }) => line && files.has(path));
    const file = selectedLine?.file ?? files.get(frame?.path);
    if (file) this.open(file);
    this.list.select(file ? (selectedLine?.line.line ?? frame.line) - 1 : null);
  }
}
