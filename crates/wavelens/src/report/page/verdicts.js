// How a change and the verdict on it are shown, for the diff and the ranking.

import { h, toolbar } from "./dom.js";
import { clipped, duration, int, known, percentage, real, signed } from "./format.js";
import { numeric, textual } from "./sheet.js";
import { DIFF_TERMS } from "./terms.js";

export const FIGURE_NAMES = { time_per_call: "time per call", span: "span", cost_per_wave: "cost per wave" };
const HEADLINES = { faster: "Faster", slower: "Slower", same: "No change", unknown: "Unknown" };

/** Red for more, and green for less. */
export const toned = (change, text) => h(change > 0 ? "span.worse" : change < 0 ? "span.better" : "span", text);
export const signedPercentage = signed(percentage);
export const relative = known((change) => toned(change, signedPercentage(change)));
export const intervalText = (verdict) => verdict?.interval_percent?.map(signedPercentage).join(" to ") ?? "";
export const outcomeTone = (verdict) => ({ faster: -1, slower: 1 })[verdict?.outcome] ?? 0;

/** A value of one of the figures that a verdict can be about, with its unit. */
export const figureText = (figure, value) => (figure === "time_per_call" ? duration(value) : `${real(value)} cycles`);

export function headlineOf(verdict) {
  const isSameWork = verdict.same_code && !verdict.different_grids && verdict.figure !== "time_per_call";
  return verdict.outcome === "same" && isSameWork ? "Same code" : HEADLINES[verdict.outcome];
}

/** `changeOf(item)` has `before`, `after`, `change` and `percent`. Where more is not worse, `isToned` is false. */
export function changeColumns(changeOf, { spell = real, unit = "", isToned = true } = {}) {
  const shown = (spellChange) => (change) => toned(isToned ? change : 0, spellChange(change));
  return [
    numeric({ ...DIFF_TERMS.before, unit }, (item) => changeOf(item).before, spell),
    numeric({ ...DIFF_TERMS.after, unit }, (item) => changeOf(item).after, spell),
    numeric({ ...DIFF_TERMS.change, unit }, (item) => changeOf(item).change, shown(signed(spell))),
    numeric(DIFF_TERMS.relative, (item) => changeOf(item).percent, shown(signedPercentage)),
  ];
}

/** The columns of a list of pairs, whose figures may have different units. */
export function verdictColumns() {
  const shown = (value, { verdict }) => (value === null ? "–" : figureText(verdict.figure, value));
  return [
    textual(DIFF_TERMS.outcome, ({ verdict }) => headlineOf(verdict)),
    numeric(
      DIFF_TERMS.relative,
      ({ verdict }) => verdict.percent,
      (change, { verdict }) => toned(outcomeTone(verdict), signedPercentage(change)),
    ),
    textual(DIFF_TERMS.interval, ({ verdict }) => intervalText(verdict)),
    textual(DIFF_TERMS.figure, ({ verdict }) => FIGURE_NAMES[verdict.figure]),
    numeric(DIFF_TERMS.before, ({ verdict }) => verdict.before, shown),
    numeric(DIFF_TERMS.after, ({ verdict }) => verdict.after, shown),
  ];
}

function evidenceText(verdict) {
  const calls = verdict.figure === "time_per_call" ? "timed calls" : "traced dispatches";
  const samples = `${verdict.samples.map(int).join(" and ")} ${verdict.across === "runs" ? "runs" : calls}`;
  if (!verdict.interval_percent) return `From ${samples}, whose noise is unknown.`;
  return `From the ${verdict.statistic}s of ${samples}. The 95% interval is ${intervalText(verdict)}.`;
}

export const doubtText = ({ message, advice }) => `Why: ${message}. To settle it, ${advice}.`;

export function verdictPanel(title, verdict, paragraphs) {
  const { figure, before, after, percent: change, doubt } = verdict;
  const headline = [h("b", toned(outcomeTone(verdict), headlineOf(verdict))), ": "];
  const lines = [];
  if (change === null) {
    headline.push(`a side has no ${FIGURE_NAMES[figure]}`);
  } else {
    const values = `from ${figureText(figure, before)} to ${figureText(figure, after)}`;
    headline.push(toned(outcomeTone(verdict), signedPercentage(change)), ` in ${FIGURE_NAMES[figure]}, ${values}`);
    lines.push(evidenceText(verdict));
  }
  if (doubt) lines.push(doubtText(doubt));
  const body = [...lines, ...paragraphs].map((text) => h("p", text));
  return h(
    "section.panel.wide",
    toolbar(h("span.mono", clipped(title || "(not named)", 150))),
    h("p.verdict", headline),
    body,
  );
}
