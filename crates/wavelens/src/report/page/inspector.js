// All that is known of the selected instruction.

import { button, fill, h, scroller, swatch, toolbar } from "./dom.js";
import { loopText, siteLine } from "./findings.js";
import { baseName, counted, hex, int, percent, real } from "./format.js";
import { link } from "./place.js";
import { TRACE_TERMS, term } from "./terms.js";

function costFacts(dispatch, row) {
  function fact({ term: definition, cycles, colour }) {
    const label = h("span", colour && swatch(colour), term(definition));
    return cycles > 0 && [label, h("span.number", int(cycles)), h("span.number.dim", real(cycles / row.executions))];
  }
  const facts = [
    { term: TRACE_TERMS.cost, cycles: row.cost },
    ...(row.stall === null ? [] : dispatch.partsOf(row)),
    { term: TRACE_TERMS.hidden, cycles: row.hidden },
    { term: TRACE_TERMS.charged, cycles: row.charged },
  ];
  return h(
    ".facts",
    ["", "cycles", "each run"].map((title) => h("span.number.dim", title)),
    facts.map(fact),
  );
}

function shareFacts(dispatch, row) {
  const gain = dispatch.path?.instructions.find((entry) => dispatch.rowAt(entry) === row)?.gain ?? null;
  return h(
    "p",
    dispatch.path && [
      h("b", percent(dispatch.pathShare(row.path_cycles))),
      " ",
      term(TRACE_TERMS.pathShare, "of the path"),
      ", ",
    ],
    gain !== null && [h("b", percent(gain)), " ", term(TRACE_TERMS.gain, "to gain"), ", "],
    [percent(dispatch.costShare(row.cost)), " ", term(TRACE_TERMS.costShare, "of the cost")],
  );
}

function edgeLines(dispatch, edges, otherEnd) {
  return edges.map((edge) => {
    const shared = edge.shared_cycles ? `; ${int(edge.shared_cycles)} cycles are a share` : "";
    const distance = `${counted(Math.round(edge.distance_instructions), "instruction")} and ${int(edge.distance_cycles)} cycles apart`;
    const retired = `${real(edge.retired)} operation${edge.retired === 1 ? "" : "s"}`;
    const note = `${distance}; the wait retires ${retired}${shared}`;
    return siteLine(dispatch.link(edge[otherEnd]), `${int(edge.cycles)} cycles`, note);
  });
}

function latenessLine(dispatch, { stalled_on: stalledOn, waiting_for: awaited, cycles }) {
  const cause = stalledOn ? dispatch.link(stalledOn) : h("span.grow", "nothing");
  return siteLine(cause, `${int(cycles)} cycles`, awaited && ["for ", dispatch.link(awaited)]);
}

function loopLines(dispatch, row) {
  const { code_object, address } = row;
  const loops = dispatch.explanation.loops.filter((loop) => loop.code_object === code_object);
  return loops
    .filter((loop) => loop.head <= address && address <= loop.back_edges.at(-1))
    .map((loop) => {
      const share = `${percent(dispatch.costShare(loop.cost))} of cost`;
      return siteLine(dispatch.link({ code_object, address: loop.head }), share, loopText(loop));
    });
}

function frameLines(dispatch, row) {
  return row.frames.map((frame, depth) => {
    const file = frame.line ? dispatch.files.get(frame.path) : null;
    const text = baseName(frame.text);
    return h(
      ".mono",
      { title: frame.text },
      depth > 0 && "inlined at ",
      file ? link(dispatch.choosing(row, file, frame.line), text) : text,
    );
  });
}

function inspection(dispatch, row) {
  const part = (title, lines) => lines.length > 0 && [h("h3", title), lines];
  const { branches, barriers } = dispatch.explanation;
  const branch = branches.find((entry) => dispatch.rowAt(entry) === row);
  const causes = barriers.find((entry) => dispatch.rowAt(entry) === row)?.causes ?? [];
  return [
    h("code", h("b", hex(row.address)), " ", row.text),
    h(
      ".dim",
      `${row.class}, run ${counted(row.executions, "time")}`,
      branch && `, taken ${percent(branch.taken / branch.executions)}`,
    ),
    row.executions > 0 && [shareFacts(dispatch, row), costFacts(dispatch, row)],
    part(
      "Waits for",
      edgeLines(
        dispatch,
        dispatch.edges.filter((edge) => edge.from === row),
        "to",
      ),
    ),
    part(
      "Waited for at",
      edgeLines(
        dispatch,
        dispatch.edges.filter((edge) => edge.to === row),
        "from",
      ),
    ),
    part(
      "The last wave was kept by",
      causes.slice(0, 5).map((cause) => latenessLine(dispatch, cause)),
    ),
    part("In the loop at", loopLines(dispatch, row)),
    part("Source", frameLines(dispatch, row)),
  ];
}

export class Inspector {
  constructor(dispatch, timeline) {
    this.dispatch = dispatch;
    this.timeline = timeline;
    this.body = scroller("The selected instruction");
    const about = "Zooms the timeline to its longest execution (T)";
    this.show = timeline && button("Show in time", about, () => timeline.showLongest(dispatch.selected));
    this.element = h("section.panel.inspector", toolbar("Instruction", h("span.grow"), this.show), this.body);
  }

  follow() {
    const row = this.dispatch.selected;
    const hadFocus = this.body.contains(document.activeElement);
    fill(this.body, row ? inspection(this.dispatch, row) : h("p.dim", "Select an instruction in the listing."));
    if (hadFocus) this.body.focus();
    if (this.show) this.show.disabled = !this.timeline.longestOf(row);
  }
}
