//! `wavelens diff --exact`: which files go together, and the rows in which they differ.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use rayon::prelude::*;
use serde::Serialize;
use wavelens::diff::exact::{self, Cells, Difference, Kind};
use wavelens::diff::{Error, SIDES};
use wavelens::trace::{Dispatch, FindingKind, Listing, Run};
use wavelens_formats::names::has_extension;
use wavelens_formats::read_listing;
use wavelens_tables::delimited::Reader;

use super::page::Page;
use super::{Args, words};
use crate::commands::Outcome;
use crate::commands::traces::{path_text, warn_of};
use crate::ui::text::{clip, counted};
use crate::ui::{Output, Report};

/// Where a listing comes from.
#[derive(Clone)]
enum Source {
    File(PathBuf),
    /// A dispatch without a stats CSV.
    Decoded(Box<Dispatch>),
}

impl Source {
    fn name(&self) -> String {
        match self {
            Self::File(path) => path_text(path),
            Self::Decoded(dispatch) => format!("{} of {}", dispatch.name(), dispatch.files().folder.display()),
        }
    }

    fn read(&self) -> anyhow::Result<Listing> {
        match self {
            Self::File(path) => read_with_other_columns(path).with_context(|| self.name()),
            Self::Decoded(dispatch) => {
                let profile = dispatch.profile()?;
                warn_of(dispatch.name(), &profile.findings);
                Ok(profile.listing)
            }
        }
    }
}

/// A stats CSV, with the cells of columns that AMD's tools do not write put after each row's text.
fn read_with_other_columns(path: &Path) -> anyhow::Result<Listing> {
    let listing = read_listing(path)?;
    let reader = Reader::open(File::open(path)?, &["Instruction", "Source"], |header| {
        header.has(&wavelens_formats::stats_csv::COLUMNS[..5])
    })?;
    let Some(reader) = reader else { return Ok(listing) };
    let usual = wavelens_formats::stats_csv::COLUMNS.map(|name| reader.header().find(name));
    let names = reader.header().names().iter().cloned().enumerate();
    let others: Vec<_> = names.filter(|(at, name)| !name.is_empty() && !usual.contains(&Some(*at))).collect();
    if others.is_empty() {
        return Ok(listing);
    }
    let mut rows = listing.rows().to_vec();
    let mut texts = rows.iter_mut().map(|row| &mut row.text);
    reader.for_each_row(|cells| {
        let (cells, text) = (cells?, texts.next().context("the file changed while it was read")?);
        others.iter().for_each(|(at, name)| text.extend([" [", name, ": ", &cells.text(*at), "]"]));
        anyhow::Ok(())
    })?;
    Ok(if listing.has_stall_and_idle() { Listing::new(rows) } else { Listing::new(rows).without_stall_and_idle() })
}

/// A source, with the `X` of `stats_X.csv` and its folder within its side.
type Entry = ((String, PathBuf), Source);

/// The `X` of `stats_X.csv` or `compare_X.csv`.
fn stats_name(path: &Path) -> Option<String> {
    let stem = path.file_stem().filter(|_| has_extension(path, &["csv", "tsv"]))?.to_string_lossy().to_lowercase();
    ["stats_", "compare_"].iter().find_map(|prefix| stem.strip_prefix(prefix)).map(str::to_owned)
}

/// Where a dispatch has both `stats_X.csv` and `compare_X.csv`, it takes the one that begins with `preferred`.
fn entries(root: &Path, preferred: &str, args: &Args) -> anyhow::Result<Vec<Entry>> {
    if root.is_file() && has_extension(root, &["csv", "tsv"]) {
        return Ok(vec![((stats_name(root).unwrap_or_default(), PathBuf::new()), Source::File(root.to_owned()))]);
    }
    let (run, numbers) = (Run::open(&[root], args.decoding.options()?)?, &args.selection.dispatch);
    if let Some(unreadable) = run.findings().iter().find(|found| found.kind == FindingKind::UnreadableFile) {
        bail!("{unreadable}");
    }
    let is_chosen =
        |dispatch: &&Dispatch| numbers.is_empty() || dispatch.number().is_some_and(|n| numbers.contains(&n));
    let entry = |dispatch: &Dispatch| {
        let files = dispatch.listings().iter().filter(|path| path.starts_with(root));
        let files = files.filter_map(|path| Some((stats_name(path)?, path)));
        let file = files
            .min_by_key(|(_, path)| !path.file_name().unwrap_or_default().to_string_lossy().starts_with(preferred));
        let within = |folder: &Path| folder.strip_prefix(root).unwrap_or(folder).to_owned();
        match file {
            Some((name, path)) => ((name, within(path.parent().unwrap_or(root))), Source::File(path.clone())),
            None => {
                let files = dispatch.files();
                let own = || Some(dispatch.listings().first()?.file_stem()?.to_string_lossy().to_lowercase());
                let name = files.id.as_ref().map(|id| id.folder_name()).or_else(own).unwrap_or_default();
                ((name, within(&files.folder)), Source::Decoded(Box::new(dispatch.clone())))
            }
        }
    };
    Ok(run.dispatches().iter().filter(is_chosen).map(entry).collect())
}

/// Pairs by name, and by folder too where a side has a name twice. What has no partner gets `None`.
fn pair_up(args: &Args) -> anyhow::Result<Vec<[Option<Source>; 2]>> {
    let before = entries(&args.before, "stats_", args)?;
    let after = entries(&args.after, "compare_", args)?;
    let is_file = args.paths().map(|path| path.is_file());
    if let ([(_, one)], [(_, other)]) = (&before[..], &after[..])
        && (is_file.contains(&true) || [one, other].iter().any(|source| matches!(source, Source::Decoded(_))))
    {
        return Ok(vec![[Some(one.clone()), Some(other.clone())]]);
    }
    let mut by_name = BTreeMap::<String, [Vec<(PathBuf, Source)>; 2]>::new();
    for (side, entries) in [before, after].into_iter().enumerate() {
        for ((name, folder), source) in entries {
            by_name.entry(name).or_default()[side].push((folder, source));
        }
    }
    let mut pairs = Vec::new();
    for [before, mut after] in by_name.into_values() {
        let is_unique = before.len() == 1 && after.len() == 1;
        for (folder, source) in before {
            let partner = after.iter().position(|(other, _)| is_unique || *other == folder);
            pairs.push([Some(source), partner.map(|at| after.remove(at).1)]);
        }
        pairs.extend(after.into_iter().map(|(_, source)| [None, Some(source)]));
    }
    // One file against a folder asks only about that file.
    pairs.retain(|pair| pair.iter().zip(is_file).all(|(source, is_file)| source.is_some() || !is_file));
    if !pairs.iter().any(|[before, after]| before.is_some() && after.is_some()) {
        bail!("nothing to compare: stats_X.csv goes with stats_X.csv or compare_X.csv, and no X is on both sides");
    }
    Ok(pairs)
}

#[derive(Debug, Serialize)]
struct Pair {
    before: String,
    after: String,
    /// Whether each side has the columns Stall and Idle.
    stall_and_idle: [bool; 2],
    equal: bool,
}

#[derive(Debug, Serialize)]
struct Row {
    pair: usize,
    #[serde(flatten)]
    difference: Difference,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename = "exact")]
struct Exact<'a> {
    equal: bool,
    pairs: Vec<Pair>,
    only_before: Vec<String>,
    only_after: Vec<String>,
    rows: Vec<Row>,
    #[serde(skip)]
    args: &'a Args,
}

pub fn run(args: &Args, output: &Output) -> anyhow::Result<Outcome> {
    let sources = pair_up(args)?;
    let [only_before, only_after] = [0, 1].map(|side| {
        let alone = sources.iter().filter(|pair| pair[1 - side].is_none());
        alone.filter_map(|pair| pair[side].as_ref().map(Source::name)).collect::<Vec<_>>()
    });
    let paired: Vec<_> =
        sources.iter().filter_map(|[before, after]| Some([before.as_ref()?, after.as_ref()?])).collect();
    let (mut pairs, mut rows, mut ran) = (Vec::new(), Vec::new(), [false; 2]);
    for compared in paired.into_par_iter().map(compare).collect::<Vec<_>>() {
        let (pair, differences, [before_ran, after_ran]) = compared?;
        rows.extend(differences.into_iter().map(|difference| Row { pair: pairs.len(), difference }));
        pairs.push(pair);
        ran = [ran[0] || before_ran, ran[1] || after_ran];
    }
    if let Some(side) = ran.iter().position(|ran| !ran) {
        return Err(Error::Empty(SIDES[side], "no executed instruction".to_owned()).into());
    }
    let equal = pairs.iter().all(|pair| pair.equal) && only_before.is_empty() && only_after.is_empty();
    output.print(&Exact { equal, pairs, only_before, only_after, rows, args })?;
    Ok(Outcome::finding_if(!equal))
}

/// Also says whether each side has an executed instruction.
fn compare(sources: [&Source; 2]) -> anyhow::Result<(Pair, Vec<Difference>, [bool; 2])> {
    let listings = [&sources[0].read()?, &sources[1].read()?];
    let (differences, stall_and_idle) = (exact::compare(listings), listings.map(Listing::has_stall_and_idle));
    let ([before, after], equal) =
        (sources.map(Source::name), differences.is_empty() && stall_and_idle[0] == stall_and_idle[1]);
    let ran = listings.map(|listing| listing.instructions().any(|row| row.counts.hits > 0));
    Ok((Pair { before, after, stall_and_idle, equal }, differences, ran))
}

impl Report for Exact<'_> {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let (page, mut room) = (&mut Page::new(out, self.args.markdown), self.args.top_or(40));
        let (mut rows, all) = (&self.rows[..], self.rows.len());
        let rest = words::rest_line(all.saturating_sub(room), "row");
        for (at, pair) in self.pairs.iter().enumerate().filter(|(_, pair)| !pair.equal) {
            let own;
            (own, rows) = rows.split_at(rows.partition_point(|row| row.pair <= at));
            let count = |kind| own.iter().filter(|row| row.difference.status == kind).count();
            let [changed, missing, extra] = [Kind::Changed, Kind::Missing, Kind::Extra].map(count);
            let (names, changed) = ([&pair.before, &pair.after].map(|name| page.quote(name)), counted(changed, "row"));
            let lacking = (0..2).find(|side| !pair.stall_and_idle[*side] && pair.stall_and_idle[1 - side]);
            let columns = lacking.map(|side| format!("The {} side has no Stall and Idle columns.", SIDES[side]));
            let heading = format!("{}: {changed} changed, {missing} missing, {extra} extra", names.join(" -> "));
            page.lines([heading].into_iter().chain(columns))?;
            let with_stall = pair.stall_and_idle == [true; 2];
            let shown: Vec<_> = own.iter().take(room).map(|row| cells(page, &row.difference, with_stall)).collect();
            room -= shown.len();
            page.table(
                &["Status", ">CodeObj", ">Vaddr", ">Hitcount", ">Latency", ">Stall", ">Idle", "Instruction"],
                shown,
            )?;
        }
        let alone = [&self.only_before, &self.only_after].into_iter().zip(SIDES);
        let alone = alone.flat_map(|(names, side)| names.iter().map(move |name| (name, side)));
        let alone: Vec<_> = alone.map(|(name, side)| format!("Only {side}: {}", page.quote(name))).collect();
        page.lines(rest.into_iter().chain(alone))
    }
}

fn cells(page: &Page, Difference { status, pc, before, after }: &Difference, with_stall: bool) -> Vec<String> {
    let cell = |spell: &dyn Fn(&Cells) -> String| match [before, after].map(|side| side.as_ref().map(spell)) {
        [Some(before), Some(after)] => words::once_or_both([before, after]),
        [before, after] => before.or(after).unwrap_or_default(),
    };
    let if_known = |count: i64| if with_stall { count.to_string() } else { String::new() };
    vec![
        format!("{status:?}").to_lowercase(),
        pc.code_object.to_string(),
        pc.address.to_string(),
        cell(&|side| side.counts.hits.to_string()),
        cell(&|side| side.counts.latency.to_string()),
        cell(&|side| if_known(side.counts.stall)),
        cell(&|side| if_known(side.counts.idle)),
        cell(&|side| page.quote(&clip(&side.text, 200))),
    ]
}
