//! What each traced wave was doing, instruction by instruction for as long as there is room.

use wavelens_isa::Class;
use wavelens_sqtt::{Category, Cycles, Pc, Wave, WaveHeader};

/// What a cycle of a wave went to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    /// Between instructions.
    Idle,
    /// With an instruction that could not issue.
    Stalled,
    /// At a wait for memory counters.
    Waiting,
    /// At a barrier.
    Barrier,
    /// Issuing to the matrix unit.
    Matrix,
    /// Issuing other vector arithmetic.
    Vector,
    /// Issuing to vector memory.
    Memory,
    /// Issuing to the LDS.
    Lds,
    /// Issuing anything else.
    Scalar,
}

impl Activity {
    /// How many there are.
    pub const COUNT: usize = Self::Scalar as usize + 1;

    /// What an instruction of this class does once it is not stalled.
    pub fn of(class: Class) -> Self {
        match class {
            Class::Wait => Self::Waiting,
            Class::Barrier => Self::Barrier,
            Class::Matrix => Self::Matrix,
            Class::Valu => Self::Vector,
            Class::VectorLoad | Class::VectorStore => Self::Memory,
            Class::Lds => Self::Lds,
            Class::Salu | Class::ScalarMemory | Class::Branch | Class::Delay | Class::Other => Self::Scalar,
        }
    }

    /// For an instruction that matched no code.
    fn reported(category: Category) -> Self {
        match category {
            Category::IMMED => Self::Waiting,
            Category::VALU => Self::Vector,
            Category::VMEM | Category::FLAT | Category::BVH => Self::Memory,
            Category::LDS => Self::Lds,
            _ => Self::Scalar,
        }
    }
}

/// One instruction with the gap before it, or several in a row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Piece {
    /// The costliest instruction, as an index into [`Strips::pcs`].
    pub line: u32,
    /// How many instructions.
    pub instructions: u32,
    /// By [`Activity`]. A single instruction passes through them in that order.
    pub cycles: [u32; Activity::COUNT],
    costliest: u32,
}

impl Piece {
    /// The cycles that it covers.
    pub fn length(&self) -> Cycles {
        self.cycles.iter().copied().map(Cycles::from).sum()
    }

    fn absorb(&mut self, next: &Self) {
        self.instructions = self.instructions.saturating_add(next.instructions);
        for (sum, cycles) in self.cycles.iter_mut().zip(next.cycles) {
            *sum = sum.saturating_add(cycles);
        }
        if next.costliest > self.costliest {
            self.line = next.line;
            self.costliest = next.costliest;
        }
    }
}

/// One wave, whose pieces follow each other from its beginning.
#[derive(Debug, Clone)]
pub struct Strip {
    /// Where and when it ran.
    pub header: WaveHeader,
    /// What it did.
    pub pieces: Vec<Piece>,
}

/// The traced waves of one trace, in a bounded number of pieces.
///
/// When they no longer fit, the trace's beginning stays exact and later instructions are joined into longer pieces.
#[derive(Debug)]
pub struct Strips {
    /// In the order that they ended.
    pub waves: Vec<Strip>,
    /// Waves after those, for which there was no room.
    pub waves_left_out: u64,
    /// The instructions that pieces name.
    pub pcs: Vec<Pc>,
    /// Pieces that start before this time are single instructions.
    pub exact_until: Cycles,
    /// Later pieces are joined until they are this long. 0 while all are exact.
    pub grain: Cycles,
    activities: Vec<Option<Activity>>,
    pieces: usize,
    most_pieces: usize,
}

/// A wave is of no use with fewer pieces than about this.
const PIECES_PER_WAVE: usize = 32;

impl Strips {
    /// Keeps about `most_pieces` at the most.
    pub fn new(most_pieces: usize) -> Self {
        Self {
            waves: Vec::new(),
            waves_left_out: 0,
            pcs: Vec::new(),
            exact_until: Cycles::MAX,
            grain: 0,
            activities: Vec::new(),
            pieces: 0,
            most_pieces: most_pieces.max(PIECES_PER_WAVE),
        }
    }

    /// Adds a wave. `class_of` is asked once for each instruction of the code.
    pub fn add(&mut self, wave: &Wave<'_>, class_of: impl Fn(Pc) -> Option<Class>) {
        if self.waves.len() >= self.most_pieces / PIECES_PER_WAVE {
            self.waves_left_out += 1;
            return;
        }
        let new_pcs = &wave.pcs[self.pcs.len()..];
        self.activities.extend(new_pcs.iter().map(|pc| class_of(*pc).map(Activity::of)));
        self.pcs.extend_from_slice(new_pcs);
        let mut now = wave.header.begin;
        let mut pieces = Joiner::new(now);
        for (record, line) in wave.records.iter().zip(wave.lines) {
            let activity = self.activities[line.index()].unwrap_or_else(|| Activity::reported(record.category()));
            let blocks = matches!(activity, Activity::Waiting | Activity::Barrier);
            let stalled = if blocks { activity } else { Activity::Stalled };
            let mut piece = Piece { line: line.index() as u32, instructions: 1, ..Piece::default() };
            let issued = (record.time + record.stall()).min(record.end());
            for (activity, until) in [(Activity::Idle, record.time), (stalled, issued), (activity, record.end())] {
                let cycles = until.saturating_sub(now).clamp(0, (u32::MAX / 4).into());
                now += cycles;
                piece.cycles[activity as usize] += cycles as u32;
                piece.costliest += cycles as u32;
            }
            pieces.push(&piece, self.exact_until, self.grain);
            if self.pieces + pieces.pieces.len() > self.most_pieces {
                pieces = self.coarsen(wave.header, pieces);
            }
        }
        self.pieces += pieces.pieces.len();
        pieces.pieces.shrink_to_fit();
        self.waves.push(Strip { header: wave.header, pieces: pieces.pieces });
    }

    /// Frees a quarter of the room, or more. `open` is the wave that is being added.
    fn coarsen(&mut self, header: WaveHeader, open: Joiner) -> Joiner {
        self.waves.push(Strip { header, pieces: open.pieces });
        let mut starts: Vec<Cycles> = self.waves.iter().flat_map(starts).filter(|at| *at < self.exact_until).collect();
        if starts.len() > self.most_pieces / 3 {
            self.exact_until = *starts.select_nth_unstable(self.most_pieces / 3).1;
        }
        loop {
            self.grain = self.grain.saturating_mul(2).max(16);
            for strip in &mut self.waves {
                strip.pieces = Joiner::of(strip, self.exact_until, self.grain).pieces;
            }
            self.pieces = self.waves.iter().map(|strip| strip.pieces.len()).sum();
            if self.pieces <= self.most_pieces / 4 * 3 || self.grain == Cycles::MAX {
                break;
            }
        }
        let open = self.waves.pop().map_or(Joiner::new(0), |strip| Joiner::of(&strip, self.exact_until, self.grain));
        self.pieces -= open.pieces.len();
        open
    }
}

fn starts(strip: &Strip) -> impl Iterator<Item = Cycles> {
    strip.pieces.iter().scan(strip.header.begin, |now, piece| Some(std::mem::replace(now, *now + piece.length())))
}

struct Joiner {
    pieces: Vec<Piece>,
    last_start: Cycles,
    now: Cycles,
}

impl Joiner {
    fn new(begin: Cycles) -> Self {
        Self { pieces: Vec::new(), last_start: begin, now: begin }
    }

    fn of(strip: &Strip, exact_until: Cycles, grain: Cycles) -> Self {
        let mut joiner = Self::new(strip.header.begin);
        for piece in &strip.pieces {
            joiner.push(piece, exact_until, grain);
        }
        joiner
    }

    fn push(&mut self, piece: &Piece, exact_until: Cycles, grain: Cycles) {
        let has_room = self.last_start >= exact_until && self.now - self.last_start < grain;
        match self.pieces.last_mut().filter(|_| has_room) {
            Some(last) => last.absorb(piece),
            None => {
                self.pieces.push(*piece);
                self.last_start = self.now;
            }
        }
        self.now += piece.length();
    }
}
