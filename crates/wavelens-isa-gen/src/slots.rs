//! Cuts an instruction's text into slots: pieces that each depend on few fields.
//!
//! Operands are told apart by position and modifiers by name. A slot's text includes the separator before it, and is
//! empty where the instruction lacks it, so the slots in order make up the whole text.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// A hash of a name and of how many pieces with that name came before.
pub type Slot = u64;

/// Lists whose items come from different fields.
const LISTS: [&str; 4] = ["[", "dpp8:[", "hwreg(", "offset:swizzle("];

/// The slots of a text, in order.
pub fn cut(text: &str) -> Vec<(Slot, Range<usize>)> {
    let mut named: Vec<(&str, Range<usize>)> = Vec::new();
    for piece in pieces(text) {
        let body = text[piece.clone()].trim_start_matches([',', ' ', '|']);
        let operand = text[piece.clone()].starts_with(',') || named.last().is_none_or(|&(name, _)| name == "mnemonic");
        let mut name = if !text[piece.clone()].starts_with([',', ' ']) {
            "mnemonic"
        } else if operand {
            "operand"
        } else {
            modifier_name(body)
        };
        let mut start = piece.start;
        if LISTS.iter().any(|list| body.starts_with(list)) {
            let mut quoted = false;
            for (position, byte) in (piece.end - body.len()..).zip(body.bytes()) {
                if byte == b',' || quoted {
                    named.push((name, start..position));
                    name = "item";
                    start = position;
                }
                quoted ^= byte == b'"';
            }
        }
        named.push((name, start..piece.end));
    }
    let mut slots = Vec::new();
    for (index, (name, range)) in named.iter().enumerate() {
        let earlier = named[..index].iter().filter(|(other, _)| other == name).count();
        slots.push((FxBuildHasher.hash_one((name, earlier)), range.clone()));
    }
    slots
}

/// Splits before each run of commas and spaces that is outside brackets and comments.
fn pieces(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut starts = vec![0];
    let mut depth = 0;
    for (position, &byte) in bytes.iter().enumerate().skip(1) {
        match (bytes[position - 1], byte) {
            (_, b'(' | b'[') | (b'/', b'*') => depth += 1,
            (_, b')' | b']') | (b'*', b'/') => depth -= 1,
            (b',' | b' ', _) => {}
            _ if text[..position].ends_with(" |") => {}
            (_, b',' | b' ') if depth == 0 => starts.push(position),
            _ => {}
        }
    }
    starts.push(text.len());
    starts.windows(2).map(|pair| pair[0]..pair[1]).filter(|piece| !piece.is_empty()).collect()
}

/// Modifiers that are values of one field get one name.
fn modifier_name(body: &str) -> &str {
    match body.split([':', '(', '[', '/']).next().unwrap_or(body) {
        "mul" | "div" => "omod",
        name @ "row_mask" => name,
        _ if ["quad_perm", "row_", "wave_", "/*"].iter().any(|control| body.starts_with(control)) => "dpp",
        name if name == "off" || name.trim_end_matches(|c: char| c.is_ascii_digit()) == "v" => "register",
        name => name,
    }
}

/// Every slot of the texts, in an order that agrees with each.
pub fn order<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<Slot> {
    fn place(slot: Slot, before: &FxHashMap<Slot, Vec<Slot>>, seen: &mut FxHashSet<Slot>, order: &mut Vec<Slot>) {
        if seen.insert(slot) {
            for &earlier in before.get(&slot).into_iter().flatten() {
                place(earlier, before, seen, order);
            }
            order.push(slot);
        }
    }
    let mut before: FxHashMap<Slot, Vec<Slot>> = FxHashMap::default();
    let mut all = Vec::new();
    for slots in texts.map(cut) {
        for [(earlier, _), (later, _)] in slots.array_windows() {
            before.entry(*later).or_default().push(*earlier);
        }
        all.extend(slots.into_iter().map(|(slot, _)| slot));
    }
    let mut seen = FxHashSet::default();
    let mut order = Vec::new();
    for slot in all {
        place(slot, &before, &mut seen, &mut order);
    }
    order
}
