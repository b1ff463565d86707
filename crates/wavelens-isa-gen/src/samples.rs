//! Finds valid instructions of one opcode, varied enough to show everything that it can print.

use anyhow::Result;
use fastrand::Rng;
use wavelens_isa::disassembler::encoding::{Bits, Field};

use crate::layout::{self, LITERAL_32, LITERAL_64, Operand, TELLING_LITERALS};
use crate::llvm::Disassembly;
use crate::probe::{Assign, LITERAL, MARKER, Prober};

/// The source code of `v0`. A narrower field drops this bit.
const FIRST_VECTOR: u64 = 256;

/// Valid instructions of one opcode. Opcodes that LLVM treats alike get the same operands.
pub struct Samples {
    /// The first is the plainest.
    pub all: Vec<(Bits, Disassembly)>,
    /// The fields that can vary.
    pub operands: Vec<Operand>,
    /// Some with random operands.
    pub ordinary: Vec<Bits>,
    /// Some with special values in several fields at once.
    pub extreme: Vec<Bits>,
    rng: Rng,
}

impl Samples {
    /// `None` if LLVM knows no such opcode. `blank` has the format and the opcode, and zeros for the rest.
    pub fn collect(prober: &mut Prober<'_>, blank: Bits) -> Result<Option<Self>> {
        let mut samples =
            Self { all: vec![], operands: vec![], ordinary: vec![], extreme: vec![], rng: Rng::with_seed(0) };
        samples.find_first(prober, blank.with(LITERAL, MARKER))?;
        let Some((plain, decoded)) = samples.all.first() else { return Ok(None) };
        let fields = layout::operands(prober.encoding, prober.generation, wavelens_isa::mnemonic(&decoded.text));
        samples.free_fields(prober, *plain, &fields)?;
        samples.randomise(prober)?;
        // Some bits may be set only beside certain others.
        for context in samples.ordinary.clone().into_iter().take(3) {
            let fixed: Vec<Operand> =
                fields.iter().copied().filter(|field| !samples.operands.contains(field)).collect();
            samples.free_fields(prober, context, &fixed)?;
        }
        samples.visit_landmarks(prober)?;
        Ok(Some(samples))
    }

    /// Keeps the valid probes, and gives them.
    fn try_all(&mut self, prober: &mut Prober<'_>, probes: &[Bits]) -> Result<Vec<Bits>> {
        let known = self.all.len();
        self.all.extend(probes.iter().zip(prober.decode(probes)?).filter_map(|(&bits, answer)| Some((bits, answer?))));
        Ok(self.all[known..].iter().map(|&(bits, _)| bits).collect())
    }

    fn find_first(&mut self, prober: &mut Prober<'_>, blank: Bits) -> Result<()> {
        let fields = layout::operands(prober.encoding, prober.generation, "");
        let flips = flips(blank, &fields);
        let operand_bits = flips.iter().fold(0, |all, bits| all | bits.head() ^ blank.head());
        let mut probes = vec![blank];
        for group in layout::needed_bits(prober.encoding, prober.generation) {
            if group & operand_bits == group {
                let group = Bits([group as u64, (group >> 64) as u64, 0, 0]);
                for bits in probes.clone() {
                    probes.push(Bits([bits.0[0] | group.0[0], bits.0[1] | group.0[1], 0, MARKER]));
                }
            }
        }
        if self.try_all(prober, &probes)?.is_empty() {
            self.try_all(prober, &flips)?;
        }
        Ok(())
    }

    /// Adds those of `fields` that can change in `context` to the operands.
    fn free_fields(&mut self, prober: &mut Prober<'_>, context: Bits, fields: &[Operand]) -> Result<()> {
        self.try_all(prober, &flips(context, fields))?;
        for operand in fields {
            if self.all.iter().any(|(bits, _)| bits.get(operand.field) != context.get(operand.field)) {
                self.operands.push(*operand);
            }
        }
        self.operands.sort_by_key(|operand| operand.field.low);
        Ok(())
    }

    /// Changes a few fields at a time, since all at once would rarely be valid.
    fn randomise(&mut self, prober: &mut Prober<'_>) -> Result<()> {
        self.ordinary = self.all.iter().map(|&(bits, _)| bits).collect();
        // A flag that excludes others would die out below, so each is first seen alone beside random registers.
        let mut probes = self.ordinary.clone();
        probes.retain(|bits| {
            self.operands
                .iter()
                .all(|operand| operand.field.width == 1 || bits.get(operand.field) == self.all[0].0.get(operand.field))
        });
        probes.extend_from_within(..);
        for bits in &mut probes {
            for operand in self.operands.iter().filter(|operand| operand.field.width > 6) {
                *bits = bits.with(operand.field, FIRST_VECTOR + self.rng.u64(..100));
            }
        }
        self.try_all(prober, &probes)?;
        for _ in 0..4 {
            let mut probes = Vec::new();
            for _ in 0..24 {
                let mut bits = self.ordinary[self.rng.usize(..self.ordinary.len())];
                for operand in &self.operands {
                    if self.rng.bool() {
                        bits = bits.with(operand.field, self.rng.u64(..if operand.vector { 220 } else { u64::MAX }));
                    }
                }
                probes.push(bits);
            }
            let valid = self.try_all(prober, &probes)?;
            if !valid.is_empty() {
                self.ordinary = valid;
            }
        }
        Ok(())
    }

    fn visit_landmarks(&mut self, prober: &mut Prober<'_>) -> Result<()> {
        let mut contexts = self.ordinary.iter().copied().cycle();
        let mut probes = Vec::new();
        for operand in self.operands.iter().filter(|operand| operand.field.width > 1) {
            probes.extend(
                operand.landmarks().into_iter().zip(&mut contexts).map(|(value, bits)| bits.with(operand.field, value)),
            );
        }
        let sources = prober.encoding.format.sources();
        for (literal, bits) in TELLING_LITERALS.into_iter().zip(&mut contexts) {
            let bits = bits.with(LITERAL, literal);
            probes.push(bits);
            for &source in sources {
                probes.extend([bits.with(source, LITERAL_32), bits.with(source, LITERAL_64)]);
            }
        }
        self.try_all(prober, &probes)?;
        let mut probes = Vec::new();
        let landmarks: Vec<Vec<u64>> = self.operands.iter().map(|operand| operand.landmarks()).collect();
        for _ in 0..96 {
            let mut bits = self.ordinary[self.rng.usize(..self.ordinary.len())];
            for (operand, landmarks) in self.operands.iter().zip(&landmarks) {
                if self.rng.bool() {
                    bits = bits.with(operand.field, extreme(*operand, landmarks, &mut self.rng));
                }
            }
            probes.push(bits);
        }
        self.extreme = self.try_all(prober, &probes)?;
        Ok(())
    }

    /// The mask and the value of the first 128 bits that no sample changes.
    pub fn fixed_bits(&self) -> (u128, u128) {
        let first = self.all[0].0.head();
        let mask = !self.all.iter().fold(0, |varying, (bits, _)| varying | bits.head() ^ first);
        (mask, first & mask)
    }
}

/// One of the landmarks, favouring the literal and the last vector registers, which affect other operands.
pub fn extreme(operand: Operand, landmarks: &[u64], rng: &mut Rng) -> u64 {
    match rng.u8(..6) {
        0 | 1 if operand.vector => rng.u64(252..256),
        0 if operand.field.width >= 8 => 255,
        _ => landmarks[rng.usize(..landmarks.len())],
    }
}

/// `bits` with each bit of the fields inverted in turn.
fn flips(bits: Bits, fields: &[Operand]) -> Vec<Bits> {
    let positions = fields.iter().flat_map(|operand| operand.field.low..operand.field.low + operand.field.width);
    positions.map(|low| Field::new(low, 1)).map(|bit| bits.with(bit, !bits.get(bit))).collect()
}
