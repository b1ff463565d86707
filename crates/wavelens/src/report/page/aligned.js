// The listings of both sides of a diff, row by row, with the change in cycles for a wave.

import { keyOf } from "./dispatch.js";
import { bar, h, onKeys, toolbar } from "./dom.js";
import { greatest, hex, real, signed } from "./format.js";
import { Rows, unlessSelectingText } from "./lists.js";
import { adjust, go, link, place } from "./place.js";
import { DIFF_TERMS, legendEntry, term } from "./terms.js";
import { toned } from "./verdicts.js";

const STATUSES = [
  { title: "added", colour: "good-back", about: "Only in this run." },
  { title: "removed", colour: "bad-back", about: "Only in the baseline." },
  { title: "moved", colour: "related", about: "On both sides, in another order." },
];

const lineText = (line) => `${hex(line.address)} ${line.text}`;

export class Aligned {
  /** `dispatch` is the position of the later side among the page's dispatches, or null if it is not there. */
  constructor(rows, dispatch) {
    Object.assign(this, { rows, dispatch });
    this.greatestChange = greatest(rows, (row) => Math.abs(row.change)) || 1;
    this.changed = rows.filter((row) => row.change).sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
    this.list = new Rows({
      label: "Aligned listings",
      count: rows.length,
      makeRow: (index) => this.row(index),
      onMove: (index) => this.select(index, adjust),
    });
    onKeys(this.list.element, { Enter: () => this.openInListing(rows[this.list.selected]) });
    const heads = [DIFF_TERMS.before, DIFF_TERMS.after].map((side) => [
      h("span.grow", term(side)),
      h("span.cycles.number", term(DIFF_TERMS.perWave)),
    ]);
    const about = `cycles for a wave${dispatch === null ? "" : "; a click or Enter leads to the instruction"}`;
    this.element = h(
      "section.panel.wide.aligned",
      toolbar(
        "Aligned listings",
        h("span.dim.grow", about),
        h(
          ".legend",
          STATUSES.map((status) => legendEntry(status)),
        ),
      ),
      h(".row.heads", heads, h("span.cycles.number", term(DIFF_TERMS.change)), h("span.bar")),
      this.list.element,
    );
  }

  /** The changes that select a row's instruction, or null if the page's listing does not have it. */
  choosing(row) {
    return row?.after && this.dispatch !== null ? { dispatch: this.dispatch, at: keyOf(row.after) } : null;
  }

  select(index, change) {
    const changes = this.choosing(this.rows[index]);
    if (changes) change(changes);
    this.list.select(index);
  }

  openInListing(row) {
    if (this.choosing(row)) go({ ...this.choosing(row), tab: "analysis" });
    else this.list.select(this.rows.indexOf(row));
  }

  /** A row's instruction, which leads to the listing, or for one that is gone to its row here. */
  link(row) {
    if (this.choosing(row))
      return Object.assign(link({ ...this.choosing(row), tab: "analysis" }, lineText(row.after)), {
        className: "place",
      });
    const onclick = () => {
      this.list.element.focus();
      this.list.select(this.rows.indexOf(row));
    };
    return h("button.place.plain", { onclick }, row.after ? "" : "removed: ", lineText(row.after ?? row.before));
  }

  follow() {
    const index = this.rows.findIndex((row) => row.after && keyOf(row.after) === place.at);
    this.list.select(index >= 0 ? index : Math.max(0, this.rows.indexOf(this.changed[0])));
  }

  row(index) {
    const { status, before, after, change } = this.rows[index];
    const sides = [before, after].map((line) => [
      h("span.grow.clip", { title: line?.text ?? "" }, line && lineText(line)),
      h("span.cycles.number", line ? real(line.cost_per_wave) : ""),
    ]);
    return h(
      `.row.${status}`,
      { onclick: unlessSelectingText(() => this.openInListing(this.rows[index])) },
      sides,
      h("span.cycles.number", toned(change, change ? signed(real)(change) : "")),
      bar([{ share: Math.abs(change) / this.greatestChange, colour: change > 0 ? "stalled" : "matrix" }]),
    );
  }
}
