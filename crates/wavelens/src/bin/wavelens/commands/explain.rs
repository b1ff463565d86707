//! `wavelens explain`.

use crate::commands::Outcome;
use crate::ui::Output;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Output) -> anyhow::Result<Outcome> {
    anyhow::bail!("`explain` is not built yet")
}
