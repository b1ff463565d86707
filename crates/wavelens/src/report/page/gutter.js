// What is drawn beside the listing: brackets around loops, and arrows from waits to what they waited for.

import { shape } from "./dom.js";
import { clamp } from "./format.js";
import { ROW_HEIGHT } from "./lists.js";

const GUTTER = { width: 58, loopStep: 4, arrowStep: 6, arrowLanes: 6 };

function loopBrackets(dispatch, yOf) {
  const brackets = [];
  for (const { code_object, head, back_edges, depth } of dispatch.explanation.loops) {
    const first = dispatch.rowAt({ code_object, address: head });
    const last = dispatch.rowAt({ code_object, address: back_edges.at(-1) });
    if (!first || !last || (yOf(first) === yOf(last) && first !== last)) continue;
    const x = 3 + Math.min(depth, 3) * GUTTER.loopStep;
    const d = `M${x + 6} ${yOf(first) - 7}H${x}V${yOf(last) + 7}h6`;
    brackets.push(shape("path", { d, stroke: "var(--matrix)", "stroke-width": 2 }));
  }
  return brackets;
}

function waitArrow({ from, to, lane, paint, width }) {
  const point = GUTTER.width - 2;
  const d = `M${point} ${from}H${point - 10 - lane * GUTTER.arrowStep}V${to}H${point - 5}`;
  return [
    shape("path", { d, class: "arrow", stroke: paint, "stroke-width": width, "stroke-linejoin": "round" }),
    shape("path", { d: `M${point + 1} ${to}l-7 -4.5v9z`, fill: paint }),
  ];
}

/** The selected instruction's arrows, and the costliest others with an end in view, for as long as lanes are free. */
function waitArrows({ edges, selected }, yOf, height) {
  const isOwn = (edge) => edge.from === selected || edge.to === selected;
  const inView = edges.filter((edge) => [edge.from, edge.to].some((row) => yOf(row) > 0 && yOf(row) < height));
  const lanes = Array.from({ length: GUTTER.arrowLanes }, () => []);
  const arrows = [];
  for (const edge of [...inView.filter(isOwn), ...inView.filter((edge) => !isOwn(edge))]) {
    const from = yOf(edge.from);
    const to = yOf(edge.to);
    const span = { low: Math.min(from, to), high: Math.max(from, to) };
    const lane = lanes.findIndex((taken) => taken.every((other) => span.high < other.low || span.low > other.high));
    if (lane < 0) continue;
    lanes[lane].push(span);
    const width = 1 + 2 * Math.sqrt(edge.cycles / (edges[0].cycles || 1));
    arrows.unshift(...waitArrow({ from, to, lane, width, paint: isOwn(edge) ? "var(--link)" : "var(--waiting)" }));
  }
  return arrows;
}

/** For the part of the listing that is in view. */
export function gutterOf(dispatch, top, height) {
  const yOf = (row) => clamp((row.index + 0.5) * ROW_HEIGHT - top, -9, height + 9);
  const gutter = shape("svg", { "aria-hidden": true }, loopBrackets(dispatch, yOf), waitArrows(dispatch, yOf, height));
  gutter.style.top = `${top}px`;
  gutter.style.height = `${Math.min(height, dispatch.rows.length * ROW_HEIGHT - top)}px`;
  return gutter;
}
