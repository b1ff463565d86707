// The tables behind the findings.

/** A bar, the cycles and their share of the whole cost. */
function costColumns(dispatch, items, title, value, colorOf) {
  return [bars(items, value, colorOf), numeric(title, value), numeric("Share", (item) => dispatch.share(value(item)), percent)];
}

const placeColumn = (dispatch, title, placeOf = (item) => item) =>
  long(title, (item) => placeOf(item)?.address, (_, item) => placeOf(item) && dispatch.link(placeOf(item)));

function loopsSheet(dispatch) {
  const loops = dispatch.loops.toSorted((a, b) => a.code_object - b.code_object || a.head - b.head);
  const time = (title, field) => numeric(title, (loop) => loop.iteration_time?.[field]);
  const matrix = (title, field, show) => numeric(title, (loop) => loop.matrix?.[field], show);
  const head = (address, loop) => [" ".repeat(loop.depth), dispatch.link({ code_object: loop.code_object, address })];
  return wide(sheet("Loops", "an iteration runs from head to head", loops, [
    long("Head", (loop) => loop.head, head),
    textual("Back edges", (loop) => loop.back_edges.map(hex).join(" "), (text) => h("code", text)),
    ...costColumns(dispatch, loops, "Cost", (loop) => loop.cost, () => "matrix"),
    numeric("Iterations", (loop) => loop.iterations),
    time("Shortest", "min"),
    time("Median", "median"),
    time("95th percentile", "p95"),
    matrix("Matrix cycles", "cycles_per_iteration", (cycles, { matrix }) =>
      matrix?.unknown.length ? `unknown for ${matrix.unknown.join(", ")}` : real(cycles),
    ),
    matrix("Efficiency a wave", "efficiency_per_wave", percent),
    matrix("A SIMD", "efficiency_per_simd", percent),
  ]));
}

function classesSheet(dispatch) {
  const hiddenShare = ({ hidden, cost }) => hidden && Math.min(1, (hidden.idle + hidden.stall + hidden.issue) / cost);
  return sheet("Classes", "hidden is the part in which the SIMD did other work", dispatch.classes, [
    textual("Class", (entry) => entry.class),
    ...costColumns(dispatch, dispatch.classes, "Cost", (entry) => entry.cost, (entry) => dispatch.colorOf(entry.class)),
    numeric("Stall", (entry) => entry.stall),
    numeric("Idle", (entry) => entry.idle),
    numeric("Hidden", hiddenShare, percent),
  ]);
}

function waitsSheet(dispatch) {
  const { charged, total_cycles: total, unattributed_cycles: unattributed } = dispatch.waits;
  return sheet("Waited for", `${int(total)} cycles at waits, ${int(unattributed)} of them unattributed`, charged, [
    placeColumn(dispatch, "Operation"),
    ...costColumns(dispatch, charged, "Charged", (producer) => producer.cycles, () => "waiting"),
    numeric("Instructions ahead", (producer) => producer.distance_instructions, real),
    numeric("Cycles ahead", (producer) => producer.distance_cycles),
  ]);
}

function barriersSheet(dispatch) {
  return sheet("Barriers", "with what kept the last wave longest", dispatch.barriers, [
    textual("Barrier", (barrier) => barrier.address, (_, barrier) => dispatch.link(barrier)),
    ...costColumns(dispatch, dispatch.barriers, "Cost", (barrier) => barrier.cost, () => "barrier"),
    placeColumn(dispatch, "Kept by", ({ causes: [cause] }) => cause?.waiting_for ?? cause?.stalled_on),
  ]);
}

function instructionsSheet(dispatch) {
  const { costliest } = dispatch;
  return sheet("Instructions", "cost is latency plus idle", costliest, [
    placeColumn(dispatch, "Instruction"),
    ...costColumns(dispatch, costliest, "Cost", (row) => row.cost, (row) => dispatch.colorOf(row.className)),
    numeric("Hits", (row) => row.hits),
    dispatch.totals.stall !== null && numeric("Stall", (row) => row.stall),
  ]);
}

function linesSheet(dispatch) {
  const lines = dispatch.source_lines.some((entry) => entry.line) ? dispatch.source_lines : [];
  const chain = (entry) => [entry.line || "(no line)", ...entry.callers];
  const show = (title, entry) => h("code", { title }, chain(entry).map(baseName).join(" ← "));
  return sheet("Source lines", "each with its inlined callers", lines, [
    long("Line", (entry) => chain(entry).join("\n"), show),
    ...costColumns(dispatch, lines, "Cost", (entry) => entry.cost, () => "stalled"),
    placeColumn(dispatch, "Costliest instruction"),
  ]);
}

function markersSheet({ markers }) {
  const all = markers?.markers ?? [];
  const unclosed = markers?.unclosed ? `; ${int(markers.unclosed)} were open when their wave ended` : "";
  return sheet("Marker scopes", `over every compute unit that wrote them${unclosed}`, all, [
    long("Marker", (marker) => marker.name),
    bars(all, (marker) => marker.cycles, () => "memory"),
    numeric("Cycles", (marker) => marker.cycles),
    numeric("Own", (marker) => marker.own_cycles),
    numeric("Count", (marker) => marker.count),
  ]);
}

function shaderDataSheet({ markers }) {
  return sheet("Shader data", "of code with no marker table, so no scopes", markers?.raw_records ? [markers] : [], [
    numeric("Records", (totals) => totals.raw_records),
  ]);
}

function branchesSheet(dispatch) {
  return sheet("Branches", "those with a condition", dispatch.branches, [
    placeColumn(dispatch, "Branch"),
    numeric("Executions", (branch) => branch.executions),
    numeric("Taken", (branch) => branch.taken / branch.executions, percent),
  ]);
}

function breakdownView(dispatch) {
  const sheets = [loopsSheet, classesSheet, instructionsSheet, waitsSheet, barriersSheet, linesSheet, markersSheet, shaderDataSheet, branchesSheet];
  return h(".sheets", sheets.map((make) => make(dispatch)));
}
