// A row of bars, each a pixel wide, that are drawn straight into an image.

import { LABEL_WIDTH, pixelOf } from "./canvas.js";

let spareImage = null;

/** An image to be filled in whole. It is the last one again if that has the size, since most rows are alike. */
function imageOf(width, height) {
  if (spareImage?.width !== width || spareImage.height !== height) spareImage = new ImageData(width, height);
  return spareImage;
}

/** For each column of pixels, the share of it that each of some parts has. */
export class Columns {
  constructor(width, parts) {
    this.width = width;
    this.parts = parts;
    this.shares = new Float32Array(width * parts);
    /** How many of the columns after each look like it. Their own shares do not count. */
    this.repeats = new Int32Array(width);
    this.filledUntil = 0;
  }

  clear() {
    this.shares.fill(0);
    this.repeats.fill(0);
    this.filledUntil = 0;
  }

  /** Gives a part `weight` of the columns from `left` to `right`, which need not be whole numbers. */
  spread(left, right, part, weight) {
    const { shares, parts, width } = this;
    const end = right < width ? right : width;
    for (let x = left > 0 ? left : 0, column = x | 0; x < end; x = ++column) {
      shares[column * parts + part] += weight * ((column + 1 < end ? column + 1 : end) - x);
    }
  }

  /**
   * Gives a stretch, as far as it is right of those before, to a mix of parts: `amounts` from `first` up to `end`, which
   * add up to `whole`, of the parts in `partsOf`. That takes no longer for a wide stretch than for a narrow one.
   */
  fill(left, right, partsOf, amounts, first, end, whole) {
    const { shares, repeats, parts, width, filledUntil } = this;
    const stop = right < width ? right : width;
    if (stop > filledUntil) this.filledUntil = stop;
    for (let x = left > filledUntil ? left : filledUntil, column = x | 0; x < stop; x = ++column) {
      const covered = (column + 1 < stop ? column + 1 : stop) - x;
      const weight = covered / whole;
      for (let entry = first; entry < end; entry++) shares[column * parts + partsOf[entry]] += amounts[entry] * weight;
      if (covered === 1) {
        repeats[column] = (stop | 0) - column - 1;
        column += repeats[column];
      }
    }
  }

  /** For the left edge of each column, and for the right one of the last, the sums of all shares before it. */
  runningSums() {
    const { width, parts, shares, repeats } = this;
    const sums = new Float32Array((width + 1) * parts);
    for (let x = 0, shown = 0; x < width; x++) {
      if (x > shown + repeats[shown]) shown = x;
      for (let part = 0; part < parts; part++) {
        sums[(x + 1) * parts + part] = sums[x * parts + part] + shares[shown * parts + part];
      }
    }
    return sums;
  }

  /** Takes the means of finer columns, of which `sums` are the running sums: `step` of them for each, from `first` on. */
  takeMeans(sums, first, step) {
    const { width, parts, shares } = this;
    const last = sums.length / parts - 1;
    this.repeats.fill(0);
    for (let x = 0; x < width; x++) {
      const begin = Math.min((first + x * step + 0.5) | 0, last - 1);
      const end = Math.max(Math.min((first + (x + 1) * step + 0.5) | 0, last), begin + 1);
      const weight = 1 / (end - begin);
      for (let part = 0; part < parts; part++) {
        shares[x * parts + part] = (sums[end * parts + part] - sums[begin * parts + part]) * weight;
      }
    }
  }

  /** Each column as a bar of its parts, the last at the bottom. What goes past the top is cut off. */
  image(height, palette) {
    const { width, parts, shares, repeats } = this;
    const image = imageOf(width, height);
    const pixels = new Int32Array(image.data.buffer);
    const colours = Int32Array.of(0, ...palette);
    const ends = new Int32Array(height + 1);
    for (let x = 0; x < width; x += 1 + repeats[x]) {
      // Each part ends where the next begins, so a pixel's part is the number of ends that it lies above.
      for (let at = (x + 1) * parts - 1, filled = 0.5; at >= x * parts; at--) {
        filled += shares[at] * height;
        ends[Math.min(filled | 0, height)]++;
      }
      const more = repeats[x];
      for (let y = 0, at = (height - 1) * width + x, part = parts; y < height; y++, at -= width) {
        part -= ends[y];
        ends[y] = 0;
        const colour = colours[part];
        for (let next = at + more; next >= at; next--) pixels[next] = colour;
      }
    }
    return image;
  }

  /** Draws them to the right of the labels, in the colours of these names. */
  paint(context, y, height, colourNames) {
    const palette = Int32Array.from(colourNames, pixelOf);
    const image = this.image(Math.max(1, Math.round(height * devicePixelRatio)), palette);
    context.putImageData(image, LABEL_WIDTH * devicePixelRatio, y * devicePixelRatio);
  }
}
