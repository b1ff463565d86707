// The headline figures and the ranked findings.

const FINDING_COLORS = { hot_loop: "matrix", barrier: "barrier", wait: "waiting", issue_stall: "stalled", idle: "idle" };

const trustText = ({ message, advice }) => sentence(advice ? `${message}; ${advice}.` : `${message}.`);

function figure(label, value, unit) {
  return h(".figure", h("", label), h("", h("b", value), h("span.dim", unit)));
}

function matrixFigure(matrix) {
  if (matrix.unknown.length) return figure("Matrix efficiency", "–", `no cycle count for ${matrix.unknown[0]}`);
  const perWave = percent(matrix.efficiency_per_wave);
  if (matrix.efficiency_per_simd === null) return figure("Matrix efficiency", perWave, "a wave");
  return figure("Matrix efficiency", percent(matrix.efficiency_per_simd), `a SIMD, ${perWave} a wave`);
}

/** The loop that a finding is about, if it is the hot loop. */
function hotLoop(dispatch, { kind, sites: [head] }) {
  return kind === "hot_loop" && dispatch.loops.find((loop) => loop.head === head?.address && loop.code_object === head.code_object);
}

function figuresPanel(dispatch) {
  const { detail, occupancy, classes } = dispatch;
  const loop = dispatch.findings.map((finding) => hotLoop(dispatch, finding)).find(Boolean);
  const possible = occupancy.possible ? ` of ${real(occupancy.possible.waves_per_simd)}` : "";
  const part = (entry) => [dispatch.share(entry.cost), dispatch.colorOf(entry.class), entry.class];
  const key = (entry) => h("span", swatch(dispatch.colorOf(entry.class)), `${entry.class} ${percent(dispatch.share(entry.cost))}`);
  return h(
    "section.panel.figures",
    detail.gpu && figure("GPU", detail.gpu, ""),
    detail.span !== null && figure("Span", int(detail.span), "cycles"),
    figure(detail.waves === null ? "Cost" : `Cost of ${counted(detail.waves, "traced wave")}`, int(dispatch.totals.cost), "cycles"),
    loop?.matrix && matrixFigure(loop.matrix),
    occupancy.measured && figure("Occupancy", real(occupancy.measured.mean_waves_per_simd), `${possible} waves a SIMD`),
    h(".grow", bar(...classes.map(part)), h(".legend", classes.map(key))),
  );
}

/** A link with its cycles, and a note below. */
function siteLine(link, cycles, note) {
  return [h(".site", link, h("span.number.dim", cycles)), note && h(".note", note)];
}

function findingCard(dispatch, finding) {
  const loop = hotLoop(dispatch, finding);
  const line = (site) => siteLine(dispatch.link(site), int(site.cycles), loop ? loopText(loop) : site.note);
  const hiddenShare = finding.hidden_cycles > 0 && `${int((100 * finding.hidden_cycles) / finding.cycles)}%\u00a0hidden`;
  const hasGain = finding.gain !== null && !loop;
  const whole = finding.kind === "empty_units" ? "span" : "cost";
  const costRemark = whole === "span" ? "share of the span" : hiddenShare;
  const gainRemark = loop ? "share of the cost" : `${percent(finding.share)} of the ${whole}`;
  const remark = finding.gain === null ? costRemark : gainRemark;
  const title = hasGain ? `An estimated gain of ${int(finding.gain_cycles)} cycles` : `${int(finding.cycles)} cycles`;
  const [first, ...others] = finding.sites;
  const style = { borderColor: `var(--${FINDING_COLORS[finding.kind] ?? "scalar"})` };
  const summary = [others.length && `${counted(others.length, "more place")}`, finding.advice && "what helps"];
  return h(
    "article.finding",
    h("b.share", { style, title }, percent(hasGain ? finding.gain : finding.share)),
    sentence(finding.message),
    remark && h("span.advice", { title: remark === hiddenShare ? "The SIMD did other work in those cycles" : "" }, ` (${remark})`),
    first && line(first),
    summary.some(Boolean) && h(
      "details",
      h("summary", sentence(summary.filter(Boolean).join(", and "))),
      others.map(line),
      finding.advice && h("p.advice", sentence(finding.advice)),
    ),
  );
}

function findingsPanel(dispatch) {
  const { detail, findings, needs_trace: needed } = dispatch;
  return h(
    "section.panel.findings",
    toolbar("Findings", h("span.dim", dispatch.critical_path ? "by estimated gain" : "by share of the waves' cycles")),
    h(
      ".scroll",
      dispatch.verdict && h("p.verdict", dispatch.verdict),
      detail.cautions.map((finding) => h("p.caution", trustText(finding))),
      dispatch.overlap_is_approximate && h("p.caution", "Hidden cycles and the causes of barrier waits are approximate for this trace."),
      findings.map((finding) => findingCard(dispatch, finding)),
      !findings.length && h("p.empty", "Nothing to rank: no instruction was matched to code."),
      needed.length > 0 && h("p.caution", `These need the trace: ${needed.join("; ")}.`),
    ),
  );
}
