// The traced waves of one engine, and how a stretch of them becomes pixels.

/** One wave. A piece is an instruction or several, and its parts are the activities that it has cycles of. */
class Strip {
  /** `pieces` holds for each its line, its instructions, a bit for each activity, and the cycles of those. */
  constructor({ pieces, ...wave }, rows) {
    Object.assign(this, wave, { rows: [], counts: [], starts: [wave.begin], firstParts: [0], activities: [], cycles: [] });
    for (let at = 0, now = wave.begin; at < pieces.length; ) {
      this.rows.push(rows[pieces[at++]]);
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
    const first = this.firstParts[piece];
    return this.cycles.slice(first, this.firstParts[piece + 1]).map((cycles, part) => [this.activities[first + part], cycles]);
  }
}

/** The waves that ran in each slot, and the marker scopes there. */
function slotsOf(engine, dispatch) {
  const rows = engine.lines.map(([code_object, address]) => dispatch.rowAt({ code_object, address }));
  const slots = new Map();
  const keyOf = ({ cu, simd, slot }) => (cu << 16) | (simd << 8) | slot;
  for (const wave of engine.waves) {
    if (!slots.has(keyOf(wave))) slots.set(keyOf(wave), { ...wave, strips: [], scopes: [] });
    slots.get(keyOf(wave)).strips.push(new Strip(wave, rows));
  }
  engine.scopes.forEach((scope) => slots.get(keyOf(scope))?.scopes.push(scope));
  return [...slots].sort(([a], [b]) => a - b).map(([, slot]) => slot);
}

/** For each column of pixels, the share that went to each activity, and last the share of the `selected` instruction. */
function columnsOf(slot, from, scale, width, selected) {
  const stride = ACTIVITIES.length + 1;
  const columns = new Float32Array(width * stride);
  const spread = (left, right, kind, weight) => {
    const end = Math.min(right, width);
    for (let x = Math.max(left, 0), column = Math.floor(x); x < end; x = ++column) {
      columns[column * stride + kind] += weight * (Math.min(column + 1, end) - x);
    }
  };
  const to = from + width / scale;
  for (const strip of slot.strips.filter((strip) => strip.begin < to && strip.starts.at(-1) > from)) {
    const { starts, firstParts, activities, cycles } = strip;
    for (let piece = strip.pieceAt(from); piece < strip.rows.length && starts[piece] < to; piece++) {
      const [left, right] = [(starts[piece] - from) * scale, (starts[piece + 1] - from) * scale];
      // Within a piece of several instructions the order is lost, so each activity is spread over all of it.
      const isExact = strip.counts[piece] === 1;
      for (let part = firstParts[piece], x = left; part < firstParts[piece + 1]; part++) {
        if (isExact) spread(x, (x += cycles[part] * scale), activities[part], 1);
        else spread(left, right, activities[part], (cycles[part] * scale) / (right - left));
      }
      if (selected && strip.rows[piece] === selected) spread(left, right, stride - 1, 1);
    }
  }
  return columns;
}

/** A colour as one pixel of an ImageData. */
function pixelOf(name) {
  const bytes = [1, 3, 5].map((at) => parseInt(color(name).slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...bytes, 255).buffer)[0];
}

/** Stacks each column's activities from the bottom, work first, so that a wave reads as a bar chart of its time. */
function stripImage(columns, width, height, palette) {
  const image = new ImageData(width, height);
  const [pixels, stride] = [new Uint32Array(image.data.buffer), ACTIVITIES.length + 1];
  for (let x = 0; x < width; x++) {
    // Where a trace's clock starts again, waves of one slot lie on each other, and are shown as their mean.
    let whole = 0;
    for (let activity = 0; activity < stride - 1; activity++) whole += columns[x * stride + activity];
    for (let activity = stride - 2, filled = 0, y = 0; activity >= 0; activity--) {
      filled += (columns[x * stride + activity] * height) / Math.max(1, whole);
      for (; y < height && y + 0.5 < filled; y++) pixels[(height - 1 - y) * width + x] = palette[activity];
    }
    if (columns[x * stride + stride - 1] > 0) {
      for (let y = 0; y < Math.ceil(height / 7); y++) pixels[(height - 1 - y) * width + x] = palette[stride - 1];
    }
  }
  return image;
}
