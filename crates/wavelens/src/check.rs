//! Is a profiler's output consistent?

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use wavelens_core::words::counted;
use wavelens_core::{Order, condensed};
use wavelens_render::text::clip;
use wavelens_render::{Document, Tone, quote, strong, toned};
use wavelens_tables::check::{self, TraceKind};
pub use wavelens_tables::check::{AgentIndex, Checked, Mode};

use crate::text::{View, rest_line, with_flags};
use crate::{Answer, Capture, Diagnostic, Error, Outcome, Severity, Status};

/// What to ask of [`Capture::check`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CheckRequest {
    /// The mode that rocprofv3 was given, which every agent cell must fit. By default it is worked out.
    pub agent_index: Option<Mode>,
    /// A JSON file, database or `agent_info.csv` to take the agents from, which may be of another run on the host.
    pub agents_from: Option<PathBuf>,
    /// A kernel trace. With the next two it makes one more run, whatever the files are called.
    pub kernel_trace: Option<PathBuf>,
    /// A memory copy trace.
    pub copy_trace: Option<PathBuf>,
    /// A memory allocation trace.
    pub allocation_trace: Option<PathBuf>,
}

/// What checking found.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Consistency {
    /// Whether there is no error.
    pub passed: bool,
    /// How many errors, listed or not.
    pub errors: u64,
    /// How many warnings, listed or not.
    pub warnings: u64,
    /// What was checked.
    pub runs: Vec<Checked>,
    /// The errors, and then the warnings.
    pub findings: Vec<Diagnostic>,
}

impl Capture {
    /// Checks every row of every table, and the tables of a run against each other. That takes no selection.
    pub fn check(&self, request: &CheckRequest) -> Result<Answer<Consistency>, Error> {
        let agents = request.agents_from.as_deref().map(check::host_agents).transpose()?;
        let named = [
            (TraceKind::Kernels, &request.kernel_trace),
            (TraceKind::Copies, &request.copy_trace),
            (TraceKind::Allocations, &request.allocation_trace),
        ];
        let named: Vec<_> = named.into_iter().filter_map(|(kind, path)| Some((kind, path.clone()?))).collect();
        if named.is_empty() || !self.paths().is_empty() {
            self.check_tables()?;
        }
        let named_run = if named.is_empty() { None } else { Some(check::run_of(&named)?) };
        let runs: Vec<_> = self.tables().runs().iter().chain(&named_run).collect();
        let (runs, mut findings) = check::check(&runs, &check::Options { mode: request.agent_index, agents })?;
        self.options().monitor.check()?;

        findings.extend(self.tables().findings().iter().chain(self.unreachable()).cloned());
        findings.least_first(|finding| finding.severity);
        let errors = count(&findings, Severity::Error);
        let warnings = count(&findings, Severity::Warning);
        Ok(Answer::new(
            Consistency { passed: errors == 0, errors, warnings, runs, findings: findings.clone() },
            findings,
        ))
    }
}

fn count(findings: &[Diagnostic], severity: Severity) -> u64 {
    findings.iter().filter(|finding| finding.severity == severity).map(|finding| 1 + finding.more).sum()
}

impl Outcome for Consistency {
    fn lay_out(&self, document: &mut Document, view: &View) {
        let most = view.top_or(40);
        let findings = condensed(&self.findings, 3);
        for finding in findings.iter().take(most) {
            let level = match finding.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                _ => "note",
            };
            document.line(format!("{level}: {} [{}]", quote(&clip(&with_flags(finding), 400)), finding.code));
        }
        document.lines(rest_line(findings.len().saturating_sub(most), "--json"));

        let mut runs_by_verdict = BTreeMap::<String, Vec<&str>>::new();
        for run in &self.runs {
            if let Some(index) = &run.agent_index {
                runs_by_verdict.entry(describe(index)).or_default().push(&run.run);
            }
        }
        for (verdict, runs) in runs_by_verdict {
            let whose = if let [only] = runs[..] { quote(only) } else { counted(runs.len(), "run") };
            document.line(format!("Agent index of {whose}: {verdict}"));
        }

        let verdict =
            if self.passed { toned(Tone::Good, &strong("Passed:")) } else { toned(Tone::Bad, &strong("Failed:")) };
        let errors = counted(self.errors, "error");
        let warnings = counted(self.warnings, "warning");
        let records = counted(self.runs.iter().map(|run| run.records).sum::<u64>(), "record");
        let files = counted(self.runs.iter().map(|run| run.files.len()).sum::<usize>(), "file");
        document.line(format!("{verdict} {errors} and {warnings} in {records} of {files}."));
    }

    fn status(&self) -> Status {
        Status::finding_if(!self.passed)
    }

    fn tells(&self, _: &Diagnostic) -> bool {
        true
    }
}

fn describe(index: &AgentIndex) -> String {
    let fits = index.fits.iter().map(|mode| mode.name()).collect::<Vec<_>>().join(" or ");
    match (index.mode, &index.fits[..]) {
        (_, []) => "no mode fits".to_owned(),
        (Some(mode), fitting) if !fitting.contains(&mode) => format!("not {}, but {fits}", mode.name()),
        (_, [_]) => fits,
        _ if index.ambiguous => format!("ambiguous: {fits}, which mean different agents"),
        _ => format!("{fits}, which are alike for these agents on this host"),
    }
}
