// Source text with the cost of each line, linked both ways to the listing.

class Source {
  constructor(dispatch) {
    Object.assign(this, { dispatch, files: [...dispatch.files.values()], line: 0 });
    const names = this.files.map((file) => `${baseName(file.path)} (${percent(dispatch.share(file.cost))})`);
    this.chooser = chooser("Source file", names, 0, (index) => this.open(this.files[index]));
    this.path = h("span.dim.grow.clip");
    this.head = toolbar("Source", this.chooser, this.path);
    this.element = h("section.panel.source");
    this.open(this.files[0]);
    dispatch.listeners.push((row, frame) => this.follow(row, frame));
  }

  open(file) {
    if (file === this.file) return;
    const [lines, most] = [file.text.split(/\r?\n/), greatest([...file.lines.values()], (line) => line.cost)];
    Object.assign(this, { file, line: 0, list: new Rows(lines.length, (index) => this.row(index + 1, lines[index], most)) });
    this.chooser.selectedIndex = this.files.indexOf(file);
    this.path.textContent = this.path.title = file.path;
    fill(this.element, this.head, this.list.element);
    const [costliest] = [...file.lines].find(([, line]) => line.cost === most) ?? [1];
    this.list.reveal(costliest - 1);
  }

  row(number, text, most) {
    const line = this.file.lines.get(number);
    const heat = `color-mix(in srgb, var(--stalled) ${Math.round((60 * (line?.cost ?? 0)) / (most || 1))}%, transparent)`;
    return h(
      `.row${line ? ".linked" : ""}${number === this.line ? ".selected" : ""}`,
      { onclick: () => line && getSelection().isCollapsed && this.choose(number, line) },
      h("span.share.number", { style: { background: heat } }, line?.cost ? percent(this.dispatch.share(line.cost)) : ""),
      h("span.lineno.number.dim", number),
      h("span", text),
    );
  }

  /** Selects the line's costliest instruction, and on each further click the next. */
  choose(number, line) {
    const rows = line.rows.toSorted((a, b) => b.cost - a.cost);
    const next = number === this.line ? (rows.indexOf(this.dispatch.selected) + 1) % rows.length : 0;
    this.dispatch.select(rows[next], { related: rows, frame: { path: this.file.path, line: number } });
  }

  follow(row, frame) {
    frame ??= row.frames.find(({ path, line }) => line && this.dispatch.files.has(path));
    if (frame) this.open(this.dispatch.files.get(frame.path));
    this.line = frame?.line ?? 0;
    this.list.reveal(this.line ? this.line - 1 : null);
  }
}
