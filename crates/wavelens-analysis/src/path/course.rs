//! Where the path runs: which wave holds it when, in bounded memory.
//!
//! As in the trail, each mark's path is the way from its leg to the root of a tree. Where the legs would be too many,
//! the path is sampled: only those that cover a multiple of the grain are kept, so each kind keeps its share.

use wavelens_sqtt::Cycles;

use super::account::{Kind, Part};
use super::graph::{Edge, Mark, WaveSlot};
use super::lines::Lines;

const ROOT: usize = 0;

/// The critical path of one engine, leg by leg.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Course {
    /// The number of its shader engine.
    pub engine: u32,
    /// The cycles between two samples of the path; 1 if every leg is exact.
    pub grain: Cycles,
    /// In the order of time, without gaps.
    pub legs: Vec<Leg>,
}

/// A stretch of the path that one wave holds for one reason.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leg {
    /// How often the trace's clock had started again before it.
    pub restarts: usize,
    /// When it began, by that clock.
    pub begin: Cycles,
    /// When it ended.
    pub end: Cycles,
    /// The SIMD of the wave that worked or waited.
    pub simd: u8,
    /// That wave's slot.
    pub slot: u8,
    /// What it waited for.
    pub kind: Kind,
}

/// A leg, which begins where its parent ends. Times here count along the path.
#[derive(Debug, Clone, Copy)]
struct Node {
    parent: usize,
    end: Cycles,
    wave: WaveSlot,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, Default)]
struct Head {
    node: usize,
    time: Cycles,
}

/// The end of one run of the trace's clock.
#[derive(Debug, Clone, Copy)]
struct ClockEnd {
    along_path: Cycles,
    on_clock: Cycles,
}

#[derive(Debug)]
pub struct CourseRecorder {
    /// A parent comes before its children.
    nodes: Vec<Node>,
    /// By mark.
    heads: Vec<Head>,
    clock_ends: Vec<ClockEnd>,
    /// A power of two.
    grain: Cycles,
    most_legs: usize,
}

fn rounded_up(time: Cycles, grain: Cycles) -> Cycles {
    (time + grain - 1) & !(grain - 1)
}

impl CourseRecorder {
    pub fn new(most_legs: usize) -> Self {
        let root = Node { parent: ROOT, end: 0, wave: WaveSlot::default(), kind: Kind::Launch };
        Self { nodes: vec![root], heads: Vec::new(), clock_ends: Vec::new(), grain: 1, most_legs: most_legs.max(16) }
    }

    /// Takes the next edges of a graph that has had so many marks.
    pub fn follow(&mut self, edges: &[Edge], marks: usize, lines: &Lines) {
        self.heads.resize(marks, Head::default());
        for edge in edges {
            let Head { mut node, time: begin } = self.heads[edge.from.index()];
            let time = begin + Cycles::from(edge.weight);
            let end = rounded_up(time, self.grain);
            if edge.is_critical & (end > rounded_up(begin, self.grain)) {
                let is_fetch = edge.account.part() == Part::Fetch;
                let kind = if is_fetch { Kind::Fetch } else { lines[edge.account.line().index()].kind };
                node = add(&mut self.nodes, Node { parent: node, end, wave: edge.wave, kind });
            }
            let head = &mut self.heads[edge.to.index()];
            *head = std::hint::select_unpredictable(edge.is_critical, Head { node, time }, *head);
        }
        // Every running wave may keep a leg of its own, whatever the grain.
        if self.nodes.len() > 4 * (self.most_legs + marks) {
            self.prune(self.most_legs + marks);
        }
    }

    /// Notes that the path to `mark` ends at `time` of a clock that goes no further.
    pub fn end_clock(&mut self, mark: Mark, time: Cycles) {
        let along_path = self.heads.get(mark.index()).map_or(0, |head| head.time);
        self.clock_ends.push(ClockEnd { along_path, on_clock: time });
    }

    /// The path to `mark`, once its last clock has ended.
    pub fn finish(mut self, mark: Mark) -> Course {
        self.heads = vec![self.heads.get(mark.index()).copied().unwrap_or_default()];
        self.prune(self.most_legs);
        let mut legs = Vec::new();
        let mut begin = 0;
        let mut restarts = 0;
        for node in &self.nodes[1..] {
            while begin < node.end
                && let Some(clock) = self.clock_ends.get(restarts)
            {
                let end = node.end.min(clock.along_path);
                let offset = clock.on_clock - clock.along_path;
                if begin < end {
                    let simd = node.wave.simd();
                    let slot = node.wave.slot();
                    legs.push(Leg { restarts, begin: begin + offset, end: end + offset, simd, slot, kind: node.kind });
                }
                restarts += usize::from(end == clock.along_path);
                begin = end;
            }
        }
        Course { engine: 0, grain: self.grain, legs }
    }

    /// Leaves only the legs that some mark leads to, and no more than `most`.
    fn prune(&mut self, most: usize) {
        self.rebuild();
        while self.nodes.len() > most + 1 {
            self.grain *= 2;
            // The first pass joins legs, and the second drops those that were joined.
            self.rebuild();
            self.rebuild();
        }
    }

    fn rebuild(&mut self) {
        let mut is_used = vec![false; self.nodes.len()];
        for head in &self.heads {
            is_used[head.node] = true;
        }
        for (at, node) in self.nodes.iter().enumerate().rev() {
            is_used[node.parent] |= is_used[at];
        }
        let mut nodes = vec![self.nodes[ROOT]];
        let mut places = vec![ROOT; self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate().skip(1).filter(|(at, _)| is_used[*at]) {
            let parent = places[node.parent];
            let end = rounded_up(node.end, self.grain);
            places[at] = if end > nodes[parent].end { add(&mut nodes, Node { parent, end, ..*node }) } else { parent };
        }
        for head in &mut self.heads {
            head.node = places[head.node];
        }
        self.nodes = nodes;
    }
}

/// A leg that only goes on with its parent's wave and kind takes that one's place.
fn add(nodes: &mut Vec<Node>, node: Node) -> usize {
    let last = nodes[node.parent];
    let goes_on = node.parent != ROOT && last.wave == node.wave && last.kind == node.kind;
    nodes.push(if goes_on { Node { parent: last.parent, ..node } } else { node });
    nodes.len() - 1
}
