// The kernels of the page, and the views that have each, so that a kernel in one leads to the same in the others.

import { page } from "./data.js";
import { h } from "./dom.js";
import { leadTo, place } from "./place.js";

const VIEW_NAMES = { analysis: "trace", diff: "diff", ranking: "ranking", metrics: "metrics", tables: "times" };
const firstSpellings = new Map(Object.entries(page.aliases));
const kernelsByName = new Map();
const allKernels = [];

/** The kernel of this name in any spelling, if some view has it. */
export function kernelNamed(name) {
  return kernelsByName.get(firstSpellings.get(name) ?? name);
}

function noteKernel(name, tab) {
  if (!name) return;
  if (!kernelNamed(name)) {
    allKernels.push({ id: allKernels.length, name, tabs: new Set() });
    kernelsByName.set(firstSpellings.get(name) ?? name, allKernels.at(-1));
  }
  kernelNamed(name).tabs.add(tab);
}

for (const detail of page.details) noteKernel(detail.kernel, "analysis");
for (const pair of page.diff?.result.pairs ?? []) noteKernel(pair.after.kernel ?? pair.after, "diff");
for (const variant of page.ranking?.variants ?? []) noteKernel(variant.kernel, "ranking");
for (const kernel of page.metrics?.runs.flatMap((run) => run.kernels) ?? []) noteKernel(kernel.name, "metrics");
for (const kernel of page.runs.flatMap((run) => run.overview.kernels)) noteKernel(kernel.name, "tables");

/** The position of the selected dispatch among those in full. */
export function dispatchIndex() {
  return page.details[Number(place.dispatch)] ? Number(place.dispatch) : 0;
}

export const selectedDetail = () => page.details[dispatchIndex()];

/** The kernel that was selected, or else that of the selected dispatch. */
export function selectedKernel() {
  return allKernels[Number(place.kernel)] ?? kernelNamed(selectedDetail()?.kernel);
}

export function isSelectedKernel(name) {
  return kernelNamed(name) !== undefined && kernelNamed(name) === selectedKernel();
}

/** The changes that select a dispatch, and with it its kernel. */
export const choosingDispatch = (index) => ({ dispatch: index, kernel: null });

/** The changes that select a kernel, and with it a dispatch of it if the page has one. */
export function choosingKernel(kernel) {
  const isOwn = (detail) => kernelNamed(detail?.kernel) === kernel;
  const index = isOwn(selectedDetail()) ? dispatchIndex() : page.details.findIndex(isOwn);
  return index < 0 ? { kernel: kernel.id } : choosingDispatch(index);
}

/** A kernel's name, which selects it. `changes` are made besides. */
export function kernelLink(name, changes = {}) {
  const kernel = kernelNamed(name);
  if (!kernel) return h("code", { title: name }, name || "(not named)");
  const anchor = h("a.mono", { title: name, ariaCurrent: String(isSelectedKernel(name)) }, name);
  anchor.dataset.kernel = kernel.id;
  return leadTo(anchor, () => ({ ...choosingKernel(kernel), ...changes }));
}

/** The name of a kernel in a view that has no more to say of it. It leads to the first view that has. */
export function kernelMention(name) {
  const [tab] = kernelNamed(name)?.tabs ?? [];
  return kernelLink(name, { tab });
}

/** Links to the views that have a kernel, but for `ownTab`. */
export function otherViews(name, ownTab) {
  const kernel = kernelNamed(name);
  const tabs = [...(kernel?.tabs ?? [])].filter((tab) => tab !== ownTab);
  const links = tabs.map((tab) => leadTo(h("a", VIEW_NAMES[tab]), () => ({ ...choosingKernel(kernel), tab })));
  return links.length ? h("span.views", links) : null;
}

export function markSelectedKernel(within) {
  for (const anchor of within.querySelectorAll("a[data-kernel]")) {
    anchor.ariaCurrent = String(Number(anchor.dataset.kernel) === selectedKernel()?.id);
  }
}

/** Of some runs: the selected one if it has the selected kernel, else one that has, else the selected or the first. */
export function fittingRun(runs, nameOf, kernelsOf) {
  const withKernel = runs.filter((run) => kernelsOf(run).some((kernel) => isSelectedKernel(kernel.name)));
  const isNamed = (run) => nameOf(run) === place.run;
  const named = runs.find(isNamed);
  if (named && (withKernel.includes(named) || !("kernel" in place))) return named;
  return withKernel[0] ?? named ?? runs.find((run) => kernelsOf(run).length) ?? runs[0];
}
