// Kernels, counters and the rest of a run's tables.

function timingsSheet(title, about, what, timings) {
  return sheet(title, about, timings, [
    long(what, (timing) => timing.name),
    bars(timings, (timing) => timing.total_ns, () => "memory"),
    numeric("Share", (timing) => timing.percent, known((share) => percent(share / 100))),
    numeric("Total", (timing) => timing.total_ns, duration),
    numeric("Calls", (timing) => timing.calls),
    numeric("Mean", (timing) => timing.mean_ns, duration),
    numeric("Median", (timing) => timing.median_ns, duration),
    numeric("Shortest", (timing) => timing.min_ns, duration),
    numeric("Longest", (timing) => timing.max_ns, duration),
  ]);
}

/** One kernel at a time, since a run can have hundreds of counters. */
function countersPanel({ kernels }) {
  if (!kernels.length) return null;
  const [body, names] = [h(""), kernels.map((kernel) => kernel.name.slice(0, 100))];
  const show = (index) => {
    const counters = Object.entries(kernels[index].values).map(([name, total]) => ({ name, ...total }));
    const panel = sheet("Counters", "the sum suits counts, and the mean suits percentages", counters, [
      long("Counter", (counter) => counter.name),
      numeric("Sum", (counter) => counter.sum, real),
      numeric("Mean of a dispatch", (counter) => counter.mean, real),
      numeric("Median", (counter) => counter.median, real),
      numeric("Dispatches", (counter) => counter.dispatches),
    ]);
    fill(body, panel ?? h("section.panel", toolbar("Counters")));
    body.querySelector("h2").after(chooser("Kernel", names, index, show));
  };
  show(0);
  return wide(body);
}

function samplesSheets(samples) {
  const counts = (items) => [
    bars(items, (item) => item.samples, () => "stalled"),
    numeric("Samples", (item) => item.samples),
    numeric("Share", (item) => item.samples / samples.samples, percent),
  ];
  const ranked = (title, what, items) => sheet(title, "", items, [long(what, (item) => item.name), ...counts(items)]);
  return [
    sheet("Sampled instructions", counted(samples.samples, "PC sample"), samples.instructions, [
      long("Instruction", (item) => item.instruction || "(not decoded)"),
      textual("Source", (item) => baseName(item.source)),
      ...counts(samples.instructions),
    ]),
    ranked("Sampled source lines", "Line", samples.lines),
    ranked("Why sampled waves did not issue", "Reason", samples.stall_reasons),
  ];
}

function runSheets({ overview: run, counters }) {
  const gpus = run.gpu_models.map((gpu) => figure(gpu.product_name || "GPU", `${gpu.count} × ${gpu.gfx}`, ""));
  const perGpu = (gpu) => {
    const title = `Kernels on ${gpu.agent ?? "a GPU"}${gpu.process === null ? "" : `, process ${gpu.process}`}`;
    return wide(timingsSheet(title, `${int(gpu.dispatches)} dispatches, ${duration(gpu.total_ns)}`, "Kernel", gpu.kernels));
  };
  return [
    h(
      "section.panel.figures.wide",
      figure("Profiler", run.profiler, ""),
      gpus,
      figure("Kernel time", duration(run.total_ns), ""),
      figure("Dispatches", int(run.dispatches), `of ${counted(run.kernel_count, "kernel")}`),
      run.counters.length > 0 && figure("Counters", int(run.counters.length), `${int(run.zero_counters.length)} zero throughout`),
    ),
    wide(timingsSheet("Kernels", run.source === "statistics" ? "from the profiler's own statistics" : "", "Kernel", run.kernels)),
    counters && countersPanel(counters),
    wide(timingsSheet("Copies", "", "Direction", run.copies)),
    wide(timingsSheet("API calls", "they nest, so their times overlap", "Function", run.api_calls)),
    wide(timingsSheet("Markers", "", "Message", run.markers)),
    run.pc_samples && samplesSheets(run.pc_samples),
    run.gpus.slice(0, 16).map(perGpu),
  ];
}

function tablesView(runs) {
  const view = h(".sheets");
  const show = (run) => {
    const open = (name, run) => h("a", { onclick: () => show(run) }, name);
    const index = sheet("Runs", `showing ${run.overview.run}`, runs.length > 1 ? runs : [], [
      long("Run", ({ overview }) => overview.run, open),
      bars(runs, ({ overview }) => overview.total_ns, () => "memory"),
      numeric("Kernel time", ({ overview }) => overview.total_ns, duration),
      numeric("Dispatches", ({ overview }) => overview.dispatches),
      numeric("Counters", ({ overview }) => overview.counters.length),
    ]);
    fill(view, wide(index), runSheets(run));
  };
  show(runs.find((run) => run.overview.dispatches) ?? runs[0]);
  return view;
}
