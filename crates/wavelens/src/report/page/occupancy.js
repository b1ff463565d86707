// Waves resident over time, on every compute unit of the traced engines.

/** The command gives waves in tenths. */
const TENTHS = 10;

/** The waves on the whole engine in each bin. */
function engineWaves(residency) {
  residency.waves ??= residency.units[0][1].map((_, bin) => sum(residency.units, ([, bins]) => bins[bin]) / TENTHS);
  return residency.waves;
}

function residentAt(residency, time) {
  return residency && engineWaves(residency)[Math.floor((time - residency.begin) / residency.step)];
}

/** One engine: its waves as an area, and under it a row for each compute unit, darker where that holds more. */
function residencyChart({ number, residency }, { cycles, engineMost, unitMost, area, pitch }) {
  const [left, top] = [TIMELINE.labels, TIMELINE.axis + area + 4];
  const canvas = h("canvas", { style: { height: `${top + pitch * residency.units.length + 6}px` } });
  const scale = () => (canvas.clientWidth - left - 10) / cycles;
  painter(canvas, (context, width) => {
    paintAxis(context, left, width - left - 10, 0, scale());
    context.fillText(`Engine ${number}`, 8, TIMELINE.axis / 2);
    context.fillText(`${real(engineMost)} waves`, 8, TIMELINE.axis + 8);
    residency.units.forEach(([cu], row) => pitch >= 11 && context.fillText(`CU ${cu}`, 8, top + (row + 0.5) * pitch));
    const edge = (bin) => Math.round(left + Math.min(bin * residency.step, cycles) * scale());
    const column = (bin, y, height) => context.fillRect(edge(bin), y, edge(bin + 1) - edge(bin), height);
    context.fillStyle = color("lds");
    engineWaves(residency).forEach((waves, bin) => column(bin, top - 4, (-area * waves) / engineMost));
    context.fillStyle = color("memory");
    for (const [row, [, bins]] of residency.units.entries()) {
      for (const [bin, tenths] of bins.entries()) {
        context.globalAlpha = tenths && 0.12 + (0.88 * tenths) / unitMost;
        column(bin, top + row * pitch, pitch - 1);
      }
    }
  });
  canvas.onpointermove = (event) => {
    const time = (event.offsetX - left) / scale();
    const [bin, unit] = [Math.floor(time / residency.step), residency.units[Math.floor((event.offsetY - top) / pitch)]];
    const waves = unit ? unit[1][bin] / TENTHS : engineWaves(residency)[bin];
    tip(event, waves >= 0 && `${unit ? `CU ${unit[0]}` : `Engine ${number}`}: ${real(waves)} waves at cycle ${int(time)}`);
  };
  canvas.onpointerleave = (event) => tip(event, null);
  return canvas;
}

function occupancyFigures({ measured, possible }) {
  const limit = possible && `Possible, limited by ${possible.limited_by.join(" and ")}`;
  return h(
    "section.panel.figures.wide",
    measured && [
      figure("Mean", real(measured.mean_waves_per_simd), "waves a SIMD"),
      figure("Peak", int(measured.peak_waves_per_simd), "waves a SIMD"),
      figure(`Empty, over ${counted(measured.units, "compute unit")}`, percent(measured.empty_share), "of the span"),
      measured.idle_engines > 0 && figure("Traced engines without a wave", int(measured.idle_engines), ""),
    ],
    possible && [
      figure(limit, real(possible.waves_per_simd), "waves a SIMD"),
      figure("Vector registers", int(possible.vgprs), "a lane"),
      figure(possible.from === "metadata" ? "LDS, without dynamic" : "LDS", int(possible.lds_bytes), "bytes a workgroup"),
    ],
  );
}

function occupancyView(dispatch) {
  const engines = dispatch.engines.filter((engine) => engine.residency);
  const mostOf = (of) => greatest(engines, ({ residency }) => of(residency));
  const scales = {
    cycles: Math.max(1, mostOf(({ begin, end }) => end - begin)),
    engineMost: mostOf((residency) => greatest(engineWaves(residency), (waves) => waves)),
    unitMost: mostOf(({ units }) => greatest(units, ([, bins]) => greatest(bins, (tenths) => tenths))),
    ...(engines.length > 4 ? { area: 34, pitch: 5 } : { area: 70, pitch: 12 }),
  };
  const about = `each engine in its own cycles, from its first wave; the darkest compute unit holds ${real(scales.unitMost / TENTHS)} waves`;
  const { measured, possible } = dispatch.occupancy;
  return h(
    ".sheets.occupancy",
    (measured || possible) && occupancyFigures(dispatch.occupancy),
    engines.length > 0 &&
      h("section.panel.wide", toolbar("Waves over time", h("span.dim", about)), engines.map((engine) => residencyChart(engine, scales))),
  );
}
