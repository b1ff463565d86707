//! What stands for a database in a build without SQLite: it can never be opened.

use std::convert::Infallible;

use wavelens_core::Input;

use crate::halt::Halt;
use crate::read::Sink;

pub(in crate::read) struct Database {
    pub tables: Vec<String>,
    never: Infallible,
}

impl Database {
    pub fn open(_: &Input) -> Result<Self, Halt> {
        Err(Halt::Failed("this is an SQLite database, and wavelens was built without its feature `sqlite`".into()))
    }

    pub fn first_text(&self, _: &str) -> Result<Option<String>, Halt> {
        match self.never {}
    }

    pub fn read(&mut self, _: &str, _: &mut Sink) -> Result<(), Halt> {
        match self.never {}
    }
}
