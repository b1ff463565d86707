// The timeline's panel. It shows one engine at a time, since each has its own clock.

import { painter } from "./canvas.js";
import { checkbox, chooser, h, onHover, onKeys, showTip, toolbar } from "./dom.js";
import { clamp, counted, int } from "./format.js";
import { legAt } from "./lanes.js";
import { adjust, go, place } from "./place.js";
import { ACTIVITIES, TRACE_TERMS, legendEntry } from "./terms.js";
import { Viewport } from "./viewport.js";
import { EnginePicture } from "./waves.js";

const FEWEST_CYCLES = 16;
const TIMELINE_KEYS =
  "The arrow keys step through instructions and waves, P goes to the wave on the path, W and S zoom, and A and D pan.";

export const hasTimeline = (engine) => engine.waves.length > 0 || engine.counters.length > 0;

export class Timeline {
  constructor(dispatch) {
    this.dispatch = dispatch;
    this.engines = dispatch.engines.filter(hasTimeline);
    this.pictures = new Map();
    this.showsPath = true;
    /** The execution that the keys move on from: the `position` of its slot, its `begin` and its `end`. */
    this.cursor = null;
    this.canvas = h("canvas", { tabIndex: 0, role: "application", ariaLabel: `The traced waves. ${TIMELINE_KEYS}` });
    this.redraw = painter(this.canvas, (context, width, height) => this.picture.paint(context, width, height, this));
    this.viewport = new Viewport(this.canvas, {
      shortest: FEWEST_CYCLES,
      onMove: () => adjust(this.zoomChanges()),
      onScroll: (pixels) => this.scroll(pixels),
      onClick: (event) => this.choose(this.under(event), go),
    });
    onHover(this.canvas, (event) => this.picture.describe(this.under(event)));
    onKeys(this.canvas, {
      ArrowLeft: () => this.stepInTime(-1),
      ArrowRight: () => this.stepInTime(1),
      ArrowUp: () => this.stepAcross(-1),
      ArrowDown: () => this.stepAcross(1),
      p: () => this.stepToPath(),
    });
    this.canvas.addEventListener("blur", () => showTip(null));
    this.element = h("section.panel.timeline", this.toolbar(), this.canvas);
    const hasCounters = this.engines.some((engine) => engine.counters.length);
    this.element.classList.toggle("with-counters", hasCounters);
  }

  toolbar() {
    const names = this.engines.map((engine) => `Engine ${engine.number}, ${counted(engine.waves.length, "wave")}`);
    this.chooser = chooser("Shader engine", names, 0, (index) => go({ engine: this.engines[index].number }));
    this.range = h("span.range.dim");
    const pathEntry = legendEntry({ ...TRACE_TERMS.path, title: "path", colour: "path" });
    const toggle = checkbox(pathEntry, true, (isOn) => {
      this.showsPath = isOn;
      this.redraw();
    });
    const selected = legendEntry({
      title: "selected",
      colour: "ink",
      about: "The selected instruction is underlined wherever it ran.",
    });
    const legend = h(
      ".legend",
      ACTIVITIES.map((activity) => legendEntry(activity)),
      selected,
      this.dispatch.path && toggle,
    );
    return toolbar("Waves", this.chooser, this.viewport.buttons(), this.range, legend);
  }

  open(engine) {
    if (this.picture?.engine === engine) return;
    if (!this.pictures.has(engine)) this.pictures.set(engine, new EnginePicture(this.dispatch, engine, this.viewport));
    this.picture = this.pictures.get(engine);
    this.cursor = null;
    this.chooser.selectedIndex = this.engines.indexOf(engine);
    this.viewport.setBounds(this.picture.begin, this.picture.end);
  }

  follow() {
    const named = this.engines.find((engine) => String(engine.number) === place.engine);
    this.open(named ?? this.engines.find((engine) => engine.waves.length) ?? this.engines[0]);
    this.viewport.follow(place.from, place.to);
    const { grain, exact_until: exactUntil, leg_grain: legGrain } = this.picture.engine;
    const isJoined = grain > 0 && this.viewport.to > exactUntil;
    const steps = Math.max(isJoined ? grain : 0, legGrain > 4 ? legGrain : 0);
    const isCoarse = steps * 400 > this.viewport.length;
    this.range.textContent = `${int(this.viewport.length)} cycles${isCoarse ? `, in steps of up to ${int(steps)}` : ""}`;
    this.redraw();
  }

  zoomChanges() {
    const [from, to] = this.viewport.ends;
    return { engine: from === null && !("engine" in place) ? null : this.picture.engine.number, from, to };
  }

  scroll(pixels) {
    this.picture.scrolled += pixels;
    this.redraw();
  }

  under(event) {
    return this.picture.at(this.viewport.timeAt(event), event.offsetY);
  }

  /** Puts the cursor on a piece of a wave, and selects its instruction. */
  choose({ position, strip, piece }, change) {
    if (!strip || piece >= strip.rows.length) return;
    this.cursor = { position, strip, piece, begin: strip.starts[piece], end: strip.starts[piece + 1] };
    if (strip.rows[piece]) change(this.dispatch.choosing(strip.rows[piece]));
    this.redraw();
  }

  /** The same by a key, which also brings it into view and tells of it. */
  stepTo(target) {
    if (!target.strip || target.piece >= target.strip.rows.length) return;
    this.choose(target, adjust);
    const { viewport, cursor } = this;
    if (cursor.end <= viewport.from || cursor.begin >= viewport.to)
      viewport.pan(cursor.begin - viewport.from - viewport.length / 2);
    const box = this.canvas.getBoundingClientRect();
    const time = clamp((cursor.begin + cursor.end) / 2, viewport.from, viewport.to);
    const y = box.top + this.picture.reveal(cursor.position) + this.picture.layout().pitch;
    showTip(this.picture.describe({ ...target, time }), box.left + viewport.xOf(time), y);
  }

  /** The cursor's time if that is in view, and else the middle of the view. */
  cursorTime() {
    const { from, to } = this.viewport;
    const isInView = this.cursor?.end > from && this.cursor.begin < to;
    return isInView ? clamp((this.cursor.begin + this.cursor.end) / 2, from, to) : (from + to) / 2;
  }

  /** The piece of a slot that is at `time`, or else the nearest in a direction. */
  nearest(position, time, direction) {
    const strips = this.picture.slots[position]?.strips.filter((strip) => strip.rows.length) ?? [];
    const strip =
      direction > 0
        ? strips.find((strip) => strip.starts.at(-1) > time)
        : strips.findLast((strip) => strip.begin <= time);
    return { position, strip, piece: strip && Math.min(strip.pieceAt(time), strip.rows.length - 1) };
  }

  stepInTime(direction) {
    const { cursor, viewport } = this;
    const isInView = cursor?.end > viewport.from && cursor.begin < viewport.to;
    if (!isInView) return this.stepAcross(0);
    const piece = cursor.piece + direction;
    if (piece >= 0 && piece < cursor.strip.rows.length) return this.stepTo({ ...cursor, piece });
    return this.stepTo(this.nearest(cursor.position, direction > 0 ? cursor.end : cursor.begin - 1, direction));
  }

  stepAcross(direction) {
    const position = this.cursor ? this.cursor.position + direction : 0;
    const target = this.nearest(position, this.cursorTime(), 1);
    this.stepTo(target.strip ? target : this.nearest(position, this.cursorTime(), -1));
  }

  stepToPath() {
    const leg = legAt(this.picture.engine.legs, this.cursorTime());
    if (leg) this.stepTo(this.nearest(this.picture.positionOf(leg), this.cursorTime(), 1));
  }

  /** An instruction's longest execution on any engine, with that `engine`. */
  longestOf(row) {
    let best = null;
    for (const engine of row ? this.engines : []) {
      const { longest } =
        engine.lines.find((line) => line.address === row.address && line.code_object === row.code_object) ?? {};
      if (longest && (!best || longest.end - longest.begin > best.end - best.begin)) best = { ...longest, engine };
    }
    return best;
  }

  showLongest(row) {
    const longest = this.longestOf(row);
    if (!longest) return;
    const { engine, wave, begin, end } = longest;
    this.open(engine);
    const position = this.picture.positionOf(engine.waves[wave]);
    this.cursor = { ...this.nearest(position, begin, 1), begin, end };
    this.picture.reveal(position);
    const margin = Math.max(3 * (end - begin), 200);
    this.viewport.set(begin - margin, end + margin);
    this.viewport.measured = { begin, end };
    go({ ...this.zoomChanges(), engine: engine.number });
  }
}
