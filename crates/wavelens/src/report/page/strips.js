// The traced waves of one engine, and how a stretch of them becomes columns of pixels.

import { Columns } from "./columns.js";
import { partition } from "./format.js";
import { ACTIVITIES } from "./terms.js";

/** A slot with more pieces than this is drawn from sums over so many bins, for as long as a pixel holds a bin. */
const OVERVIEW_BINS = 8192;

/** One wave. A piece is an instruction or several, and its parts are the activities that it has cycles of. */
class Strip {
  /** `pieces` holds for each its line, its instructions, a bit for each activity, and the cycles of those. */
  constructor({ pieces, ...wave }, rowsByLine) {
    Object.assign(this, wave, {
      rows: [],
      counts: [],
      starts: [wave.begin],
      firstParts: [0],
      activities: [],
      cycles: [],
    });
    for (let at = 0, now = wave.begin; at < pieces.length;) {
      this.rows.push(rowsByLine[pieces[at++]]);
      this.counts.push(pieces[at++]);
      for (let mask = pieces[at++], activity = 0; mask; mask >>= 1, activity++) {
        if (!(mask & 1)) continue;
        this.activities.push(activity);
        this.cycles.push(pieces[at]);
        now += pieces[at++];
      }
      this.starts.push(now);
      this.firstParts.push(this.cycles.length);
    }
  }

  /** The piece at `time`, or the first after it. */
  pieceAt(time) {
    return partition(this.rows.length, (piece) => this.starts[piece + 1] <= time);
  }

  partsOf(piece) {
    const parts = [];
    for (let part = this.firstParts[piece]; part < this.firstParts[piece + 1]; part++) {
      parts.push({ activity: ACTIVITIES[this.activities[part]], cycles: this.cycles[part] });
    }
    return parts;
  }

  /** `scale` is in columns for a cycle. */
  addTo(columns, from, scale) {
    const { starts, firstParts, activities, cycles, counts } = this;
    const to = from + columns.width / scale;
    for (let piece = this.pieceAt(from); piece < counts.length && starts[piece] < to; piece++) {
      const left = (starts[piece] - from) * scale;
      const right = (starts[piece + 1] - from) * scale;
      const first = firstParts[piece];
      const end = firstParts[piece + 1];
      // Within a piece of several instructions the order is lost, and within a pixel it cannot be seen.
      if (counts[piece] > 1 || right - left < 1) {
        columns.fill(left, right, activities, cycles, first, end, starts[piece + 1] - starts[piece]);
        continue;
      }
      for (let part = first, x = left; part < end; part++) {
        columns.fill(x, (x += cycles[part] * scale), activities, cycles, part, part + 1, cycles[part]);
      }
    }
  }
}

/** The waves that ran in one slot of a SIMD, and the marker scopes there. */
class Slot {
  constructor({ cu, simd, slot }) {
    Object.assign(this, { cu, simd, slot, strips: [], scopes: [], pieces: 0, overview: null, marked: null });
  }

  /** Waves come in the order of their time. */
  add(strip) {
    this.strips.push(strip);
    this.pieces += strip.rows.length;
  }

  stripsBetween(from, to) {
    const { strips } = this;
    const first = partition(strips.length, (index) => strips[index].begin <= from) - 1;
    const end = partition(strips.length, (index) => strips[index].begin < to);
    return strips.slice(Math.max(0, first), end);
  }

  drawExactly(columns, from, to) {
    columns.clear();
    for (const strip of this.stripsBetween(from, to)) strip.addTo(columns, from, columns.width / (to - from));
  }

  /** Gives each of the columns of a viewport the share that went to each activity. */
  draw(columns, { begin, end, from, to }) {
    const binsPerCycle = OVERVIEW_BINS / (end - begin);
    const binsPerPixel = ((to - from) * binsPerCycle) / columns.width;
    if (binsPerPixel < 0.5 || this.pieces < OVERVIEW_BINS) return this.drawExactly(columns, from, to);
    if (!this.overview) {
      const bins = new Columns(OVERVIEW_BINS, columns.parts);
      this.drawExactly(bins, begin, end);
      this.overview = bins.runningSums();
    }
    return columns.takeMeans(this.overview, (from - begin) * binsPerCycle, binsPerPixel);
  }

  /** When an instruction ran here, as far as the pieces name it. */
  timesOf(row) {
    if (this.marked?.row === row) return this.marked.times;
    const times = [];
    for (const { rows, starts } of this.strips) {
      for (let piece = rows.indexOf(row); piece >= 0; piece = rows.indexOf(row, piece + 1)) {
        times.push({ begin: starts[piece], end: starts[piece + 1] });
      }
    }
    this.marked = { row, times };
    return times;
  }
}

/** By SIMD and slot. */
export function slotsOf(engine, dispatch) {
  const rowsByLine = engine.lines.map((line) => dispatch.rowAt(line));
  const slots = new Map();
  const numberOf = ({ cu, simd, slot }) => (cu << 16) | (simd << 8) | slot;
  for (const wave of engine.waves.toSorted((a, b) => a.begin - b.begin)) {
    if (!slots.has(numberOf(wave))) slots.set(numberOf(wave), new Slot(wave));
    slots.get(numberOf(wave)).add(new Strip(wave, rowsByLine));
  }
  for (const scope of engine.scopes) slots.get(numberOf(scope))?.scopes.push(scope);
  return [...slots.values()].sort((a, b) => numberOf(a) - numberOf(b));
}
