//! Which names in the page are of one kernel, since each profiler spells them in its own way.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use wavelens_isa::canonical_name;

use super::fit;
use super::page::room;

/// For each name that is another spelling of an earlier one, that one.
#[derive(Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Aliases {
    first_spellings: BTreeMap<String, String>,
    #[serde(skip)]
    by_canonical_name: FxHashMap<String, String>,
    #[serde(skip)]
    seen: FxHashSet<String>,
    #[serde(skip)]
    bytes: usize,
}

impl Aliases {
    /// Takes in a name that the page shows.
    pub fn note(&mut self, name: &str) {
        self.note_cut(name, name);
    }

    /// Takes in a name of which the page may show only the beginning.
    pub fn note_cut(&mut self, whole: &str, name: &str) {
        if !self.seen.insert(name.to_owned()) {
            return;
        }
        let first = self.by_canonical_name.entry(canonical_name(whole)).or_insert_with(|| name.to_owned());
        if first == name {
            return;
        }
        let bytes = fit::embedded(&[name, first]).map_or(room::ALIASES, |json| json.len());
        if self.bytes + bytes < room::ALIASES {
            self.bytes += bytes;
            self.first_spellings.insert(name.to_owned(), first.clone());
        }
    }
}
