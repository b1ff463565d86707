// Kernels, counters and the rest of a run's tables.

import { fill, h, wide } from "./dom.js";
import { baseName, clipped, counted, duration, int, percent, percentage, real } from "./format.js";
import { fittingRun, isSelectedKernel } from "./kernels.js";
import { link, whenChanged } from "./place.js";
import { barred, kernelColumns, long, numeric, sheet, textual } from "./sheet.js";
import { TABLE_TERMS, TRACE_TERMS, figure } from "./terms.js";

function timingsSheet(title, about, timings, names = long(TABLE_TERMS.name, (timing) => timing.name)) {
  return wide(
    sheet(title, about, timings, [
      names,
      barred(
        numeric(TABLE_TERMS.timeShare, (timing) => timing.percent, percentage),
        timings,
        () => "memory",
      ),
      numeric(TABLE_TERMS.total, (timing) => timing.total_ns, duration),
      numeric(TABLE_TERMS.calls, (timing) => timing.calls),
      numeric(TABLE_TERMS.mean, (timing) => timing.mean_ns, duration),
      numeric(TABLE_TERMS.median, (timing) => timing.median_ns, duration),
      numeric(TABLE_TERMS.shortest, (timing) => timing.min_ns, duration),
      numeric(TABLE_TERMS.longest, (timing) => timing.max_ns, duration),
    ]),
  );
}

function kernelsSheet(title, about, run, kernels) {
  return timingsSheet(
    title,
    about,
    kernels,
    kernelColumns(
      kernels,
      (kernel) => kernel.name,
      "tables",
      () => ({ run: run.run }),
    ),
  );
}

/** One kernel at a time, since a run can have hundreds of counters. */
function countersSheet(kernel) {
  const counters = Object.entries(kernel.values).map(([name, total]) => ({ name, ...total }));
  return wide(
    sheet("Counters", h("code", clipped(kernel.name, 100)), counters, [
      long(TABLE_TERMS.counter, (counter) => counter.name),
      numeric(TABLE_TERMS.sum, (counter) => counter.sum, real),
      numeric(TABLE_TERMS.mean, (counter) => counter.mean, real),
      numeric(TABLE_TERMS.median, (counter) => counter.median, real),
      textual(TABLE_TERMS.unit, (counter) => counter.unit ?? ""),
      numeric(TABLE_TERMS.dispatches, (counter) => counter.dispatches),
    ]),
  );
}

function samplesSheets(samples) {
  const counts = (items) => [
    barred(
      numeric(TABLE_TERMS.samples, (item) => item.samples),
      items,
      () => "stalled",
    ),
    numeric(TABLE_TERMS.sampleShare, (item) => item.samples / samples.samples, percent),
  ];
  const ranked = (title, term, items) => sheet(title, "", items, [long(term, (item) => item.name), counts(items)]);
  return [
    wide(
      sheet("Sampled instructions", counted(samples.samples, "PC sample"), samples.instructions, [
        long({ ...TRACE_TERMS.instruction, about: "Its text." }, (item) => item.instruction || "(not decoded)"),
        textual(TRACE_TERMS.source, (item) => baseName(item.source)),
        counts(samples.instructions),
      ]),
    ),
    ranked("Sampled source lines", TRACE_TERMS.source, samples.lines),
    ranked("Why sampled waves did not issue", TABLE_TERMS.name, samples.stall_reasons),
  ];
}

function runFigures(run) {
  return h(
    "section.panel.figures.wide",
    figure(TABLE_TERMS.profiler, run.profiler),
    run.gpu_models.map((gpu) => figure(TRACE_TERMS.gpu, `${gpu.count} × ${gpu.gfx}`, gpu.product_name)),
    figure(TABLE_TERMS.kernelTime, duration(run.total_ns)),
    figure(TABLE_TERMS.dispatches, int(run.dispatches), `of ${counted(run.kernel_count, "kernel")}`),
    run.counter_count > 0 &&
      figure(TABLE_TERMS.counters, int(run.counter_count), `of which ${int(run.zero_counter_count)} are 0 throughout`),
  );
}

function runSheets(run, countersPart) {
  function ofGpu(gpu) {
    const title = `Kernels on ${gpu.agent ?? "a GPU"}${gpu.process === null ? "" : `, process ${gpu.process}`}`;
    return kernelsSheet(title, `${int(gpu.dispatches)} dispatches, ${duration(gpu.total_ns)}`, run, gpu.kernels);
  }
  return [
    runFigures(run),
    kernelsSheet("Kernels", run.source === "statistics" ? "from the profiler's own statistics" : "", run, run.kernels),
    countersPart,
    timingsSheet("Copies", "", run.copies),
    timingsSheet("API calls", "they nest, so their times overlap", run.api_calls),
    timingsSheet("Markers", "", run.markers),
    run.pc_samples && samplesSheets(run.pc_samples),
    run.gpus.slice(0, 16).map(ofGpu),
  ];
}

export function tablesView(runs) {
  const overviews = runs.length > 1 ? runs.map((run) => run.overview) : [];
  const index = sheet("Runs", "", overviews, [
    long(
      TABLE_TERMS.run,
      (run) => run.run,
      (name) => link({ run: name, kernel: null }, name),
    ),
    barred(
      numeric(TABLE_TERMS.kernelTime, (run) => run.total_ns, duration),
      overviews,
      () => "memory",
    ),
    numeric(TABLE_TERMS.dispatches, (run) => run.dispatches),
    numeric(TABLE_TERMS.counters, (run) => run.counter_count),
  ]);
  const runPart = h(".part");
  const countersPart = h(".part");
  const shownRun = () =>
    fittingRun(
      runs,
      (run) => run.overview.run,
      (run) => run.overview.kernels,
    );
  function shownKernel() {
    const kernels = shownRun().counters?.kernels ?? [];
    return kernels.find((kernel) => isSelectedKernel(kernel.name)) ?? kernels[0];
  }
  const followRun = whenChanged(shownRun, ({ overview }) => {
    fill(runPart, index && h("h2.wide", overview.run), runSheets(overview, countersPart));
  });
  const followKernel = whenChanged(shownKernel, (kernel) => fill(countersPart, kernel && countersSheet(kernel)));
  return {
    element: h(".sheets", wide(index), runPart),
    follow() {
      followRun();
      followKernel();
    },
  };
}
