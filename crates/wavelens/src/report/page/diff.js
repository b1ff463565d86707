// What changed since the baseline, for the selected dispatch or kernel.

import { Aligned } from "./aligned.js";
import { page, unpack } from "./data.js";
import { fill, h, prose, wide } from "./dom.js";
import { clipped, duration, hex, int, noteText, percent, real, signed } from "./format.js";
import { dispatchIndex, isSelectedKernel, kernelNamed, selectedDetail, selectedKernel } from "./kernels.js";
import { place, whenChanged } from "./place.js";
import { kernelColumns, long, numeric, sheet, textual } from "./sheet.js";
import { DIFF_TERMS, KINDS, TABLE_TERMS, TRACE_TERMS, legendEntry } from "./terms.js";
import { changeColumns, relative, verdictColumns, verdictPanel } from "./verdicts.js";

const IN_CYCLES = { unit: "cycles" };

const laterName = (pair) => pair.after.kernel ?? pair.after;
const gridText = (grids) => [...new Set(grids.filter(Boolean).map((grid) => int(grid.size)))].join(" to ");
const pairNotes = (pair) => pair.notes.map((note) => h("b", noteText(note)));

/** The pair that was selected, or that of the selected dispatch or kernel. Without any of those, the first. */
function selectedPair(pairs) {
  const named = pairs[Number(place.pair)];
  if (named) return named;
  const ofDispatch =
    !("kernel" in place) && pairs.find((pair) => pair.after.dispatches?.includes(selectedDetail()?.name));
  return ofDispatch || (selectedKernel() ? pairs.find((pair) => isSelectedKernel(laterName(pair))) : pairs[0]);
}

/** The position in the page of a dispatch that a pair's later side has, or null. */
function dispatchOf({ after }) {
  const isOwn = (detail) => after.dispatches.includes(detail?.name);
  const index = isOwn(selectedDetail()) ? dispatchIndex() : page.details.findIndex(isOwn);
  return index < 0 ? null : index;
}

function pathChangeSheet({ critical_path: path }) {
  const about = path?.same_waves
    ? "of a compute unit, the greatest change first"
    : "the sides ran different numbers of waves, so only shares compare";
  const options = path?.same_waves ? IN_CYCLES : { spell: percent, unit: "of the path", isToned: false };
  return sheet("Critical path", about, path?.kinds ?? [], [
    textual(
      TRACE_TERMS.kind,
      (kind) => KINDS[kind.kind].title,
      (_, kind) => legendEntry(KINDS[kind.kind]),
    ),
    changeColumns((kind) => (path.same_waves ? kind.cycles : kind.share), options),
  ]);
}

function traceSheets(pair, aligned) {
  const { verdict, before, after, cost_per_wave: cost, instructions } = pair;
  if (!cost)
    return verdictPanel(after.kernel, verdict, [...pairNotes(pair), "No wave was traced on at least one side."]);
  const statuses = Object.entries(instructions).map(([status, count]) => `${int(count)} ${status}`);
  const waves = `over ${int(before.waves)} and ${int(after.waves)} traced waves`;
  const summary = [
    "A wave's cycles: ",
    relative(cost.percent),
    `, from ${real(cost.before)} to ${real(cost.after)}, ${waves}.`,
  ];
  const latest = (row) => row.after ?? row.before;
  const instruction = long(
    TRACE_TERMS.instruction,
    (row) => latest(row).address,
    (_, row) => aligned.link(row),
  );
  const perWave = (row) => ({ before: row.before?.cost_per_wave, after: row.after?.cost_per_wave, change: row.change });
  return [
    verdictPanel(after.kernel, verdict, [...pairNotes(pair), [summary, ` Instructions: ${statuses.join(", ")}.`]]),
    pathChangeSheet(pair),
    sheet("By class", "for a wave, the greatest change first", pair.classes, [
      textual(TRACE_TERMS.className, (entry) => entry.class),
      changeColumns((entry) => entry.cost_per_wave, IN_CYCLES),
    ]),
    wide(
      sheet("By instruction", "for a wave, the greatest change first", aligned.changed, [
        { ...instruction, text: (row) => `${hex(latest(row).address)} ${latest(row).text}` },
        changeColumns(perWave, IN_CYCLES).slice(0, 3),
      ]),
    ),
    aligned.element,
  ];
}

function counterSheets(pair, metrics) {
  const changes = metrics.find((entry) => entry.after === laterName(pair))?.metrics ?? [];
  return [
    sheet("Metrics", "the greatest relative change first", changes, [
      textual(TABLE_TERMS.metric, (metric) => `${metric.title}${metric.unit ? `, ${metric.unit}` : ""}`),
      changeColumns((metric) => metric, { isToned: false }),
    ]),
    sheet("Counters", "the mean of a dispatch", pair.counters ?? [], [
      textual(TABLE_TERMS.counter, (counter) => counter.name),
      changeColumns((counter) => counter, { isToned: false }),
    ]),
  ];
}

function pairsSheet(pairs, hasTraces) {
  const listed = pairs.length > 1 || !hasTraces ? pairs : [];
  const panel = sheet("Kernels", hasTraces ? "each by its best evidence" : "the largest effect first", listed, [
    kernelColumns(listed, laterName, "diff", (pair) => ({ pair: pairs.indexOf(pair) })),
    verdictColumns(),
    !hasTraces && textual(DIFF_TERMS.grid, (pair) => gridText(pair.grids)),
    !hasTraces && numeric(DIFF_TERMS.addedCalls, (pair) => pair.calls.change, signed(real)),
    !hasTraces && numeric(DIFF_TERMS.addedTime, (pair) => pair.total_ns?.change, signed(duration)),
  ]);
  panel?.classList.add("short");
  return wide(panel);
}

function unpairedPanel() {
  const name = (selectedKernel() ?? kernelNamed(selectedDetail()?.kernel))?.name ?? "";
  return prose("No comparison", [["The baseline has nothing to compare with ", h("code", clipped(name, 150)), "."]]);
}

export async function diffView({ result, rows: packedRows, metrics }) {
  const rows = packedRows && (await unpack(packedRows));
  const names = (list) => list.map((name) => h("code", name || "(not named)"));
  const pairPart = h(".part");
  let aligned = null;
  function showPair() {
    const pair = selectedPair(result.pairs);
    if (!pair) return fill(pairPart, unpairedPanel());
    aligned =
      rows &&
      new Aligned(
        rows.filter((row) => result.pairs[row.pair] === pair),
        dispatchOf(pair),
      );
    const own = rows ? traceSheets(pair, aligned) : verdictPanel(pair.after, pair.verdict, pairNotes(pair));
    return fill(pairPart, own, counterSheets(pair, metrics));
  }
  const pairKey = () => `${place.pair} ${place.kernel} ${place.dispatch}`;
  const followPair = whenChanged(pairKey, showPair);
  const followInstruction = whenChanged(
    () => `${pairKey()} ${place.at}`,
    () => aligned?.follow(),
  );
  return {
    element: h(
      ".sheets",
      prose("Read this first", result.notes.map(noteText)),
      pairsSheet(result.pairs, Boolean(rows)),
      pairPart,
      prose("Only in the baseline", names(result.only_before)),
      prose("Not in the baseline", names(result.only_after)),
    ),
    follow() {
      followPair();
      followInstruction();
    },
  };
}
