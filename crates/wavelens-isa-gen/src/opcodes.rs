//! Walks every opcode of a processor.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use rustc_hash::FxHashMap;
use wavelens_isa::disassembler::encoding::{Bits, Encoding, Field};

use crate::graph::{Graph, Id, Node};
use crate::learn::{Knowledge, Learner};
use crate::llvm::Llvm;
use crate::probe::{Assign, Prober};
use crate::samples::Samples;
use crate::{layout, slots};

#[derive(Default)]
pub struct Generator {
    known: Knowledge,
    /// The node for everything after a mnemonic, by a hash of the samples.
    operands: FxHashMap<u64, Id>,
}

impl Generator {
    pub fn graph(&self) -> &Graph {
        &self.known.graph
    }

    /// The node for every instruction of an encoding.
    pub fn encoding(&mut self, llvm: &mut Llvm, encoding: Encoding) -> Result<Id> {
        let format = encoding.format;
        let generation = llvm.processor.generation().instruction_formats();
        let mut blank = Bits([format.value as u64, (format.value >> 64) as u64, 0, 0]);
        if let Some(extension) = encoding.extension {
            blank = blank.with(format.sources()[0], extension.code());
        }
        self.switch(&mut Prober { llvm, generation, encoding }, blank, format.opcode)
    }

    /// The node for every value of the opcode `fields`.
    fn switch(&mut self, prober: &mut Prober<'_>, blank: Bits, fields: &[Field]) -> Result<Id> {
        let Some((&field, rest)) = fields.split_first() else { return self.opcode(prober, blank) };
        let mut cases = Vec::new();
        for value in 0..=field.most() {
            cases.push((value, self.switch(prober, blank.with(field, value), rest)?));
        }
        cases.dedup_by_key(|&mut (_, node)| node);
        Ok(if let [(_, only)] = cases[..] { only } else { self.known.graph.add(Node::Switch(field, cases)) })
    }

    fn opcode(&mut self, prober: &mut Prober<'_>, blank: Bits) -> Result<Id> {
        let Some(samples) = Samples::collect(prober, blank)? else { return Ok(Id::INVALID) };
        let stem = stem(&samples);
        let mut hasher = DefaultHasher::new();
        (prober.encoding.format.kind, prober.encoding.extension).hash(&mut hasher);
        for (bits, decoded) in &samples.all {
            (bits.head() ^ blank.head(), bits.0[2], bits.0[3], decoded.size, &decoded.text[stem.len()..])
                .hash(&mut hasher);
        }
        let operands = match self.operands.get(&hasher.finish()) {
            Some(&known) => known,
            None => self.learn(prober, &samples, stem)?,
        };
        self.operands.insert(hasher.finish(), operands);
        let parts = vec![self.known.graph.text(stem), operands];
        Ok(self.known.graph.add(Node::Sequence(parts)))
    }

    /// The node for everything after the stem. Samples that it gets wrong are reported.
    fn learn(&mut self, prober: &mut Prober<'_>, samples: &Samples, stem: &str) -> Result<Id> {
        let encoding = prober.encoding;
        let generation = prober.generation;
        let fields = layout::operands(encoding, generation, stem).into_iter().map(|operand| operand.field);
        let operand_bits = fields.fold(Bits::default(), |bits, field| bits.with(field, u64::MAX)).head();
        let (mask, value) = samples.fixed_bits();
        let mask = mask & operand_bits & !layout::ignored_bits(encoding);
        let mut parts = Vec::new();
        if mask != 0 {
            parts.push(self.known.graph.add(Node::Require { mask, value: value & mask }));
        }
        let mut learner = Learner::new(&mut self.known, prober, samples, stem);
        for slot in slots::order(samples.all.iter().map(|(_, decoded)| &decoded.text[stem.len()..])) {
            parts.push(learner.slot(slot)?);
        }
        let node = self.known.graph.sequence(&parts);
        let mut wrong = Vec::new();
        for (bits, decoded) in &samples.all {
            let printed = self.known.packer.run(&self.known.graph, node, bits)?;
            let printed = printed.map(|(text, literal)| (format!("{stem}{text}"), encoding.size() + literal));
            if printed.as_ref().is_none_or(|(text, size)| *text != decoded.text || *size != decoded.size) {
                wrong.push((decoded, printed));
            }
        }
        if let Some((decoded, printed)) = wrong.first() {
            eprintln!("  {} of {} samples differ, such as {decoded:?}: {printed:?}", wrong.len(), samples.all.len());
        }
        Ok(node)
    }
}

/// The mnemonic, or as much of it as all samples share.
fn stem(samples: &Samples) -> &str {
    let mnemonics = samples.all.iter().map(|(_, decoded)| wavelens_isa::mnemonic(&decoded.text));
    mnemonics.reduce(common_prefix).unwrap_or_default()
}

fn common_prefix<'a>(left: &'a str, right: &str) -> &'a str {
    let length = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count();
    &left[..length]
}
