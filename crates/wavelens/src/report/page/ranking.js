// Variants of a kernel, the best first.

import { pathBar } from "./answer.js";
import { page } from "./data.js";
import { h, prose, toolbar, wide } from "./dom.js";
import { counted, noteText, percent, sentence } from "./format.js";
import { choosingDispatch, kernelLink, kernelNamed, otherViews } from "./kernels.js";
import { link } from "./place.js";
import { barred, long, numeric, sheet, textual } from "./sheet.js";
import { DIFF_TERMS, KINDS, TABLE_TERMS, TRACE_TERMS, legendEntry } from "./terms.js";
import {
  FIGURE_NAMES,
  doubtText,
  figureText,
  headlineOf,
  intervalText,
  outcomeTone,
  signedPercentage,
  toned,
} from "./verdicts.js";

function variantLink(path, variant) {
  const isOwn = (detail) => detail.variant === path && kernelNamed(detail.kernel) === kernelNamed(variant.kernel);
  const index = page.details.findIndex(isOwn);
  return index < 0 ? h("span", { title: path }, path) : link({ ...choosingDispatch(index), tab: "analysis" }, path);
}

function outcomeText({ verdict }) {
  if (!verdict) return "Best";
  return verdict.outcome === "unknown" ? "Within noise" : headlineOf(verdict);
}

function variantsSheet({ figure, variants }) {
  const value = numeric(
    { ...DIFF_TERMS.figure, title: sentence(FIGURE_NAMES[figure]) },
    (variant) => variant.value,
    (amount) => figureText(figure, amount),
  );
  const has = (valueOf) => variants.some(valueOf);
  return wide(
    sheet("Variants", "", variants, [
      numeric(DIFF_TERMS.rank, (variant) => variants.indexOf(variant) + 1),
      long(DIFF_TERMS.variant, (variant) => variant.path, variantLink),
      barred(value, variants, (variant) => (variant.within_noise ? "matrix" : "scalar")),
      numeric(
        DIFF_TERMS.relative,
        ({ verdict }) => verdict?.percent,
        (change, { verdict }) => toned(outcomeTone(verdict), signedPercentage(change)),
      ),
      has(({ verdict }) => intervalText(verdict)) &&
        textual(DIFF_TERMS.interval, ({ verdict }) => intervalText(verdict)),
      textual(DIFF_TERMS.outcome, outcomeText),
      has((variant) => variant.vgprs) && numeric(TRACE_TERMS.vgprs, (variant) => variant.vgprs),
      has((variant) => variant.waves_per_simd) &&
        numeric(TRACE_TERMS.peakOccupancy, (variant) => variant.waves_per_simd),
      has((variant) => variant.metrics) &&
        textual(TABLE_TERMS.limit, (variant) => variant.metrics?.limit?.replaceAll("_", " ") ?? "–"),
    ]),
  );
}

function pathsSheet({ variants }) {
  const traced = variants.filter((variant) => variant.critical_path.length);
  const shareOf = (variant, key) => variant.critical_path.find((kind) => kind.kind === key)?.share ?? 0;
  const keys = Object.keys(KINDS).filter((key) => traced.some((variant) => shareOf(variant, key) >= 0.02));
  const inOrder = (variant) => Object.keys(KINDS).map((kind) => ({ kind, share: shareOf(variant, kind) }));
  return wide(
    sheet(
      "Critical paths",
      h(
        "span.legend",
        keys.map((key) => legendEntry(KINDS[key])),
      ),
      traced,
      [
        textual(DIFF_TERMS.variant, (variant) => variant.path, variantLink),
        { term: TRACE_TERMS.path, value: () => "", show: (_, variant) => pathBar(inOrder(variant)), kind: "long" },
        keys.map((key) => numeric(KINDS[key], (variant) => shareOf(variant, key), percent)),
      ],
    ),
  );
}

export function rankingView(ranking) {
  const { variants, unranked, figure } = ranking;
  const [best, ...others] = variants;
  const rivals = others.filter((variant) => variant.within_noise).length;
  const doubts = new Set(others.filter(({ verdict }) => verdict?.doubt).map(({ verdict }) => doubtText(verdict.doubt)));
  const verdict = h(
    "section.panel.wide",
    toolbar("Kernel", h("span.grow.clip", kernelLink(best.kernel)), otherViews(best.kernel, "ranking")),
    h("p.verdict", h("b", "Best: "), best.path, rivals > 0 && `, with ${rivals} within noise of it`),
    h("p", `${counted(variants.length, "variant")}, ranked by ${FIGURE_NAMES[figure]}.`),
    [...doubts].map((text) => h("p", text)),
  );
  return {
    element: h(
      ".sheets",
      verdict,
      variantsSheet(ranking),
      pathsSheet(ranking),
      prose(
        "Notes",
        variants.flatMap((variant) => variant.notes.map((note) => `${variant.path}: ${noteText(note)}`)),
      ),
      prose(
        "Not ranked",
        unranked.map(({ path, reason }) => `${path}: ${reason}`),
      ),
    ),
  };
}
