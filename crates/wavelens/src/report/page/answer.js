// What a dispatch's view opens on: the verdict, the critical path by kind, and the headline figures.

import { bar, h } from "./dom.js";
import { duration, int, percent, real } from "./format.js";
import { otherViews } from "./kernels.js";
import { KINDS, TRACE_TERMS, figure, legendEntry, term } from "./terms.js";

/** A kind with less of the path is in the bar, and not in its legend. */
const LEAST_NAMED = 0.02;

/** `kinds` have a `kind` and its `share`. */
export function pathBar(kinds) {
  return bar(
    kinds.map(({ kind, share }) => ({ ...KINDS[kind], share, about: `${KINDS[kind].title}: ${percent(share)}` })),
  );
}

function pathSummary(path) {
  const named = path.kinds.filter((kind) => kind.share >= LEAST_NAMED);
  const entries = named.map((kind) => legendEntry(KINDS[kind.kind], ` ${percent(kind.share)}`));
  const time = path.microseconds === null ? "" : `, ${duration(1000 * path.microseconds)}`;
  return [pathBar(path.kinds), h(".legend", h("span", term(TRACE_TERMS.path), `${time}:`), entries)];
}

function costSummary(dispatch) {
  const parts = dispatch.explanation.classes.map(({ class: name, cost }) => ({
    share: dispatch.costShare(cost),
    colour: dispatch.colourOf(name),
    title: name,
    about: `The cost of instructions of the class ${name}`,
  }));
  const entries = parts
    .filter((part) => part.share >= LEAST_NAMED)
    .map((part) => legendEntry(part, ` ${percent(part.share)}`));
  return [bar(parts), h(".legend", h("span", term(TRACE_TERMS.cost), ":"), entries)];
}

function matrixFigure({ unknown, efficiency_per_simd: perSimd, efficiency_per_wave: perWave }) {
  if (unknown.length) return null;
  return figure(TRACE_TERMS.matrixEfficiency, percent(perSimd ?? perWave), perSimd === null ? "a wave" : "a SIMD");
}

function occupancyFigure({ measured, possible }) {
  const most = possible ? `of ${real(possible.waves_per_simd)} ` : "";
  return measured && figure(TRACE_TERMS.occupancy, real(measured.mean_waves_per_simd), `${most}waves`);
}

export function answerPanel(dispatch) {
  const { detail, explanation, path } = dispatch;
  const verdict = explanation.verdict ?? `${explanation.no_critical_path ?? ""} Findings go by cost.`;
  const elsewhere = otherViews(detail.kernel, "analysis");
  return h(
    "section.panel.answer",
    h(".lead", h("p.verdict", verdict), path ? pathSummary(path) : costSummary(dispatch)),
    h(
      ".figures",
      detail.gpu && figure(TRACE_TERMS.gpu, detail.gpu),
      detail.span === null
        ? figure(TRACE_TERMS.cost, int(explanation.totals.cost))
        : figure(TRACE_TERMS.span, int(detail.span)),
      detail.hot_loop?.matrix && matrixFigure(detail.hot_loop.matrix),
      occupancyFigure(explanation.occupancy),
      elsewhere && h(".figure", h(".dim", "Also in"), elsewhere),
    ),
  );
}
