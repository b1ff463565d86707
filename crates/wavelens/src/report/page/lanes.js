// The lanes that share the waves' axis of time: the critical path above them, and pipes and counters below.

import { devicePixels } from "./canvas.js";
import { Columns } from "./columns.js";
import { greatest, partition, percent, real, sum } from "./format.js";
import { KINDS, TRACE_TERMS } from "./terms.js";

/** The command gives waves in tenths. */
export const TENTHS = 10;

const KIND_KEYS = Object.keys(KINDS);
const PIPES = {
  matrix: { title: "Matrix", colour: "matrix", about: "The matrix units of the traced SIMDs." },
  vector: {
    title: "Vector",
    colour: "vector",
    about: "Their vector units, through which matrix instructions issue too.",
  },
  lds: { title: "LDS", colour: "lds", about: "What the traced waves asked of the LDS, when they asked." },
  memory: { title: "Memory", colour: "memory", about: "What they asked of vector memory, when they asked." },
};

/** The leg of the critical path at a time, if there is one. */
export function legAt(legs, time) {
  const leg = legs[partition(legs.length, (index) => legs[index].end <= time)];
  return leg?.begin <= time ? leg : undefined;
}

/** What the path waits for. */
export class PathLane {
  constructor({ legs }) {
    this.legs = legs;
    this.title = TRACE_TERMS.path.title;
    this.about = TRACE_TERMS.path.about;
    this.parts = legs.map((leg) => KIND_KEYS.indexOf(leg.kind));
  }

  paint(context, { from, to, width }, y, height) {
    const { legs } = this;
    const columns = new Columns(devicePixels(width), KIND_KEYS.length);
    const scale = columns.width / (to - from);
    for (let at = partition(legs.length, (index) => legs[index].end <= from); legs[at]?.begin < to; at++) {
      columns.spread((legs[at].begin - from) * scale, (legs[at].end - from) * scale, this.parts[at], 1);
    }
    columns.paint(
      context,
      y,
      height,
      KIND_KEYS.map((key) => KINDS[key].colour),
    );
  }

  describe(time) {
    const leg = legAt(this.legs, time);
    return leg && `The critical path is in SIMD ${leg.simd} slot ${leg.slot}: ${KINDS[leg.kind].title}`;
  }
}

/** An amount over time. Its full height is the peak if there is one, and else the most in view. */
class RateLane {
  constructor({ title, about, colour, unit, peak = null, rate }) {
    Object.assign(this, { title, about, colour, unit, peak, rate });
    this.sums = new Float64Array(rate.levels.length + 2);
    for (let bin = 0; bin <= rate.levels.length; bin++) this.sums[bin + 1] = this.sums[bin] + (rate.levels[bin] ?? 0);
  }

  sumBefore(time) {
    const bin = Math.max(0, Math.min((time - this.rate.begin) / this.rate.step, this.rate.levels.length));
    const whole = Math.floor(bin);
    return this.sums[whole] + (this.sums[whole + 1] - this.sums[whole]) * (bin - whole);
  }

  mean(from, to) {
    return ((this.sumBefore(to) - this.sumBefore(from)) * this.rate.level * this.rate.step) / (to - from);
  }

  paint(context, { from, to, width }, y, height) {
    const columns = new Columns(devicePixels(width), 2);
    const step = (to - from) / columns.width;
    const means = new Float64Array(columns.width).map((_, x) => this.mean(from + x * step, from + (x + 1) * step));
    const full = this.peak ?? (greatest(means, (mean) => mean) || 1);
    for (let x = 0; x < columns.width; x++) {
      const share = Math.min(1, means[x] / full);
      columns.shares[2 * x] = 1 - share;
      columns.shares[2 * x + 1] = share;
    }
    columns.paint(context, y, height, ["hover", this.colour]);
  }

  describe(time, { scale, from, to }) {
    const reach = Math.max(1 / scale, 1) / 2;
    const amounts = [this.mean(time - reach, time + reach), this.mean(from, to)];
    const [here, inView] = amounts.map(
      (mean) => `${real(mean)} ${this.unit}${this.peak ? `, ${percent(mean / this.peak)} of the peak` : ""}`,
    );
    return `${this.title}\nhere: ${here}\nin view: ${inView}`;
  }
}

/** The waves on the whole engine in each bin. */
export function engineWaves(residency) {
  const { units } = residency;
  residency.waves ??= units[0].tenths.map((_, bin) => sum(units, (unit) => unit.tenths[bin]) / TENTHS);
  return residency.waves;
}

/** The lanes under an engine's waves. */
export function lanesOf({ pipes, counters, residency, has_restarts: hasRestarts }) {
  const lanes = pipes.map((pipe) => new RateLane({ ...PIPES[pipe.pipe], ...pipe }));
  for (const { name, rate } of counters) {
    const about = `${name}: a counter that was traced, over all of the engine's compute units.`;
    lanes.push(new RateLane({ title: name, about, colour: "barrier", unit: "events a cycle", rate }));
  }
  if (residency && !hasRestarts) {
    const rate = { begin: residency.begin, step: residency.step, level: 1, levels: engineWaves(residency) };
    const about = "The waves on all of the engine's compute units, traced or not.";
    lanes.push(new RateLane({ title: "Engine's waves", about, colour: "scalar", unit: "waves", rate }));
  }
  return lanes;
}
