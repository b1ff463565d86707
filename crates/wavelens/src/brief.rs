//! Answers that are small whatever the capture's size, for scripts and coding agents.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Map, Value};
use wavelens_core::{Order, real_key};
use wavelens_render::text::clip;

use crate::{Answer, Error, Outcome};

/// The most bytes of a brief answer, with a line break after it.
pub const BRIEF_LIMIT: usize = 16_000;

/// How much is kept, from the most generous to the least.
const ALLOWANCES: [Allowance; 6] = [
    Allowance { entries: 8, characters: 600 },
    Allowance { entries: 5, characters: 400 },
    Allowance { entries: 3, characters: 400 },
    Allowance { entries: 2, characters: 300 },
    Allowance { entries: 1, characters: 300 },
    Allowance { entries: 1, characters: 80 },
];
/// A list that was asked for, or that is the answer itself, keeps so many times as many entries.
const MAIN_LIST_FACTOR: usize = 4;
/// The keys that stay even if all others have to go.
const ESSENTIAL: [&str; 5] = ["schema", "trust_verdict", "verdict", "gate", "conclusion"];
const HOW: &str = "Without --brief the answer is whole. --kernel and --dispatch narrow it to one that this leaves out.";

/// What a brief answer makes of one kind of result. A place is its keys joined by dots, such as `pairs.classes`.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Abridgement {
    /// The places that go.
    pub dropped: &'static [&'static str],
    /// The lists that keep more entries than the others.
    pub main_lists: &'static [&'static str],
    /// The lists whose order is not that of their weight. Each has a pointer to its entries' weight.
    pub weighed: &'static [(&'static str, &'static str)],
    /// For a map: its place, and which of its entries stay.
    pub filtered: Option<(&'static str, EntryFilter)>,
}

/// Tells by a key and its value whether they stay.
pub type EntryFilter = fn(&str, &Value) -> bool;

/// What a brief answer leaves out.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Omitted {
    /// The places whose keys are gone, all or some.
    keys: BTreeSet<String>,
    /// By place, how many entries are gone from the ends of its lists.
    entries: BTreeMap<String, usize>,
    /// How many texts end in `…` because they were cut.
    cut_texts: usize,
    /// How to get the rest.
    how: &'static str,
}

#[derive(Debug, Clone, Copy)]
struct Allowance {
    /// Of a list.
    entries: usize,
    /// Of a text.
    characters: usize,
}

struct Abridger {
    abridgement: Abridgement,
    allowance: Allowance,
    omitted: Omitted,
}

impl Abridger {
    fn value(&mut self, value: &Value, place: &str) -> Value {
        match value {
            Value::Object(fields) => self.fields(fields, place).into(),
            // A few numbers are one figure, such as an interval.
            Value::Array(entries) if entries.len() <= 2 && entries.iter().all(|entry| !entry.is_object()) => {
                entries.iter().map(|entry| self.value(entry, place)).collect()
            }
            Value::Array(entries) => self.list(entries, place).into(),
            Value::String(text) if text.chars().nth(self.allowance.characters).is_some() => {
                self.omitted.cut_texts += 1;
                clip(text, self.allowance.characters).into()
            }
            _ => value.clone(),
        }
    }

    fn fields(&mut self, fields: &Map<String, Value>, place: &str) -> Map<String, Value> {
        let filter = self.abridgement.filtered.filter(|(filtered, _)| *filtered == place);
        let mut kept = Map::new();
        for (key, value) in fields {
            let inner = if place.is_empty() { key.clone() } else { format!("{place}.{key}") };
            if self.abridgement.dropped.contains(&&*inner) {
                self.omitted.keys.insert(inner);
            } else if filter.is_some_and(|(_, stays)| !stays(key, value)) {
                self.omitted.keys.insert(format!("some of {place}"));
            } else {
                kept.insert(key.clone(), self.value(value, &inner));
            }
        }
        kept
    }

    fn list(&mut self, entries: &[Value], place: &str) -> Vec<Value> {
        let mut ordered: Vec<&Value> = entries.iter().collect();
        match self.abridgement.weighed.iter().find(|(list, _)| *list == place) {
            Some((_, pointer)) => ordered.greatest_first(|entry| real_key(weight(entry, pointer))),
            None => ordered.greatest_first(|entry| gravity(entry)),
        }
        let factor = if self.abridgement.main_lists.contains(&place) { MAIN_LIST_FACTOR } else { 1 };
        let kept = entries.len().min(factor * self.allowance.entries);
        if kept < entries.len() {
            *self.omitted.entries.entry(place.to_owned()).or_default() += entries.len() - kept;
        }
        ordered[..kept].iter().map(|entry| self.value(entry, place)).collect()
    }
}

fn weight(entry: &Value, pointer: &str) -> f64 {
    entry.pointer(pointer).and_then(Value::as_f64).unwrap_or(0.0).abs()
}

/// Those diagnostics come first that bear on the numbers, and then the loudest. All other entries are alike.
fn gravity(entry: &Value) -> (bool, bool) {
    let is_grave = entry["impact"].as_str().is_some_and(|impact| impact != "none" && impact != "unconfirmed");
    (is_grave, entry["severity"].as_str().is_some_and(|severity| severity != "note"))
}

fn size(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(usize::MAX, |json| json.len())
}

impl<T: Outcome> Answer<T> {
    /// Its JSON in under [`BRIEF_LIMIT`] bytes: the verdict, the trust and the top findings under their usual keys,
    /// and under `omitted` what is left out.
    pub fn brief(&self) -> Result<Value, Error> {
        abridge(&self.json()?, self.value.abridgement())
    }
}

fn abridge(json: &str, abridgement: Abridgement) -> Result<Value, Error> {
    let whole: Map<String, Value> = serde_json::from_str(json).map_err(Error::unfit)?;
    let mut brief = Map::new();
    let mut omitted = Omitted::default();
    for allowance in ALLOWANCES {
        let mut abridger = Abridger { abridgement, allowance, omitted: Omitted { how: HOW, ..Omitted::default() } };
        brief = abridger.fields(&whole, "");
        omitted = abridger.omitted;
        if fits(&brief, &omitted) {
            break;
        }
    }
    while !fits(&brief, &omitted)
        && let Some(largest) = largest_inessential(&brief)
    {
        brief.remove(&largest);
        omitted.keys.insert(largest);
    }
    brief.insert("omitted".to_owned(), serde_json::to_value(omitted).map_err(Error::unfit)?);
    Ok(brief.into())
}

fn fits(brief: &Map<String, Value>, omitted: &Omitted) -> bool {
    size(brief) + size(omitted) + ",\"omitted\":\n".len() < BRIEF_LIMIT
}

fn largest_inessential(brief: &Map<String, Value>) -> Option<String> {
    let inessential = brief.iter().filter(|(key, _)| !ESSENTIAL.contains(&key.as_str()));
    inessential.max_by_key(|(_, value)| size(value)).map(|(key, _)| key.clone())
}
