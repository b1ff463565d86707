// The ranked findings.

import { h, scroller, toolbar } from "./dom.js";
import { counted, duration, int, noteText, percent, sentence } from "./format.js";
import { TRACE_TERMS, term } from "./terms.js";

/** A smaller gain is within the error of the estimate. */
const LEAST_GAIN = 0.02;

/** A link with a figure, and a note below. */
export function siteLine(link, amount, note) {
  return [h(".site", link, h("span.number.dim", amount)), note && h(".note", note)];
}

export function loopText(loop) {
  const time = loop.iteration_time;
  const times = time ? `; median ${int(time.median)} cycles, 95th percentile ${int(time.p95)}` : "";
  return `${counted(loop.iterations, "iteration")}${times}`;
}

/** The number that a finding is ranked by, and the rest of its figures in words. */
function findingFigures(finding) {
  const whole = finding.kind === "empty_units" ? "span" : "cost";
  const ofWhole = `${percent(finding.share)} of the ${whole}`;
  if (finding.gain === null) {
    const hidden = finding.hidden_cycles > 0 ? `; ${int(finding.hidden_cycles)} are hidden by other work` : "";
    return { rank: term(TRACE_TERMS.costShare, ofWhole), rest: `${counted(finding.cycles, "cycle")}${hidden}` };
  }
  const ofPath = finding.path_share === null ? null : `${percent(finding.path_share)} of the path`;
  if (finding.kind === "hot_loop") return { rank: term(TRACE_TERMS.pathShare, ofPath), rest: ofWhole };
  const time = finding.gain_microseconds !== null && `${duration(1000 * finding.gain_microseconds)} to gain`;
  const rest = [time, ofPath, ofWhole].filter(Boolean).join(", ");
  return { rank: term(TRACE_TERMS.gain, `${percent(finding.gain)} to gain`), rest };
}

function findingCard(dispatch, finding) {
  function line(site) {
    const share = dispatch.path
      ? `${percent(dispatch.pathShare(site.path_cycles))} of path`
      : `${int(site.cycles)} cycles`;
    return siteLine(
      dispatch.link(site),
      share,
      finding.kind === "hot_loop" ? loopText(dispatch.detail.hot_loop) : site.note,
    );
  }
  const { rank, rest } = findingFigures(finding);
  const [first, ...others] = finding.sites;
  return h(
    "article.finding",
    h("p", h("b.share", rank), sentence(finding.message), " ", h("span.advice", `(${rest})`)),
    first && line(first),
    finding.advice && h("p.advice", sentence(finding.advice)),
    others.length > 0 && h("details", h("summary", counted(others.length, "more place")), others.map(line)),
  );
}

function cautionsOf({ detail, explanation, path }) {
  return [
    ...detail.cautions.map(noteText),
    path?.partial && "The path is partial: it ends where the trace stops telling what some wave did.",
    ...(path?.blind_spots ?? []),
    explanation.overlap_is_approximate &&
      "Hidden cycles and the causes of barrier waits are approximate for this trace.",
    explanation.needs_trace.length > 0 && `These need the trace: ${explanation.needs_trace.join("; ")}.`,
  ].filter(Boolean);
}

export function findingsPanel(dispatch) {
  const { findings } = dispatch.explanation;
  const isSlight = (finding) => finding.gain !== null && finding.gain < LEAST_GAIN && finding.kind !== "hot_loop";
  const slight = findings.filter(isSlight);
  const cautions = cautionsOf(dispatch);
  const cards = (some) => some.map((finding) => findingCard(dispatch, finding));
  return h(
    "section.panel.findings",
    toolbar("Findings", h("span.dim", dispatch.path ? "by estimated gain" : "by cost")),
    scroller(
      "Findings",
      cautions.length > 0 &&
        h(
          "details.cautions",
          { open: Boolean(dispatch.path?.partial) },
          h("summary", `${counted(cautions.length, "caution")}: ${cautions[0]}`),
          cautions.map((text) => h("p", text)),
        ),
      cards(findings.filter((finding) => !isSlight(finding))),
      slight.length > 0 && [h("h3", "Little to gain, whatever their cost"), cards(slight)],
      !findings.length &&
        h("p.empty", dispatch.costliest.length ? "Nothing stands out." : "No instruction was matched to code."),
    ),
  );
}
