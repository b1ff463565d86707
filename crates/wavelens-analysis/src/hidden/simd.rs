//! Scoring the instructions of one SIMD, a slab at a time.

use std::cmp::Reverse;

use wavelens_sqtt::{Cycles, with_newer_instructions};

use super::HiddenCycles;
use super::slab::{self, Kind, Slab};

const SLAB: Cycles = slab::CYCLES as Cycles;
/// Far beyond any clock, and far enough from the type's ends that no sum overflows.
const LATEST: Cycles = 1 << 60;

/// An instruction as three windows, one after the other: idle, stall and issue.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub from: Cycles,
    lengths: [u32; 3],
    line_and_kind: u32,
}

impl Entry {
    /// The stall window begins at `time`. A negative length is an empty window.
    #[inline]
    pub fn new(time: Cycles, lengths: [Cycles; 3], line: u32, kind: Kind) -> Self {
        let lengths = lengths.map(|length| length.clamp(0, u32::MAX.into()) as u32);
        let from = time.clamp(-LATEST, LATEST) - Cycles::from(lengths[0]);
        Self { from, lengths, line_and_kind: line << 3 | kind as u32 }
    }

    #[inline]
    fn line(&self) -> usize {
        (self.line_and_kind >> 3) as usize
    }

    #[inline]
    fn kind(&self) -> Kind {
        use Kind::{Data, Matrix, Other, Scalar, Vector};
        [Matrix, Vector, Data, Scalar, Other, Other, Other, Other][self.line_and_kind as usize % 8]
    }

    /// Where the windows begin and the last ends, counted from `origin`.
    #[inline]
    fn edges(&self, origin: Cycles) -> [Cycles; 4] {
        let [idle, stall, issue] = self.lengths.map(Cycles::from);
        let from = self.from - origin;
        [from, from + idle, from + idle + stall, from + idle + stall + issue]
    }
}

/// The overlaps of an instruction's windows with its two candidates. `busy_before` takes a set and an edge.
#[inline(always)]
fn overlaps(kind: Kind, edges: [Cycles; 4], busy_before: impl Fn(usize, Cycles) -> Cycles) -> [HiddenCycles; 2] {
    let mut overlaps = [HiddenCycles::default(); 2];
    for (overlap, (set, with_issue)) in overlaps.iter_mut().zip(kind.candidates()) {
        let time = busy_before(set, edges[1]);
        let issue = busy_before(set, edges[2]);
        let end = if with_issue { busy_before(set, edges[3]) } else { issue };
        *overlap = HiddenCycles { idle: time - busy_before(set, edges[0]), stall: issue - time, issue: end - issue };
    }
    overlaps
}

#[inline]
fn better([first, second]: [HiddenCycles; 2]) -> HiddenCycles {
    if first.total() > second.total() { first } else { second }
}

/// An instruction that lies in more than one slab, with its overlaps so far.
#[derive(Debug)]
struct Straddler {
    entry: Entry,
    overlaps: [HiddenCycles; 2],
}

impl Straddler {
    /// Its issue, or its end if it issued before `clock`.
    fn next_edge(&self, clock: Cycles) -> Cycles {
        let [_, _, issue, end] = self.entry.edges(0);
        if issue >= clock { issue } else { end }
    }
}

/// A wave's entries by their beginning, of which those before `next` are done.
#[derive(Debug)]
pub struct HeldWave {
    entries: Vec<Entry>,
    next: usize,
    /// How many from there on begin in the slab.
    in_slab: usize,
    /// One more than its highest line.
    lines: usize,
}

impl HeldWave {
    pub fn new(entries: impl Iterator<Item = Entry>) -> Self {
        let mut entries: Vec<Entry> = entries.collect();
        // One pass without branches, since it runs for every instruction.
        let mut lines = 0;
        let mut previous = Cycles::MIN;
        let mut sorted = true;
        for entry in &entries {
            lines = lines.max(entry.line() + 1);
            sorted &= previous <= entry.from;
            previous = entry.from;
        }
        if !sorted {
            entries.sort_by_key(|entry| entry.from);
        }
        Self { entries, next: 0, in_slab: 0, lines }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    fn from(&self) -> Cycles {
        self.entries[self.next].from
    }
}

#[derive(Debug, Default)]
pub struct Simd {
    /// Waves that no slab has reached.
    waiting: Vec<HeldWave>,
    running: Vec<HeldWave>,
    held: usize,
    straddlers: Vec<Straddler>,
    /// Where the next slab begins, once there has been one.
    clock: Option<Cycles>,
    slab: Box<Slab>,
    scores: Vec<HiddenCycles>,
}

impl Simd {
    pub fn add(&mut self, wave: HeldWave) {
        self.scores.resize(self.scores.len().max(wave.lines), HiddenCycles::default());
        self.held += wave.len();
        if wave.len() > 0 {
            self.waiting.push(wave);
        }
    }

    pub fn held(&self) -> usize {
        self.held
    }

    pub fn into_scores(self) -> Vec<HiddenCycles> {
        self.scores
    }

    /// Scores the slabs that end by `horizon`.
    pub fn settle(&mut self, horizon: Cycles) {
        self.waiting.sort_unstable_by_key(|wave| Reverse(wave.from()));
        while let Some(start) = self.next_event().filter(|start| start + SLAB <= horizon) {
            if let Some(clock) = self.clock.filter(|clock| *clock < start) {
                let busy = self.slab.drain(start - clock);
                advance(&mut self.straddlers, &mut self.scores, clock, start - clock, |set, edge| edge.min(busy[set]));
            }
            while let Some(wave) = self.waiting.pop_if(|wave| wave.from() < start + SLAB) {
                self.running.push(wave);
            }
            with_newer_instructions(
                #[inline(always)]
                || {
                    self.fill_slab(start);
                    self.score_slab(start);
                },
            );
            self.clock = Some(start + SLAB);
        }
        if horizon == Cycles::MAX {
            self.clock = None;
            *self.slab = Slab::default();
        }
    }

    /// The first time from the clock on at which an instruction begins, issues or ends.
    fn next_event(&self) -> Option<Cycles> {
        let clock = self.clock.unwrap_or(Cycles::MIN);
        let edges = self.straddlers.iter().map(|straddler| straddler.next_edge(clock));
        let beginnings = self.running.iter().chain(self.waiting.last()).map(HeldWave::from);
        Some(beginnings.chain(edges).min()?.max(clock))
    }

    #[inline(always)]
    fn fill_slab(&mut self, start: Cycles) {
        self.slab.begin();
        for wave in &mut self.running {
            let coming = &wave.entries[wave.next..];
            wave.in_slab = coming.partition_point(|entry| entry.from < start + SLAB);
            for entry in &coming[..wave.in_slab] {
                let [from, _, issue, end] = entry.edges(start);
                if from >= 0 && end < SLAB {
                    self.slab.issue(entry.kind(), issue as usize, end - issue);
                } else {
                    self.straddlers.push(Straddler { entry: *entry, overlaps: Default::default() });
                }
            }
        }
        for Straddler { entry, .. } in &self.straddlers {
            if let [_, _, issue @ 0..SLAB, end] = entry.edges(start) {
                self.slab.issue(entry.kind(), issue as usize, end - issue);
            }
        }
        self.slab.count();
    }

    #[inline(always)]
    fn score_slab(&mut self, start: Cycles) {
        let slab = &*self.slab;
        let scores = &mut self.scores[..];
        for wave in &mut self.running {
            for entry in &wave.entries[wave.next..][..wave.in_slab] {
                let edges = entry.edges(start);
                let [from, _, issue, end] = edges;
                if from < 0 || end >= SLAB {
                    continue;
                }
                let score = &mut scores[entry.line()];
                // Most instructions issue at once, and then only one set can hide them.
                if from == issue {
                    score.issue += slab.busy_between(entry.kind().outranked_by(), issue as usize, end as usize);
                } else {
                    *score += better(overlaps(entry.kind(), edges, |set, edge| slab.busy_before(set, edge as usize)));
                }
            }
            wave.next += wave.in_slab;
        }
        let ended = self.running.extract_if(.., |wave| wave.next == wave.entries.len());
        self.held -= ended.map(|wave| wave.entries.len()).sum::<usize>();
        advance(&mut self.straddlers, &mut self.scores, start, SLAB, |set, edge| slab.busy_before(set, edge as usize));
    }
}

/// Adds the overlaps in the `length` cycles from `start`, and scores the instructions that end within them.
fn advance(
    straddlers: &mut Vec<Straddler>,
    scores: &mut [HiddenCycles],
    start: Cycles,
    length: Cycles,
    busy_before: impl Fn(usize, Cycles) -> Cycles,
) {
    straddlers.retain_mut(|Straddler { entry, overlaps: sums }| {
        let edges = entry.edges(start);
        let more = overlaps(entry.kind(), edges.map(|edge| edge.clamp(0, length)), &busy_before);
        for (sum, more) in sums.iter_mut().zip(more) {
            *sum += more;
        }
        let goes_on = edges[3] > length;
        if !goes_on {
            scores[entry.line()] += better(*sums);
        }
        goes_on
    });
}
