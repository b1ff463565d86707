//! The table of metrics and the user's own, parsed.

use std::cmp::Reverse;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::OnceLock;

use indexmap::IndexSet;
use wavelens_core::Error;
use wavelens_core::words::some_of;
use wavelens_gpu::plain_counter_name;

use super::constants::CONSTANTS;
use super::expression::{Fault, Parsed, parse};
use super::row::{Condition, Excess, Families, Metric, Topic};
use super::table::METRICS;

const TIME: &str = "time_ns";
const MOST_DEFINITIONS: usize = 100;

/// A metric of the user's own. Parsed from `NAME=EXPRESSION`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    /// Its id.
    pub name: String,
    /// Arithmetic on counters, metrics, constants of the GPU and earlier definitions.
    pub expression: String,
}

impl FromStr for Definition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, expression) = text.split_once('=').ok_or("write it as NAME=EXPRESSION, such as x=TCC_HIT/waves")?;
        Ok(Self { name: name.trim().into(), expression: expression.into() })
    }
}

/// What a name in a formula stands for, by its place in the list of its kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    Time,
    Constant(usize),
    Metric(usize),
    Counter(usize),
}

/// A formula whose names have been looked up.
#[derive(Debug, Clone)]
pub(super) struct Rule {
    pub text: String,
    pub parsed: Parsed,
    /// One for each of the names.
    pub operands: Vec<Operand>,
    pub families: Families,
    pub condition: Condition,
    pub note: Option<&'static str>,
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub id: Arc<str>,
    pub title: Arc<str>,
    pub unit: &'static str,
    pub topic: Topic,
    pub rules: Vec<Rule>,
    pub peak: Option<Rule>,
    pub excess: Excess,
}

/// Every metric that a request knows.
#[derive(Debug, Clone)]
pub struct Catalogue {
    pub(super) entries: Vec<Entry>,
    /// The plain names of the counters that they read. Those of the table come first.
    pub(super) counters: IndexSet<String>,
    counters_of_table: usize,
}

impl Catalogue {
    /// The table's metrics, and then these.
    pub fn new(definitions: &[Definition]) -> Result<Self, Error> {
        // Parsing the table takes milliseconds, which a capture of many runs would pay for each.
        static OF_TABLE: OnceLock<Catalogue> = OnceLock::new();
        let mut catalogue = match OF_TABLE.get() {
            Some(parsed) => parsed.clone(),
            None => Self::of_table().map(|parsed| OF_TABLE.get_or_init(|| parsed).clone())?,
        };
        if definitions.len() > MOST_DEFINITIONS {
            let message = format!("definitions: past the limit of {MOST_DEFINITIONS}");
            return Err(Error::unfit(message).see(&["define"]));
        }
        for definition in definitions {
            catalogue.define(definition)?;
        }
        Ok(catalogue)
    }

    fn of_table() -> Result<Self, Error> {
        let mut catalogue = Self { entries: Vec::new(), counters: IndexSet::new(), counters_of_table: 0 };
        for (topic, metrics) in METRICS {
            for metric in *metrics {
                catalogue.add(*topic, metric).map_err(|fault| Error::unfit(fault.message).within(metric.id))?;
            }
        }
        catalogue.counters_of_table = catalogue.counters.len();
        Ok(catalogue)
    }

    fn add(&mut self, topic: Topic, metric: &Metric) -> Result<(), Fault> {
        let mut rules = Vec::new();
        for formula in metric.formulas {
            let rule = self.rule(formula.text)?;
            rules.push(Rule { families: formula.families, condition: formula.condition, note: formula.note, ..rule });
        }
        let peak = if metric.peak.is_empty() { None } else { Some(self.rule(metric.peak)?) };
        let Metric { id, title, unit, excess, .. } = *metric;
        self.entries.push(Entry { id: id.into(), title: title.into(), unit, topic, rules, peak, excess });
        Ok(())
    }

    fn define(&mut self, definition: &Definition) -> Result<(), Error> {
        let Definition { name, expression } = definition;
        if !parse(name).is_ok_and(|parsed| parsed.names.first().is_some_and(|only| only.name == *name)) {
            let message = format!("{name:?} cannot name a metric; use letters, digits and _, starting with a letter");
            return Err(Error::unfit(message).see(&["define"]));
        }
        let text = expression.replace(char::is_whitespace, " ");
        let rule = self.rule(&text).map_err(|fault| self.refusal(name, &text, &fault, "", &[]))?;
        if self.known(name).is_some() || self.counters.contains(name) {
            let message = format!("{name} already names a metric, a constant or a counter; choose another name");
            return Err(Error::unfit(message).see(&["define"]));
        }
        self.entries.push(Entry {
            id: name.as_str().into(),
            title: name.as_str().into(),
            unit: "",
            topic: Topic::Defined,
            rules: vec![rule],
            peak: None,
            excess: Excess::Doubtful,
        });
        Ok(())
    }

    fn rule(&mut self, text: &str) -> Result<Rule, Fault> {
        let parsed = parse(text)?;
        let mut operands = Vec::new();
        for used in &parsed.names {
            operands.push(match self.known(&used.name) {
                Some(operand) => operand,
                None => Operand::Counter(self.counters.insert_full(plain_counter_name(&used.name).into()).0),
            });
        }
        let text = text.to_owned();
        Ok(Rule { text, parsed, operands, families: Families::ANY, condition: Condition::Always, note: None })
    }

    fn known(&self, name: &str) -> Option<Operand> {
        if name == TIME {
            return Some(Operand::Time);
        }
        let constant = CONSTANTS.iter().position(|constant| constant.name == name);
        constant.map(Operand::Constant).or_else(|| self.place_of(name).map(Operand::Metric))
    }

    pub(super) fn place_of(&self, id: &str) -> Option<usize> {
        self.entries.iter().position(|entry| &*entry.id == id)
    }

    /// Whether some formula reads the counter that a file calls so.
    pub fn reads(&self, counter: &str) -> bool {
        self.counters.contains(&*plain_counter_name(counter))
    }

    /// An error if a definition has a name that is neither the table's nor among `collected`, the runs' counters.
    pub fn check_names(&self, collected: &[Arc<str>]) -> Result<(), Error> {
        for entry in self.entries.iter().filter(|entry| entry.topic == Topic::Defined) {
            let rule = &entry.rules[0];
            for (used, operand) in rule.parsed.names.iter().zip(&rule.operands) {
                let Operand::Counter(counter) = *operand else { continue };
                let is_collected = collected.iter().any(|name| plain_counter_name(name) == self.counters[counter]);
                if counter >= self.counters_of_table && !is_collected {
                    let fault = Fault { position: used.position, message: format!("nothing is called {}", used.name) };
                    return Err(self.refusal(&entry.id, &rule.text, &fault, &used.name, collected));
                }
            }
        }
        Ok(())
    }

    /// The error for a definition, with the names that exist. Those most like `unknown` come first.
    fn refusal(&self, name: &str, text: &str, fault: &Fault, unknown: &str, collected: &[Arc<str>]) -> Error {
        const LISTED: usize = 12;
        const QUOTED: usize = 200;
        let quoted: String = text.chars().take(QUOTED).collect();
        let mut message = format!("in {name}, at position {} of {quoted:?}: {}. ", fault.position + 1, fault.message);
        let counters = match collected {
            [] => "the counters of the run".to_owned(),
            _ => format!("the counters {}", some_of(likest(collected.iter().map(|name| &**name), unknown), 2 * LISTED)),
        };
        let constants: Vec<&str> = CONSTANTS.iter().map(|constant| constant.name).collect();
        let metrics = some_of(self.likest_ids(unknown), LISTED);
        message += &format!("The names are {counters}; the metrics {metrics}; and {TIME}, {}", constants.join(", "));
        Error::unfit(message).see(&["define"])
    }

    pub(super) fn likest_ids(&self, unknown: &str) -> Vec<&str> {
        likest(self.entries.iter().map(|entry| &*entry.id), unknown)
    }
}

/// `names`, with those first that share the most runs of three letters with `unknown`.
fn likest<'a>(names: impl Iterator<Item = &'a str>, unknown: &str) -> Vec<&'a str> {
    let unknown = unknown.to_ascii_lowercase();
    let mut names: Vec<&str> = names.collect();
    names.sort_by_cached_key(|name| {
        let name = name.to_ascii_lowercase();
        Reverse(unknown.as_bytes().windows(3).filter(|run| name.as_bytes().windows(3).any(|own| own == *run)).count())
    });
    names
}

#[cfg(test)]
mod tests {
    use wavelens_gpu::Family;

    use super::*;

    #[test]
    fn the_table_names_only_counters_constants_and_earlier_metrics() {
        let catalogue = Catalogue::new(&[]).unwrap();
        for counter in &catalogue.counters {
            assert!(counter.starts_with(|c: char| c.is_ascii_uppercase()), "{counter}");
        }
        for (place, entry) in catalogue.entries.iter().enumerate() {
            assert_eq!(catalogue.place_of(&entry.id), Some(place));
        }
    }

    #[test]
    fn every_counter_of_a_plan_is_read() {
        let catalogue = Catalogue::new(&[]).unwrap();
        for counter in Family::ALL.into_iter().flat_map(Family::plan).flat_map(|pass| pass.counters) {
            assert!(catalogue.reads(&counter), "{counter}");
        }
    }
}
