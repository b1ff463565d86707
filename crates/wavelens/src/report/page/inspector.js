// All that is known of the selected instruction.

function costFacts(dispatch, row, executions) {
  const fact = (label, cycles, name) => [
    h("span", name && swatch(name), label),
    h("span.number", int(cycles)),
    h("span.number.dim", real(cycles / executions)),
  ];
  return h(
    ".facts",
    ["", "cycles", "each"].map((title) => h("span.number.dim", title)),
    fact(h("b", `Cost, ${percent(dispatch.share(row.cost))} of all`), row.cost),
    dispatch.partsOf(row).map(([cycles, name, label]) => cycles > 0 && fact(label, cycles, name)),
    row.hidden !== null && fact("Hidden", row.hidden),
    row.charged > 0 && fact("Waited for", row.charged),
  );
}

function edgeNote(edge) {
  const shared = edge.shared_cycles ? `; ${int(edge.shared_cycles)} cycles are a share` : "";
  const distance = `${counted(Math.round(edge.distance_instructions), "instruction")} and ${int(edge.distance_cycles)} cycles apart`;
  return `${distance}; the wait retires ${real(edge.retired)}${shared}`;
}

function loopText(loop) {
  const time = loop.iteration_time;
  const times = time ? `; median ${int(time.median)} cycles, 95th percentile ${int(time.p95)}` : "";
  return `${counted(loop.iterations, "iteration")}${times}`;
}

function inspection(dispatch, row) {
  const part = (title, lines) => lines.length > 0 && [h("h3", title), lines];
  const edges = (end, other) =>
    dispatch.edges.filter((edge) => edge[end] === row).map((edge) => siteLine(dispatch.link(edge[other]), int(edge.cycles), edgeNote(edge)));
  const isHere = (place) => dispatch.rowAt(place) === row;
  const cause = ({ stalled_on: on, waiting_for: awaited, cycles }) =>
    siteLine(on ? dispatch.link(on) : h("span.grow", "nothing"), int(cycles), awaited && ["for ", dispatch.link(awaited)]);
  const isAround = (loop) => loop.code_object === row.object && loop.head <= row.address && row.address <= loop.back_edges.at(-1);
  const loop = (loop) =>
    siteLine(dispatch.link({ code_object: loop.code_object, address: loop.head }), percent(dispatch.share(loop.cost)), loopText(loop));
  const frame = (frame, depth) => {
    const [text, onclick] = [baseName(frame.text), () => dispatch.select(row, { frame })];
    const place = dispatch.files.has(frame.path) ? h("a", { onclick }, text) : text;
    return h(".mono", { title: frame.text }, depth > 0 && "inlined at ", place);
  };
  const [branch, barrier] = [dispatch.branches.find(isHere), dispatch.barriers.find(isHere)];
  // The stats can count a barrier twice.
  const executions = barrier?.executions ?? row.hits;
  return [
    h("code", h("b", hex(row.address)), " ", row.text),
    h(".dim", `${row.className}, ${counted(executions, "execution")}`, branch && `, taken ${percent(branch.taken / branch.executions)}`),
    row.hits > 0 && costFacts(dispatch, row, executions),
    part("Waits for", edges("from", "to")),
    part("Waited for at", edges("to", "from")),
    part("The last wave was kept by", barrier?.causes.slice(0, 5).map(cause) ?? []),
    part("In the loop at", dispatch.loops.filter(isAround).map(loop)),
    part("Source", row.frames.map(frame)),
  ];
}

function inspectorPanel(dispatch, timeline) {
  const body = h(".scroll", h("p.dim", "Select an instruction in a finding, the listing, the source or the timeline."));
  const title = "Zoom the timeline to its longest execution";
  const show = timeline && h("button", { title, onclick: () => timeline.showLongest(dispatch.selected) }, "Show in time");
  dispatch.listeners.push((row) => fill(body, inspection(dispatch, row)));
  return h("section.panel.inspector", toolbar("Instruction", h("span.grow"), show), body);
}
