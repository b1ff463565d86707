// The tabs, and the choice of a dispatch.

const page = JSON.parse(document.getElementById("data").textContent);

function analysisView(dispatch) {
  const engines = dispatch.engines.filter((engine) => engine.waves.length);
  const timeline = engines.length ? new Timeline(dispatch, engines) : null;
  const source = dispatch.files.size ? new Source(dispatch) : null;
  const side = h(".side", inspectorPanel(dispatch, timeline), source?.element);
  const columns = h(source ? ".columns.with-source" : ".columns", findingsPanel(dispatch), new Listing(dispatch).element, side);
  const splitter = timeline && h(".splitter", { title: "Drag to resize the timeline" });
  const resize = (event) => (timeline.element.style.height = `${clamp(innerHeight - event.clientY - 12, 0, innerHeight - 130)}px`);
  if (splitter) onDrag(splitter, () => ({ move: resize }));
  const first = dispatch.selected ?? dispatch.costliest[0];
  if (first) dispatch.select(first);
  return h(".analysis", figuresPanel(dispatch), columns, splitter, timeline?.element);
}

function dispatchesView() {
  const name = (name, { detail }) => (detail === null ? name : h("a", { onclick: () => choose(detail, "analysis") }, name));
  const about = page.details.length < page.dispatches.length ? "those with a link are in this report in full" : "";
  return h(".sheets", wide(sheet("Dispatches", about, page.dispatches, [
    textual("Dispatch", (entry) => entry.name, name),
    long("Kernel", (entry) => entry.kernel ?? ""),
    bars(page.dispatches, (entry) => entry.cost, () => "memory"),
    numeric("Cost", (entry) => entry.cost),
    numeric("Span", (entry) => entry.span),
    numeric("Traced waves", (entry) => entry.waves),
    long("Trust", (entry) => entry.alarm ?? "", (text) => h("span.worse", { title: text }, text)),
  ])));
}

function aboutView() {
  return h(
    ".sheets",
    prose("Left out of this page", page.left_out.length ? page.left_out.map(sentence) : ["Nothing."]),
    prose("Faults in the files", page.warnings),
    prose("Source files in this page", page.source_files.map((path) => h("code", path))),
    prose("Reading it", [
      "An instruction's cost is its latency plus the idle time before it, summed over the traced waves. Stall is the part of the latency in which it could not issue.",
      "“Waited for” is the stall of counter waits, charged to the operation that each waited for. “Hidden” cycles are those in which the SIMD did other work, so they may be no loss.",
      "In the timeline each wave is a bar chart of what it did, with work at the bottom and idle time at the top. Use the wheel or W and S to zoom, drag or A and D to pan, Shift and drag to measure, and click for the instruction.",
      `Written by wavelens ${page.version}.`,
    ]),
  );
}

/** The tabs that have something to show, as `[name, label, what makes its view]`. */
function tabsOf(dispatch) {
  const hasOccupancy = dispatch && (dispatch.occupancy.possible || dispatch.engines.some((engine) => engine.residency));
  return [
    dispatch && ["analysis", "Analysis", () => analysisView(dispatch)],
    dispatch?.costliest.length && ["breakdown", "Breakdown", () => breakdownView(dispatch)],
    hasOccupancy && ["occupancy", "Occupancy", () => occupancyView(dispatch)],
    page.diff && ["diff", "Diff", () => diffView(page.diff)],
    page.dispatches.length > 1 && ["dispatches", `Dispatches (${int(page.dispatches.length)})`, dispatchesView],
    page.runs.length && ["tables", "Kernels and counters", () => tablesView(page.runs)],
    ["about", page.left_out.length ? `Left out (${page.left_out.length})` : "About", aboutView],
  ].filter(Boolean);
}

let shown = { tabs: [], views: new Map(), alarms: [] };

async function route() {
  const { tabs, views, alarms } = shown;
  const [name, , make] = tabs.find(([name]) => location.hash === `#${name}`) ?? tabs[0];
  if (!views.has(name)) views.set(name, await make());
  const link = ([other, label]) => h("a", { href: `#${other}`, ariaCurrent: other === name ? "page" : null }, label);
  fill(document.getElementById("tabs"), tabs.map(link));
  const faults = page.warnings.length > 0 && name === "tables" ? page.warnings.slice(0, 3) : [];
  fill(document.getElementById("trust"), [...page.errors, ...alarms, ...faults].map((text) => h("p.alarm", text)));
  // Putting a view back would lose the positions of its lists.
  if (!views.get(name).isConnected) fill(document.getElementById("view"), views.get(name));
}

async function choose(index, tab) {
  const [detail, view] = [page.details[index], document.getElementById("view")];
  view.ariaBusy = true;
  const dispatch = detail && (await Dispatch.open(detail, page.sources));
  shown = { tabs: tabsOf(dispatch), views: new Map(), alarms: detail?.alarms.map(trustText) ?? [] };
  const [heading, title] = [document.getElementById("title"), detail ? (detail.kernel ?? detail.name) : page.title];
  heading.textContent = heading.title = title;
  document.title = `${title.slice(0, 80)} – wavelens`;
  const names = page.details.map(({ name, kernel }) => `${name}: ${(kernel ?? "").slice(0, 60)}`);
  fill(document.getElementById("chooser"), names.length > 1 && chooser("Dispatch", names, index, choose));
  if (tab) location.hash = tab;
  await route();
  view.ariaBusy = false;
}

await choose(0);
addEventListener("hashchange", route);
