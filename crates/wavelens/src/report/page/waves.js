// The picture of one engine: its critical path, a row for each slot of its waves, and the lanes below.

import { AXIS_HEIGHT, LABEL_WIDTH, colourOf, devicePixels, paintAxis, paintLabel } from "./canvas.js";
import { Columns } from "./columns.js";
import { clamp, greatest, hex, int } from "./format.js";
import { PathLane, lanesOf, legAt } from "./lanes.js";
import { slotsOf } from "./strips.js";
import { ACTIVITIES, KINDS } from "./terms.js";

const HEIGHTS = { path: 16, scope: 11, leastSlot: 5, mostSlot: 26, leastLane: 11, mostLane: 26, text: 11 };
const DEEPEST_SCOPE = 4;
/** Of the canvas's font, in pixels. */
const LETTER_WIDTH = 6.7;

export class EnginePicture {
  constructor(dispatch, engine, viewport) {
    Object.assign(this, { dispatch, engine, viewport });
    this.slots = slotsOf(engine, dispatch);
    this.pathLane = engine.legs.length ? new PathLane(engine) : null;
    this.lanes = lanesOf(engine);
    this.depth = Math.min(
      DEEPEST_SCOPE,
      greatest(engine.scopes, (scope) => scope.depth + 1),
    );
    this.scrolled = 0;
    const rates = this.lanes.map((lane) => lane.rate);
    const spans = engine.waves.length
      ? engine.waves
      : rates.map(({ begin, step, levels }) => ({ begin, end: begin + step * levels.length }));
    this.begin = spans.reduce((first, span) => Math.min(first, span.begin), Infinity);
    this.end = greatest(spans, (span) => span.end);
  }

  /** The position of the row that a wave or a leg is in. */
  positionOf({ simd, slot }) {
    return this.slots.findIndex((row) => row.simd === simd && row.slot === slot);
  }

  layout() {
    const top = AXIS_HEIGHT + (this.pathLane ? HEIGHTS.path : 0);
    const below = this.viewport.canvas.clientHeight - top;
    const lane = clamp(
      Math.floor(((this.slots.length ? 0.38 : 1) * below) / this.lanes.length),
      HEIGHTS.leastLane,
      HEIGHTS.mostLane,
    );
    const room = Math.max(0, below - lane * this.lanes.length - 3);
    const scopes = this.depth * HEIGHTS.scope;
    const height = clamp(Math.floor(room / (this.slots.length || 1)) - scopes - 1, HEIGHTS.leastSlot, HEIGHTS.mostSlot);
    const pitch = height + scopes + 1;
    return { top, room, scopes, height, pitch, lane, lanesTop: top + Math.min(room, pitch * this.slots.length) + 3 };
  }

  /** Scrolls until a slot's row is in view, and gives its top. */
  reveal(position) {
    const { top, room, pitch } = this.layout();
    this.scrolled = clamp(this.scrolled, (position + 1) * pitch - room, position * pitch);
    return top + position * pitch - this.scrolled;
  }

  /** What is at a time and a height: a `lane`, a marker's `scope`, or a wave's `strip` with its `piece`. */
  at(time, y) {
    const { top, pitch, scopes, lane, lanesTop } = this.layout();
    if (y < AXIS_HEIGHT) return {};
    if (y < top) return { time, lane: this.pathLane };
    if (y >= lanesTop) return { time, lane: this.lanes[Math.floor((y - lanesTop) / lane)] };
    const down = y - top + this.scrolled;
    const position = Math.floor(down / pitch);
    if (down % pitch >= scopes) return this.inSlot(position, time);
    const depth = Math.floor((down % pitch) / HEIGHTS.scope);
    return {
      time,
      scope: this.slots[position]?.scopes.find(
        (scope) => scope.depth === depth && scope.begin <= time && time < scope.end,
      ),
    };
  }

  inSlot(position, time) {
    const strip = this.slots[position]?.strips.find(({ begin, end }) => begin <= time && time < end);
    return { time, position, strip, piece: strip?.pieceAt(time) };
  }

  describe({ time, lane, scope, strip, piece }) {
    if (time < this.viewport.from || time > this.viewport.to) return lane && `${lane.title}\n${lane.about}`;
    if (lane) return lane.describe(time, this.viewport);
    if (scope) return `${this.engine.scope_names[scope.name]}\n${int(scope.end - scope.begin)} cycles`;
    if (!strip) return null;
    const cut = strip.ended ? "" : ", cut off by the trace's end";
    const where = `CU ${strip.cu} SIMD ${strip.simd} slot ${strip.slot}, cycle ${int(time - this.begin)}`;
    const wave = `${where}; the wave ran ${int(strip.end - strip.begin)} cycles${cut}`;
    if (piece >= strip.rows.length) return wave;
    const row = strip.rows[piece];
    const leg = legAt(this.engine.legs, time);
    return [
      strip.counts[piece] > 1 && `${int(strip.counts[piece])} instructions; the costliest:`,
      row ? `${hex(row.address)} ${row.text}` : "an instruction that is not in the listing",
      `cycles: ${strip
        .partsOf(piece)
        .map(({ activity, cycles }) => `${int(cycles)} ${activity.title}`)
        .join(", ")}`,
      leg?.simd === strip.simd && leg.slot === strip.slot && `on the critical path, for ${KINDS[leg.kind].title}`,
      wave,
    ]
      .filter(Boolean)
      .join("\n");
  }

  /** `cursor` has the `position` of a slot, and a `begin` and an `end`. */
  paint(context, width, height, { showsPath, cursor }) {
    const { viewport } = this;
    const layout = this.layout();
    const { top, room, pitch, lane, lanesTop } = layout;
    const overflow = pitch * this.slots.length - room;
    this.scrolled = Math.round(clamp(this.scrolled, 0, Math.max(0, overflow)));
    const columns = new Columns(devicePixels(viewport.width), ACTIVITIES.length);
    for (const position of this.slots.keys()) {
      const y = top + position * pitch - this.scrolled;
      if (y + pitch > top && y < lanesTop) this.paintSlot(context, columns, position, y, layout);
    }
    if (showsPath && this.pathLane) this.paintPath(context, layout);
    if (cursor) this.paintCursor(context, cursor, layout);
    context.clearRect(0, 0, width, top);
    context.clearRect(0, lanesTop - 3, width, height);
    paintAxis(context, {
      width: viewport.width,
      from: viewport.from - this.begin,
      scale: viewport.scale,
      title: "cycles",
      spell: int,
    });
    if (overflow > 0)
      context.fillRect(
        width - 5,
        top + (this.scrolled * room) / (room + overflow),
        3,
        (room * room) / (room + overflow),
      );
    if (this.pathLane) this.paintLane(context, this.pathLane, AXIS_HEIGHT, HEIGHTS.path - 1);
    for (const [index, each] of this.lanes.entries()) this.paintLane(context, each, lanesTop + index * lane, lane);
    if (viewport.measured) {
      const text = `${int(viewport.measured.end - viewport.measured.begin)} cycles`;
      viewport.paintMeasure(context, { top: 2, height, colour: colourOf("link"), ground: colourOf("panel"), text });
    }
  }

  paintLane(context, lane, y, height) {
    paintLabel(context, lane.title, y + height / 2);
    lane.paint(context, this.viewport, y, height - 1);
  }

  paintSlot(context, columns, position, y, { height, scopes, pitch }) {
    const { viewport } = this;
    const slot = this.slots[position];
    const startsSimd = slot.simd !== this.slots[position - 1]?.simd;
    if (pitch >= HEIGHTS.text) paintLabel(context, `SIMD ${slot.simd} slot ${slot.slot}`, y + pitch / 2);
    else if (startsSimd) paintLabel(context, `SIMD ${slot.simd}`, y + 7);
    if (startsSimd) context.fillRect(0, y, LABEL_WIDTH - 4, 0.5);
    slot.draw(columns, viewport);
    columns.paint(
      context,
      y + scopes,
      height,
      ACTIVITIES.map((activity) => activity.colour),
    );
    this.paintScopes(context, slot, y);
    if (height >= HEIGHTS.text && viewport.scale > 0.05) this.paintTexts(context, slot, y + scopes + height / 2);
    this.paintSelected(context, slot, y + scopes + height, Math.ceil(height / 7));
  }

  paintText(context, text, begin, end, y) {
    const left = this.viewport.xOf(begin);
    const letters = Math.floor((this.viewport.xOf(end) - left - 4) / LETTER_WIDTH);
    if (letters > 4) context.fillText(text.slice(0, letters), left + 3, y);
  }

  paintScopes(context, slot, y) {
    for (const { begin, end, depth, name } of slot.scopes) {
      const left = this.viewport.xOf(begin);
      const width = this.viewport.xOf(end) - left;
      if (depth >= this.depth || width < 1) continue;
      context.fillStyle = colourOf("chosen");
      context.fillRect(left, y + depth * HEIGHTS.scope, Math.max(1, width - 1), HEIGHTS.scope - 1);
      context.fillStyle = colourOf("ink");
      this.paintText(context, this.engine.scope_names[name], begin, end, y + (depth + 0.5) * HEIGHTS.scope);
    }
  }

  paintTexts(context, slot, y) {
    const { from, to, scale } = this.viewport;
    context.fillStyle = colourOf("on-colour");
    for (const strip of slot.stripsBetween(from, to)) {
      const { rows, starts, counts } = strip;
      for (let piece = strip.pieceAt(from); piece < rows.length && starts[piece] < to; piece++) {
        const hasRoom = (starts[piece + 1] - starts[piece]) * scale > 5 * LETTER_WIDTH;
        if (hasRoom && rows[piece] && counts[piece] === 1)
          this.paintText(context, rows[piece].text, starts[piece], starts[piece + 1], y);
      }
    }
  }

  /** Underlines the selected instruction. */
  paintSelected(context, slot, bottom, thickness) {
    const { from, to, scale } = this.viewport;
    let paintedUntil = -Infinity;
    context.fillStyle = colourOf("ink");
    for (const { begin, end } of slot.timesOf(this.dispatch.selected)) {
      if (end < Math.max(from, paintedUntil) || begin > to) continue;
      const left = this.viewport.xOf(begin);
      context.fillRect(left, bottom - thickness, Math.max(1, this.viewport.xOf(end) - left), thickness);
      paintedUntil = end + 1 / scale;
    }
  }

  /** A line through the wave that holds the path at each pixel. Its jumps are drawn where they are far enough apart. */
  paintPath(context, { top, pitch, scopes, height }) {
    const { from, width, scale } = this.viewport;
    const runs = [];
    for (let x = 0; x < width; x++) {
      const leg = legAt(this.engine.legs, from + (x + 0.5) / scale);
      const position = leg ? this.positionOf(leg) : -1;
      if (runs.at(-1)?.position === position) runs.at(-1).width++;
      else
        runs.push({ position, x: LABEL_WIDTH + x, width: 1, y: top + position * pitch - this.scrolled + scopes + 1 });
    }
    const thickness = height >= HEIGHTS.text ? 3 : 2;
    // A rim sets the line off from the waves' own colours.
    context.fillStyle = colourOf("panel");
    for (const run of runs) context.fillRect(run.x, run.y - 2, run.position < 0 ? 0 : run.width, thickness + 2);
    context.fillStyle = colourOf("path");
    for (const [index, run] of runs.entries()) {
      if (run.position < 0) continue;
      context.fillRect(run.x, run.y - 1, run.width, thickness);
      const before = runs[index - 1];
      if (before?.position >= 0 && before.width + run.width > 12)
        context.fillRect(run.x - 1, before.y, 2, run.y - before.y);
    }
  }

  paintCursor(context, { position, begin, end }, { top, pitch, scopes, height }) {
    const left = this.viewport.xOf(begin);
    context.strokeStyle = colourOf("ink");
    context.lineWidth = 2;
    context.strokeRect(
      left,
      top + position * pitch - this.scrolled + scopes,
      Math.max(2, this.viewport.xOf(end) - left),
      height,
    );
  }
}
