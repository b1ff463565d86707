//! `wavelens explain`: why does this kernel wait?

mod around;
mod render;
mod sections;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::bail;
use rayon::prelude::*;
use serde::Serialize;
use wavelens::explain::{Explanation, explain_dispatch};
use wavelens::trace::{self, Dispatch, Finding, Generation, Profile, Rules, Run, WaveCounts};

use super::Outcome;
use super::traces::{DecodeArgs, Selection};
use crate::ui::{self, Output};
use around::{Address, Excerpt};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files, or any folder of a run. Of several dispatches, the costliest is explained
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show the annotated listing near this instruction: hex with 0x, or decimal as in Vaddr
    #[arg(long, value_name = "[ID:]ADDRESS")]
    around: Option<Address>,
    /// Rows in each table; with --around, instructions on either side [default: 5; with --around, 12]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    decoding: DecodeArgs,
}

pub const DEFAULT_TOP: usize = 5;
const DEFAULT_REACH: usize = 12;

#[derive(Debug, Serialize)]
pub struct Explained {
    #[serde(flatten)]
    dispatch: Outline,
    generation: Option<Generation>,
    processor: Option<String>,
    rules: Option<Rules>,
    waves: Option<WaveCounts>,
    span: Option<i64>,
    trust: Vec<Finding>,
    #[serde(flatten)]
    explanation: Explanation,
    around: Option<Excerpt>,
    /// The costliest first.
    other_dispatches: Vec<Outline>,
    /// Why some dispatches gave nothing.
    errors: Vec<String>,
    #[serde(skip)]
    top: usize,
}

#[derive(Debug, Clone, Serialize)]
struct Outline {
    name: String,
    number: Option<u64>,
    kernel: Option<String>,
    cost: i64,
}

/// A dispatch that may be the one to explain.
struct Candidate<'a> {
    /// Waves outrank bare counts, and the first dispatch wins a tie.
    rank: (bool, i64, std::cmp::Reverse<usize>),
    dispatch: &'a Dispatch,
    explanation: Explanation,
    profile: Profile,
}

impl Explained {
    /// Explains the costliest of the dispatches that `selection` chooses.
    pub fn new(run: &Run, selection: &Selection, top: usize) -> anyhow::Result<(Self, Profile)> {
        let best = Mutex::new(None::<Candidate<'_>>);
        let consider = |(index, dispatch)| {
            let (explanation, profile) = explain_dispatch(dispatch)?;
            if !selection.chooses(&profile) {
                return Ok(None);
            }
            let (cost, kernel) = (explanation.totals.cost, profile.kernel.as_ref().map(|kernel| kernel.name.clone()));
            let rank = (dispatch.has_waves() && cost > 0, cost, std::cmp::Reverse(index));
            let mut best = best.lock().unwrap_or_else(PoisonError::into_inner);
            if best.as_ref().is_none_or(|best| best.rank < rank) {
                *best = Some(Candidate { rank, dispatch, explanation, profile });
            }
            Ok(Some((rank, Outline { name: dispatch.name().to_owned(), number: dispatch.number(), kernel, cost })))
        };
        let results: Vec<Result<_, trace::Error>> = run.dispatches().par_iter().enumerate().map(consider).collect();
        let mut errors: Vec<String> =
            results.iter().filter_map(|result| result.as_ref().err()).map(ToString::to_string).collect();
        let mut outlines: Vec<_> = results.into_iter().flatten().flatten().collect();
        outlines.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        let mut outlines = outlines.into_iter().map(|(_, outline)| outline);

        let best = best.into_inner().unwrap_or_else(PoisonError::into_inner);
        let Some((Candidate { dispatch, explanation, profile, .. }, outline)) = best.zip(outlines.next()) else {
            let last = errors.pop();
            errors.iter().for_each(ui::error);
            return Err(last.map_or_else(|| selection.no_such_kernel(), anyhow::Error::msg));
        };
        errors.iter().for_each(ui::error);
        let gpu = dispatch.number().and_then(|number| dispatch.tables().gpu(number));
        let explained = Self {
            dispatch: outline,
            generation: profile.generation,
            processor: profile.processor.map(str::to_owned).or(gpu.map(|gpu| gpu.name.clone())),
            rules: profile.rules,
            waves: profile.waves,
            span: profile.span,
            trust: [&profile.findings, run.findings()].concat(),
            explanation,
            around: None,
            other_dispatches: outlines.collect(),
            errors,
            top,
        };
        Ok((explained, profile))
    }
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    let run = args.selection.open(&args.paths, None, args.decoding.options()?)?;
    let (mut explained, profile) = Explained::new(&run, &args.selection, args.top.unwrap_or(DEFAULT_TOP))?;
    drop(run);
    if let Some(address) = args.around {
        let reach = args.top.unwrap_or(DEFAULT_REACH);
        let Some(excerpt) = Excerpt::new(address, reach, &profile.listing, &explained.explanation) else {
            bail!("{} has no instruction at {address}{}", explained.dispatch.name, around::extent(&profile.listing));
        };
        explained.around = Some(excerpt);
    }
    output.print(&explained)?;
    Ok(Outcome::finding_if(!explained.errors.is_empty()))
}
