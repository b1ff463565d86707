//! Learns the node that prints one slot of one opcode.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use fastrand::Rng;
use rustc_hash::FxHashMap;
use wavelens_isa::disassembler::encoding::{Bits, Field};

use crate::graph::{Graph, Id, Node, Packer};
use crate::layout::{IMMEDIATE, LITERAL_32, LITERAL_64, Operand, TELLING_LITERALS};
use crate::probe::{Assign, LITERAL, MARKER, MARKER_TEXT, Partial, Prober};
use crate::ranges::{Row, Table};
use crate::samples::{Samples, extreme};
use crate::slots::{self, Slot};

/// How often a slot is learned again with the samples that it got wrong.
const ATTEMPTS: usize = 5;
/// Bounds the halving of gaps where a field is not as regular as it was taken to be.
const MOST_ROWS: usize = 1500;

const LOW_HALF: Field = Field::new(Field::LITERAL, 32);
const HIGH_HALF: Field = Field::new(Field::LITERAL + 32, 32);

/// What is kept from one opcode to the next.
#[derive(Default)]
pub struct Knowledge {
    pub graph: Graph,
    pub packer: Packer,
    /// Nodes by a hash of what they print for a fixed choice of values.
    by_fingerprint: FxHashMap<u64, Id>,
}

struct Answer {
    bits: Bits,
    literal_size: usize,
    text: String,
    slots: Vec<(Slot, Range<usize>)>,
}

impl Answer {
    fn slot(&self, slot: Slot) -> &str {
        self.slots.iter().find(|(name, _)| *name == slot).map_or("", |(_, place)| &self.text[place.clone()])
    }
}

pub struct Learner<'a, 'p> {
    known: &'a mut Knowledge,
    prober: &'a mut Prober<'p>,
    samples: &'a Samples,
    /// The text before the first slot.
    stem: &'a str,
    answers: FxHashMap<Bits, Option<Rc<Answer>>>,
    slot: Slot,
    /// Samples that an earlier attempt at this slot got wrong.
    missed: Vec<Bits>,
    /// The samples that supply the fields that are not being varied.
    backgrounds: [Bits; 2],
}

impl<'a, 'p> Learner<'a, 'p> {
    pub fn new(known: &'a mut Knowledge, prober: &'a mut Prober<'p>, samples: &'a Samples, stem: &'a str) -> Self {
        Self {
            known,
            prober,
            samples,
            stem,
            answers: FxHashMap::default(),
            slot: 0,
            missed: Vec::new(),
            backgrounds: Default::default(),
        }
    }

    /// The node that prints `slot` right for the most samples.
    pub fn slot(&mut self, slot: Slot) -> Result<Id> {
        self.slot = slot;
        self.missed = Vec::new();
        self.backgrounds = [self.samples.all[0].0, self.samples.ordinary[0]];
        let samples: Vec<Bits> = self.samples.all.iter().map(|&(bits, _)| bits).collect();
        let expected = self.ask(&samples)?;
        let mut best = Id::INVALID;
        let mut fewest_wrong = usize::MAX;
        for _ in 0..ATTEMPTS {
            let operands = self.dependencies()?;
            let node = self.tabulate(&operands, Partial::default())?;
            let mut wrong = Vec::new();
            for (bits, answer) in samples.iter().zip(&expected) {
                let printed = self.known.packer.run(&self.known.graph, node, bits)?;
                if printed.as_ref().map(|(text, _)| &**text) != answer.as_ref().map(|answer| answer.slot(slot)) {
                    wrong.push(*bits);
                }
            }
            if wrong.len() < fewest_wrong {
                fewest_wrong = wrong.len();
                best = node;
            }
            wrong.retain(|bits| !self.missed.contains(bits));
            if wrong.is_empty() {
                break;
            }
            // Zeros can be the exception: LLVM reads some small DPP controls as if they were inline constants.
            self.backgrounds.reverse();
            self.missed.extend(wrong.iter().step_by(wrong.len().div_ceil(4)));
        }
        Ok(best)
    }

    fn ask(&mut self, probes: &[Bits]) -> Result<Vec<Option<Rc<Answer>>>> {
        let new: Vec<Bits> = probes.iter().filter(|bits| !self.answers.contains_key(bits)).copied().collect();
        for (bits, decoded) in new.iter().zip(self.prober.decode(&new)?) {
            let answer = decoded.and_then(|decoded| {
                let text = decoded.text.strip_prefix(self.stem)?.to_owned();
                let literal_size = decoded.size - self.prober.encoding.size();
                Some(Rc::new(Answer { bits: *bits, literal_size, slots: slots::cut(&text), text }))
            });
            self.answers.insert(*bits, answer);
        }
        Ok(probes.iter().map(|bits| self.answers[bits].clone()).collect())
    }

    /// The answer for each partial instruction, completed from the first sample that makes it valid.
    fn complete(&mut self, partials: &[Partial]) -> Result<Vec<Option<Rc<Answer>>>> {
        let mut found = vec![None; partials.len()];
        for context in self.backgrounds.into_iter().chain(self.missed.clone()) {
            let open: Vec<usize> = (0..partials.len()).filter(|&index| found[index].is_none()).collect();
            let probes: Vec<Bits> = open.iter().map(|&index| partials[index].over(&context)).collect();
            for (index, answer) in open.into_iter().zip(self.ask(&probes)?) {
                found[index] = answer;
            }
        }
        Ok(found)
    }

    /// The fields that change the slot, in the order to switch on them: its own field last.
    fn dependencies(&mut self) -> Result<Vec<Operand>> {
        let Samples { all, ordinary, extreme, operands, .. } = self.samples;
        let usual = [&all[0].0].into_iter().chain(ordinary.iter().take(6)).chain(extreme.iter().take(12));
        let contexts: Vec<Bits> = usual.chain(&self.missed).copied().collect();
        let mut probes = Vec::new();
        let mut origins = Vec::new();
        for (context, bits) in contexts.iter().enumerate() {
            for (index, Operand { field, .. }) in operands.iter().enumerate() {
                let value = bits.get(*field);
                let other = ordinary[context % ordinary.len()].get(*field);
                for changed in [value ^ 1, other, all[0].0.get(*field), value ^ field.most() >> 2] {
                    probes.push(bits.with(*field, changed));
                    origins.push((context, index));
                }
            }
        }
        let before = self.ask(&contexts)?;
        let after = self.ask(&probes)?;
        let mut changes = vec![0; operands.len()];
        for ((context, index), after) in origins.into_iter().zip(after) {
            if let Some((before, after)) = before[context].as_ref().zip(after) {
                changes[index] += usize::from(before.slot(self.slot) != after.slot(self.slot));
            }
        }
        let mut found = join_bits(operands.iter().copied().zip(changes).filter(|&(_, changes)| changes > 0));
        found.sort_by_key(|&(_, changes)| Reverse(changes));
        while is_intractable(&found) {
            found.pop();
        }
        found.sort_by_key(|&(Operand { field, .. }, changes)| match field.width {
            ..=6 => (field.width, 0),
            7..=10 => (7, changes),
            _ => (field.width, 0),
        });
        Ok(found.into_iter().map(|(operand, _)| operand).collect())
    }

    /// The node for the slot as a function of `operands`, with other fields as in `fixed`.
    fn tabulate(&mut self, operands: &[Operand], fixed: Partial) -> Result<Id> {
        if operands.iter().map(|operand| u32::from(operand.field.width)).sum::<u32>() <= 6 {
            return self.expand(operands, fixed);
        }
        let fingerprint = self.fingerprint(operands, fixed)?;
        if let Some(&node) = self.known.by_fingerprint.get(&fingerprint) {
            return Ok(node);
        }
        let node = self.expand(operands, fixed)?;
        self.known.by_fingerprint.insert(fingerprint, node);
        Ok(node)
    }

    fn fingerprint(&mut self, operands: &[Operand], fixed: Partial) -> Result<u64> {
        let mut rng = Rng::with_seed(0);
        let landmarks: Vec<Vec<u64>> = operands.iter().map(|operand| operand.landmarks()).collect();
        let mut partials = Vec::new();
        for _ in 0..32 * operands.len().min(5) {
            partials.push(randomised(fixed, operands, Some(&landmarks), &mut rng));
        }
        for (operand, landmarks) in operands.iter().zip(&landmarks) {
            for &value in landmarks {
                partials.push(randomised(fixed, operands, None, &mut rng).with(operand.field, value));
            }
            if self.prober.encoding.format.sources().contains(&operand.field) {
                for code in [LITERAL_64, LITERAL_32] {
                    for literal in TELLING_LITERALS {
                        let partial = randomised(fixed, operands, None, &mut rng);
                        partials.push(partial.with(operand.field, code).with(LITERAL, literal));
                    }
                }
            }
        }
        for bits in &self.missed {
            let fields = operands.iter().map(|operand| operand.field).chain([LITERAL]);
            partials.push(fields.fold(fixed, |partial, field| partial.with(field, bits.get(field))));
        }
        let mut hasher = DefaultHasher::new();
        operands.hash(&mut hasher);
        for found in self.complete(&partials)? {
            found.as_ref().map(|answer| (answer.slot(self.slot), answer.literal_size)).hash(&mut hasher);
        }
        Ok(hasher.finish())
    }

    fn expand(&mut self, operands: &[Operand], fixed: Partial) -> Result<Id> {
        let Some((&first, rest)) = operands.split_first() else { return Ok(self.leaves(&[fixed], None)?[0].1) };
        let whole = match first.field {
            _ if !rest.is_empty() => None,
            IMMEDIATE => Some(IMMEDIATE),
            Field { low: Field::LITERAL, width } => Some(Field::new(Field::LITERAL, width.max(32))),
            HIGH_HALF => Some(LITERAL),
            _ => None,
        };
        let operand = if rest.is_empty() { self.narrowed(first, fixed)? } else { first };
        let field = operand.field;
        let mut values = if operand.is_dense() { (0..=field.most()).collect() } else { operand.landmarks() };
        let mut rows = Vec::new();
        while !values.is_empty() && (rows.len() < MOST_ROWS) {
            let partials: Vec<Partial> = values.iter().map(|&value| fixed.with(field, value)).collect();
            let nodes = match rest {
                [] => self.leaves(&partials, whole)?,
                _ => partials
                    .iter()
                    .zip(&values)
                    .map(|(&partial, &value)| Ok((value, self.tabulate(rest, partial)?)))
                    .collect::<Result<_>>()?,
            };
            rows.extend(values.iter().zip(nodes).map(|(&value, (whole, node))| Row { value, whole, node }));
            rows.sort_by_key(|row| row.value);
            values = if operand.is_dense() {
                Vec::new()
            } else {
                gaps(&Table { field, whole, rows: &rows }, &mut self.known.graph)
            };
        }
        Ok(Table { field, whole, rows: &rows }.node(&mut self.known.graph))
    }

    /// A wide field without the top bits that the slot ignores.
    fn narrowed(&mut self, operand: Operand, fixed: Partial) -> Result<Operand> {
        let Field { low, width } = operand.field;
        if operand.is_dense() || operand.vector || operand.is_literal() {
            return Ok(operand);
        }
        let flipped = (0..width).map(|bit| 4 ^ 1 << bit).chain([4]);
        let found = self.complete(&flipped.map(|value| fixed.with(operand.field, value)).collect::<Vec<_>>())?;
        let texts: Vec<_> = found.iter().map(|found| found.as_ref().map(|answer| answer.slot(self.slot))).collect();
        let highest = texts.iter().rposition(|text| Some(text) != texts.last());
        Ok(Operand::new(low, highest.map_or(1, |bit| bit as u8 + 1)))
    }

    /// The node for every literal. A double whose low half is 0 is spelled by its high half.
    fn literal(&mut self, parts: &[Operand], fixed: Partial) -> Result<Id> {
        let any = self.tabulate(parts, fixed)?;
        if parts[0].field != LITERAL {
            return Ok(any);
        }
        let short = self.tabulate(&[Operand::new(HIGH_HALF.low, HIGH_HALF.width)], fixed.with(LOW_HALF, 0))?;
        Ok(self.known.graph.add(Node::Switch(LOW_HALF, vec![(0, short), (1, any)])))
    }

    /// The slot's text for each partial instruction, with the value of the field `whole`.
    fn leaves(&mut self, partials: &[Partial], whole: Option<Field>) -> Result<Vec<(u64, Id)>> {
        let in_literal = whole.is_some_and(|field| field.low == Field::LITERAL);
        let usual_size = self.ask(&[self.backgrounds[0]])?[0].as_ref().map_or(0, |answer| answer.literal_size);
        let mut leaves = Vec::new();
        for (partial, found) in partials.iter().zip(self.complete(partials)?) {
            let Some(answer) = found else {
                leaves.push((0, Id::INVALID));
                continue;
            };
            let text = answer.slot(self.slot);
            let size = answer.literal_size;
            let shown = size > 0 && text.contains(MARKER_TEXT);
            let node = if in_literal || !shown && size <= usual_size {
                self.known.graph.text(text)
            } else {
                let printed = if shown {
                    self.literal(&literal_parts(text, size), *partial)?
                } else {
                    self.known.graph.text(text)
                };
                // Second, so that the marks around the operand stay at the ends.
                let mut parts = self.known.graph.parts(printed);
                parts.insert(1, self.known.graph.add(Node::Literal { size }));
                self.known.graph.sequence(&parts)
            };
            leaves.push((whole.map_or(0, |field| answer.bits.get(field)), node));
        }
        Ok(leaves)
    }
}

/// `partial` with a random value for each operand. Given the operands' `landmarks`, about half of them are extreme.
fn randomised(mut partial: Partial, operands: &[Operand], landmarks: Option<&[Vec<u64>]>, rng: &mut Rng) -> Partial {
    for (index, &operand) in operands.iter().enumerate() {
        let mut value = rng.u64(..if operand.vector { 220 } else { u64::MAX });
        if let Some(landmarks) = landmarks
            && rng.bool()
        {
            value = extreme(operand, &landmarks[index], rng);
        }
        partial = partial.with(operand.field, value);
    }
    partial
}

/// The fields of a literal of `size` bytes: last what `text` shows of the marker, and before it the rest.
fn literal_parts(text: &str, size: usize) -> Vec<Operand> {
    let mut narrow_widths = [16, 32].into_iter();
    let width = narrow_widths.find(|&width| text.contains(&format!("0x{:x}", MARKER & Field::new(0, width).most())));
    let width = width.unwrap_or(64);
    let hidden = [32, 16].into_iter().filter(|&low| width <= low && usize::from(low) < size * 8);
    hidden.map(|low| Operand::new(Field::LITERAL + low, low)).chain([Operand::new(Field::LITERAL, width)]).collect()
}

/// Values halfway between the last row of each range and the first of the next: an even and an odd one.
fn gaps(table: &Table<'_>, graph: &mut Graph) -> Vec<u64> {
    let mut values = Vec::new();
    for range in table.ranges(graph).into_iter().skip(1) {
        let low = table.rows[range.first - 1].value;
        let high = table.rows[range.first].value;
        values.extend((low.midpoint(high)..high).take(2).filter(|&value| value > low));
    }
    values
}

/// A slot that seems to depend on this much shows one of LLVM's faults. Tables of vector registers alone are cheap,
/// since their parts repeat.
fn is_intractable(found: &[(Operand, usize)]) -> bool {
    let bits: u8 = found.iter().map(|(operand, _)| if operand.is_dense() { operand.field.width } else { 4 }).sum();
    bits > 21 && found.iter().any(|(operand, _)| operand.is_dense() && operand.field.width > 6)
}

/// Joins adjacent single bits into fields of up to 8, adding up their counts.
fn join_bits(operands: impl Iterator<Item = (Operand, usize)>) -> Vec<(Operand, usize)> {
    let mut joined: Vec<(Operand, usize)> = Vec::new();
    let mut open = false;
    for (operand, count) in operands {
        match joined.last_mut() {
            Some((Operand { field, .. }, total))
                if open
                    && operand.field == Field::new(field.low + field.width, 1)
                    && field.width < 8
                    && operand.field.low % 32 != 0 =>
            {
                field.width += 1;
                *total += count;
            }
            _ => joined.push((operand, count)),
        }
        open = operand.field.width == 1;
    }
    joined
}
