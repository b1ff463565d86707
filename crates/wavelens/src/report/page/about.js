// The list of dispatches, and what is to be said of the page itself.

import { page } from "./data.js";
import { h, prose, wide } from "./dom.js";
import { sentence } from "./format.js";
import { choosingDispatch, kernelMention } from "./kernels.js";
import { link } from "./place.js";
import { barred, long, numeric, sheet, textual } from "./sheet.js";
import { TABLE_TERMS, TRACE_TERMS } from "./terms.js";

export function dispatchesView() {
  const { dispatches, details } = page;
  const nameCell = (name, { detail }) =>
    detail === null ? name : link({ ...choosingDispatch(detail), tab: "analysis" }, name);
  const about = details.length < dispatches.length ? "those with a link are in this report in full" : "";
  const table = sheet("Dispatches", about, dispatches, [
    textual(TRACE_TERMS.dispatch, (entry) => entry.name, nameCell),
    long(TABLE_TERMS.kernel, (entry) => details[entry.detail]?.kernel ?? entry.kernel ?? "", kernelMention),
    barred(
      numeric(TRACE_TERMS.cost, (entry) => entry.cost),
      dispatches,
      () => "memory",
    ),
    numeric(TRACE_TERMS.span, (entry) => entry.span),
    numeric(TRACE_TERMS.waves, (entry) => entry.waves),
    dispatches.some((entry) => entry.alarm) &&
      long(
        TRACE_TERMS.trust,
        (entry) => entry.alarm ?? "",
        (text) => h("span.worse", { title: text }, text),
      ),
  ]);
  table.classList.add("tall");
  return { element: h(".sheets", wide(table)) };
}

export function aboutView() {
  return {
    element: h(
      ".sheets",
      prose("Left out of this page", page.left_out.length ? page.left_out.map(sentence) : ["Nothing."]),
      prose("Faults in the files", page.warnings),
      prose(
        "Source files in this page",
        page.source_files.map((path) => h("code", path)),
      ),
      prose("Using it", [
        "Words with a dotted line explain themselves, on hover and on focus. The address holds what is selected, so Back, a reload and a pasted link all work.",
        "In the listing and the source, the arrow keys, Page Up, Page Down, Home and End move the selection. In the listing, N goes to the next instruction on the path, T shows it in time, and / searches.",
        "In the timeline each wave is a bar chart of what it did, with work at the bottom and idle time at the top. The wheel or W and S zoom, a drag or A and D pan, and Shift with a drag measures. A click or the arrow keys select an instruction, and P goes to the wave that is on the path.",
        `Written by wavelens ${page.version}.`,
      ]),
    ),
  };
}
