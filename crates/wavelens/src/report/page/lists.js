// Lists of any length: only what can be seen is in the document.

const ROW_HEIGHT = 20;

/** A scrolling list of `count` rows of one height, which `makeRow(index)` makes as they come into view. */
class Rows {
  constructor(count, makeRow, onDraw = () => {}) {
    Object.assign(this, { count, makeRow, onDraw, top: 0, wanted: null });
    this.content = h("", { style: { height: `${count * ROW_HEIGHT}px` } });
    this.element = h(".rows.scroll", { tabIndex: 0, onscroll: () => this.scrolled() }, this.content);
    // A list loses its position while its tab is not shown.
    new ResizeObserver(() => {
      this.element.scrollTop = this.top;
      this.draw();
    }).observe(this.element);
  }

  scrolled() {
    if (this.element.clientHeight) this.top = this.element.scrollTop;
    this.draw();
  }

  /** Brings a row to the middle, unless it is in view. */
  reveal(index) {
    this.wanted = index;
    this.draw();
  }

  draw() {
    const height = this.element.clientHeight;
    if (!height) return;
    const wanted = this.wanted * ROW_HEIGHT;
    if (this.wanted !== null && (wanted < this.top || wanted + ROW_HEIGHT > this.top + height)) {
      this.element.scrollTop = Math.round(this.wanted - height / ROW_HEIGHT / 2) * ROW_HEIGHT;
      this.top = this.element.scrollTop;
    }
    this.wanted = null;
    const first = Math.floor(this.top / ROW_HEIGHT);
    const last = Math.min(this.count, Math.ceil((this.top + height) / ROW_HEIGHT));
    const rows = [];
    for (let index = first; index < last; index++) {
      rows.push(this.makeRow(index));
      rows.at(-1).style.top = `${index * ROW_HEIGHT}px`;
    }
    fill(this.content, rows);
    this.onDraw(this.top, height);
  }
}

const TABLE_PAGE = 200;

// A column is `{title, value, show, kind}`: `value(item)` sorts, and `show(value, item)` fills the cell.
const numeric = (title, value, show = int) => ({ title, value, show, kind: "number" });
const textual = (title, value, show = (text) => text) => ({ title, value, show, kind: "" });
const long = (title, value, show = (text) => h("code", { title: text }, text)) => ({ title, value, show, kind: "long" });

/** A column of bars, the longest of which fills it. */
function bars(items, value, colorOf) {
  const most = greatest(items, value);
  return textual("", value, (amount, item) => bar([amount / most, colorOf(item)]));
}

/** A titled table that sorts by any column, or nothing if it has no items. */
function sheet(title, about, items, columns) {
  if (!items.length) return null;
  columns = columns.filter(Boolean);
  const [sorted, body, more] = [[...items], h("tbody"), h("p")];
  const cell = (item) => (column) => h(`td.${column.kind}`, column.show(column.value(item), item));
  const show = (count) => {
    fill(body, sorted.slice(0, count).map((item) => h("tr", columns.map(cell(item)))));
    more.hidden = count >= sorted.length;
    fill(more, h("button", { onclick: () => show(count + TABLE_PAGE) }, `Show more of ${int(sorted.length)}`));
  };
  const sortBy = (column, head) => {
    const falling = head.ariaSort ? head.ariaSort === "ascending" : typeof column.value(sorted[0]) !== "string";
    heads.forEach((other) => (other.ariaSort = null));
    head.ariaSort = falling ? "descending" : "ascending";
    const key = (item) => column.value(item) ?? -Infinity;
    sorted.sort((a, b) => (falling ? -1 : 1) * ((key(a) > key(b)) - (key(a) < key(b))));
    show(TABLE_PAGE);
  };
  const heads = columns.map((column) =>
    h(`th.${column.kind}`, { onclick: (event) => sortBy(column, event.currentTarget) }, column.title),
  );
  show(TABLE_PAGE);
  const table = h("table", h("thead", h("tr", heads)), body);
  return h("section.panel", toolbar(title, h("span.dim.clip", { title: about }, about)), h(".scroll", table, more));
}

/** Gives a panel the whole width of its view. */
function wide(panel) {
  panel?.classList.add("wide");
  return panel;
}

/** A panel of paragraphs, or nothing if there are none. */
function prose(title, paragraphs) {
  return paragraphs.length ? h("section.panel.wide", toolbar(title), paragraphs.map((text) => h("p", text))) : null;
}
