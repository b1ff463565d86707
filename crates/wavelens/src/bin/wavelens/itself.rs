//! The commands that describe the command itself.

use std::io::Write;

use clap::builder::PossibleValuesParser;
use clap_complete::Shell;
use wavelens::{Error, Status, schema};

use crate::terminal::Terminal;

#[derive(Debug, clap::Args)]
pub struct Schema {
    /// The command whose --json to describe; with --brief, its brief answer
    #[arg(value_name = "COMMAND", value_parser = PossibleValuesParser::new(schema::commands()))]
    command: String,
}

impl Schema {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let schema = schema::schema(&self.command, terminal.is_brief())?;
        terminal.write(|out| writeln!(out, "{schema:#}"))?;
        Ok(Status::Fine)
    }
}

#[derive(Debug, clap::Args)]
pub struct Completions {
    /// The shell that is to load them, as in `source <(wavelens completions bash)`
    shell: Shell,
}

impl Completions {
    pub fn run(self, terminal: &Terminal, mut command: clap::Command) -> Result<Status, Error> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "wavelens", &mut script);
        terminal.write(|out| out.write_all(&script))?;
        Ok(Status::Fine)
    }
}
