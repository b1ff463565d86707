//! `wavelens diff`: what changed between two runs, and did it get worse?

mod exact;
mod page;
mod tables;
mod traces;
mod words;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use serde::Serialize;
use wavelens::diff::{self, Change, Name, Note, NoteKind, SIDES, TableDiff, TraceDiff};
use wavelens::tables::Tables;
use wavelens::trace::{self, Run};

use self::page::Page;
use super::Outcome;
use super::traces::{DecodeArgs, Selection, path_text, show_progress};
use crate::ui::{self, Output, Report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A stats CSV, a viewer folder, a raw run or a folder of tables; or a folder of several runs
    before: PathBuf,
    /// The same, after the change
    after: PathBuf,
    /// Compare counts address by address; print nothing if they are equal, and exit 1 if not
    #[arg(long, conflicts_with_all = ["pair", "fail_above", "tables", "kernel"])]
    exact: bool,
    /// Exit 1 if a kernel's span, cost per wave or time per call, whichever is its verdict, grew by more
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    fail_above: Option<f64>,
    /// Compare the kernel whose name contains A with the one whose name contains B
    #[arg(long, value_name = "A=B", value_parser = pair)]
    pair: Vec<[Name; 2]>,
    /// Compare the tables, even where there are thread traces beside them
    #[arg(long)]
    tables: bool,
    /// Show everything, with the aligned listings side by side
    #[arg(long)]
    full: bool,
    /// Print Markdown that fits a pull request comment
    #[arg(long)]
    markdown: bool,
    /// How many instructions, kernels, counters or differences to list [default: a screenful]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    decoding: DecodeArgs,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim_end().parse().ok();
    number.filter(|number: &f64| number.is_finite()).ok_or("expected a percentage, such as 5 or 2.5")
}

fn pair(text: &str) -> Result<[Name; 2], &'static str> {
    let names = text.split_once('=').map(|(before, after)| [before.trim(), after.trim()]);
    let names = names.filter(|names| !names.contains(&"")).ok_or("expected two kernel names with = between them")?;
    Ok(names.map(diff::name))
}

impl Args {
    fn paths(&self) -> [&PathBuf; 2] {
        [&self.before, &self.after]
    }

    /// How many to list of something that a screen has room for `usual` of.
    fn top_or(&self, usual: usize) -> usize {
        self.top.unwrap_or(if self.full { usize::MAX } else { usual })
    }
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Compared {
    Traces(TraceDiff),
    Tables(TableDiff),
}

/// What `--fail-above` found.
#[derive(Debug, Serialize)]
struct Gate {
    limit_percent: f64,
    passed: bool,
    /// The positions of the pairs that grew by more.
    exceeded: Vec<usize>,
    /// Whether something that should have been judged has no figure.
    unmeasured: bool,
}

impl Compared {
    /// Each pair's kernel, and the figure that the gate judges.
    fn figures(&self) -> Vec<(&str, Option<Change>)> {
        match self {
            Self::Traces(diff) => diff.pairs.iter().map(|p| (&*p.after.kernel, Some(p.verdict.cycles))).collect(),
            Self::Tables(diff) => diff.pairs.iter().map(|pair| (&*pair.after, pair.time_per_call_ns)).collect(),
        }
    }

    fn gate(&self, limit_percent: f64) -> Gate {
        let figures = self.figures();
        let is_above = |pair: &usize| figures[*pair].1.is_some_and(|figure| figure.is_above(limit_percent));
        let exceeded: Vec<usize> = (0..figures.len()).filter(is_above).collect();
        let lacks = |notes: &[Note]| notes.iter().any(|note| note.kind == NoteKind::Unmeasured);
        let unmeasured = match self {
            Self::Traces(diff) => lacks(&diff.notes),
            Self::Tables(diff) => diff.paired_time_ns.is_none() || diff.pairs.iter().any(|pair| lacks(&pair.notes)),
        };
        Gate { limit_percent, passed: exceeded.is_empty() && !unmeasured, exceeded, unmeasured }
    }
}

#[derive(Debug, Serialize)]
struct Comparison<'a> {
    before: String,
    after: String,
    gate: Option<Gate>,
    #[serde(flatten)]
    compared: Compared,
    #[serde(skip)]
    args: &'a Args,
}

impl Report for Comparison<'_> {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut page = Page::new(out, self.args.markdown);
        match &self.compared {
            Compared::Traces(diff) => traces::write(&mut page, diff, self.args)?,
            Compared::Tables(diff) => tables::write(&mut page, diff, self.args)?,
        }
        self.gate.iter().try_for_each(|gate| words::write_gate(&mut page, gate, &self.compared.figures()))
    }
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    if args.markdown && output.is_json() {
        bail!("--markdown and --json are two forms of the result; choose one");
    }
    if args.exact {
        return exact::run(&args, output);
    }
    let compared = compare(&args)?;
    let gate = args.fail_above.map(|limit| compared.gate(limit));
    let [before, after] = args.paths().map(path_text);
    let comparison = Comparison { before, after, gate, compared, args: &args };
    output.print(&comparison)?;
    match &comparison.gate {
        Some(gate) if !gate.passed && gate.exceeded.is_empty() => {
            bail!("--fail-above has no figure to judge a kernel by")
        }
        gate => Ok(Outcome::finding_if(gate.as_ref().is_some_and(|gate| !gate.passed))),
    }
}

fn compare(args: &Args) -> anyhow::Result<Compared> {
    if args.tables {
        return compare_tables(args);
    }
    let options = args.decoding.options()?;
    let has_none = |error: &trace::Error| matches!(error, trace::Error::NothingFound { code_objects: 0, .. });
    match args.paths().map(|path| Run::open(&[path], options.clone())) {
        [Ok(before), Ok(after)] => compare_traces([before, after], args),
        [Err(before), Err(after)] if has_none(&before) && has_none(&after) => compare_tables(args),
        [Err(error), _] | [_, Err(error)] if !matches!(error, trace::Error::NothingFound { .. }) => Err(error.into()),
        [Err(error), _] | [_, Err(error)] if args.paths().iter().all(|path| Tables::open(&[path]).is_ok()) => {
            bail!("{error}. Both sides have tables, which --tables compares")
        }
        [Err(error), _] | [_, Err(error)] => Err(error.into()),
    }
}

fn compare_traces(mut runs: [Run; 2], args: &Args) -> anyhow::Result<Compared> {
    let Selection { dispatch: numbers, kernel } = &args.selection;
    let has = |run: &Run, number| run.dispatches().iter().any(|dispatch| dispatch.number() == Some(number));
    if let Some(missing) = numbers.iter().find(|number| !runs.iter().any(|run| has(run, **number))) {
        bail!("neither side has a dispatch {missing}");
    }
    for (run, side) in runs.iter_mut().zip(SIDES) {
        run.findings().iter().for_each(ui::warn);
        run.retain(|dispatch| numbers.is_empty() || dispatch.number().is_some_and(|number| numbers.contains(&number)));
        if run.dispatches().is_empty() {
            bail!(
                "the {side} side has none of those dispatches; --dispatch takes the numbers of both sides, as in 5,7"
            );
        }
    }
    let sides = runs.map(|mut run| {
        show_progress(&mut run);
        diff::trace_side(&run, |profile| args.selection.chooses(profile))
    });
    Ok(Compared::Traces(TraceDiff::new(sides, &args.pair).map_err(|error| narrowed(error, kernel))?))
}

fn compare_tables(args: &Args) -> anyhow::Result<Compared> {
    let kernel = &args.selection.kernel;
    let [before, after] = args.paths().map(|path| diff::table_side(&Tables::open(&[path])?, kernel.as_deref()));
    let looked_for = if args.tables { "cannot compare tables" } else { "no thread traces to compare, and no tables" };
    let sides = [&before.context(looked_for)?, &after.context(looked_for)?];
    if !args.selection.dispatch.is_empty() {
        bail!("tables are compared by kernel, so --dispatch does not apply; narrow them with --kernel");
    }
    Ok(Compared::Tables(TableDiff::new(sides, &args.pair).map_err(|error| narrowed(error, kernel))?))
}

/// Says that `--kernel` may be why a side has nothing.
fn narrowed(error: diff::Error, kernel: &Option<String>) -> anyhow::Error {
    match kernel {
        Some(text) => anyhow::Error::new(error).context(format!("among the kernels whose name contains {text:?}")),
        None => error.into(),
    }
}
