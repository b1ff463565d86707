// The listing: cost bars, loop brackets, arrows from waits to what they waited for, and a map of the whole.

const GUTTER = { width: 72, loopStep: 4, arrowStep: 7, arrowLanes: 7 };

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  return element;
}

class Listing {
  constructor(dispatch) {
    this.dispatch = dispatch;
    this.scale = Math.max(dispatch.costliest[0]?.cost ?? 0, 1);
    this.hasLines = dispatch.instructions.some((row) => row.frames.length);
    this.gutter = shape("svg", {});
    this.map = h("canvas.minimap", { title: "Cost along the whole listing" });
    this.drawMap = painter(this.map, (...canvas) => this.paintMap(...canvas));
    this.list = new Rows(dispatch.rows.length, (index) => this.row(dispatch.rows[index]), (...view) => this.drawGutter(...view));
    this.list.element.onkeydown = (event) => this.onKey(event);
    onDrag(this.map, (press) => (this.scrollTo(press), { move: (event) => this.scrollTo(event) }));
    dispatch.listeners.push((row) => this.list.reveal(row.index));
    const onkeydown = (event) => event.key === "Enter" && this.find(event.target, event.shiftKey ? -1 : 1);
    this.element = h(
      "section.panel.listing",
      toolbar(
        "Listing",
        h("span.dim.grow.clip", dispatch.edges.length ? "arrows lead from waits to what they waited for" : ""),
        h("input", { type: "search", placeholder: "Find text or address", size: 18, onkeydown }),
        h("button", { onclick: () => this.nextCostliest(), title: "Step through the instructions by cost" }, "Next costliest"),
      ),
      this.cells(".heads", "Address", "Instruction", "Hits", "Cost", h("span.bar"), "Waited for", "Source"),
      h(".body", this.list.element, this.map),
    );
    const fit = (name, spell, of) => this.element.style.setProperty(name, `${7.3 * spell(greatest(dispatch.rows, of)).length}px`);
    fit("--address", hex, (row) => row.address);
    fit("--hits", int, (row) => row.hits);
    fit("--cycles", int, (row) => Math.max(row.cost, row.charged));
  }

  cells(kind, address, text, hits, cost, costBar, charged, line) {
    return h(
      `.row${kind}`,
      h("span.address.dim", address),
      h("span.grow.clip", text),
      h("span.hits.number.dim", hits),
      h("span.cycles.number", cost),
      costBar,
      this.dispatch.edges.length > 0 && h("span.cycles.number.awaited", charged),
      this.hasLines && h("span.line.clip.dim", line),
    );
  }

  row(row) {
    const { dispatch } = this;
    if (!row.className) return h(".row.label", h("span.grow.clip", row.text));
    const marks = { selected: row === dispatch.selected, related: dispatch.related.has(row), unrun: !row.hits };
    const unlessZero = (value) => (value ? int(value) : "");
    const element = this.cells(
      Object.keys(marks).map((mark) => (marks[mark] ? `.${mark}` : "")).join(""),
      hex(row.address),
      [swatch(dispatch.colorOf(row.className)), row.text],
      unlessZero(row.hits),
      unlessZero(row.cost),
      bar(...dispatch.partsOf(row).map(([cycles, ...rest]) => [cycles / this.scale, ...rest])),
      unlessZero(row.charged),
      baseName(row.frames[0]?.text ?? ""),
    );
    element.title = row.text;
    element.onclick = () => getSelection().isCollapsed && dispatch.select(row);
    return element;
  }

  drawGutter(top, height) {
    this.drawMap();
    const y = (row) => clamp((row.index + 0.5) * ROW_HEIGHT - top, -9, height + 9);
    this.gutter.style.top = `${top}px`;
    this.gutter.style.height = `${Math.min(height, this.list.count * ROW_HEIGHT - top)}px`;
    this.gutter.replaceChildren(...this.brackets(y), ...this.arrows(y, height));
    this.list.content.append(this.gutter);
  }

  brackets(y) {
    return this.dispatch.loops.flatMap(({ code_object, head, back_edges, depth }) => {
      const [first, last] = [head, back_edges.at(-1)].map((address) => this.dispatch.rowAt({ code_object, address }));
      if (!first || !last || (y(first) === y(last) && first !== last)) return [];
      const x = 3 + Math.min(depth, 3) * GUTTER.loopStep;
      return shape("path", { d: `M${x + 6} ${y(first) - 7}H${x}V${y(last) + 7}h6`, stroke: "var(--matrix)", "stroke-width": 2 });
    });
  }

  /** The selected instruction's arrows, and the costliest others with an end in view, for as long as lanes are free. */
  arrows(y, height) {
    const { edges, selected } = this.dispatch;
    const isOwn = (edge) => edge.from === selected || edge.to === selected;
    const inView = edges.filter((edge) => [edge.from, edge.to].some((row) => y(row) > 0 && y(row) < height));
    const lanes = Array.from({ length: GUTTER.arrowLanes }, () => []);
    const arrow = (edge) => {
      const [from, to, tip] = [y(edge.from), y(edge.to), GUTTER.width - 2];
      const span = [Math.min(from, to), Math.max(from, to)];
      const lane = lanes.findIndex((taken) => taken.every(([low, high]) => span[1] < low || span[0] > high));
      if (lane < 0) return [];
      lanes[lane].push(span);
      const paint = isOwn(edge) ? "var(--link)" : "var(--waiting)";
      const width = 1 + 2 * Math.sqrt(edge.cycles / (edges[0].cycles || 1));
      const d = `M${tip} ${from}H${tip - 10 - lane * GUTTER.arrowStep}V${to}H${tip - 5}`;
      return [
        shape("path", { d, class: "arrow", stroke: paint, "stroke-width": width, "stroke-linejoin": "round" }),
        shape("path", { d: `M${tip + 1} ${to}l-7 -4.5v9z`, fill: paint }),
      ];
    };
    return [...inView.filter(isOwn), ...inView.filter((edge) => !isOwn(edge))].flatMap(arrow).reverse();
  }

  paintMap(context, width, height) {
    const { rows, costliest } = this.dispatch;
    const [step, painted] = [Math.min(height / rows.length, ROW_HEIGHT), new Set()];
    context.fillStyle = color("chosen");
    context.fillRect(0, (this.list.top / ROW_HEIGHT) * step, width, Math.max(3, (height / ROW_HEIGHT) * step));
    const colors = Object.fromEntries(ACTIVITIES.map((name) => [name, color(name)]));
    for (const row of costliest) {
      const y = Math.floor(row.index * step);
      if (painted.has(y)) continue;
      painted.add(y);
      context.fillStyle = colors[this.dispatch.partsOf(row).sort((a, b) => b[0] - a[0])[0][1]];
      context.fillRect(0, y, Math.max(1, width * Math.sqrt(row.cost / this.scale)), clamp(step, 1.5, 6));
    }
  }

  scrollTo(event) {
    const [{ top, height }, whole] = [this.map.getBoundingClientRect(), this.list.count * ROW_HEIGHT];
    this.list.element.scrollTop = ((event.clientY - top) / height) * whole - height / 2;
  }

  /** Selects the next instruction in a direction that passes `test`, going round. */
  step(direction, test) {
    const { rows, selected } = this.dispatch;
    for (let distance = 1; distance <= rows.length; distance++) {
      const row = rows.at(((selected?.index ?? -1) + direction * distance) % rows.length);
      if (row.className && test(row)) return this.dispatch.select(row), true;
    }
    return false;
  }

  find(input, direction) {
    const wanted = input.value.trim().toLowerCase();
    const texts = (row) => [hex(row.address), row.text, ...row.frames.map((frame) => frame.text)];
    const isAt = (row) => hex(row.address) === wanted || String(row.address) === wanted;
    const holds = (row) => texts(row).some((text) => text.toLowerCase().includes(wanted));
    input.classList.toggle("worse", !(this.step(direction, isAt) || this.step(direction, holds)));
  }

  nextCostliest() {
    const { costliest, selected } = this.dispatch;
    if (costliest.length) this.dispatch.select(costliest[(costliest.indexOf(selected) + 1) % costliest.length]);
  }

  onKey(event) {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    this.step(direction, () => true);
  }
}
