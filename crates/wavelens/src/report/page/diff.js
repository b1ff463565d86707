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

function noiseText(noise) {
  if (!noise) return "Noise is unknown: that takes several dispatches or runs a side.";
  return `The change ${noise.exceeded ? "exceeds" : "is within"} the spread of the ${noise.across}.`;
}

function verdictPanel(title, what, change, spell, paragraphs) {
  const word = change.change < 0 ? "Faster" : change.change > 0 ? "Slower" : "No change";
  const figures = ` in ${what}, from ${spell(change.before)} to ${spell(change.after)}`;
  const verdict = h("p.verdict", h("b", toned(change.change, word)), ": ", relative(change.percent), figures);
  return h("section.panel.wide", toolbar(h("span.mono", title.slice(0, 160))), verdict, paragraphs.map((text) => h("p", text)));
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
    verdictPanel(after.kernel || "Kernel", verdict.figure === "span" ? "the span" : "cycles for a wave", verdict, real, [
      ...pair.notes.map((note) => h("b", noteText(note))),
      [
        "A wave's cycles: ", relative(cost.percent), `, from ${real(cost.before)} to ${real(cost.after)}, `,
        `over ${int(before.waves)} and ${int(after.waves)} traced waves. `,
        `Instructions: ${Object.entries(instructions).map(([status, count]) => `${int(count)} ${status}`).join(", ")}. `,
        noiseText(verdict.noise),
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
  const index = sheet("Kernels", "cycles of the span, or else for a wave", diff.pairs.length > 1 ? diff.pairs : [], [
    long("Kernel", (pair) => pair.after.kernel, (name, pair) => h("a.place", { onclick: () => show(pair) }, name || "(not named)")),
    ...changeColumns((pair) => pair.verdict, real),
  ]);
  return [wide(index), body];
}

function tableDiffSheets(diff) {
  const counters = diff.pairs.flatMap((pair) => pair.counters.map((counter) => ({ ...counter, kernel: pair.after })));
  return [
    diff.paired_time_ns && verdictPanel("Kernels of both sides", "their time", diff.paired_time_ns, duration, []),
    wide(sheet("Kernels", "time for a call", diff.pairs, [
      long("Kernel", (pair) => pair.after),
      ...changeColumns((pair) => pair.time_per_call_ns, duration),
      numeric("Effect on a run", (pair) => pair.effect_ns, signed(duration)),
      textual("Noise", ({ noise }) => (noise ? (noise.exceeded ? "exceeded" : "within") : "unknown")),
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
