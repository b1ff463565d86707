//! `wavelens verify`: do these traces give these expected totals?

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail};
use rayon::prelude::*;
use serde::Serialize;
use wavelens::trace::{Dispatch, Finding, FindingKind, Listing, Options, Profile, Rules, Run};
use wavelens_analysis::verify::{Comparison, compare};
use wavelens_formats::read_listing;

use super::Outcome;
use super::traces::{DecodeArgs, Selection, path_text, show_progress, warn_of};
use crate::ui::table::Table;
use crate::ui::text::{clip, counted, grouped, safe};
use crate::ui::{self, Output, Report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Folders, whose dispatches are checked one by one; or files and glob patterns, which are summed
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print no warnings; ATT_SUPPRESS_WARNING does the same
    #[arg(long)]
    suppress_warnings: bool,
    /// Decode with this librocprof-trace-decoder.so instead
    #[arg(long, value_name = "PATH")]
    lib: Option<PathBuf>,
    /// Print only the N largest mismatches of each check
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    decoding: DecodeArgs,
}

#[derive(Debug, Default, Serialize)]
struct Verification {
    passed: bool,
    library: Option<String>,
    checks: Vec<Check>,
    skipped: Vec<Skipped>,
    errors: Vec<String>,
    #[serde(skip)]
    top: Option<usize>,
}

#[derive(Debug, Serialize)]
struct Skipped {
    files: Vec<String>,
    reason: &'static str,
}

#[derive(Debug, Serialize)]
struct Check {
    name: String,
    passed: bool,
    /// The rules that matched, or else came closest. Another library has its own.
    rules: Option<Rules>,
    traces: Vec<String>,
    expected: Vec<String>,
    /// Why it failed, if the counts alone do not say.
    reason: Option<String>,
    #[serde(flatten)]
    comparison: Comparison,
    findings: Vec<Finding>,
}

/// What every dispatch is checked by.
struct Method<'a> {
    rule_sets: Vec<Rules>,
    own_decoder: bool,
    selection: &'a Selection,
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    let mut options = args.decoding.options()?;
    options.library = args.lib.as_deref().map(wavelens_foreign::Library::open).transpose()?.map(Arc::new);
    let named = args.decoding.named_rules()?;
    if args.lib.is_some() && named != Rules::from_env()? {
        bail!("--rules cannot reach another library; set {} instead", Rules::VARIABLE);
    }
    let rule_sets =
        if named.is_some() || args.lib.is_some() { vec![options.rules] } else { vec![Rules::V0_2, Rules::V0_1] };
    let method = Method { rule_sets, own_decoder: args.lib.is_none(), selection: &args.selection };
    let mut verification =
        Verification { library: args.lib.as_ref().map(path_text), top: args.top, ..Verification::default() };
    let paths = expand(&args.paths)?;
    if paths.iter().any(|path| path.is_dir()) {
        verification.check_each(&args.selection.open(&paths, None, options)?, &method)?;
    } else {
        verification.checks = check_sum(&paths, options, &method)?;
    }

    if !args.suppress_warnings && std::env::var_os("ATT_SUPPRESS_WARNING").is_none() {
        let dispatches = verification.checks.chunk_by(|a, b| a.name == b.name);
        dispatches.for_each(|checks| warn_of(&checks[0].name, &checks[0].findings));
    }
    verification.passed = verification.errors.is_empty() && verification.checks.iter().all(|check| check.passed);
    let last_error = verification.errors.last().cloned();
    verification.errors.iter().rev().skip(1).rev().for_each(ui::error);
    if !verification.checks.is_empty() {
        output.print(&verification)?;
    }
    match last_error {
        Some(error) => bail!(error),
        None if verification.checks.is_empty() => Err(args.selection.no_such_kernel()),
        None => Ok(Outcome::finding_if(!verification.passed)),
    }
}

/// Expands the patterns that the shell has not.
fn expand(arguments: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for argument in arguments {
        let Some(pattern) = argument.to_str().filter(|text| text.contains(['*', '?', '[']) && !argument.exists())
        else {
            paths.push(argument.clone());
            continue;
        };
        let matches: Vec<PathBuf> =
            glob::glob(pattern).with_context(|| pattern.to_owned())?.collect::<Result<_, _>>()?;
        if matches.is_empty() {
            bail!("no file matches {pattern}");
        }
        paths.extend(matches);
    }
    Ok(paths)
}

fn check_sum(paths: &[PathBuf], options: Options, method: &Method<'_>) -> anyhow::Result<Vec<Check>> {
    if !method.selection.dispatch.is_empty() {
        bail!("--dispatch chooses within a folder; given files, verify sums them all");
    }
    let mut run = Run::pool(paths, options)?;
    show_progress(&mut run);
    let [dispatch] = run.dispatches() else { bail!("no files") };
    // A CSV that is passed over would quietly change the sum.
    let is_unread =
        |path: &&PathBuf| wavelens_formats::names::has_extension(path, &["csv"]) && !dispatch.listings().contains(path);
    for path in paths.iter().filter(is_unread) {
        read_listing(path).with_context(|| path_text(path))?;
    }
    if dispatch.traces().len() == 0 {
        bail!("no thread trace (*.att) among the files");
    }
    if dispatch.listings().is_empty() {
        bail!(
            "no expected counts (a stats CSV or code.json) among the files; give the run's folder to have them found"
        );
    }
    check(dispatch, &[dispatch.listings()], method)
}

impl Verification {
    fn check_each(&mut self, run: &Run, method: &Method<'_>) -> anyhow::Result<()> {
        let mut complete = Vec::new();
        for dispatch in run.dispatches() {
            if !dispatch.has_waves() {
                self.skipped
                    .push(Skipped { files: dispatch.listings().iter().map(path_text).collect(), reason: "no trace" });
            } else if dispatch.listings().is_empty() {
                self.skipped
                    .push(Skipped { files: dispatch.traces().map(path_text).collect(), reason: "no expected counts" });
            } else {
                complete.push(dispatch);
            }
        }
        if let (true, Some(Skipped { files, reason })) = (complete.is_empty(), self.skipped.first()) {
            bail!(
                "nothing to verify: no dispatch has both traces (*.att) and a stats CSV or code.json; {} has {reason}",
                files[0]
            );
        }
        let check_one =
            |dispatch: &&Dispatch| check(dispatch, &dispatch.listings().chunks(1).collect::<Vec<_>>(), method);
        for result in complete.par_iter().map(check_one).collect::<Vec<_>>() {
            match result {
                Ok(checks) => self.checks.extend(checks),
                Err(error) => self.errors.push(format!("{error:#}")),
            }
        }
        Ok(())
    }
}

/// Checks a dispatch against each group of expected files, trying the next rules only while a group fails.
fn check(dispatch: &Dispatch, groups: &[&[PathBuf]], method: &Method<'_>) -> anyhow::Result<Vec<Check>> {
    let read = |path: &PathBuf| read_listing(path).with_context(|| path_text(path));
    let expected: Vec<Vec<Listing>> =
        groups.iter().map(|paths| paths.iter().map(read).collect()).collect::<Result<_, _>>()?;
    let mut best: Vec<Check> = Vec::new();
    for rules in &method.rule_sets {
        let profile = match dispatch.under(*rules).profile() {
            Ok(profile) if !method.selection.chooses(&profile) => break,
            Ok(profile) => profile,
            // Rules 0.1 do not read gfx1250.
            Err(_) if !best.is_empty() => break,
            Err(error) => return Err(error.into()),
        };
        let tried = groups
            .iter()
            .zip(&expected)
            .map(|(paths, listings)| Check::new(dispatch, &profile, paths, listings, method));
        let distance = |check: &Check| (!check.passed, check.comparison.mismatches.len());
        let mut earlier = std::mem::take(&mut best).into_iter();
        best = tried.map(|new| earlier.next().filter(|old| distance(old) <= distance(&new)).unwrap_or(new)).collect();
        if best.iter().all(|check| check.passed) {
            break;
        }
    }
    Ok(best)
}

impl Check {
    fn new(
        dispatch: &Dispatch,
        profile: &Profile,
        paths: &[PathBuf],
        expected: &[Listing],
        method: &Method<'_>,
    ) -> Self {
        let comparison = compare(&expected.iter().collect::<Vec<_>>(), &profile.listing, &profile.assumed_loads);
        let nothing_matched =
            profile.waves.is_some_and(|waves| waves.instructions > 0 && waves.matched_instructions == 0);
        let gravest = if nothing_matched { FindingKind::Unmatched } else { FindingKind::DamagedTrace };
        let reasons: Vec<&str> = profile
            .findings
            .iter()
            .filter(|finding| finding.kind <= gravest)
            .map(|finding| &*finding.message)
            .collect();
        Self {
            name: dispatch.name().to_owned(),
            passed: reasons.is_empty() && comparison.mismatches.is_empty(),
            rules: profile.rules.filter(|_| method.own_decoder),
            traces: dispatch.traces().map(path_text).collect(),
            expected: paths.iter().map(path_text).collect(),
            reason: Some(reasons.join("; ")).filter(|reason| !reason.is_empty()),
            comparison,
            findings: profile.findings.clone(),
        }
    }

    fn render(&self, out: &mut dyn Write, top: Option<usize>) -> io::Result<()> {
        let Comparison { instructions, counts, mismatches } = &self.comparison;
        let expected = if let [only] = &self.expected[..] {
            safe(only).into_owned()
        } else {
            counted(self.expected.len(), "file")
        };
        let rules = self.rules.map_or(String::new(), |rules| format!(" under rules {rules}"));
        let (name, instructions) = (safe(&self.name), counted(instructions, "instruction"));
        let traces =
            if self.traces.is_empty() { "the wave files".to_owned() } else { counted(self.traces.len(), "trace") };
        if self.passed {
            let only = if counts.len() < 4 { ", hits and latency only" } else { "" };
            return writeln!(out, "ok    {name}: {traces} and {expected} agree{rules} ({instructions}{only})");
        }
        writeln!(out, "FAIL  {name}: {traces} against {expected}{rules}: {}", counted(mismatches.len(), "mismatch"))?;
        self.reason.iter().try_for_each(|reason| writeln!(out, "      {}", safe(reason)))?;
        let mut table = Table::new(["Address", "Count", ">Expected", ">Actual", ">Difference", "Instruction"]);
        for mismatch in mismatches.iter().take(top.unwrap_or(usize::MAX)) {
            let difference = grouped(format_args!("{:+}", i128::from(mismatch.actual) - i128::from(mismatch.expected)));
            let (expected, actual) = (grouped(mismatch.expected), grouped(mismatch.actual));
            table.row([
                mismatch.pc.to_string(),
                mismatch.count.to_owned(),
                expected,
                actual,
                difference,
                clip(&mismatch.text, 60),
            ]);
        }
        if mismatches.is_empty() { Ok(()) } else { write!(out, "{table}") }
    }
}

impl Report for Verification {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        self.checks.iter().try_for_each(|check| check.render(out, self.top))?;
        for Skipped { files, reason } in &self.skipped {
            let others = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
            writeln!(out, "skip  {}{others}: {reason}", safe(&files[0]))?;
        }
        let passed = self.checks.iter().filter(|check| check.passed).count();
        let library = self.library.as_ref().map_or(String::new(), |path| format!(", decoded by {}", safe(path)));
        writeln!(out, "{passed} of {} passed{library}", counted(self.checks.len(), "check"))
    }
}
