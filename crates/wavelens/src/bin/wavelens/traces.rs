//! The commands that answer questions about thread traces and code.

use std::path::PathBuf;

use wavelens::disasm::DisasmRequest;
use wavelens::explain::{Around, ExplainRequest, WhatIf};
use wavelens::summary::SummaryRequest;
use wavelens::text::warning_lines;
use wavelens::trace::Rules;
use wavelens::verify::VerifyRequest;
use wavelens::{Capture, Error, Impact, Selection, Status};

use crate::flags::{DecodingFlags, DispatchFlags, SelectionFlags, plain_options};
use crate::patterns;
use crate::terminal::{Terminal, view};

#[derive(Debug, clap::Args)]
pub struct Summary {
    /// Files, or any folder of a run
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How many instructions or kernels to list
    #[arg(long, value_name = "N", default_value_t = SummaryRequest::default().top)]
    top: usize,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
}

impl Summary {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let capture = self.decoding.open(&self.paths, &self.decoding.options(terminal)?)?;
        let mut request = SummaryRequest::default();
        request.top = self.top;
        terminal.print(&capture.select(&self.selection.selection()).summary(&request)?, &view(None))
    }
}

#[derive(Debug, clap::Args)]
pub struct Explain {
    /// Files, or any folder of a run. Of several dispatches, the costliest is explained
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show the annotated listing near an instruction (hex with 0x, or decimal as in Vaddr) or a source line
    #[arg(long, value_name = "[ID:]ADDRESS|FILE:LINE")]
    around: Option<Around>,
    /// Estimate a change of your own, such as global_load@latency=0.5, gemm.hip:97 or 0x2080,0x211c=50%+lds
    ///
    /// Targets are addresses, ranges of them, source lines, the starts of mnemonics, or kinds of the path. The part is
    /// latency, stall or execution; by default all. The scale is what is left of those cycles; by default 0. Join
    /// changes that are made together with +, and repeat the flag for separate scenarios.
    #[arg(long, value_name = "TARGETS[@PART][=SCALE]")]
    what_if: Vec<WhatIf>,
    /// Rows in each table; with --around, instructions on either side [default: 5; with --around, 12]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    selection: DispatchFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
}

impl Explain {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let capture = self.decoding.open(&self.paths, &self.decoding.options(terminal)?)?;
        let mut request = ExplainRequest::default();
        request.around = self.around;
        request.what_if = self.what_if;
        request.reach = self.top.unwrap_or(request.reach);
        terminal.print(&capture.select(&self.selection.selection()).explain(&request)?, &view(self.top))
    }
}

#[derive(Debug, clap::Args)]
pub struct Verify {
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
    selection: DispatchFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
}

impl Verify {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let mut request = VerifyRequest::default();
        request.rules = self.decoding.named_rules()?;
        if self.lib.is_some() && request.rules != DecodingFlags::default().named_rules()? {
            let message = format!("--rules cannot reach another library; set {} instead", Rules::VARIABLE);
            return Err(Error::unfit(message));
        }
        let mut options = self.decoding.options(terminal)?;
        options.decoder_library = self.lib;
        let paths: Vec<Vec<PathBuf>> =
            self.paths.iter().map(|path| patterns::expand(path)).collect::<Result<_, _>>()?;
        let capture = self.decoding.open(&paths.concat(), &options)?;
        let answer = capture.select(&self.selection.selection()).verify(&request)?;
        let is_quiet = self.suppress_warnings || std::env::var_os("ATT_SUPPRESS_WARNING").is_some();
        terminal
            .tell(warning_lines(answer.warnings().filter(|warning| !is_quiet || warning.impact == Impact::LeftOut)));
        terminal.print_result(&answer, &view(self.top))
    }
}

#[derive(Debug, clap::Args)]
pub struct Disasm {
    /// A code object (.out, .hsaco, .co), or a folder that holds one
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// Only the function with this name or symbol, or else those whose names contain it
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// List the functions and their resources, without instructions
    #[arg(long)]
    list: bool,
}

impl Disasm {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let capture = Capture::open(&[self.path], &plain_options(terminal))?;
        let mut selection = Selection::default();
        selection.kernel = self.kernel;
        let mut request = DisasmRequest::default();
        request.list = self.list;
        terminal.print(&capture.select(&selection).disasm(&request)?, &view(None))
    }
}
