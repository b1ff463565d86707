// Lists of any length: only what can be seen is in the document.

import { fill, h, onKeys } from "./dom.js";
import { clamp } from "./format.js";

export const ROW_HEIGHT = 20;

let listsMade = 0;

/** A scrolling list of rows of one height, of which one is selected. */
export class Rows {
  /**
   * `makeRow(index)` makes a row as it comes into view. `onMove(index, direction)` is told where a key would move the
   * selection, and `onDraw(top, height)` what is in view.
   */
  constructor({ label, count, makeRow, onMove, onDraw = () => {} }) {
    Object.assign(this, { count, makeRow, onDraw });
    this.id = `selected-row-${listsMade++}`;
    this.top = 0;
    this.selected = null;
    this.wanted = null;
    this.content = h("", { role: "presentation", style: { height: `${count * ROW_HEIGHT}px` } });
    const onscroll = () => this.scrolled();
    this.element = h(".rows.scroll", { tabIndex: 0, role: "listbox", ariaLabel: label, onscroll }, this.content);
    const move = (rows) => onMove(clamp((this.selected ?? -1) + rows, 0, count - 1), Math.sign(rows));
    onKeys(this.element, {
      ArrowDown: () => move(1),
      ArrowUp: () => move(-1),
      PageDown: () => move(this.pageRows()),
      PageUp: () => move(-this.pageRows()),
      Home: () => onMove(0, 1),
      End: () => onMove(count - 1, -1),
    });
    // A list loses its position while its tab is not shown.
    new ResizeObserver(() => {
      this.element.scrollTop = this.top;
      this.draw();
    }).observe(this.element);
  }

  pageRows() {
    return Math.max(1, Math.floor(this.element.clientHeight / ROW_HEIGHT) - 1);
  }

  scrolled() {
    if (this.element.clientHeight) this.top = this.element.scrollTop;
    this.draw();
  }

  /** Selects a row, or none, and brings it into view. */
  select(index) {
    this.selected = index;
    this.reveal(index);
  }

  reveal(index) {
    this.wanted = index;
    this.draw();
  }

  /** The next row only scrolls into view, and one further off comes to the middle. */
  scrollToWanted(height) {
    const top = this.wanted * ROW_HEIGHT;
    const nearest = clamp(this.top, top + ROW_HEIGHT - height, top);
    if (nearest === this.top) return;
    const middle = Math.round(this.wanted - height / ROW_HEIGHT / 2) * ROW_HEIGHT;
    this.element.scrollTop = Math.abs(nearest - this.top) <= ROW_HEIGHT ? nearest : middle;
    this.top = this.element.scrollTop;
  }

  draw() {
    const height = this.element.clientHeight;
    if (!height) return;
    if (this.wanted !== null) this.scrollToWanted(height);
    this.wanted = null;
    this.element.removeAttribute("aria-activedescendant");
    const last = Math.min(this.count, Math.ceil((this.top + height) / ROW_HEIGHT));
    const rows = [];
    for (let index = Math.floor(this.top / ROW_HEIGHT); index < last; index++) rows.push(this.placedRow(index));
    fill(this.content, rows);
    this.onDraw(this.top, height);
  }

  placedRow(index) {
    const row = this.makeRow(index);
    const isSelected = index === this.selected;
    Object.assign(row, { role: "option", ariaSelected: isSelected, ariaPosInSet: index + 1, ariaSetSize: this.count });
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.classList.toggle("selected", isSelected);
    if (isSelected) {
      row.id = this.id;
      this.element.setAttribute("aria-activedescendant", this.id);
    }
    return row;
  }
}

/** For a row: calls `action` on a click, unless that only ended the selecting of some text. */
export function unlessSelectingText(action) {
  return () => {
    if (getSelection().isCollapsed) action();
  };
}
