//! Talking to the user: results on standard output, and the rest on standard error.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::sync::Arc;

use wavelens::text::{View, error_line, warning_lines};
use wavelens::{Answer, Error, Monitor, Outcome, Status};

use crate::progress::ProgressLine;

type Out = BufWriter<StdoutLock<'static>>;

/// How results are printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Text,
    Json,
    Brief,
}

#[derive(Debug)]
pub struct Terminal {
    form: Form,
    progress: Arc<ProgressLine>,
    monitor: Monitor,
}

impl Terminal {
    pub fn new(form: Form) -> Self {
        let progress = Arc::new(ProgressLine::default());
        let line = Arc::clone(&progress);
        let monitor = match io::stderr().is_terminal() {
            true => Monitor::with_progress(move |step| line.advance(step)),
            false => Monitor::default(),
        };
        Self { form, progress, monitor }
    }

    pub fn is_json(&self) -> bool {
        self.form != Form::Text
    }

    pub fn is_brief(&self) -> bool {
        self.form == Form::Brief
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// How many entries a request is to keep: `--top` cuts JSON, while text also says how many it leaves out.
    pub fn top_in_json(&self, top: Option<usize>) -> Option<usize> {
        top.filter(|_| self.is_json())
    }

    /// Prints a command's one answer, after its warnings.
    pub fn print(&self, answer: &Answer<impl Outcome>, view: &View) -> Result<Status, Error> {
        self.tell(warning_lines(answer.warnings()));
        self.print_result(answer, view)
    }

    pub fn print_result(&self, answer: &Answer<impl Outcome>, view: &View) -> Result<Status, Error> {
        let mut view = *view;
        view.screen.width = console::Term::stdout().size_checked().map(|(_, columns)| columns);
        view.screen.has_colours = console::colors_enabled();
        match self.form {
            Form::Text => self.write(|out| answer.write_text(out, &view))?,
            Form::Json => self.write(|out| answer.write_json(out).and_then(|()| writeln!(out)))?,
            Form::Brief => answer.brief().and_then(|brief| self.write(|out| writeln!(out, "{brief}")))?,
        }
        Ok(answer.status())
    }

    /// Writes to standard output. A closed pipe is no error, so the exit status still tells the finding.
    pub fn write(&self, write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<(), Error> {
        self.progress.clear();
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match write(&mut out).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::unwritable("standard output", cause)),
            _ => Ok(()),
        }
    }

    /// Prints why a command could not run.
    pub fn print_error(&self, error: &Error) {
        self.tell(warning_lines(&error.diagnostics));
        self.tell([error_line(error)]);
    }

    pub fn tell(&self, lines: impl IntoIterator<Item = String>) {
        self.progress.clear();
        let mut out = io::stderr().lock();
        for line in lines {
            // With standard error closed there is nobody to tell.
            let _ = out.write_all((line + "\n").as_bytes());
        }
    }
}

/// Text with so many rows in each table.
pub fn view(top: Option<usize>) -> View {
    let mut view = View::default();
    view.top = top;
    view
}
