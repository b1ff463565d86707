//! The numbers of one call, and formulas applied to them.

use wavelens_gpu::Family;

use crate::metrics::catalogue::{Entry, Operand, Rule};
use crate::metrics::expression::{Expression, Function, Operator};
use crate::metrics::range::Range;
use crate::metrics::row::{Condition, Excess};

/// Passes differ a little, so a share may come to this many percent and still be taken as all.
const HIGHEST_SHARE: f64 = 110.0;

/// Why a metric has no value. Of several, the one that comes first here is told.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Gap {
    NotOnFamily,
    /// Their places in the catalogue, sorted.
    Counters(Vec<usize>),
    DeadCounters,
    Family,
    Time,
    Constant(usize),
    /// The percentage that a share came to.
    Impossible(u64),
    ZeroDivisor,
    Overflow,
    OnlyBounds,
}

impl Gap {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Counters(mut counters), Self::Counters(others)) => {
                counters.extend(others);
                counters.sort_unstable();
                counters.dedup();
                Self::Counters(counters)
            }
            (one, other) => one.min(other),
        }
    }

    fn lacks_counters(&self) -> bool {
        matches!(self, Self::NotOnFamily | Self::Counters(_))
    }
}

pub type Outcome = Result<Range, Gap>;

/// How a metric came out.
#[derive(Debug, Clone)]
pub struct Derivation {
    pub outcome: Outcome,
    /// The place of the formula that gave it, or that came nearest.
    pub rule: Option<usize>,
    pub note: Option<&'static str>,
}

#[derive(Debug)]
pub struct Scope {
    time_ns: Option<f64>,
    constants: Vec<Option<f64>>,
    counters: Vec<Option<f64>>,
    is_dead: Vec<bool>,
    /// Those that have been derived so far.
    pub metrics: Vec<Derivation>,
    /// The counters that the metrics without a value lack.
    pub missing: Vec<usize>,
}

impl Scope {
    pub fn new(
        time_ns: Option<f64>,
        constants: Vec<Option<f64>>,
        counters: Vec<Option<f64>>,
        is_dead: Vec<bool>,
    ) -> Self {
        Self { time_ns, constants, counters, is_dead, metrics: Vec::new(), missing: Vec::new() }
    }

    /// Adds the catalogue's next metric.
    pub fn derive(&mut self, entry: &Entry, family: Option<Family>) {
        let mut derivation = self.first_that_holds(entry, family);
        if family.is_none() && derivation.outcome.as_ref().is_err_and(Gap::lacks_counters) {
            let mut others = entry.rules.iter().filter(|rule| !rule.families.has(None));
            if derivation.rule.is_none() || others.any(|rule| !self.apply(rule).is_err_and(|gap| gap.lacks_counters()))
            {
                derivation.outcome = Err(Gap::Family);
            }
        }
        if entry.excess == Excess::Impossible {
            derivation.outcome = derivation.outcome.and_then(as_share);
        }
        if !derivation.outcome.as_ref().is_ok_and(|range| range.exact().is_some())
            && let Some(best) = entry.rules.iter().find(|rule| rule.families.has(family))
            && let Err(Gap::Counters(counters)) = self.apply(best)
        {
            self.missing.extend(counters);
        }
        self.metrics.push(derivation);
    }

    fn first_that_holds(&self, entry: &Entry, family: Option<Family>) -> Derivation {
        let mut nearest = Derivation { outcome: Err(Gap::NotOnFamily), rule: None, note: None };
        for (place, rule) in entry.rules.iter().enumerate().filter(|(_, rule)| rule.families.has(family)) {
            match self.apply(rule) {
                Ok(range) if meets(range, rule.condition) => {
                    let note = if range.high == 0.0 { None } else { rule.note.or_else(|| self.inherited_note(rule)) };
                    return Derivation { outcome: Ok(range), rule: Some(place), note };
                }
                Ok(_) => {}
                Err(gap) => {
                    // A formula that has its counters says more about the lack than one that has not.
                    let says_more = nearest.outcome.as_ref().is_err_and(Gap::lacks_counters) && !gap.lacks_counters();
                    if nearest.rule.is_none() || says_more {
                        nearest = Derivation { outcome: Err(gap), rule: Some(place), note: None };
                    }
                }
            }
        }
        nearest
    }

    fn inherited_note(&self, rule: &Rule) -> Option<&'static str> {
        rule.operands.iter().find_map(|operand| match operand {
            Operand::Metric(metric) => self.metrics[*metric].note,
            _ => None,
        })
    }

    pub fn apply(&self, rule: &Rule) -> Outcome {
        let range = self.value_of(&rule.parsed.tree, &rule.operands)?;
        if self.reads_only_dead_counters(rule) {
            return Err(Gap::DeadCounters);
        }
        if !range.low.is_finite() || range.high.is_nan() {
            return Err(Gap::Overflow);
        }
        // Adding 0 turns -0 into 0.
        Ok(range.plus(Range::exactly(0.0)))
    }

    fn reads_only_dead_counters(&self, rule: &Rule) -> bool {
        let mut has_dead = false;
        for operand in &rule.operands {
            match *operand {
                Operand::Counter(counter) if self.is_dead[counter] => has_dead = true,
                Operand::Counter(counter) if self.counters[counter].is_some() => return false,
                _ => {}
            }
        }
        has_dead
    }

    pub fn operand(&self, operand: Operand) -> Outcome {
        match operand {
            Operand::Time => self.time_ns.map(Range::exactly).ok_or(Gap::Time),
            Operand::Constant(place) => self.constants[place].map(Range::exactly).ok_or(Gap::Constant(place)),
            Operand::Counter(place) => {
                self.counters[place].map(Range::exactly).ok_or_else(|| Gap::Counters(vec![place]))
            }
            Operand::Metric(place) => self.metrics[place].outcome.clone(),
        }
    }

    fn value_of(&self, expression: &Expression, operands: &[Operand]) -> Outcome {
        match expression {
            Expression::Number(number) => Ok(Range::exactly(*number)),
            Expression::Name(place) => self.operand(operands[*place]),
            Expression::Negation(inner) => Ok(self.value_of(inner, operands)?.negated()),
            Expression::Binary(operator, sides) => {
                let [left, right] = both(self.value_of(&sides[0], operands), self.value_of(&sides[1], operands))?;
                match operator {
                    Operator::Add => Ok(left.plus(right)),
                    Operator::Subtract => Ok(left.plus(right.negated())),
                    Operator::Multiply => Ok(left.times(right)),
                    Operator::Divide => left.over(right).ok_or(Gap::ZeroDivisor),
                }
            }
            Expression::Call(function, arguments) => {
                let outcomes = arguments.iter().map(|argument| self.value_of(argument, operands));
                let range = outcomes.reduce(|left, right| combine(*function, left, right));
                let range = range.unwrap_or(Err(Gap::Counters(Vec::new())))?;
                Ok(if *function == Function::AtLeast { Range { high: f64::INFINITY, ..range } } else { range })
            }
        }
    }
}

fn both(left: Outcome, right: Outcome) -> Result<[Range; 2], Gap> {
    match (left, right) {
        (Ok(left), Ok(right)) => Ok([left, right]),
        (Err(left), Err(right)) => Err(left.and(right)),
        (Err(gap), _) | (_, Err(gap)) => Err(gap),
    }
}

fn combine(function: Function, left: Outcome, right: Outcome) -> Outcome {
    match (function, left, right) {
        (Function::SumKnown, Ok(left), Ok(right)) => Ok(left.plus(right)),
        (Function::SumKnown | Function::FirstKnown, Ok(known), _)
        | (Function::SumKnown | Function::FirstKnown, _, Ok(known)) => Ok(known),
        (Function::SumKnown | Function::FirstKnown, first, _) => first,
        (_, left, right) => {
            let [left, right] = both(left, right)?;
            Ok(match function {
                Function::Min => left.min(right),
                Function::Max => left.max(right),
                _ => Range { low: left.low.min(right.low), high: left.high.max(right.high) },
            })
        }
    }
}

fn meets(range: Range, condition: Condition) -> bool {
    match condition {
        Condition::Always => true,
        Condition::IsPositive => range.low > 0.0,
        Condition::IsZero => range.exact() == Some(0.0),
    }
}

fn as_share(percent: Range) -> Outcome {
    if percent.low > HIGHEST_SHARE {
        return Err(Gap::Impossible(percent.low.round() as u64));
    }
    Ok(percent.min(Range::exactly(100.0)))
}
