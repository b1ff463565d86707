// The stretch of time that a chart shows, and how the user moves it.

import { LABEL_WIDTH } from "./canvas.js";
import { button, onDrag, onKeys } from "./dom.js";
import { clamp } from "./format.js";

/** A press that moves by fewer pixels is a click. */
const LEAST_DRAG = 4;

export class Viewport {
  /**
   * `onMove()` is called when the user has moved it, `onScroll(pixels)` for a move up or down, and `onClick(event)`
   * for a press that moved nothing.
   */
  constructor(canvas, { shortest, onMove, onScroll, onClick }) {
    Object.assign(this, { canvas, shortest, onMove, onScroll });
    /** The two times between which the user has measured, if any. */
    this.measured = null;
    this.knownWidth = null;
    this.setBounds(0, shortest);
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.addEventListener("dblclick", (event) => this.zoom(0.25, this.timeAt(event)));
    onDrag(canvas, (press) => this.drag(press, onClick));
    onKeys(canvas, {
      w: () => this.zoom(0.5),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      s: () => this.zoom(2),
      "-": () => this.zoom(2),
      a: () => this.pan(-this.length / 5),
      d: () => this.pan(this.length / 5),
      0: () => this.fit(),
    });
  }

  get length() {
    return this.to - this.from;
  }

  /** The pixels that it is drawn on. One picture asks thousands of times, so the answer is kept until that is done. */
  get width() {
    if (this.knownWidth === null) {
      this.knownWidth = Math.max(1, this.canvas.clientWidth - LABEL_WIDTH - 8);
      queueMicrotask(() => (this.knownWidth = null));
    }
    return this.knownWidth;
  }

  /** Pixels for a unit of time. */
  get scale() {
    return this.width / this.length;
  }

  get isWhole() {
    return this.length >= this.end - this.begin;
  }

  buttons() {
    return [
      Object.assign(
        button("+", "Zoom in (W, or the wheel)", () => this.zoom(0.5)),
        { ariaLabel: "Zoom in" },
      ),
      Object.assign(
        button("−", "Zoom out (S, or the wheel)", () => this.zoom(2)),
        { ariaLabel: "Zoom out" },
      ),
      button("Fit", "Show all (0)", () => this.fit()),
    ];
  }

  setBounds(begin, end) {
    this.begin = begin;
    this.end = Math.max(end, begin + this.shortest);
    this.measured = null;
    this.set(this.begin, this.end);
  }

  set(from, to) {
    const length = clamp(to - from, this.shortest, this.end - this.begin);
    this.from = clamp(from, this.begin, this.end - length);
    this.to = this.from + length;
  }

  /** Its two ends as the address holds them: from the beginning, and null if it shows all. */
  get ends() {
    return [this.from, this.to].map((time) => (this.isWhole ? null : String(Math.round(time - this.begin))));
  }

  /** Takes its ends from the address. */
  follow(from = null, to = null) {
    if (this.ends[0] === from && this.ends[1] === to) return;
    if (from !== null && Number(from) < Number(to)) this.set(this.begin + Number(from), this.begin + Number(to));
    else this.set(this.begin, this.end);
  }

  show(from, to) {
    this.set(from, to);
    this.onMove();
  }

  fit() {
    this.show(this.begin, this.end);
  }

  pan(time) {
    this.show(this.from + time, this.to + time);
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    factor = Math.max(factor, this.shortest / this.length);
    this.show(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  timeAt(event) {
    return this.from + (event.clientX - this.canvas.getBoundingClientRect().left - LABEL_WIDTH) / this.scale;
  }

  /** Where a time is on the canvas, or the edge that it lies beyond. */
  xOf(time) {
    return LABEL_WIDTH + clamp((time - this.from) * this.scale, 0, this.width);
  }

  onWheel(event) {
    const isOverLabels = event.offsetX < LABEL_WIDTH;
    if (isOverLabels && !this.onScroll) return;
    event.preventDefault();
    if (isOverLabels) this.onScroll(event.deltaY);
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / this.scale);
    else this.zoom(1.003 ** clamp(event.deltaY, -300, 300), this.timeAt(event));
  }

  drag(press, onClick) {
    const start = this.timeAt(press);
    let last = press;
    this.measured = null;
    return {
      move: (event) => {
        const time = this.timeAt(event);
        if (press.shiftKey) this.measured = { begin: Math.min(start, time), end: Math.max(start, time) };
        else this.onScroll?.(last.clientY - event.clientY);
        this.pan(press.shiftKey ? 0 : start - time);
        last = event;
      },
      release: (event) => {
        if (Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < LEAST_DRAG) onClick(event);
        this.onMove();
      },
    };
  }

  /** Marks what was measured, from `top` down, with its length in words. */
  paintMeasure(context, { top, height, colour, ground, text }) {
    const left = this.xOf(this.measured.begin);
    const right = this.xOf(this.measured.end);
    const textWidth = context.measureText(text).width + 8;
    const x = right + textWidth < LABEL_WIDTH + this.width ? right + 1 : left - textWidth;
    context.fillStyle = ground;
    context.fillRect(x, top, textWidth, 14);
    context.fillStyle = colour;
    context.fillRect(left, top, 1, height);
    context.fillRect(right, top, 1, height);
    context.fillText(text, x + 4, top + 7);
  }
}
