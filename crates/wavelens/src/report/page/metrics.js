// What limits each kernel by its counters, and its metrics against their peaks.

import { bar, checkbox, chooser, fill, h, prose, toolbar, wide } from "./dom.js";
import { clipped, duration, percentage, real, sentence } from "./format.js";
import { fittingRun, isSelectedKernel } from "./kernels.js";
import { go, whenChanged } from "./place.js";
import { rooflinePanel } from "./roofline.js";
import { barred, kernelColumns, numeric, sheet, textual } from "./sheet.js";
import { TABLE_TERMS, term } from "./terms.js";

function valueText({ value, at_least: least, at_most: most, unit }) {
  const spelled = (number) => (unit === "%" ? percentage(number) : real(number));
  if (value !== null || least === undefined) return spelled(value);
  return most === undefined ? `at least ${spelled(least)}` : `${spelled(least)} to ${spelled(most)}`;
}

/** Each of a kernel's metrics with what the catalogue says of it. */
function metricRows(catalogue, run, kernel) {
  const percents = new Map(kernel.percents_of_peak.map(({ id, percent }) => [id, percent]));
  const rows = [];
  for (const entry of catalogue.filter((entry) => Object.hasOwn(kernel.metrics, entry.id))) {
    const measured = kernel.metrics[entry.id];
    const formulas = entry.formulas.filter((formula) =>
      run.family ? formula.families.includes(run.family) : formula.on_unknown_gpu,
    );
    const definition = `${entry.id} = ${formulas.map((formula) => formula.formula).join("\nor else ")}`;
    const about = [definition, measured.note, measured.unknown && `Not known: ${measured.unknown}`]
      .filter(Boolean)
      .join("\n");
    rows.push({ ...entry, ...measured, about, ofPeak: percents.get(entry.id) });
  }
  return rows;
}

function peakCell(percent) {
  return (
    percent !== undefined && h("span.barred", bar([{ share: percent / 100, colour: "memory" }]), percentage(percent))
  );
}

function metricsSheet(rows, showsAll, onToggle) {
  const main = rows.filter((row) => row.is_main && (row.value ?? row.at_least) > 0);
  return sheet(
    "Metrics",
    "for one call",
    showsAll || !main.length ? rows : main,
    [
      {
        ...textual(
          TABLE_TERMS.metric,
          (row) => row.title,
          (_, row) => term(row),
        ),
        text: (row) => `${row.title} ${row.id} ${row.topic_title}`,
      },
      numeric(
        TABLE_TERMS.value,
        (row) => row.value,
        (_, row) => valueText(row),
      ),
      textual(TABLE_TERMS.unit, (row) => (row.unit === "%" ? "" : row.unit)),
      numeric(TABLE_TERMS.ofPeak, (row) => row.ofPeak, peakCell),
    ],
    checkbox("All", showsAll, onToggle),
  );
}

function limitPanel(kernel) {
  const headline = kernel.limit
    ? [h("b", `Limit: ${kernel.limit_title}. `), sentence(kernel.limit_reason)]
    : `No limit is named: ${kernel.limit_reason}`;
  return h(
    "section.panel.wide",
    toolbar(h("span.mono", clipped(kernel.name, 150))),
    h("p.verdict", headline, "."),
    kernel.remarks.map((remark) => h("p", `${sentence(remark)}.`)),
  );
}

function limitsSheet(runs, run) {
  const names = runs.map((each) => `${each.run}, ${each.gpu}`);
  const runChooser =
    runs.length > 1 && chooser("Run", names, runs.indexOf(run), (index) => go({ run: runs[index].run }));
  const panel = sheet(
    "Kernels with counters",
    runs.length > 1 ? "" : run.gpu,
    run.kernels,
    [
      kernelColumns(
        run.kernels,
        (kernel) => kernel.name,
        "metrics",
        () => ({ run: run.run }),
      ),
      barred(
        numeric(TABLE_TERMS.timeShare, (kernel) => kernel.percent, percentage),
        run.kernels,
        () => "memory",
      ),
      numeric(TABLE_TERMS.calls, (kernel) => kernel.calls),
      numeric(TABLE_TERMS.perCall, (kernel) => kernel.time_ns, duration),
      numeric(TABLE_TERMS.flops, (kernel) => kernel.roofline?.gflop_per_s, real),
      textual(TABLE_TERMS.limit, (kernel) => kernel.limit_title ?? "–"),
    ],
    runChooser,
  );
  panel.classList.add("short");
  return wide(panel);
}

export function metricsView({ catalogue, runs }) {
  const runPart = h(".part");
  const kernelPart = h(".part");
  const metricsPart = h(".part");
  const notesPart = h(".part");
  const shownRun = () =>
    fittingRun(
      runs,
      (run) => run.run,
      (run) => run.kernels,
    );
  const shownKernel = () => shownRun().kernels.find((kernel) => isSelectedKernel(kernel.name)) ?? shownRun().kernels[0];
  let showsAll = false;
  function showMetrics() {
    const rows = metricRows(catalogue, shownRun(), shownKernel());
    fill(
      metricsPart,
      metricsSheet(rows, showsAll, (isOn) => {
        showsAll = isOn;
        showMetrics();
        metricsPart.querySelector("[type=checkbox]").focus();
      }),
    );
  }
  const followRun = whenChanged(shownRun, (run) => {
    fill(runPart, limitsSheet(runs, run));
    fill(notesPart, prose("About these counters", run.warnings.map(sentence)));
  });
  const followKernel = whenChanged(shownKernel, (kernel) => {
    showMetrics();
    fill(kernelPart, limitPanel(kernel), rooflinePanel(shownRun(), kernel));
  });
  return {
    element: h(".sheets", runPart, kernelPart, metricsPart, notesPart),
    follow() {
      followRun();
      followKernel();
    },
  };
}
