// The zoomable timeline of one engine's traced waves. Engines have their own clocks, so they never share an axis.

const TIMELINE = { labels: 104, axis: 18, residency: 22, scope: 11, deepestScope: 4, fewestCycles: 16 };

/** Labels an axis of cycles from `from`, which is at `left`. */
function paintAxis(context, left, width, from, scale) {
  const least = 110 / scale;
  const step = Math.max(1, [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least))).find((step) => step >= least));
  context.fillStyle = color("dim");
  for (let tick = Math.ceil(from / step); (tick * step - from) * scale < width; tick++) {
    const x = left + (tick * step - from) * scale;
    context.fillRect(Math.round(x), 3, 1, TIMELINE.axis - 4);
    const label = int(Math.abs(tick * step));
    if (x + context.measureText(label).width < left + width) context.fillText(label, x + 4, TIMELINE.axis / 2);
  }
}

class Timeline {
  constructor(dispatch, engines) {
    Object.assign(this, { dispatch, engines, slotsByEngine: new Map(), measured: null });
    this.canvas = h("canvas", { tabIndex: 0, ariaLabel: "Timeline of the traced waves" });
    this.redraw = painter(this.canvas, (...canvas) => this.paint(...canvas));
    this.range = h("span.range.dim.number");
    const names = engines.map((engine) => `Engine ${engine.number}, ${counted(engine.waves.length, "wave")}`);
    this.chooser = chooser("Shader engine", names, 0, (index) => this.open(engines[index]));
    const button = (text, title, onclick) => h("button", { title, ariaLabel: title, onclick }, text);
    this.head = toolbar(
      "Waves",
      this.chooser,
      button("+", "Zoom in", () => this.zoom(0.5)),
      button("−", "Zoom out", () => this.zoom(2)),
      button("Fit", "Show all", () => this.show(this.begin, this.end)),
      this.range,
      h(".legend", ACTIVITIES.map((name, index) => h("span", swatch(name), ACTIVITY_LABELS[index])), h("span", swatch("ink"), "selected")),
    );
    this.head.title = "Wheel to zoom, drag to pan, Shift and drag to measure, click for the instruction";
    this.element = h("section.panel.timeline", this.head, this.canvas);
    this.listen();
    this.open(engines[0]);
    dispatch.listeners.push(this.redraw);
  }

  slotsOf(engine) {
    if (!this.slotsByEngine.has(engine)) this.slotsByEngine.set(engine, slotsOf(engine, this.dispatch));
    return this.slotsByEngine.get(engine);
  }

  open(engine) {
    Object.assign(this, { engine, slots: this.slotsOf(engine), scrolled: 0, measured: null });
    this.chooser.selectedIndex = this.engines.indexOf(engine);
    this.begin = engine.waves.reduce((first, wave) => Math.min(first, wave.begin), Infinity);
    this.end = Math.max(greatest(engine.waves, (wave) => wave.end), this.begin + TIMELINE.fewestCycles);
    this.depth = Math.min(TIMELINE.deepestScope, greatest(engine.scopes, (scope) => scope.depth + 1));
    this.show(this.begin, this.end);
  }

  show(from, to) {
    const length = clamp(to - from, TIMELINE.fewestCycles, this.end - this.begin);
    this.from = clamp(from, this.begin, this.end - length);
    this.to = this.from + length;
    const { grain, exact_until: exactUntil } = this.engine;
    const joined = grain && this.to > exactUntil ? `, in steps of ${int(grain)} from ${int(Math.max(0, exactUntil - this.begin))}` : "";
    this.range.textContent = `${int(length)} cycles${joined}`;
    this.redraw();
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    factor = Math.max(factor, TIMELINE.fewestCycles / (this.to - this.from));
    this.show(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  /** Zooms to the longest execution of an instruction, on whichever engine. */
  showLongest(row) {
    let best = { length: -1 };
    for (const engine of this.engines) {
      for (const [position, slot] of this.slotsOf(engine).entries()) {
        for (const { rows, starts, counts } of slot.strips) {
          for (let piece = rows.indexOf(row); row && piece >= 0; piece = rows.indexOf(row, piece + 1)) {
            const length = (starts[piece + 1] - starts[piece]) / counts[piece];
            if (length > best.length) best = { length, engine, position, from: starts[piece], to: starts[piece + 1] };
          }
        }
      }
    }
    if (!best.engine) return;
    this.open(best.engine);
    const margin = Math.max(4 * (best.to - best.from), 200);
    this.scrolled = best.position * this.layout().pitch - this.layout().room / 2;
    this.measured = [best.from, best.to];
    this.show(best.from - margin, best.to + margin);
  }

  layout() {
    const top = TIMELINE.axis + (this.engine.residency ? TIMELINE.residency : 0);
    const [width, room] = [Math.max(1, this.canvas.clientWidth - TIMELINE.labels - 8), this.canvas.clientHeight - top];
    const scopes = this.depth * TIMELINE.scope;
    const height = clamp(Math.floor(room / this.slots.length) - scopes - 1, 5, 26);
    return { top, width, room, scopes, height, pitch: height + scopes + 1, scale: width / (this.to - this.from) };
  }

  timeAt(event) {
    return this.from + (event.clientX - this.canvas.getBoundingClientRect().left - TIMELINE.labels) / this.layout().scale;
  }

  listen() {
    const { canvas } = this;
    canvas.onwheel = (event) => {
      event.preventDefault();
      const shift = Math.abs(event.deltaX) > Math.abs(event.deltaY) ? event.deltaX / this.layout().scale : 0;
      if (event.offsetX < TIMELINE.labels) this.pan(0, event.deltaY);
      else if (shift) this.pan(shift, 0);
      else this.zoom(1.003 ** clamp(event.deltaY, -300, 300), this.timeAt(event));
    };
    canvas.ondblclick = (event) => this.zoom(0.25, this.timeAt(event));
    canvas.onpointermove = (event) => tip(event, !event.buttons && this.describe(this.hit(event)));
    canvas.onpointerleave = (event) => tip(event, null);
    canvas.onkeydown = (event) => {
      const step = (this.to - this.from) / 5;
      const [pan, zoom] = [{ ArrowLeft: -step, a: -step, ArrowRight: step, d: step }, { "+": 0.5, w: 0.5, "-": 2, s: 2 }];
      if (event.key in pan) this.pan(pan[event.key], 0);
      if (event.key in zoom) this.zoom(zoom[event.key]);
    };
    onDrag(canvas, (press) => {
      let last = press;
      const start = this.timeAt(press);
      this.measured = null;
      const move = (event) => {
        if (press.shiftKey) this.measured = [start, this.timeAt(event)].sort((a, b) => a - b);
        this.pan(press.shiftKey ? 0 : start - this.timeAt(event), press.shiftKey ? 0 : last.clientY - event.clientY);
        last = event;
      };
      const release = (event) => {
        const { strip, piece } = this.hit(event);
        const isClick = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < 4;
        if (isClick && strip?.rows[piece]) this.dispatch.select(strip.rows[piece]);
        this.redraw();
      };
      return { move, release };
    });
  }

  pan(cycles, pixels) {
    this.scrolled += pixels;
    this.show(this.from + cycles, this.to + cycles);
  }

  /** What is under the pointer. */
  hit(event) {
    const [{ top, pitch, scopes }, time] = [this.layout(), this.timeAt(event)];
    if (time < this.from || time > this.to) return {};
    if (event.offsetY < top) return { time, resident: residentAt(this.engine.residency, time) };
    const y = event.offsetY - top + this.scrolled;
    const [slot, depth] = [this.slots[Math.floor(y / pitch)], Math.floor((y % pitch) / TIMELINE.scope)];
    const covers = ({ begin, end }) => begin <= time && time < end;
    if (y % pitch < scopes) return { time, scope: slot?.scopes.find((scope) => scope.depth === depth && covers(scope)) };
    const strip = slot?.strips.find(covers);
    return { time, strip, piece: strip?.pieceAt(time) };
  }

  describe({ time, resident, scope, strip, piece }) {
    const when = `cycle ${int(time - this.begin)}`;
    if (resident != null) return `${real(resident)} waves on the engine at ${when}`;
    if (scope) return `${this.engine.scope_names[scope.name]}\n${int(scope.end - scope.begin)} cycles`;
    if (!strip) return null;
    const cut = strip.ended ? "" : ", cut off by the trace's end";
    const wave = `CU ${strip.cu} SIMD ${strip.simd} slot ${strip.slot}, ${when}; the wave ran ${int(strip.end - strip.begin)}${cut}`;
    if (piece >= strip.rows.length) return wave;
    const [row, count] = [strip.rows[piece], strip.counts[piece]];
    const text = row ? `${hex(row.address)} ${row.text}` : "an instruction that is not in the listing";
    const parts = strip.partsOf(piece).map(([activity, cycles]) => `${ACTIVITY_LABELS[activity]} ${int(cycles)}`);
    return [count > 1 && `${int(count)} instructions; the costliest:`, text, parts.join(", "), wave].filter(Boolean).join("\n");
  }

  paint(context, width, height) {
    const layout = this.layout();
    const { top, room, pitch, scale } = layout;
    this.scrolled = Math.round(clamp(this.scrolled, 0, Math.max(0, pitch * this.slots.length - room)));
    const palette = [...ACTIVITIES, "ink"].map(pixelOf);
    for (const [position, slot] of this.slots.entries()) {
      const y = top + position * pitch - this.scrolled;
      if (y + pitch > top && y < height) this.paintSlot(context, slot, y, layout, palette);
      const startsSimd = slot.simd !== this.slots[position - 1]?.simd;
      context.fillStyle = color("dim");
      if (pitch >= 11) context.fillText(`SIMD ${slot.simd} slot ${slot.slot}`, 6, y + pitch / 2, TIMELINE.labels - 10);
      else if (startsSimd) context.fillText(`SIMD ${slot.simd}`, 6, y + 7);
      if (startsSimd) context.fillRect(0, y - 1, TIMELINE.labels - 4, 0.5);
    }
    context.clearRect(0, 0, width, top - 1);
    paintAxis(context, TIMELINE.labels, layout.width, this.from - this.begin, scale);
    if (pitch * this.slots.length > room) {
      const share = room / (pitch * this.slots.length);
      context.fillRect(width - 5, top + this.scrolled * share, 3, room * share);
    }
    if (this.engine.residency) this.paintResidency(context, layout);
    if (this.measured) this.paintMeasure(context, height, scale);
  }

  paintSlot(context, slot, y, { width, height, scopes, scale }, palette) {
    const ratio = devicePixelRatio;
    const pixels = Math.max(1, Math.floor(width * ratio));
    const columns = columnsOf(slot, this.from, scale * ratio, pixels, this.dispatch.selected);
    const image = stripImage(columns, pixels, Math.max(1, Math.round(height * ratio)), palette);
    context.putImageData(image, TIMELINE.labels * ratio, (y + scopes) * ratio);
    const x = (time) => TIMELINE.labels + clamp((time - this.from) * scale, 0, width);
    const label = (text, from, to, middle) => {
      const fits = Math.floor((x(to) - x(from) - 4) / 6.7);
      if (fits > 4) context.fillText(text.slice(0, fits), x(from) + 3, middle);
    };
    const [fillColor, ink] = [color("chosen"), color("ink")];
    for (const { begin, end, depth, name } of slot.scopes) {
      if (depth >= this.depth || x(end) - x(begin) < 1) continue;
      context.fillStyle = fillColor;
      context.fillRect(x(begin), y + depth * TIMELINE.scope, Math.max(1, x(end) - x(begin) - 1), TIMELINE.scope - 1);
      context.fillStyle = ink;
      label(this.engine.scope_names[name], begin, end, y + (depth + 0.5) * TIMELINE.scope);
    }
    context.fillStyle = "#10151f";
    for (const strip of height >= 11 && scale > 0.02 ? slot.strips : []) {
      for (let piece = strip.pieceAt(this.from); piece < strip.rows.length && strip.starts[piece] < this.to; piece++) {
        const [row, from, to] = [strip.rows[piece], strip.starts[piece], strip.starts[piece + 1]];
        if (row && strip.counts[piece] === 1) label(row.text, from, to, y + scopes + height / 2 - 0.5);
      }
    }
  }

  paintResidency(context, { width, scale }) {
    const { residency } = this.engine;
    const [most, bottom] = [greatest(engineWaves(residency), (waves) => waves), TIMELINE.axis + TIMELINE.residency - 3];
    context.fillText("Engine's waves", 6, bottom - 8, TIMELINE.labels - 10);
    context.fillStyle = color("chosen");
    for (let x = 0; x < width; x++) {
      const height = ((residentAt(residency, this.from + x / scale) ?? 0) / most) * (TIMELINE.residency - 4);
      context.fillRect(TIMELINE.labels + x, bottom - height, 1, height);
    }
  }

  paintMeasure(context, height, scale) {
    const [left, right] = this.measured.map((time) => TIMELINE.labels + Math.max(0, time - this.from) * scale);
    context.fillStyle = color("link");
    [left, right].forEach((x) => context.fillRect(x, TIMELINE.axis, 1, height));
    context.fillText(`${int(this.measured[1] - this.measured[0])} cycles`, right + 5, TIMELINE.axis + 10);
  }
}
