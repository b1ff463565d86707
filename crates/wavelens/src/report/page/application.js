// Where the application's time goes: its GPUs, gaps, ranges and ranks.

import { ActivityChart, TIME_PARTS, causeText, gpuLabel } from "./activity.js";
import { fill, h, prose, toolbar, wide } from "./dom.js";
import { counted, duration, int, percent, sentence } from "./format.js";
import { kernelMention } from "./kernels.js";
import { link, place, whenChanged } from "./place.js";
import { barred, long, numeric, sheet, textual } from "./sheet.js";
import { APPLICATION_TERMS, TABLE_TERMS } from "./terms.js";

function conclusionPanel({ conclusion, phase, notes }) {
  return h(
    "section.panel.wide",
    h("p.verdict", h("b", conclusion.message)),
    phase && h("p", `This is of the operations ${phase}.`),
    notes.map((note) => h("p.dim", `${sentence(note)}.`)),
  );
}

function gpusSheet(gpus) {
  const shareOf = (part) => numeric(part, (gpu) => gpu[part.field] / gpu.span_ns, percent);
  return wide(
    sheet("GPUs", "with the collectives and copies that compute does not hide", gpus, [
      long(
        APPLICATION_TERMS.gpu,
        (gpu) => `${gpu.run}, ${gpu.gpu}`,
        (name, gpu) => link({ gpu: gpus.indexOf(gpu) }, name),
      ),
      numeric(APPLICATION_TERMS.span, (gpu) => gpu.span_ns, duration),
      TIME_PARTS.toReversed().map(shareOf),
      textual(APPLICATION_TERMS.limit, (gpu) => gpu.conclusion.limit ?? "–"),
    ]),
  );
}

function hostText({ host, cause }) {
  if (!host || cause === "kernel_to_kernel") return "";
  const own = host.calls_traced && !host.call && !host.operator && "its own code";
  return [host.call ?? own, host.operator ?? host.range].filter(Boolean).join(", in ");
}

function gapsSheet(gpu, chart) {
  const { count, longest } = gpu.gaps;
  function gapLink(ns, gap) {
    const anchor = link(chart.showing(gap), duration(ns));
    anchor.addEventListener("click", () => chart.element.scrollIntoView({ block: "nearest" }));
    return anchor;
  }
  return wide(
    sheet("Longest gaps", `of ${counted(count, "gap")} on ${gpuLabel(gpu)}`, longest, [
      numeric(APPLICATION_TERMS.gap, (gap) => gap.duration_ns, gapLink),
      numeric(APPLICATION_TERMS.at, (gap) => gap.start_ns, duration),
      textual(APPLICATION_TERMS.cause, causeText),
      long(APPLICATION_TERMS.host, hostText),
      long(APPLICATION_TERMS.after, (gap) => gap.after, kernelMention),
    ]),
  );
}

function rangesSheet(ranges) {
  return wide(
    sheet("Ranges", "with what was launched in them", ranges, [
      long(APPLICATION_TERMS.range, (range) => range.name),
      barred(
        numeric(APPLICATION_TERMS.gpuTime, (range) => range.operation_ns, duration),
        ranges,
        () => "memory",
      ),
      numeric(APPLICATION_TERMS.innermost, (range) => range.innermost_ns, duration),
      numeric(APPLICATION_TERMS.operations, (range) => range.operations),
      numeric(APPLICATION_TERMS.instances, (range) => range.instances),
      numeric(APPLICATION_TERMS.open, (range) => range.host_ns, duration),
    ]),
  );
}

function launchSheets({ launches, short_kernels: short }) {
  return [
    sheet("Launches", "", launches, [
      long(APPLICATION_TERMS.launcher, (launch) => launch.function),
      numeric(TABLE_TERMS.calls, (launch) => launch.calls),
      numeric(APPLICATION_TERMS.callTime, (launch) => launch.median_call_ns, duration),
      numeric(APPLICATION_TERMS.queued, (launch) => launch.median_queue_ns, duration),
    ]),
    sheet("Short kernels", "briefer than their launches", short, [
      long(TABLE_TERMS.kernel, (entry) => entry.kernel, kernelMention),
      numeric(APPLICATION_TERMS.launchTime, (entry) => entry.launch_ns, duration),
      numeric(TABLE_TERMS.total, (entry) => entry.kernel_ns, duration),
      numeric(TABLE_TERMS.calls, (entry) => entry.calls),
    ]),
  ];
}

function rankSheets(ranks) {
  const straggler = ranks.straggler ? `the straggler is ${ranks.straggler}` : "no one rank is the straggler";
  const totals = `${int(ranks.collectives)} in all, with a true time of ${duration(ranks.true_ns)} and a skew of ${duration(ranks.skew_ns)}`;
  return [
    sheet("Ranks", straggler, ranks.ranks, [
      textual(APPLICATION_TERMS.rank, (rank) => rank.name),
      barred(
        numeric(APPLICATION_TERMS.waiting, (rank) => rank.wait_ns, duration),
        ranks.ranks,
        () => "barrier",
      ),
      numeric(APPLICATION_TERMS.inCollectives, (rank) => rank.total_ns, duration),
      numeric(APPLICATION_TERMS.collectiveCount, (rank) => rank.collectives),
      numeric(APPLICATION_TERMS.arrivedLast, (rank) => rank.arrived_last),
    ]),
    sheet("Collectives", totals, ranks.most_skewed, [
      long(TABLE_TERMS.kernel, (collective) => collective.kernel, kernelMention),
      numeric(APPLICATION_TERMS.skew, (collective) => collective.skew_ns, duration),
      numeric(APPLICATION_TERMS.trueTime, (collective) => collective.true_ns, duration),
      numeric(APPLICATION_TERMS.number, (collective) => collective.number),
      textual(APPLICATION_TERMS.last, (collective) => collective.last ?? "–"),
    ]),
  ];
}

function nextStepPanel({ kernel, command, call, counts_from_start: countsFromStart }) {
  const caveat = countsFromStart ? "" : " The trace began after the program did, so that call may still be cold.";
  return h(
    "section.panel.wide",
    toolbar("The kernel with the most time", h("span.grow.clip", kernelMention(kernel))),
    h("p", `This traces its call ${int(call)}.${caveat}`),
    h("p", h("code", command)),
  );
}

export function applicationView(application) {
  const { gpus, ranges, ranks, next_step: nextStep } = application;
  const chart = new ActivityChart(application);
  const gpuPart = h(".part");
  const straggler = ranks?.ranks.find((rank) => rank.name === ranks.straggler);
  const firstGpu = gpus.find((gpu) => gpu.run === straggler?.run && gpu.gpu === straggler.gpu) ?? gpus[0];
  const shownGpu = () => gpus[Number(place.gpu)] ?? firstGpu;
  const followGpu = whenChanged(shownGpu, (gpu) => {
    const own = gpus.length > 1 ? prose(`${gpu.run}, ${gpu.gpu}`, [gpu.conclusion.message]) : null;
    fill(
      gpuPart,
      own,
      gapsSheet(gpu, chart),
      rangesSheet(ranges.filter((range) => range.run === gpu.run)),
      launchSheets(gpu),
    );
  });
  const panels = [conclusionPanel(application), chart.element, gpusSheet(gpus), ranks && rankSheets(ranks), gpuPart];
  return {
    element: h(".sheets", panels, nextStep && nextStepPanel(nextStep)),
    follow() {
      followGpu();
      chart.follow(shownGpu());
    },
  };
}
