// The tabs, and showing the one that the address names.

import { aboutView, dispatchesView } from "./about.js";
import { analysisView } from "./analysis.js";
import { applicationView } from "./application.js";
import { breakdownView } from "./breakdown.js";
import { page } from "./data.js";
import { diffView } from "./diff.js";
import { Dispatch } from "./dispatch.js";
import { chooser, fill, h, showTip } from "./dom.js";
import { clipped, int, noteText } from "./format.js";
import { choosingDispatch, dispatchIndex, markSelectedKernel, selectedKernel } from "./kernels.js";
import { metricsView } from "./metrics.js";
import { hasOccupancy, occupancyView } from "./occupancy.js";
import { go, onPlace, place, whenChanged } from "./place.js";
import { rankingView } from "./ranking.js";
import { tablesView } from "./tables.js";
import { explainTerms } from "./terms.js";

/** A view has an `element`, and may `follow()` the selection. Those that are `ofDispatch` are made for each. */
const TABS = [
  { name: "ranking", label: "Ranking", has: () => page.ranking, make: () => rankingView(page.ranking) },
  { name: "analysis", label: "Analysis", ofDispatch: true, has: (dispatch) => dispatch, make: analysisView },
  {
    name: "breakdown",
    label: "Breakdown",
    ofDispatch: true,
    has: (dispatch) => dispatch?.costliest.length,
    make: breakdownView,
  },
  {
    name: "occupancy",
    label: "Occupancy",
    ofDispatch: true,
    has: (dispatch) => dispatch && hasOccupancy(dispatch),
    make: occupancyView,
  },
  { name: "diff", label: "Diff", has: () => page.diff, make: () => diffView(page.diff) },
  {
    name: "dispatches",
    label: `Dispatches (${int(page.dispatches.length)})`,
    has: () => page.dispatches.length > 1,
    make: dispatchesView,
  },
  { name: "metrics", label: "Metrics", has: () => page.metrics, make: () => metricsView(page.metrics) },
  {
    name: "application",
    label: "Application",
    has: () => page.application,
    make: () => applicationView(page.application),
  },
  { name: "tables", label: "Kernels", has: () => page.runs.length, make: () => tablesView(page.runs) },
  {
    name: "about",
    label: page.left_out.length ? `Left out (${page.left_out.length})` : "About",
    has: () => true,
    make: aboutView,
  },
];

const byId = (id) => document.getElementById(id);
const pageViews = new Map();
/** The selected dispatch: its `index`, the promise of its `data`, and its `views`. */
let opened = null;
let shown = null;

function tabLink({ name, label }) {
  function onclick(event) {
    event.preventDefault();
    go({ tab: name });
  }
  return h("a", { href: `#${name}`, onclick }, label);
}

const tabLinks = new Map(TABS.map((tab) => [tab, tabLink(tab)]));
const dispatchNames = page.details.map(({ name, kernel }) => `${name}: ${clipped(kernel ?? "", 60)}`);
const dispatchChooser = chooser("Dispatch", dispatchNames, 0, (index) => go(choosingDispatch(index)));

/** What must be read before any number of a tab. */
function alarmsOf(tab, dispatch) {
  const alarms = [...page.errors];
  if (tab.ofDispatch) alarms.push(...dispatch.detail.alarms.map(noteText));
  if (tab.name === "diff") alarms.push(...page.diff.alarms.map(noteText));
  if (["tables", "metrics", "application"].includes(tab.name)) alarms.push(...page.warnings.slice(0, 3));
  return alarms;
}

function showFrame() {
  const { tabs, tab, dispatch, view } = shown;
  const links = tabs.map((each) => tabLinks.get(each));
  // Putting a link back would take the focus from it.
  if (links.length !== byId("tabs").children.length || links.some((link) => !link.isConnected))
    fill(byId("tabs"), links);
  for (const [each, link] of tabLinks) link.ariaCurrent = each === tab ? "page" : null;
  dispatchChooser.selectedIndex = dispatchIndex();
  const title =
    (tab.ofDispatch ? (dispatch.detail.kernel ?? dispatch.detail.name) : selectedKernel()?.name) ?? page.title;
  Object.assign(byId("title"), { textContent: title, title });
  document.title = `${clipped(title, 80)} – ${tab.label} – wavelens`;
  fill(
    byId("trust"),
    alarmsOf(tab, dispatch).map((text) => h("p.alarm", text)),
  );
  byId("trust").hidden = !byId("trust").children.length;
  // Putting a view back would lose the positions of its lists.
  if (!view.element.isConnected) {
    const hadFocus = byId("view").contains(document.activeElement);
    fill(byId("view"), view.element);
    showTip(null);
    if (view.element.matches(".sheets")) view.element.tabIndex = 0;
    if (hadFocus) (view.element.querySelector(".listing .rows") ?? view.element).focus();
  }
  markSelectedKernel(view.element);
}

const followFrame = whenChanged(() => `${shown.tab.name} ${dispatchIndex()} ${place.kernel}`, showFrame);

async function showPlace() {
  const wanted = place;
  if (opened?.index !== dispatchIndex()) {
    opened = {
      index: dispatchIndex(),
      data: page.details.length ? Dispatch.open(dispatchIndex()) : null,
      views: new Map(),
    };
    byId("view").ariaBusy = true;
  }
  const { data, views: dispatchViews } = opened;
  const dispatch = await data;
  const tabs = TABS.filter((tab) => tab.has(dispatch));
  const tab = tabs.find(({ name }) => name === wanted.tab) ?? tabs[0];
  const views = tab.ofDispatch ? dispatchViews : pageViews;
  if (!views.has(tab)) views.set(tab, tab.make(dispatch));
  const view = await views.get(tab);
  if (wanted !== place) return;
  shown = { tabs, tab, dispatch, view };
  view.follow?.();
  followFrame();
  byId("view").ariaBusy = false;
}

fill(byId("chooser"), dispatchNames.length > 1 && dispatchChooser);
explainTerms();
onPlace(showPlace);
await showPlace();
