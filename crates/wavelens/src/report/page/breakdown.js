// The tables behind the findings.

import { h, wide } from "./dom.js";
import { baseName, hex, int, percent, real } from "./format.js";
import { barred, long, numeric, sheet, textual } from "./sheet.js";
import { KINDS, TRACE_TERMS, legendEntry } from "./terms.js";

/** The cycles with a bar, and their share of the whole cost. */
function costColumns(dispatch, items, colourOf, column = numeric(TRACE_TERMS.cost, (item) => item.cost)) {
  return [
    barred(column, items, colourOf),
    numeric(TRACE_TERMS.costShare, (item) => dispatch.costShare(column.value(item)), percent),
  ];
}

function pathColumn(dispatch) {
  return dispatch.path && numeric(TRACE_TERMS.pathShare, (item) => dispatch.pathShare(item.path_cycles), percent);
}

function placeColumn(dispatch, term = TRACE_TERMS.instruction, pcOf = (item) => item) {
  const column = long(
    term,
    (item) => pcOf(item)?.address,
    (_, item) => pcOf(item) && dispatch.link(pcOf(item)),
  );
  return { ...column, text: (item) => pcOf(item) && dispatch.textAt(pcOf(item)) };
}

function kindsSheet({ path }) {
  const kinds = path?.kinds.filter((kind) => kind.cycles > 0) ?? [];
  const part = (term, field) => numeric({ ...term, unit: "" }, (kind) => kind[field] / path.cycles, percent);
  return sheet("Critical path", "what set the kernel's time, as shares of it", kinds, [
    textual(
      TRACE_TERMS.kind,
      (kind) => KINDS[kind.kind].title,
      (_, kind) => legendEntry(KINDS[kind.kind]),
    ),
    numeric(TRACE_TERMS.pathShare, (kind) => kind.share, percent),
    numeric(TRACE_TERMS.gain, (kind) => kind.gain, percent),
    part(TRACE_TERMS.latency, "latency"),
    part(TRACE_TERMS.stall, "stall"),
    part(TRACE_TERMS.execution, "execution"),
    part(TRACE_TERMS.idle, "idle"),
  ]);
}

function pathInstructionsSheet(dispatch) {
  const instructions = dispatch.path?.instructions ?? [];
  return sheet("On the path", "only the first few are replayed", instructions, [
    placeColumn(dispatch),
    barred(
      numeric(TRACE_TERMS.pathShare, (entry) => entry.share, percent),
      instructions,
      (entry) => KINDS[entry.kind].colour,
    ),
    numeric(TRACE_TERMS.gain, (entry) => entry.gain, percent),
  ]);
}

function loopsSheet(dispatch) {
  const { loops } = dispatch.explanation;
  const time = (term, field) => numeric(term, (loop) => loop.iteration_time?.[field]);
  const hasMatrix = loops.some((loop) => loop.matrix);
  return wide(
    sheet("Loops", "inner loops are included", loops, [
      placeColumn(dispatch, TRACE_TERMS.loopHead, ({ code_object, head }) => ({ code_object, address: head })),
      textual(
        TRACE_TERMS.loopEnd,
        (loop) => hex(loop.back_edges.at(-1)),
        (text) => h("code", text),
      ),
      costColumns(dispatch, loops, () => "matrix"),
      pathColumn(dispatch),
      numeric(TRACE_TERMS.iterations, (loop) => loop.iterations),
      time(TRACE_TERMS.shortestIteration, "min"),
      time(TRACE_TERMS.medianIteration, "median"),
      time(TRACE_TERMS.slowIteration, "p95"),
      hasMatrix && numeric(TRACE_TERMS.matrixCycles, (loop) => loop.matrix?.cycles_per_iteration, real),
      hasMatrix && numeric(TRACE_TERMS.efficiencyPerWave, (loop) => loop.matrix?.efficiency_per_wave, percent),
      hasMatrix && numeric(TRACE_TERMS.efficiencyPerSimd, (loop) => loop.matrix?.efficiency_per_simd, percent),
    ]),
  );
}

function classesSheet(dispatch) {
  const { classes } = dispatch.explanation;
  const hiddenShare = ({ hidden, cost }) => hidden && Math.min(1, (hidden.idle + hidden.stall + hidden.issue) / cost);
  return sheet("Classes", "", classes, [
    textual(TRACE_TERMS.className, (entry) => entry.class),
    costColumns(dispatch, classes, (entry) => dispatch.colourOf(entry.class)),
    numeric(TRACE_TERMS.stall, (entry) => entry.stall),
    numeric(TRACE_TERMS.idle, (entry) => entry.idle),
    numeric(TRACE_TERMS.hidden, hiddenShare, percent),
  ]);
}

function instructionsSheet(dispatch) {
  const { costliest } = dispatch;
  return sheet("Instructions", "by cost", costliest, [
    placeColumn(dispatch),
    costColumns(dispatch, costliest, (row) => dispatch.colourOf(row.class)),
    pathColumn(dispatch),
    numeric(TRACE_TERMS.executions, (row) => row.executions),
  ]);
}

function waitsSheet(dispatch) {
  const { charged, total_cycles: total, unattributed_cycles: unattributed } = dispatch.explanation.waits;
  return sheet("Waited for", `${int(total)} cycles at waits, ${int(unattributed)} of them unattributed`, charged, [
    placeColumn(dispatch),
    barred(
      numeric(TRACE_TERMS.charged, (producer) => producer.cycles),
      charged,
      () => "waiting",
    ),
    numeric(TRACE_TERMS.instructionsAhead, (producer) => producer.distance_instructions, real),
    numeric(TRACE_TERMS.cyclesAhead, (producer) => producer.distance_cycles),
  ]);
}

function barriersSheet(dispatch) {
  const { barriers } = dispatch.explanation;
  return sheet("Barriers", "", barriers, [
    { ...placeColumn(dispatch), kind: "" },
    barred(
      numeric(TRACE_TERMS.cost, (barrier) => barrier.cost),
      barriers,
      () => "barrier",
    ),
    placeColumn(dispatch, TRACE_TERMS.keptBy, ({ causes: [cause] }) => cause?.waiting_for ?? cause?.stalled_on),
  ]);
}

function linesSheet(dispatch) {
  const { source_lines: all } = dispatch.explanation;
  const lines = all.some((entry) => entry.line) ? all : [];
  const chain = (entry) => [entry.line || "(no line)", ...entry.callers];
  const show = (title, entry) => h("code", { title }, chain(entry).map(baseName).join(" ← "));
  return wide(
    sheet("Source lines", "each with its inlined callers and its costliest instruction", lines, [
      long(TRACE_TERMS.source, (entry) => chain(entry).join("\n"), show),
      costColumns(dispatch, lines, () => "stalled"),
      pathColumn(dispatch),
      placeColumn(dispatch),
    ]),
  );
}

function markersSheet({ explanation: { markers } }) {
  const unclosed = markers.unclosed ? `; ${int(markers.unclosed)} were open when their wave ended` : "";
  return sheet("Marker scopes", `over every compute unit that wrote them${unclosed}`, markers.markers, [
    long(TRACE_TERMS.marker, (marker) => marker.name),
    barred(
      numeric(TRACE_TERMS.markerCycles, (marker) => marker.cycles),
      markers.markers,
      () => "memory",
    ),
    numeric(TRACE_TERMS.markerOwn, (marker) => marker.own_cycles),
    numeric(TRACE_TERMS.markerCount, (marker) => marker.count),
  ]);
}

function shaderDataSheet({ explanation: { markers } }) {
  return sheet("Shader data", "of code with no marker table, so no scopes", markers.raw_records ? [markers] : [], [
    numeric(TRACE_TERMS.records, (totals) => totals.raw_records),
  ]);
}

function branchesSheet(dispatch) {
  return sheet("Branches", "those with a condition", dispatch.explanation.branches, [
    placeColumn(dispatch),
    numeric(TRACE_TERMS.executions, (branch) => branch.executions),
    numeric(TRACE_TERMS.taken, (branch) => branch.taken / branch.executions, percent),
  ]);
}

export function breakdownView(dispatch) {
  const sheets = [
    kindsSheet,
    pathInstructionsSheet,
    loopsSheet,
    classesSheet,
    instructionsSheet,
    waitsSheet,
    barriersSheet,
    linesSheet,
    markersSheet,
    shaderDataSheet,
    branchesSheet,
  ];
  return {
    element: h(
      ".sheets",
      sheets.map((make) => make(dispatch)),
    ),
  };
}
