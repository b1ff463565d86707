// Waves resident over time, on every compute unit of the traced engines.

import { AXIS_HEIGHT, LABEL_WIDTH, colourOf, paintAxis, paintLabel, painter } from "./canvas.js";
import { h, onHover, toolbar } from "./dom.js";
import { counted, greatest, int, percent, real } from "./format.js";
import { TENTHS, engineWaves } from "./lanes.js";
import { TRACE_TERMS, figure } from "./terms.js";

export const hasOccupancy = ({ explanation, engines }) =>
  Boolean(explanation.occupancy.possible) || engines.some((engine) => engine.residency);

/** One engine: its waves as an area, and under it a row for each compute unit, stronger where that holds more. */
function residencyChart({ number, residency }, { cycles, engineMost, unitMost, area, pitch }) {
  const top = AXIS_HEIGHT + area + 4;
  const style = { height: `${top + pitch * residency.units.length + 6}px` };
  const canvas = h("canvas", { style, role: "img", ariaLabel: `The waves of engine ${number} over time` });
  const scale = () => (canvas.clientWidth - LABEL_WIDTH - 10) / cycles;
  function paintBin(context, bin, y, height) {
    const [left, right] = [bin, bin + 1].map((edge) => Math.round(Math.min(edge * residency.step, cycles) * scale()));
    context.fillRect(LABEL_WIDTH + left, y, right - left, height);
  }
  painter(canvas, (context) => {
    paintAxis(context, { width: scale() * cycles, from: 0, scale: scale(), title: "cycles", spell: int });
    paintLabel(context, `Engine ${number}`, AXIS_HEIGHT + 8);
    paintLabel(context, `0 to ${real(engineMost)} waves`, AXIS_HEIGHT + 22);
    context.fillStyle = colourOf("lds");
    for (const [bin, waves] of engineWaves(residency).entries())
      paintBin(context, bin, top - 4, (-area * waves) / engineMost);
    for (const [row, unit] of residency.units.entries()) {
      context.globalAlpha = 1;
      if (pitch >= 11) paintLabel(context, `CU ${unit.cu}`, top + (row + 0.5) * pitch);
      context.fillStyle = colourOf("memory");
      for (const [bin, tenths] of unit.tenths.entries()) {
        context.globalAlpha = tenths && 0.12 + (0.88 * tenths) / unitMost;
        paintBin(context, bin, top + row * pitch, pitch - 1);
      }
    }
  });
  onHover(canvas, (event) => {
    const time = (event.offsetX - LABEL_WIDTH) / scale();
    const bin = Math.floor(time / residency.step);
    const unit = residency.units[Math.floor((event.offsetY - top) / pitch)];
    const waves = unit ? unit.tenths[bin] / TENTHS : engineWaves(residency)[bin];
    return waves >= 0 && `${unit ? `CU ${unit.cu}` : `Engine ${number}`}: ${real(waves)} waves at cycle ${int(time)}`;
  });
  return canvas;
}

function occupancyFigures({ measured, possible }) {
  return h(
    "section.panel.figures.wide",
    measured && [
      figure(TRACE_TERMS.occupancy, real(measured.mean_waves_per_simd)),
      figure(TRACE_TERMS.peakOccupancy, int(measured.peak_waves_per_simd)),
      figure(
        TRACE_TERMS.empty,
        percent(measured.empty_share),
        `of the span, over ${counted(measured.units, "compute unit")}`,
      ),
      measured.idle_engines > 0 && figure(TRACE_TERMS.idleEngines, int(measured.idle_engines)),
    ],
    possible && [
      figure(
        TRACE_TERMS.possibleOccupancy,
        real(possible.waves_per_simd),
        `waves a SIMD, for ${possible.limited_by.join(" and ")}`,
      ),
      figure(TRACE_TERMS.vgprs, int(possible.vgprs), "a lane"),
      figure(TRACE_TERMS.ldsBytes, int(possible.lds_bytes)),
    ],
  );
}

export function occupancyView(dispatch) {
  const engines = dispatch.engines.filter((engine) => engine.residency);
  const residencies = engines.map((engine) => engine.residency);
  const scales = {
    cycles: Math.max(
      1,
      greatest(residencies, ({ begin, end }) => end - begin),
    ),
    engineMost: greatest(residencies.flatMap(engineWaves), (waves) => waves),
    unitMost: greatest(
      residencies.flatMap(({ units }) => units.flatMap((unit) => unit.tenths)),
      (tenths) => tenths,
    ),
    ...(engines.length > 4 ? { area: 34, pitch: 5 } : { area: 70, pitch: 12 }),
  };
  const about = `each engine by its own clock; a compute unit in the strongest blue holds ${real(scales.unitMost / TENTHS)} waves`;
  const { occupancy } = dispatch.explanation;
  const charts = engines.map((engine) => residencyChart(engine, scales));
  return {
    element: h(
      ".sheets.occupancy",
      (occupancy.measured || occupancy.possible) && occupancyFigures(occupancy),
      charts.length > 0 && h("section.panel.wide", toolbar("Waves over time", h("span.dim", about)), charts),
    ),
  };
}
