// What changed since the baseline.

const toned = (change, text) => h(change > 0 ? "span.worse" : change < 0 ? "span.better" : "span", text);
const noteText = ({ message, detail }) => sentence(detail ? `${message}: ${detail}` : message);
const relative = known((share) => toned(share, signed(percent)(share / 100)));

function changeColumns(changeOf, spell) {
  return [
    numeric("Baseline", (item) => changeOf(item)?.before, spell),
    numeric("Now", (item) => changeOf(item)?.after, spell),
    numeric("Change", (item) => changeOf(item)?.change, (change) => toned(change, signed(spell)(change))),
    numeric("Relative", (item) => changeOf(item)?.percent, relative),
  ];
}

const FIGURE_NAMES = { time_per_call: "time per call", span: "span", cost_per_wave: "cost per wave" };
const HEADLINES = { faster: "Faster", slower: "Slower", same: "No change", unknown: "Unknown" };
const figureText = (verdict) => (verdict.figure === "time_per_call" ? duration : real);
const outcomeTone = ({ outcome }) => ({ faster: -1, slower: 1 })[outcome] ?? 0;
const plainPercent = (share) => signed(percent)(share / 100);
const intervalText = (verdict) => verdict.interval_percent?.map(plainPercent).join(" to ") ?? "";
const gridText = (grids) => [...new Set(grids.filter(Boolean).map((grid) => int(grid.size)))].join(" to ");

function evidenceText(verdict) {
  const calls = verdict.figure === "time_per_call" ? "timed calls" : "traced dispatches";
  const samples = `${verdict.samples.map(int).join(" and ")} ${verdict.across === "runs" ? "runs" : calls}`;
  if (!verdict.interval_percent) return `From ${samples}, whose noise is unknown.`;
  return `From the ${verdict.statistic}s of ${samples}. The 95% interval is ${intervalText(verdict)}.`;
}

function verdictPanel(title, verdict, paragraphs) {
  const isSameWork = verdict.outcome === "same" && verdict.same_code && !verdict.different_grids && verdict.figure !== "time_per_call";
  const headline = [h("b", toned(outcomeTone(verdict), isSameWork ? "Same code" : HEADLINES[verdict.outcome])), ": "];
  const lines = [];
  if (verdict.percent === null) {
    headline.push(`a side has no ${FIGURE_NAMES[verdict.figure]}`);
  } else {
    const [before, after] = [verdict.before, verdict.after].map((value) => figureText(verdict)(value));
    headline.push(toned(outcomeTone(verdict), plainPercent(verdict.percent)), ` in ${FIGURE_NAMES[verdict.figure]}, from ${before} to ${after}`);
    lines.push(evidenceText(verdict));
  }
  if (verdict.doubt) lines.push(`Why: ${verdict.doubt.message}. To settle it, ${verdict.doubt.advice}.`);
  const body = [...lines, ...paragraphs].map((text) => h("p", text));
  return h("section.panel.wide", toolbar(h("span.mono", title.slice(0, 160))), h("p.verdict", headline), body);
}

/** The columns of a list of pairs, whose figures may have different units. */
function verdictColumns() {
  const figure = (value, { verdict }) => figureText(verdict)(value);
  return [
    textual("Outcome", ({ verdict }) => verdict.outcome),
    numeric("Relative", ({ verdict }) => verdict.percent, (share, { verdict }) => toned(outcomeTone(verdict), plainPercent(share))),
    textual("95% interval", ({ verdict }) => intervalText(verdict)),
    textual("Figure", ({ verdict }) => FIGURE_NAMES[verdict.figure]),
    numeric("Baseline", ({ verdict }) => verdict.before, figure),
    numeric("Now", ({ verdict }) => verdict.after, figure),
  ];
}

/** Both listings side by side, with the change in cycles for a wave. */
function alignedPanel(rows) {
  const most = greatest(rows, (row) => Math.abs(row.change)) || 1;
  const side = (line) => [
    h("span.grow.clip", { title: line?.text ?? "" }, line && [h("span.dim", hex(line.address)), " ", line.text]),
    h("span.cycles.number", line ? real(line.cost_per_wave) : ""),
  ];
  let selected = -1;
  const list = new Rows(rows.length, (index) => {
    const { status, before, after, change } = rows[index];
    const cells = [side(before), side(after), h("span.cycles.number", toned(change, change ? signed(real)(change) : ""))];
    const changeBar = bar([Math.abs(change) / most, change > 0 ? "stalled" : "matrix"]);
    return h(`.row.${index === selected ? "selected" : status}`, { title: status }, cells, changeBar);
  });
  const reveal = (row) => list.reveal((selected = rows.indexOf(row)));
  const heads = ["Baseline", "Now"].map((title) => [h("span.grow", title), h("span.cycles.number", "Cycles")]);
  const key = [["good-back", "added"], ["bad-back", "removed"], ["related", "moved"]].map(([name, text]) => h("span", swatch(name), text));
  const element = h(
    "section.panel.wide.aligned",
    toolbar("Aligned listings", h("span.dim.grow", "cycles for a wave"), h(".legend", key)),
    h(".row.heads", heads, h("span.cycles.number", "Change"), h("span.bar")),
    list.element,
  );
  return { element, reveal };
}

function pairSheets(pair, rows) {
  const { verdict, before, after, cost_per_wave: cost, instructions } = pair;
  const title = after.kernel || "Kernel";
  const notes = pair.notes.map((note) => h("b", noteText(note)));
  if (!cost) return [verdictPanel(title, verdict, [...notes, "No wave was traced on at least one side."])];
  const aligned = alignedPanel(rows);
  const changed = rows.filter((row) => row.change).sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
  if (changed.length) aligned.reveal(changed[0]);
  const latest = (row) => row.after ?? row.before;
  const link = (_, row) => {
    const onclick = () => (aligned.element.scrollIntoView(), aligned.reveal(row));
    return h("a.place", { onclick }, `${hex(latest(row).address)} ${latest(row).text}`);
  };
  const perWave = (row) => ({ before: row.before?.cost_per_wave, after: row.after?.cost_per_wave, change: row.change });
  return [
    verdictPanel(title, verdict, [
      ...notes,
      [
        "A wave's cycles: ", relative(cost.percent), `, from ${real(cost.before)} to ${real(cost.after)}, `,
        `over ${int(before.waves)} and ${int(after.waves)} traced waves. `,
        `Instructions: ${Object.entries(instructions).map(([status, count]) => `${int(count)} ${status}`).join(", ")}.`,
      ],
    ]),
    sheet("By class", "cycles for a wave", pair.classes, [
      textual("Class", (entry) => entry.class),
      ...changeColumns((entry) => entry.cost_per_wave, real),
    ]),
    sheet("By instruction", "cycles for a wave", changed, [
      long("Instruction", (row) => latest(row).address, link),
      ...changeColumns(perWave, real).slice(0, 3),
    ]),
    aligned.element,
  ];
}

function traceDiffSheets(diff, rows) {
  const body = h("", { style: { display: "contents" } });
  const show = (pair) => fill(body, pairSheets(pair, rows.filter((row) => diff.pairs[row.pair] === pair)));
  diff.pairs.slice(0, 1).forEach(show);
  const index = sheet("Kernels", "each by its best evidence", diff.pairs.length > 1 ? diff.pairs : [], [
    long("Kernel", (pair) => pair.after.kernel, (name, pair) => h("a.place", { onclick: () => show(pair) }, name || "(not named)")),
    ...verdictColumns(),
  ]);
  return [wide(index), body];
}

function tableDiffSheets(diff) {
  const counters = diff.pairs.flatMap((pair) => pair.counters.map((counter) => ({ ...counter, kernel: pair.after })));
  return [
    diff.pairs.slice(0, 1).map((pair) => verdictPanel(pair.after, pair.verdict, pair.notes.map((note) => h("b", noteText(note))))),
    wide(sheet("Kernels", "the largest effect first", diff.pairs, [
      long("Kernel", (pair) => pair.after),
      ...verdictColumns(),
      textual("Grid", (pair) => gridText(pair.grids)),
      numeric("Added calls", (pair) => pair.calls.change, signed(real)),
      numeric("Added time", (pair) => pair.total_ns?.change, signed(duration)),
      textual("Notes", (pair) => pair.notes.map(noteText).join("; ")),
    ])),
    wide(sheet("Counters", "the mean of a dispatch", counters, [
      long("Kernel", (counter) => counter.kernel),
      textual("Counter", (counter) => counter.name),
      ...changeColumns((counter) => counter, real),
    ])),
  ];
}

async function diffView({ result, rows }) {
  const names = (list) => list.map((name) => h("code", name || "(not named)"));
  return h(
    ".sheets",
    prose("Read this first", result.notes.map(noteText)),
    rows ? traceDiffSheets(result, await unpack(rows)) : tableDiffSheets(result),
    prose("Only in the baseline", names(result.only_before)),
    prose("Not in the baseline", names(result.only_after)),
  );
}
