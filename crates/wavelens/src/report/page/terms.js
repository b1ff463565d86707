// What each word of the page means. A term explains itself on hover and on focus.

import { h, showTip, swatch } from "./dom.js";

const defined = (title, about, unit = "") => ({ title, about, unit });
const inCycles = (title, about) => defined(title, about, "cycles");
const coloured = (title, colour, about) => ({ ...defined(title, about), colour });

/** In the order of the library's activities. */
export const ACTIVITIES = [
  coloured("idle", "idle", "Between two instructions: the wave tried nothing."),
  coloured("stalled", "stalled", "An instruction was ready and could not issue: its unit or queue was taken."),
  coloured("wait", "waiting", "At s_waitcnt or its like, for the results of earlier loads and stores."),
  coloured("barrier", "barrier", "At a barrier, for the other waves of its workgroup."),
  coloured("matrix", "matrix", "Issuing a matrix instruction (MFMA or WMMA)."),
  coloured("VALU", "vector", "Issuing other vector arithmetic."),
  coloured("memory", "memory", "Issuing a load or store of vector memory."),
  coloured("LDS", "lds", "Issuing to the local data share, the memory that a workgroup shares."),
  coloured("scalar", "scalar", "Issuing scalar arithmetic, scalar loads, branches and the rest."),
];

/** What the critical path can wait for, by the library's keys. */
export const KINDS = {
  vector_memory: coloured("vector memory", "memory", "Loads and stores of vector memory: their latency and queue."),
  lds: coloured("LDS", "lds", "The local data share: its latency and queue."),
  scalar_memory: coloured("scalar memory", "waiting", "Loads through the scalar cache."),
  matrix: coloured("matrix", "matrix", "Matrix instructions (MFMA or WMMA), and waiting for their unit."),
  valu: coloured("VALU", "vector", "Other vector arithmetic, and waiting for its unit."),
  scalar: coloured("scalar", "scalar", "Scalar arithmetic, branches, delays and all other instructions."),
  barrier: coloured("barrier", "barrier", "From the last arrival at a barrier until the waves go on."),
  launch: coloured("launch", "launch", "From a wave's end until the next one runs in its place."),
  fetch: coloured("fetch", "stalled", "Fetching code that the compute unit had not run before."),
};

export const TRACE_TERMS = {
  address: defined("Address", "The instruction's address in its code object."),
  instruction: defined("Instruction", "Its address and text, which lead to it in the listing."),
  executions: defined("Executions", "How often the traced waves ran it."),
  cost: inCycles(
    "Cost",
    "Latency plus the idle time before it, summed over all traced waves. Waves overlap, so a high cost need not slow the kernel.",
  ),
  costShare: defined("Of cost", "Its share of the cost of all traced instructions."),
  path: defined(
    "Critical path",
    "The chain of events that set the kernel's time on the traced compute units. Only what is on it holds the kernel up.",
  ),
  pathShare: defined("Of path", "Its share of the critical path, the chain of events that set the kernel's time."),
  gain: defined(
    "Gain",
    "How much sooner the kernel would end if this cost nothing. It is an estimate from replaying the trace, and gains do not add up.",
  ),
  kind: defined("Kind", "What the critical path waited for."),
  latency: inCycles("Latency", "A wait waited for a result."),
  execution: inCycles("Execution", "An instruction held its wave or its unit."),
  stall: inCycles("Stall", "The part of the latency in which the instruction could not issue, or waited."),
  issue: inCycles("Issue", "The part of the latency that was no stall."),
  idle: inCycles("Idle", "The time before an instruction in which its wave tried nothing."),
  hidden: defined("Hidden", "The part in which the SIMD did other work, so that it may be no loss."),
  charged: inCycles("Waited for", "The stall of the waits for this operation, summed over the traced waves."),
  source: defined("Source", "The source line that it was compiled from, then the lines that it was inlined at."),
  className: defined("Class", "The kind of instruction. Waits are told apart by their counters."),
  gpu: defined("GPU", "The processor, as the code objects or the tables name it."),
  span: inCycles("Span", "From an engine's first wave start to its last wave end, averaged over the traced engines."),
  waves: defined(
    "Traced waves",
    "The waves whose every instruction is in the trace: those of one compute unit or SIMD of each engine.",
  ),
  matrixEfficiency: defined(
    "Matrix efficiency",
    "The cycles that the hot loop's matrix instructions need, over those that the loop took.",
  ),
  occupancy: defined(
    "Occupancy",
    "The mean number of waves on a SIMD, and the most that registers and LDS allow.",
    "waves a SIMD",
  ),
  peakOccupancy: defined("Peak", "The most waves on one SIMD at once.", "waves a SIMD"),
  possibleOccupancy: defined("Possible", "The most waves that fit on a SIMD.", "waves a SIMD"),
  empty: defined("Empty", "The share of the span in which a compute unit held no wave, on average."),
  idleEngines: defined("Idle engines", "Traced shader engines that ran no wave of the kernel."),
  vgprs: defined("VGPRs", "Vector registers for each lane, accumulation registers included."),
  ldsBytes: defined(
    "LDS",
    "The local data share of a workgroup. Figures from metadata or tables may lack dynamic LDS.",
    "bytes",
  ),
  loopHead: defined("Head", "The loop's first instruction."),
  loopEnd: defined("End", "The loop's last backward branch."),
  iterations: defined("Iterations", "How often the traced waves ran the loop's head."),
  shortestIteration: inCycles("Shortest", "The shortest iteration, from head to head."),
  medianIteration: inCycles("Median", "The median iteration, from head to head."),
  slowIteration: inCycles("95th percentile", "One iteration in twenty took longer."),
  matrixCycles: inCycles("Matrix", "What the matrix unit needs for an iteration."),
  efficiencyPerWave: defined("Efficiency a wave", "An iteration's matrix cycles over its time."),
  efficiencyPerSimd: defined(
    "A SIMD",
    "The matrix cycles of all waves in the loop, over the time in which their SIMD had any there.",
  ),
  instructionsAhead: defined("Ahead", "The mean number of instructions from it to its wait.", "instructions"),
  cyclesAhead: inCycles("Ahead", "The mean time from its issue to its wait."),
  keptBy: defined("Kept by", "What the last wave to arrive had stalled on most."),
  taken: defined("Taken", "The share of its executions in which it jumped."),
  marker: defined("Marker", "A scope that the kernel marked with s_ttracedata."),
  markerCycles: inCycles("Time", "From entering the scope to leaving it, summed over all waves."),
  markerOwn: inCycles("Own", "Its time without that of the scopes within it."),
  markerCount: defined("Entered", "How often a wave entered it.", "times"),
  records: defined("Records", "Words that the kernel wrote with s_ttracedata."),
  dispatch: defined("Dispatch", "One launch of a kernel."),
  trust: defined("Trust", "What the trace lacks, if anything."),
};

export const TABLE_TERMS = {
  kernel: defined("Kernel", "Its name as the profiler wrote it. Selecting it here selects it in every view."),
  elsewhere: defined("Also in", "The other views that have this kernel."),
  run: defined("Run", "The tables of one process, or of one set of passes."),
  profiler: defined("Profiler", "The tool that wrote the tables."),
  name: defined("Name", "As the profiler wrote it."),
  timeShare: defined("Share", "Its share of the time of this table."),
  total: defined("Total", "The sum of its calls' durations."),
  kernelTime: defined("Kernel time", "The sum of all dispatches' durations. Those that overlap count in full."),
  calls: defined("Calls", "How often it ran."),
  dispatches: defined("Dispatches", "Launches of kernels."),
  mean: defined("Mean", "Of one call."),
  median: defined("Median", "Of one call. Unlike the mean, a cold first call does not move it."),
  shortest: defined("Shortest", "Its quickest call."),
  longest: defined("Longest", "Its slowest call."),
  counters: defined("Counters", "How many hardware counters were collected."),
  counter: defined("Counter", "A hardware counter, or one that the profiler derived."),
  sum: defined("Sum", "Over all dispatches. A percentage has none."),
  unit: defined("Unit", "What the numbers count, where that is known. Without one they are events or plain ratios."),
  samples: defined("Samples", "How often a sampled wave was found here."),
  sampleShare: defined("Share", "Of all PC samples."),
  metric: defined("Metric", "A figure that follows from counters. Each shows its formula on hover and on focus."),
  topic: defined("Topic", "What the metric is about."),
  value: defined("Value", "For one call. A dash means that its counters were not collected."),
  peak: defined("Peak", "The most that this GPU can reach."),
  ofPeak: defined("Of peak", "The value as a share of the peak."),
  limit: defined("Limit", "What holds it back, by its counters."),
  perCall: defined("A call", "The mean time of a call, while its counters were collected."),
  flops: defined("Arithmetic", "Floating-point operations of all types.", "GFLOP/s"),
  roofline: defined(
    "Roofline",
    "Arithmetic against the operations done for each byte. A kernel under a slope is bound by that level's bandwidth, and one under a flat roof by arithmetic.",
  ),
};

export const APPLICATION_TERMS = {
  gpu: defined("GPU", "One GPU, as one process used it."),
  span: defined("Span", "From its first operation's start to its last one's end."),
  compute: coloured("Compute", "matrix", "While a kernel ran that is neither a collective nor a copy."),
  collectives: coloured("Collectives", "barrier", "While a collective ran and no compute hid it."),
  copies: coloured("Copies", "lds", "While only copies ran."),
  idle: coloured("Idle", "idle", "While nothing ran."),
  limit: defined("Limit", "What holds this GPU back, if one thing does."),
  gap: defined("Gap", "A time in which the GPU ran nothing. It leads to its place in the chart."),
  at: defined("At", "From the run's first GPU operation."),
  cause: defined(
    "Cause",
    "Host: the next launch came late. Queued: it was launched, and waited for another stream, GPU or process.",
  ),
  host: defined("The host was in", "The call, operator and range that the launching thread was in."),
  after: defined("Next", "The operation that ended the gap."),
  range: defined("Range", "A ROCTx range or PyTorch annotation. An operation belongs to those open at its launch."),
  instances: defined("Instances", "How many times it was open."),
  open: defined("Open", "How long it was open on the host."),
  operations: defined("Operations", "The kernels and copies that were launched in it."),
  gpuTime: defined("GPU time", "The sum of its operations' durations."),
  innermost: defined("Innermost", "The GPU time of the operations that no range inside it has. These add up."),
  rank: defined("Rank", "One member of a distributed job."),
  collectiveCount: defined("Collectives", "How many it took part in."),
  inCollectives: defined("In them", "Their durations on this rank."),
  waiting: defined("Waiting", "How long it waited for the last rank to arrive."),
  arrivedLast: defined("Arrived last", "How often it alone was the last.", "times"),
  number: defined("Number", "Its place among the collectives of its group."),
  trueTime: defined("True time", "Its shortest duration on any rank."),
  skew: defined("Skew", "The longest wait of a rank."),
  last: defined("Last", "The rank that arrived last."),
  launcher: defined("Function", "The API call that launched kernels."),
  callTime: defined("A call", "The median length of a call on the host."),
  queued: defined(
    "Queued",
    "The median time from a call's end to its kernel's start. A long one is healthy: the host is ahead.",
  ),
  launchTime: defined("Launches", "The time of their launches on the host."),
};

export const DIFF_TERMS = {
  before: defined("Baseline", "In the earlier run."),
  after: defined("Now", "In this run."),
  change: defined("Change", "Now minus the baseline. Red is more, and green less."),
  relative: defined("Relative", "The change as a share of the baseline, or of the best variant."),
  outcome: defined("Outcome", "What the evidence shows, once noise is allowed for."),
  interval: defined("95% interval", "Where the relative change lies, given the spread of the samples."),
  figure: defined("Figure", "What was measured: timed calls if there are any, else the span or the cycles of a wave."),
  grid: defined("Grid", "The work-items of a launch."),
  addedCalls: defined("Added calls", "How many more calls a run has now."),
  addedTime: defined("Added time", "How much longer all its calls take now."),
  notes: defined("Notes", "What limits the comparison."),
  perWave: inCycles("A wave", "The instruction's cost for one traced wave."),
  rank: defined("Rank", "The best is first."),
  variant: defined("Variant", "One of the paths that the report was made of. It leads to its trace."),
};

export function term(definition, text = definition.title) {
  return h("span.term", { tabIndex: 0, about: definition.about }, text);
}

/** A colour's entry in a legend. */
export function legendEntry(definition, ...rest) {
  return h("span", swatch(definition.colour), term(definition), rest);
}

/** A headline number under its term. */
export function figure(definition, value, unit = definition.unit) {
  return h(".figure", h(".dim", term(definition)), h("", h("b", value), h("span.dim", unit)));
}

/** Makes whatever has words `about` it show them. */
export function explainTerms() {
  let explained = null;
  function explain(target) {
    const element = target?.closest("[data-about]");
    if (!element && !explained) return;
    explained?.removeAttribute("aria-describedby");
    explained = element;
    element?.setAttribute("aria-describedby", "tip");
    const box = element?.getBoundingClientRect();
    showTip(element?.dataset.about, box?.left - 14, box?.bottom - 12);
  }
  addEventListener("pointerover", (event) => explain(event.target));
  addEventListener("focusin", (event) => explain(event.target));
  addEventListener("focusout", () => explain(null));
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") showTip(null);
  });
}
