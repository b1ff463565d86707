// The first view of a dispatch: the answer, the findings, the listing, the source and the timeline.

import { answerPanel } from "./answer.js";
import { h, onDrag, onKeys } from "./dom.js";
import { findingsPanel } from "./findings.js";
import { clamp } from "./format.js";
import { Inspector } from "./inspector.js";
import { Listing } from "./listing.js";
import { place, whenChanged } from "./place.js";
import { Source } from "./source.js";
import { Timeline, hasTimeline } from "./timeline.js";

/** What sets the height of the panel below it. */
function splitterOf(panel) {
  const splitter = h(".splitter", {
    tabIndex: 0,
    role: "separator",
    ariaLabel: "Height of the timeline",
    ariaValueNow: 36,
  });
  function resize(height) {
    panel.style.height = `${clamp(height, 0, innerHeight - 220)}px`;
    splitter.ariaValueNow = Math.round((100 * panel.offsetHeight) / innerHeight);
  }
  onDrag(splitter, () => ({ move: (event) => resize(innerHeight - event.clientY - 12) }));
  onKeys(splitter, {
    ArrowUp: () => resize(panel.offsetHeight + 40),
    ArrowDown: () => resize(panel.offsetHeight - 40),
  });
  return splitter;
}

export function analysisView(dispatch) {
  const timeline = dispatch.engines.some(hasTimeline) ? new Timeline(dispatch) : null;
  const source = dispatch.files.size ? new Source(dispatch) : null;
  const listing = new Listing(dispatch);
  const inspector = new Inspector(dispatch, timeline);
  const side = h(".side", inspector.element, source?.element);
  const columns = h(source ? ".columns.with-source" : ".columns", findingsPanel(dispatch), listing.element, side);
  for (const panel of [listing.list.element, timeline?.canvas].filter(Boolean)) {
    onKeys(panel, { t: () => timeline?.showLongest(dispatch.selected), "/": () => listing.search.focus() });
  }
  const followInstruction = whenChanged(
    () => `${place.at} ${place.line}`,
    () => {
      for (const panel of [listing, inspector, source]) panel?.follow();
    },
  );
  return {
    element: h(
      ".analysis",
      answerPanel(dispatch),
      columns,
      timeline && [splitterOf(timeline.element), timeline.element],
    ),
    follow() {
      followInstruction();
      timeline?.follow();
    },
  };
}
