// Tables that sort and filter.

import { bar, fill, h, scroller, toolbar } from "./dom.js";
import { greatest, int } from "./format.js";
import { kernelLink, otherViews } from "./kernels.js";
import { TABLE_TERMS } from "./terms.js";

const TABLE_PAGE = 200;

// A column has a `term`. Its `value(item)` sorts, `show(value, item)` fills the cell, and `text(item)` is filtered.
export function numeric(term, value, show = int) {
  return { term, value, show, kind: "number" };
}

export function textual(term, value, show = (text) => text) {
  return { term, value, show, text: value, kind: "" };
}

/** A column that takes what width is left. */
export function long(term, value, show = (text) => h("code", { title: text }, text)) {
  return { term, value, show, text: value, kind: "long" };
}

/** A column of numbers, each after a bar. The longest bar fills its place. */
export function barred(column, items, colourOf) {
  const most = greatest(items, column.value);
  function show(amount, item) {
    return h("span.barred", bar([{ share: amount / most, colour: colourOf(item) }]), column.show(amount, item));
  }
  return { ...column, show };
}

/** The names of kernels, and the other views that have them. */
export function kernelColumns(items, nameOf, ownTab, changesOf = () => ({})) {
  const elsewhere = { term: TABLE_TERMS.elsewhere, show: (_, item) => otherViews(nameOf(item), ownTab), kind: "" };
  return [
    long(TABLE_TERMS.kernel, nameOf, (name, item) => kernelLink(name, changesOf(item))),
    items.some((item) => otherViews(nameOf(item), ownTab)) && { ...elsewhere, value: () => 0 },
  ];
}

function compareBy(column, a, b) {
  const first = column.value(a) ?? -Infinity;
  const second = column.value(b) ?? -Infinity;
  return (first > second) - (first < second);
}

/** The column that the items came sorted by, if one shows that. */
function givenOrder(items, columns) {
  for (const direction of [-1, 1]) {
    for (const column of columns.filter((column) => typeof column.value(items[0]) === "number")) {
      const steps = items.slice(1).map((item, index) => direction * compareBy(column, item, items[index]));
      if (steps.includes(1) && !steps.includes(-1)) return { column, direction };
    }
  }
  return {};
}

class Sheet {
  constructor(items, columns) {
    this.items = [...items];
    this.columns = columns;
    this.order = givenOrder(items, columns);
    this.wanted = "";
    this.heads = columns.map((column) => this.head(column));
    this.body = h("tbody");
    this.foot = h("p.dim", { role: "status" });
    this.table = h("table", h("thead", h("tr", this.heads)), this.body);
    this.show(TABLE_PAGE);
  }

  head(column) {
    const { title, about, unit } = column.term;
    const sorter = h("button", { about, onclick: () => this.sortBy(column) }, title, unit && h("small", unit));
    return h(`th.${column.kind}`, { scope: "col" }, sorter);
  }

  sortBy(column) {
    const first = typeof column.value(this.items[0]) === "string" ? 1 : -1;
    this.order = { column, direction: this.order.column === column ? -this.order.direction : first };
    this.items.sort((a, b) => this.order.direction * compareBy(column, a, b));
    this.show(TABLE_PAGE);
  }

  filter(text) {
    this.wanted = text.trim().toLowerCase();
    this.show(TABLE_PAGE);
  }

  passes(item) {
    return this.columns.some((column) => column.text?.(item)?.toLowerCase().includes(this.wanted));
  }

  row(item) {
    return h(
      "tr",
      this.columns.map((column) => h(`td.${column.kind}`, column.show(column.value(item), item))),
    );
  }

  show(count) {
    const order = this.order.direction > 0 ? "ascending" : "descending";
    for (const [index, head] of this.heads.entries()) {
      head.ariaSort = this.columns[index] === this.order.column ? order : null;
    }
    const passed = this.wanted ? this.items.filter((item) => this.passes(item)) : this.items;
    fill(
      this.body,
      passed.slice(0, count).map((item) => this.row(item)),
    );
    const onclick = () => this.show(count + TABLE_PAGE);
    fill(
      this.foot,
      this.wanted ? `${int(passed.length)} of ${int(this.items.length)} rows match. ` : null,
      count < passed.length && h("button", { onclick }, `Show more of ${int(passed.length)}`),
    );
  }
}

/** A titled table, or nothing if it has no items. `columns` may be nested, and those that are false are left out. */
export function sheet(title, about, items, columns, ...controls) {
  if (!items.length) return null;
  const table = new Sheet(items, columns.flat().filter(Boolean));
  const oninput = (event) => table.filter(event.target.value);
  const canFilter = items.length > 1 && table.columns.some((column) => column.text);
  const filter =
    canFilter && h("input", { type: "search", placeholder: "Filter", ariaLabel: `Filter ${title}`, oninput });
  const head = toolbar(title, h("span.dim.grow", about), controls, filter);
  return h("section.panel.sheet", head, scroller(title, table.table, table.foot));
}
