//! The dependence graph, as a list of edges between moments that are kept only while they are needed.

use wavelens_sqtt::Cycles;

use super::account::Account;

/// A place that holds one moment at a time, such as a wave's latest issue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(u16);

impl Mark {
    /// Holds a moment before all others.
    pub const NEVER: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// A wave's SIMD and slot, in the one byte that an edge has to spare.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct WaveSlot(u8);

impl WaveSlot {
    const SLOTS: u8 = 64;

    pub fn new(simd: usize, slot: u8) -> Self {
        Self(simd as u8 * Self::SLOTS + slot % Self::SLOTS)
    }

    pub fn simd(self) -> u8 {
        self.0 / Self::SLOTS
    }

    pub fn slot(self) -> u8 {
        self.0 % Self::SLOTS
    }
}

/// Sets `to` to the later of `rival`, and `from` plus the weight.
#[derive(Debug, Clone, Copy)]
pub struct Edge {
    pub weight: u32,
    pub account: Account,
    pub from: Mark,
    pub rival: Mark,
    pub to: Mark,
    /// Whether the path to `to` now leads through `from`, because as traced that makes it later.
    pub is_critical: bool,
    /// The wave whose step it leads to.
    pub wave: WaveSlot,
}

/// The edges that nothing has taken yet, and the traced time of each mark after them.
#[derive(Debug)]
pub struct Graph {
    pub edges: Vec<Edge>,
    /// The wave whose step is being added.
    pub wave: WaveSlot,
    times: Vec<Cycles>,
    spare: Vec<Mark>,
}

impl Default for Graph {
    fn default() -> Self {
        Self { edges: Vec::new(), wave: WaveSlot::default(), times: vec![Cycles::MIN], spare: Vec::new() }
    }
}

impl Graph {
    /// How many marks there have been at once.
    pub fn marks(&self) -> usize {
        self.times.len()
    }

    /// A mark that nothing else uses. One that is new holds the beginning of the path.
    #[inline]
    pub fn take_mark(&mut self) -> Mark {
        self.spare.pop().unwrap_or_else(|| {
            self.times.push(0);
            Mark(self.times.len() as u16 - 1)
        })
    }

    #[inline]
    pub fn release(&mut self, mark: Mark) {
        self.spare.push(mark);
    }

    #[inline]
    pub fn time(&self, mark: Mark) -> Cycles {
        self.times[mark.index()]
    }

    /// Gives a mark's moment another time, with nothing in between: where a trace's clock begins, or begins again.
    pub fn set_clock(&mut self, mark: Mark, time: Cycles) {
        self.times[mark.index()] = time;
    }

    /// Makes `to` come `weight` after `from`, whatever it held.
    #[inline(always)]
    pub fn link(&mut self, from: Mark, to: Mark, weight: Cycles, account: Account) {
        self.times[to.index()] = self.time(from) + weight;
        self.push(
            Edge { weight: 0, account, from, rival: Mark::NEVER, to, is_critical: true, wave: self.wave },
            weight,
        );
    }

    #[inline]
    pub fn copy(&mut self, from: Mark, to: Mark) {
        self.link(from, to, 0, Account::LAUNCH);
    }

    /// Moves a mark on to `time`, if that is later.
    #[inline(always)]
    pub fn advance(&mut self, mark: Mark, time: Cycles, account: Account) {
        let weight = time - self.time(mark);
        if weight > 0 {
            self.link(mark, mark, weight, account);
        }
    }

    /// Makes `to` come no sooner than `weight` after `from`.
    #[inline(always)]
    pub fn hold_back(&mut self, from: Mark, to: Mark, weight: Cycles, account: Account) {
        let time = self.time(from) + weight;
        let is_critical = time > self.time(to);
        if is_critical {
            self.times[to.index()] = time;
        }
        self.push(Edge { weight: 0, account, from, rival: to, to, is_critical, wave: self.wave }, weight);
    }

    #[inline(always)]
    fn push(&mut self, edge: Edge, weight: Cycles) {
        match u32::try_from(weight) {
            Ok(weight) => self.edges.push(Edge { weight, ..edge }),
            Err(_) => self.push_in_parts(edge, weight),
        }
    }

    /// Seconds of the GPU's time do not fit one edge.
    #[cold]
    fn push_in_parts(&mut self, edge: Edge, mut weight: Cycles) {
        let between = self.take_mark();
        let mut from = edge.from;
        while weight > Cycles::from(u32::MAX) {
            self.edges.push(Edge {
                weight: u32::MAX,
                from,
                rival: Mark::NEVER,
                to: between,
                is_critical: true,
                ..edge
            });
            weight -= Cycles::from(u32::MAX);
            from = between;
        }
        self.edges.push(Edge { weight: weight as u32, from, ..edge });
        self.release(between);
    }

    /// Makes `to` come no sooner than `from`.
    pub fn join(&mut self, from: Mark, to: Mark) {
        self.hold_back(from, to, 0, Account::LAUNCH);
    }
}
