//! Folds a table from a field's values to nodes into few ranges, by finding the numbers that follow the value.

use wavelens_isa::disassembler::encoding::Field;

use crate::graph::{Graph, Id, Node, Number};

/// What one value of a field prints.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub value: u64,
    /// The value of [`Table::whole`].
    pub whole: u64,
    pub node: Id,
}

/// Rows in order of value, from 0.
pub struct Table<'a> {
    pub field: Field,
    /// A field that holds `field`, and may be printed entire.
    pub whole: Option<Field>,
    pub rows: &'a [Row],
}

/// Rows from `first` on that one node prints.
pub struct Range {
    pub first: usize,
    node: Id,
    /// Whether the node needs the field's value.
    relative: bool,
}

/// How a number may follow the value, as shift and scale: constant, counting, and aligned to 2 or 4 registers.
const STEPS: [(u32, i32); 7] = [(0, 0), (0, 1), (0, -1), (0, 2), (0, 4), (1, 2), (2, 4)];

/// More ranges than this mean that a wide field packs several narrow ones.
const MOST_RANGES: usize = 48;

#[derive(Clone, PartialEq)]
enum Token<'a> {
    Text(&'a str),
    Number { value: u64, radix: u32 },
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (start, radix) = if rest[start..].starts_with("0x") { (start + 2, 16) } else { (start, 10) };
        let end = rest[start..].find(|c: char| !c.is_digit(radix)).map_or(rest.len(), |length| start + length);
        let padded = end - start > 1 && rest[start..].starts_with('0');
        match u64::from_str_radix(&rest[start..end], radix) {
            Ok(value) if !padded => tokens.extend([Token::Text(&rest[..start]), Token::Number { value, radix }]),
            _ => tokens.push(Token::Text(&rest[..end])),
        }
        rest = &rest[end..];
    }
    tokens.push(Token::Text(rest));
    tokens
}

impl Number {
    fn at(&self, row: &Row) -> u64 {
        let value = if self.field.is_some() { row.whole } else { row.value };
        (value >> self.shift).wrapping_mul(self.scale as u64).wrapping_add(self.addend)
    }
}

impl Table<'_> {
    /// The node that prints every row.
    pub fn node(&self, graph: &mut Graph) -> Id {
        let ranges = self.ranges(graph);
        match &ranges[..] {
            [only] if !only.relative => only.node,
            _ if ranges.len() > MOST_RANGES && self.rows.len() == 1 << 16 => self.by_nibbles(graph),
            _ => {
                let starts = ranges.iter().map(|range| (self.rows[range.first].value, range.node));
                switch(graph, self.field, starts.collect())
            }
        }
    }

    /// A switch on the top four bits, of switches on the rest.
    fn by_nibbles(&self, graph: &mut Graph) -> Id {
        let rest = Field::new(self.field.low, self.field.width - 4);
        let mut rows = Vec::new();
        for (value, part) in (0..).zip(self.rows.chunks(1 << rest.width)) {
            let part: Vec<Row> = part.iter().map(|&row| Row { value: row.value & rest.most(), ..row }).collect();
            let table = Table { field: rest, whole: self.whole, rows: &part };
            let split = rest.width > 4 && table.ranges(graph).len() > 16;
            rows.push(Row { value, whole: 0, node: if split { table.by_nibbles(graph) } else { table.node(graph) } });
        }
        Table { field: Field::new(rest.low + rest.width, 4), whole: None, rows: &rows }.node(graph)
    }

    /// Takes the longest range that fits, again and again.
    pub fn ranges(&self, graph: &mut Graph) -> Vec<Range> {
        let mut ranges = Vec::new();
        let mut first = 0;
        while first < self.rows.len() {
            let rows = &self.rows[first..];
            let (mut length, mut range) = self.longest(graph, first, rows.iter());
            // Where tuples must be aligned, LLVM adds a comment to every other one.
            if length == 1
                && self.field.width > 4
                && rows.get(3).is_some_and(|row| row.value == rows[0].value + 3)
                && let Some(alternating) = self.longest_by_parity(graph, first)
            {
                (length, range) = alternating;
            }
            ranges.push(range);
            first += length;
        }
        ranges
    }

    /// Like [`Self::longest`], with one node for the even values and one for the odd. `None` if that gains nothing.
    fn longest_by_parity(&self, graph: &mut Graph, first: usize) -> Option<(usize, Range)> {
        let rows = &self.rows[first..];
        let (evens, even) = self.longest(graph, first, rows.iter().filter(|row| row.value % 2 == 0));
        let (odds, odd) = self.longest(graph, first, rows.iter().filter(|row| row.value % 2 == 1));
        let mut remaining = [evens, odds];
        let mut length = 0;
        for row in rows {
            let remaining = &mut remaining[row.value as usize % 2];
            if *remaining == 0 {
                break;
            }
            *remaining -= 1;
            length += 1;
        }
        if evens.min(odds) < 2 || length < 4 {
            return None;
        }
        Some((length, Range { first, node: graph.add(Node::Parity(even.node, odd.node)), relative: true }))
    }

    /// How many of the first `rows` one node can print, and that node.
    fn longest<'r>(&self, graph: &mut Graph, first: usize, mut rows: impl Iterator<Item = &'r Row>) -> (usize, Range) {
        let Some(start) = rows.next() else { return (0, Range { first, node: Id::INVALID, relative: false }) };
        let node = graph.get(start.node).clone();
        let Node::Text(text) = &*node else {
            let length = 1 + rows.take_while(|row| row.node == start.node).count();
            return (length, Range { first, node: start.node, relative: false });
        };
        let pattern = tokens(text);
        let mut guesses: Vec<Vec<Number>> = pattern.iter().map(|token| self.guesses(token, start)).collect();
        let mut length = 1;
        for row in rows {
            let Node::Text(text) = &**graph.get(row.node) else { break };
            let Some(fewer) = surviving(&pattern, &guesses, &tokens(text), row) else { break };
            guesses = fewer;
            length += 1;
        }
        let mut parts = Vec::new();
        for (token, guesses) in pattern.iter().zip(&guesses) {
            parts.push(match *token {
                Token::Text(text) => graph.text(text),
                Token::Number { value, radix: 16 } if guesses[0].scale == 0 => graph.text(&format!("{value:x}")),
                Token::Number { value, .. } if guesses[0].scale == 0 => graph.text(&value.to_string()),
                Token::Number { .. } => graph.add(Node::Number(guesses[0])),
            });
        }
        let relative = guesses.iter().filter_map(|all| all.first()).any(|best| best.scale != 0 && best.field.is_none());
        (length, Range { first, node: graph.sequence(&parts), relative })
    }

    /// Every rule that gives the token's number in this row, the preferred one first.
    fn guesses(&self, token: &Token<'_>, row: &Row) -> Vec<Number> {
        let &Token::Number { value, radix } = token else { return Vec::new() };
        let mut guesses = Vec::new();
        // A table is reused wherever it prints the same, so it must not read bits that only happen to be 0 here.
        if let Some(whole) = self.whole
            && row.whole == value
            && (whole == self.field || row.whole != row.value)
        {
            guesses.push(Number { field: Some(whole), shift: 0, scale: 1, addend: 0, radix });
        }
        for (shift, scale) in STEPS {
            let number = Number { field: None, shift, scale, addend: 0, radix };
            guesses.push(Number { addend: value.wrapping_sub(number.at(row)), ..number });
        }
        guesses
    }
}

/// The guesses that also give `tokens` in `row`; `None` if the text differs or a number is left with none.
fn surviving(
    pattern: &[Token<'_>],
    guesses: &[Vec<Number>],
    tokens: &[Token<'_>],
    row: &Row,
) -> Option<Vec<Vec<Number>>> {
    if pattern.len() != tokens.len() {
        return None;
    }
    let mut survivors = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let mut right = Vec::new();
        match *token {
            Token::Text(_) if *token == pattern[index] => {}
            Token::Text(_) => return None,
            Token::Number { value, radix } => {
                right.extend(guesses[index].iter().filter(|guess| guess.radix == radix && guess.at(row) == value));
                if right.is_empty() {
                    return None;
                }
            }
        }
        survivors.push(right);
    }
    Some(survivors)
}

/// A switch, with the separators and signs that all its cases share moved outside, so that more switches are equal.
fn switch(graph: &mut Graph, field: Field, mut cases: Vec<(u64, Id)>) -> Id {
    let mut shared = [String::new(), String::new()];
    for (at_end, shared) in [false, true].into_iter().zip(&mut shared) {
        while let Some((mark, rest)) = strip_mark(graph, cases.iter().map(|case| case.1).collect(), at_end) {
            shared.insert(if at_end { 0 } else { shared.len() }, mark);
            for ((_, node), stripped) in cases.iter_mut().zip(rest) {
                *node = stripped;
            }
        }
    }
    let parts = [graph.text(&shared[0]), graph.add(Node::Switch(field, cases)), graph.text(&shared[1])];
    graph.sequence(&parts)
}

/// The punctuation mark that every valid node prints first, or last, and the nodes without it.
fn strip_mark(graph: &mut Graph, nodes: Vec<Id>, at_end: bool) -> Option<(char, Vec<Id>)> {
    fn strip(graph: &mut Graph, id: Id, mark: char, at_end: bool) -> Option<Id> {
        match &*graph.get(id).clone() {
            Node::Invalid => Some(id),
            Node::Text(text) => {
                Some(graph.text(if at_end { text.strip_suffix(mark) } else { text.strip_prefix(mark) }?))
            }
            Node::Sequence(parts) => {
                let mut parts = parts.clone();
                let outer = if at_end { parts.last_mut() } else { parts.first_mut() }?;
                *outer = strip(graph, *outer, mark, at_end)?;
                Some(graph.sequence(&parts))
            }
            &Node::Parity(even, odd) => {
                let stripped = Node::Parity(strip(graph, even, mark, at_end)?, strip(graph, odd, mark, at_end)?);
                Some(graph.add(stripped))
            }
            _ => None,
        }
    }
    [',', ' ', '-', '|'].into_iter().find_map(|mark| {
        let stripped: Vec<Id> = nodes.iter().map(|&id| strip(graph, id, mark, at_end)).collect::<Option<_>>()?;
        (stripped != nodes).then_some((mark, stripped))
    })
}
