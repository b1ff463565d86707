//! The roofline as an SVG picture.

use std::io::{self, Write};
use std::path::Path;

use wavelens_core::staged::Staged;
use wavelens_core::words::trimmed;
use wavelens_core::{Order, real_key};
use wavelens_render::text::{clip, kernel_label, safe};

use super::text::gpu_name;
use super::{Ceiling, KernelMetrics, RooflinePoint, RunMetrics};
use crate::destination::{Guard, head_of};
use crate::{Capture, Error};

/// How an earlier plot is told from another file.
const START: &str = r#"<svg class="wavelens-roofline""#;
const MOST_KERNELS: usize = 10;

const WIDTH: f64 = 900.0;
const LEFT: f64 = 80.0;
const RIGHT: f64 = 870.0;
const TOP: f64 = 60.0;
const BOTTOM: f64 = 480.0;
const LINE_HEIGHT: f64 = 18.0;
const INK: &str = "#222";

/// Writes the plot of the longest kernels on the GPU of the first run that has any.
pub fn write(capture: &Capture, runs: &[RunMetrics], path: &Path, force: bool) -> Result<(), Error> {
    let plot = Plot::new(runs)?;
    let guard = Guard::of([capture], force);
    let cleared = guard.file(path, "a roofline plot", |path| head_of(path, START.len() as u64) == START.as_bytes());
    cleared.map_err(|error| match error.options.contains(&"force") {
        true => error.see(&["plot", "force"]),
        false => error.see(&["plot"]),
    })?;
    Staged::filled(path, &capture.options().monitor, |out| plot.draw(out))?.finish()
}

/// A kernel in the plot.
struct Mark<'a> {
    run: &'a RunMetrics,
    kernel: &'a KernelMetrics,
    point: &'a RooflinePoint,
}

struct Label {
    x: f64,
    y: f64,
    numbers: String,
}

/// A logarithmic axis, from one power of ten to another.
#[derive(Debug, Clone, Copy)]
struct Axis {
    first_power: i32,
    last_power: i32,
    start: f64,
    end: f64,
}

impl Axis {
    /// Covers `values` with some room, from the pixel `start` to `end`.
    fn covering(values: &[f64], start: f64, end: f64) -> Self {
        const ROOM: f64 = 0.2;
        const FARTHEST: f64 = 30.0;
        let powers = values.iter().map(|value| value.log10().clamp(-FARTHEST, FARTHEST));
        let first_power = (powers.clone().fold(FARTHEST, f64::min) - ROOM).floor() as i32;
        let last_power = (powers.fold(-FARTHEST, f64::max) + ROOM).ceil() as i32;
        Self { first_power, last_power: last_power.max(first_power + 2), start, end }
    }

    fn pixel(self, value: f64) -> f64 {
        let share = (value.log10() - f64::from(self.first_power)) / f64::from(self.last_power - self.first_power);
        self.start + share.clamp(0.0, 1.0) * (self.end - self.start)
    }

    fn least(self) -> f64 {
        10_f64.powi(self.first_power)
    }

    fn greatest(self) -> f64 {
        10_f64.powi(self.last_power)
    }

    fn ticks(self) -> impl Iterator<Item = f64> {
        (self.first_power..=self.last_power).map(|power| 10_f64.powi(power))
    }
}

struct Plot<'a> {
    /// The run whose ceilings are drawn.
    run: &'a RunMetrics,
    marks: Vec<Mark<'a>>,
    names_runs: bool,
    /// The ceilings of the arithmetic that the kernels use, the highest first.
    roofs: Vec<&'a Ceiling>,
    x: Axis,
    y: Axis,
}

fn marks_of(run: &RunMetrics) -> impl Iterator<Item = Mark<'_>> {
    let marks =
        run.listed().iter().filter_map(move |kernel| Some(Mark { run, kernel, point: kernel.roofline.as_ref()? }));
    marks.filter(|mark| !mark.point.levels.is_empty())
}

impl<'a> Plot<'a> {
    fn new(runs: &'a [RunMetrics]) -> Result<Self, Error> {
        let with_ceilings = runs.iter().filter(|run| !run.ceilings.bandwidths.is_empty());
        let with_marks = with_ceilings.clone().find(|run| marks_of(run).next().is_some());
        let run = with_marks.or(with_ceilings.clone().next()).ok_or_else(|| why_no_plot(runs))?;
        let mut marks: Vec<Mark<'a>> = with_ceilings.filter(|other| other.gpu == run.gpu).flat_map(marks_of).collect();
        marks.greatest_first(|mark| real_key(mark.total_ns()));
        marks.truncate(MOST_KERNELS);

        let mut used: Vec<&str> = marks.iter().filter_map(|mark| mark.point.arithmetic).collect();
        if used.is_empty() {
            used = vec!["vector_f32", "matrix_f16"];
        }
        let mut roofs: Vec<&Ceiling> =
            run.ceilings.arithmetic.iter().filter(|roof| used.contains(&roof.name)).collect();
        roofs.greatest_first(|roof| real_key(roof.value));
        if roofs.is_empty() {
            return Err(why_no_plot(runs));
        }

        let mut intensities = Vec::new();
        let mut heights = Vec::new();
        for roof in &roofs {
            heights.extend([roof.value, roof.value / 100.0]);
            for bandwidth in &run.ceilings.bandwidths {
                // The roof's label needs room to the right of the last corner.
                intensities.extend([roof.value / bandwidth.value / 10.0, roof.value / bandwidth.value * 10.0]);
            }
        }
        for mark in &marks {
            heights.push(mark.point.gflop_per_s);
            intensities.extend(mark.point.levels.iter().map(|level| level.intensity));
        }
        let names_runs = marks.iter().any(|mark| mark.run.run != run.run);
        let x = Axis::covering(&intensities, LEFT, RIGHT);
        Ok(Self { run, marks, names_runs, roofs, x, y: Axis::covering(&heights, BOTTOM, TOP) })
    }

    fn draw(&self, out: &mut dyn Write) -> io::Result<()> {
        let legend_top = BOTTOM + 68.0;
        let height = legend_top + LINE_HEIGHT * (self.marks.len().max(1) + 1) as f64 + 4.0;
        write!(out, r#"{START} xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" "#)?;
        writeln!(out, r#"viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="{INK}">"#)?;
        let title = format!("Roofline of {}", gpu_name(&self.run.gpu));
        writeln!(out, r##"<title>{}</title><rect width="100%" height="100%" fill="#fff"/>"##, escaped(&title))?;
        text(out, [LEFT, 34.0], r#"font-size="17" font-weight="bold""#, &title)?;
        self.draw_axes(out)?;
        self.draw_bandwidths(out)?;
        self.draw_roofs(out)?;
        for mark in self.marks.iter().rev() {
            self.draw_mark(out, mark)?;
        }
        for label in self.labels() {
            text(out, [label.x + 11.0, label.y + 4.0], r#"font-weight="bold""#, &label.numbers)?;
        }
        self.draw_legend(out, legend_top)?;
        writeln!(out, "</svg>")
    }

    fn draw_axes(&self, out: &mut dyn Write) -> io::Result<()> {
        const GRID: &str = r##"stroke="#e4e4e4""##;
        for tick in self.x.ticks() {
            let x = self.x.pixel(tick);
            line(out, [x, TOP], [x, BOTTOM], GRID)?;
            text(out, [x, BOTTOM + 18.0], r#"text-anchor="middle""#, &tick_label(tick))?;
        }
        for tick in self.y.ticks() {
            let y = self.y.pixel(tick);
            line(out, [LEFT, y], [RIGHT, y], GRID)?;
            text(out, [LEFT - 8.0, y + 4.0], r#"text-anchor="end""#, &tick_label(tick))?;
        }
        text(out, [(LEFT + RIGHT) / 2.0, BOTTOM + 40.0], r#"text-anchor="middle""#, "FLOP for each byte")?;
        let middle = (TOP + BOTTOM) / 2.0;
        text(out, [22.0, middle], &format!(r#"text-anchor="middle" transform="rotate(-90 22 {middle})""#), "GFLOP/s")
    }

    fn draw_bandwidths(&self, out: &mut dyn Write) -> io::Result<()> {
        let highest = self.roofs.first().map_or(self.y.greatest(), |roof| roof.value);
        for bandwidth in &self.run.ceilings.bandwidths {
            let first = self.x.least().max(self.y.least() / bandwidth.value);
            let start = [self.x.pixel(first), self.y.pixel(first * bandwidth.value)];
            let end = [self.x.pixel(highest / bandwidth.value), self.y.pixel(highest)];
            // The peaks of L1 and the LDS are often the same, and one shows through the other's dashes.
            let dashes = if bandwidth.name == "lds" { r#" stroke-dasharray="7 7""# } else { "" };
            line(out, start, end, &format!(r#"stroke="{}" stroke-width="2"{dashes}"#, colour(bandwidth.name)))?;
        }
        Ok(())
    }

    fn draw_roofs(&self, out: &mut dyn Write) -> io::Result<()> {
        let widest = self.run.ceilings.bandwidths.iter().map(|bandwidth| bandwidth.value).fold(0.0, f64::max);
        let mut label_y = f64::MIN;
        for roof in &self.roofs {
            let y = self.y.pixel(roof.value);
            let style = format!(r#"stroke="{INK}" stroke-width="2""#);
            line(out, [self.x.pixel(roof.value / widest), y], [RIGHT, y], &style)?;
            // A label goes above its line, or below where the one before is too near.
            label_y = if y - 6.0 >= label_y + LINE_HEIGHT { y - 6.0 } else { (y + 15.0).max(label_y + 14.0) };
            text(out, [RIGHT - 4.0, label_y], r#"text-anchor="end""#, &ceiling_label(roof, "GFLOP/s"))?;
        }
        Ok(())
    }

    fn draw_mark(&self, out: &mut dyn Write, mark: &Mark<'_>) -> io::Result<()> {
        let y = self.y.pixel(mark.point.gflop_per_s);
        let places = mark.point.levels.iter().map(|level| self.x.pixel(level.intensity));
        let leftmost = places.clone().fold(RIGHT, f64::min);
        let rightmost = places.fold(LEFT, f64::max);
        line(out, [leftmost, y], [rightmost, y], r##"stroke="#999" stroke-dasharray="2 3""##)?;
        // The first level is the largest and lies under the others, so that equal intensities still show.
        for level in &mark.point.levels {
            let about = format!("{}: {} FLOP/byte at {}", mark.name(), trimmed(level.intensity, 3), level.title);
            dot(out, [self.x.pixel(level.intensity), y], level.level, &about)?;
        }
        Ok(())
    }

    /// The number of each mark, to its right. Marks that lie together share a label, in their order from the left.
    fn labels(&self) -> Vec<Label> {
        const NEAR: [f64; 2] = [40.0, 11.0];
        let mut single = Vec::new();
        for (number, mark) in (1_usize..).zip(&self.marks) {
            let x = mark.point.levels.iter().map(|level| self.x.pixel(level.intensity)).fold(LEFT, f64::max);
            single.push(Label { x, y: self.y.pixel(mark.point.gflop_per_s), numbers: number.to_string() });
        }
        single.least_first(|mark| real_key(mark.x));
        let mut labels: Vec<Label> = Vec::new();
        for label in single {
            match labels.iter_mut().find(|left| label.x - left.x < NEAR[0] && (label.y - left.y).abs() < NEAR[1]) {
                Some(left) => *left = Label { numbers: format!("{}, {}", left.numbers, label.numbers), ..label },
                None => labels.push(label),
            }
        }
        labels
    }

    fn draw_legend(&self, out: &mut dyn Write, top: f64) -> io::Result<()> {
        const COLUMN: f64 = 205.0;
        for (column, bandwidth) in (0..).zip(&self.run.ceilings.bandwidths) {
            let x = LEFT + COLUMN * f64::from(column);
            dot(out, [x, top - 4.0], bandwidth.name, bandwidth.title)?;
            text(out, [x + 12.0, top], r#"font-size="11""#, &ceiling_label(bandwidth, "GB/s"))?;
        }
        if self.marks.is_empty() {
            let why =
                "No kernel has a point: that takes floating-point operations, a time, and the traffic of a level.";
            return text(out, [LEFT, top + LINE_HEIGHT + 6.0], "", why);
        }
        for (number, mark) in (1..).zip(&self.marks) {
            let y = top + 6.0 + LINE_HEIGHT * f64::from(number);
            let run = if self.names_runs { format!("{}: ", clip(&mark.run.run, 24)) } else { String::new() };
            let least = if mark.point.is_partial { "at least " } else { "" };
            let rate = trimmed(mark.point.gflop_per_s, 3);
            text(out, [LEFT + 4.0, y], r#"text-anchor="end" font-weight="bold""#, &number.to_string())?;
            text(out, [LEFT + 12.0, y], "", &format!("{run}{}, {least}{rate} GFLOP/s", mark.name()))?;
        }
        Ok(())
    }
}

impl Mark<'_> {
    fn total_ns(&self) -> f64 {
        self.kernel.time_ns.unwrap_or(0.0) * self.kernel.calls as f64
    }

    fn name(&self) -> String {
        let name = kernel_label(Some(&self.kernel.name), 60);
        self.kernel.id.map_or(name.clone(), |id| format!("{name}, dispatch {id}"))
    }
}

fn why_no_plot(runs: &[RunMetrics]) -> Error {
    let Some(run) = runs.first() else { return Error::unfit("there is no roofline to plot without counters") };
    if run.gpu.family.is_some_and(|family| !family.counts_arithmetic()) {
        let gpu = gpu_name(&run.gpu);
        return Error::unfit(format_args!("there is no roofline to plot: no counter of {gpu} tells its arithmetic"));
    }
    Error::unfit("there is no roofline to plot without the GPU's peaks or a roofline.csv").see(&["gpu"])
}

fn ceiling_label(ceiling: &Ceiling, unit: &str) -> String {
    let origin = if ceiling.measured { "measured" } else { "peak" };
    format!("{} {} {unit}, {origin}", ceiling.title, trimmed(ceiling.value, 3))
}

fn tick_label(value: f64) -> String {
    match value {
        1e9.. => format!("{value:.0e}"),
        1e6.. => format!("{:.0}M", value / 1e6),
        1e3.. => format!("{:.0}k", value / 1e3),
        _ => trimmed(value, 1),
    }
}

/// From Okabe and Ito's palette, which the colour-blind can tell apart.
fn colour(level: &str) -> &'static str {
    match level {
        "memory" => "#0072b2",
        "l2" => "#009e73",
        "l1" => "#e69f00",
        _ => "#cc79a7",
    }
}

fn dot(out: &mut dyn Write, at: [f64; 2], level: &str, about: &str) -> io::Result<()> {
    let radius = match level {
        "memory" => 7,
        "l2" => 5,
        _ => 4,
    };
    let [x, y] = at;
    let circle = format!(r##"cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{}" stroke="#fff""##, colour(level));
    writeln!(out, "<circle {circle}><title>{}</title></circle>", escaped(about))
}

fn line(out: &mut dyn Write, from: [f64; 2], to: [f64; 2], style: &str) -> io::Result<()> {
    writeln!(out, r#"<line x1="{:.1}" y1="{:.1}" x2="{:.1}" y2="{:.1}" {style}/>"#, from[0], from[1], to[0], to[1])
}

fn text(out: &mut dyn Write, at: [f64; 2], style: &str, content: &str) -> io::Result<()> {
    writeln!(out, r#"<text x="{:.1}" y="{:.1}" {style}>{}</text>"#, at[0], at[1], escaped(content))
}

/// As the content of an element. XML allows no control characters, nor the last two of the basic plane.
fn escaped(text: &str) -> String {
    let text = safe(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
