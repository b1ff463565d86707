// The traced waves of one engine, and how a stretch of them becomes columns of pixels.

import { Columns } from "./canvas.js";
import { partition, sum } from "./format.js";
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
    /** The end of its last piece. */
    this.until = this.starts.at(-1);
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
    const { shares, parts, width } = columns;
    const to = from + width / scale;
    for (let piece = this.pieceAt(from); piece < counts.length && starts[piece] < to; piece++) {
      const left = (starts[piece] - from) * scale;
      const right = (starts[piece + 1] - from) * scale;
      const first = firstParts[piece];
      const end = firstParts[piece + 1];
      if (counts[piece] === 1) {
        for (let part = first, x = left; part < end; part++) {
          columns.spread(x, (x += cycles[part] * scale), activities[part], 1);
        }
        continue;
      }
      // Within a piece of several instructions the order is lost, so each activity is spread over all of it.
      const perCycle = scale / (right - left);
      const stop = right < width ? right : width;
      for (let x = left > 0 ? left : 0, column = x | 0; x < stop; x = ++column) {
        const weight = ((column + 1 < stop ? column + 1 : stop) - x) * perCycle;
        for (let part = first; part < end; part++) shares[column * parts + activities[part]] += cycles[part] * weight;
      }
    }
  }
}

/** The waves that ran in one slot of a SIMD, and the marker scopes there. */
class Slot {
  constructor({ cu, simd, slot }) {
    Object.assign(this, { cu, simd, slot, strips: [], scopes: [], overview: null, marked: null });
  }

  stripsBetween(from, to) {
    return this.strips.filter((strip) => strip.begin < to && strip.until > from);
  }

  exactColumns(from, to, width) {
    const columns = new Columns(width, ACTIVITIES.length);
    for (const strip of this.stripsBetween(from, to)) strip.addTo(columns, from, width / (to - from));
    return columns;
  }

  /** For the beginning of each bin, the sums of all before it. */
  runningSums(begin, end) {
    const { shares, parts } = this.exactColumns(begin, end, OVERVIEW_BINS);
    const sums = new Float32Array(shares.length + 2 * parts);
    for (let at = 0; at < shares.length + parts; at++) sums[at + parts] = sums[at] + (shares[at] ?? 0);
    return sums;
  }

  /** For each of `width` pixels of a viewport, the share that went to each activity. */
  columns({ begin, end, from, to }, width) {
    const binsPerPixel = (((to - from) / (end - begin)) * OVERVIEW_BINS) / width;
    if (binsPerPixel < 0.5 || sum(this.strips, (strip) => strip.rows.length) < OVERVIEW_BINS) {
      return this.exactColumns(from, to, width);
    }
    const sums = (this.overview ??= this.runningSums(begin, end));
    const columns = new Columns(width, ACTIVITIES.length);
    const { parts, shares } = columns;
    const firstBin = ((from - begin) / (end - begin)) * OVERVIEW_BINS;
    const before = new Float64Array(parts);
    const perBin = 1 / binsPerPixel;
    for (let edge = 0; edge <= width; edge++) {
      const bin = Math.min(firstBin + edge * binsPerPixel, OVERVIEW_BINS);
      const whole = bin | 0;
      for (let part = 0, at = whole * parts; part < parts; part++, at++) {
        const until = sums[at] + (sums[at + parts] - sums[at]) * (bin - whole);
        if (edge > 0) shares[(edge - 1) * parts + part] = (until - before[part]) * perBin;
        before[part] = until;
      }
    }
    return columns;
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
  for (const wave of engine.waves) {
    if (!slots.has(numberOf(wave))) slots.set(numberOf(wave), new Slot(wave));
    slots.get(numberOf(wave)).strips.push(new Strip(wave, rowsByLine));
  }
  for (const scope of engine.scopes) slots.get(numberOf(scope))?.scopes.push(scope);
  return [...slots.values()].sort((a, b) => numberOf(a) - numberOf(b));
}
