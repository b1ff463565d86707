// One dispatch as the views need it, and the selection that links them.

/** In the order of the command's activities. The names are also those of the colours. */
const ACTIVITIES = ["idle", "stalled", "waiting", "barrier", "matrix", "vector", "memory", "lds", "scalar"];
const ACTIVITY_LABELS = ["idle", "stalled", "wait", "barrier", "matrix", "VALU", "memory", "LDS", "scalar"];

const keyOf = (object, address) => `${object}:${address}`;

class Dispatch {
  static async open(detail, sources) {
    const [listing, engines] = await Promise.all([unpack(detail.listing), detail.timeline ? unpack(detail.timeline) : []]);
    return new Dispatch(detail, listing, engines, sources);
  }

  constructor(detail, listing, engines, sources) {
    Object.assign(this, detail.explanation, { detail, engines, listeners: [], selected: null, related: new Set() });
    this.colors = new Map(listing.classes.map(([name, activity]) => [name, ACTIVITIES[activity]]));
    const columns = listing.columns;
    this.rows = columns.address.map((address, index) => ({
      index,
      address,
      object: columns.object[index],
      text: columns.text[index],
      frames: listing.sources[columns.source[index]],
      className: listing.classes[columns.class[index]]?.[0],
      hits: columns.hits[index],
      latency: columns.latency[index],
      stall: columns.stall[index],
      idle: columns.idle[index],
      cost: columns.latency[index] + columns.idle[index],
      hidden: columns.hidden[index],
      charged: columns.charged[index],
    }));
    this.instructions = this.rows.filter((row) => row.className);
    this.byKey = new Map(this.instructions.map((row) => [keyOf(row.object, row.address), row]));
    this.costliest = this.instructions.filter((row) => row.cost > 0).sort((a, b) => b.cost - a.cost);
    this.edges = this.waits.charged
      .flatMap((producer) => producer.waits.map((wait) => ({ ...wait, from: this.rowAt(wait), to: this.rowAt(producer) })))
      .filter((edge) => edge.from && edge.to)
      .sort((a, b) => b.cycles - a.cycles);
    this.files = this.sourceFiles(sources);
  }

  /** The embedded files by path, the costliest first, each with the instructions of its lines. */
  sourceFiles(sources) {
    const file = ([path, index]) => [path, { path, text: sources[index], lines: new Map(), cost: 0 }];
    const files = new Map(this.detail.files.map(file));
    for (const row of this.instructions) {
      for (const [depth, { path, line }] of row.frames.entries()) {
        const file = files.get(path);
        if (!file || !line) continue;
        if (!file.lines.has(line)) file.lines.set(line, { rows: [], cost: 0 });
        const entry = file.lines.get(line);
        if (entry.rows.at(-1) === row) continue;
        entry.rows.push(row);
        entry.cost += row.cost;
        if (depth === 0) file.cost += row.cost;
      }
    }
    return new Map([...files].sort(([, a], [, b]) => b.cost - a.cost));
  }

  rowAt({ code_object, address }) {
    return this.byKey.get(keyOf(code_object, address));
  }

  colorOf(className) {
    return this.colors.get(className) ?? "scalar";
  }

  /** The parts of an instruction's cost, as `[cycles, colour, name]`. */
  partsOf(row) {
    const own = this.colorOf(row.className);
    if (this.totals.stall === null) return [[row.latency, own, "Latency"]];
    const stalled = own === "waiting" || own === "barrier" ? own : "stalled";
    return [[row.stall, stalled, "Stall"], [row.latency - row.stall, own, "Issue"], [row.idle, "idle", "Idle before it"]];
  }

  share(cycles) {
    return cycles / this.totals.cost;
  }

  edgesOf(row) {
    return this.edges.filter((edge) => edge.from === row || edge.to === row);
  }

  /** Selects an instruction in every view. `related` are marked with it: by default, the other ends of its arrows. */
  select(row, { related, frame } = {}) {
    this.selected = row;
    this.related = new Set(related ?? this.edgesOf(row).flatMap((edge) => [edge.from, edge.to]));
    this.listeners.forEach((listener) => listener(row, frame));
  }

  /** A link to an instruction, given as a row or as a place of the explanation. */
  link(place) {
    const row = "index" in place ? place : this.rowAt(place);
    const text = row?.text ?? place.text ?? "";
    if (!row) return h("span.place", `${hex(place.address)} ${text}`);
    const onclick = (event) => {
      event.preventDefault();
      this.select(row);
      location.hash = "analysis";
    };
    return h("a.place", { href: "#analysis", title: text, onclick }, `${hex(row.address)} ${text}`);
  }
}
