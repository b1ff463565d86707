//! The decision graph as it is built, and its conversion to the disassembler's tables.

use std::hash::Hash;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use wavelens_isa::Processor;
use wavelens_isa::disassembler::encoding::{Bits, Field};
use wavelens_isa::disassembler::tables::{Tables, Tag};

/// A node of a [`Graph`]. Equal nodes have equal ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(u32);

impl Id {
    pub const INVALID: Self = Self(0);
}

/// `(value >> shift) * scale + addend`, where the value is the field's, or else that of the nearest switch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Number {
    pub field: Option<Field>,
    pub shift: u32,
    pub scale: i32,
    pub addend: u64,
    pub radix: u32,
}

/// See [`Tag`]. A switch lists the first value of each range with its node.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Invalid,
    Text(String),
    Sequence(Vec<Id>),
    Switch(Field, Vec<(u64, Id)>),
    Number(Number),
    Parity(Id, Id),
    Require { mask: u128, value: u128 },
    Literal { size: usize },
}

pub struct Graph {
    nodes: Vec<Rc<Node>>,
    ids: FxHashMap<Rc<Node>, Id>,
}

impl Default for Graph {
    fn default() -> Self {
        Self { nodes: vec![Rc::new(Node::Invalid)], ids: FxHashMap::default() }
    }
}

impl Graph {
    pub fn add(&mut self, node: Node) -> Id {
        *self.ids.entry(Rc::new(node)).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Id(self.nodes.len() as u32 - 1)
        })
    }

    pub fn get(&self, id: Id) -> &Rc<Node> {
        &self.nodes[id.0 as usize]
    }

    pub fn text(&mut self, text: &str) -> Id {
        self.add(Node::Text(text.to_owned()))
    }

    /// The nodes that `id` runs in turn.
    pub fn parts(&self, id: Id) -> Vec<Id> {
        if let Node::Sequence(parts) = &**self.get(id) { parts.clone() } else { vec![id] }
    }

    /// Runs `nodes` in turn, with inner sequences spliced in and adjacent texts joined.
    pub fn sequence(&mut self, nodes: &[Id]) -> Id {
        let mut parts = Vec::new();
        let mut pending = String::new();
        for part in nodes.iter().flat_map(|&node| self.parts(node)).collect::<Vec<_>>() {
            match &*self.get(part).clone() {
                Node::Invalid => return part,
                Node::Text(text) => pending.push_str(text),
                _ if pending.is_empty() => parts.push(part),
                _ => parts.extend([self.add(Node::Text(std::mem::take(&mut pending))), part]),
            }
        }
        if !pending.is_empty() || parts.is_empty() {
            parts.push(self.text(&pending));
        }
        if let [only] = parts[..] { only } else { self.add(Node::Sequence(parts)) }
    }

    /// Writes the tables for these processors, each with its nodes by encoding.
    pub fn save(&self, roots: &[(Processor, &[Id])], folder: &Path) -> Result<()> {
        let mut packed = Packer::default();
        let machines = roots.iter().map(|(processor, _)| usize::from(processor.machine()) + 1).max().unwrap_or(0);
        packed.nodes.items.resize(machines, [0; 4]);
        for (processor, nodes) in roots {
            packed.nodes.items[usize::from(processor.machine())] = (packed.list(self, nodes)? as u32).to_le_bytes();
        }
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join("nodes.bin"), packed.nodes.items.as_flattened())?;
        std::fs::write(folder.join("numbers.bin"), packed.numbers.items.as_flattened())?;
        Ok(std::fs::write(folder.join("text.txt"), packed.text)?)
    }
}

/// An array in which equal slices are stored once.
#[derive(Default)]
struct Pool<T> {
    items: Vec<T>,
    offsets: FxHashMap<Vec<T>, usize>,
}

impl<T: Copy + Eq + Hash> Pool<T> {
    fn add(&mut self, slice: impl IntoIterator<Item = T>) -> usize {
        *self.offsets.entry(slice.into_iter().collect()).or_insert_with_key(|slice| {
            self.items.extend(slice);
            self.items.len() - slice.len()
        })
    }
}

/// Converts nodes to the words of the tables, and holds those converted so far.
#[derive(Default)]
pub struct Packer {
    nodes: Pool<[u8; 4]>,
    numbers: Pool<[u8; 8]>,
    text: String,
    done: FxHashMap<Id, u32>,
}

impl Packer {
    /// Runs a node as the disassembler will. Gives its text and the size of its literal.
    pub fn run(&mut self, graph: &Graph, id: Id, bits: &Bits) -> Result<Option<(String, usize)>> {
        let node = self.node(graph, id)?;
        let mut text = String::new();
        let tables = Tables { nodes: &self.nodes.items, numbers: &self.numbers.items, text: &self.text };
        Ok(tables.write(node, bits, &mut text).map(|literal_size| (text, literal_size)))
    }

    fn record(&mut self, words: &[u32]) -> usize {
        self.nodes.add(words.iter().map(|word| word.to_le_bytes()))
    }

    fn constants(&mut self, numbers: impl IntoIterator<Item = u64>) -> usize {
        self.numbers.add(numbers.into_iter().map(u64::to_le_bytes))
    }

    fn list(&mut self, graph: &Graph, ids: &[Id]) -> Result<usize> {
        let nodes: Vec<u32> = ids.iter().map(|&id| self.node(graph, id)).collect::<Result<_>>()?;
        Ok(self.record(&nodes))
    }

    fn node(&mut self, graph: &Graph, id: Id) -> Result<u32> {
        if let Some(&node) = self.done.get(&id) {
            return Ok(node);
        }
        let node = match &**graph.get(id) {
            Node::Invalid => Tag::Invalid.node(0, 0),
            Node::Text(text) => {
                let offset = self.text.len();
                // One piece a line keeps the file searchable and its changes readable.
                self.text.extend([text, "\n"]);
                Tag::Text.node(offset, text.len())
            }
            Node::Sequence(parts) => Tag::Sequence.node(self.list(graph, parts)?, parts.len()),
            Node::Switch(field, ranges) => {
                let (tag, offset) = self.switch(graph, *field, ranges)?;
                tag.node(offset, 0)
            }
            &Node::Number(Number { field, shift, scale, addend, radix }) => {
                let addend = self.constants([addend]) as u32;
                Tag::Number.node(self.record(&[field.map_or(0, pack), shift, scale.cast_unsigned(), addend, radix]), 0)
            }
            &Node::Parity(even, odd) => Tag::Parity.node(self.list(graph, &[even, odd])?, 0),
            &Node::Literal { size } => Tag::Literal.node(0, size),
            &Node::Require { mask, value } => {
                let halves = [mask as u64, (mask >> 64) as u64, value as u64, (value >> 64) as u64];
                Tag::Require.node(self.constants(halves), 0)
            }
        };
        let node = node.context("the tables outgrow their format")?;
        self.done.insert(id, node);
        Ok(node)
    }

    fn switch(&mut self, graph: &Graph, field: Field, ranges: &[(u64, Id)]) -> Result<(Tag, usize)> {
        // A range costs three words, and a value in an index one.
        if field.most() < 3 * ranges.len() as u64 {
            let targets: Vec<Id> = (0..=field.most()).map(|value| case_of(ranges, value)).collect();
            let targets = self.list(graph, &targets)?;
            return Ok((Tag::Index, self.record(&[pack(field), targets as u32])));
        }
        let (starts, targets): (Vec<u64>, Vec<Id>) = ranges.iter().copied().unzip();
        let starts = self.constants(starts) as u32;
        let targets = self.list(graph, &targets)? as u32;
        Ok((Tag::Search, self.record(&[pack(field) | (ranges.len() as u32) << 16, targets, starts])))
    }
}

/// The node of the range that holds `value`.
fn case_of(ranges: &[(u64, Id)], value: u64) -> Id {
    let (_, node) = ranges[ranges.partition_point(|&(start, _)| start <= value) - 1];
    node
}

fn pack(field: Field) -> u32 {
    u32::from(field.low) | u32::from(field.width) << 8
}
