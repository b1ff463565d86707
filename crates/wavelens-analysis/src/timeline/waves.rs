//! What each traced wave was doing, instruction by instruction for as long as there is room.

use wavelens_isa::Class;
use wavelens_sqtt::{Category, Cycles, Pc, Record, Wave, WaveHeader};

use crate::horizon::Horizon;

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

    /// Takes in so many instructions, the costliest of which is at `line` and took `cost` cycles.
    #[inline]
    fn count(&mut self, line: u32, instructions: u32, cost: u32) {
        if cost > self.costliest || self.instructions == 0 {
            self.line = line;
            self.costliest = cost;
        }
        self.instructions = self.instructions.saturating_add(instructions);
    }

    #[inline]
    fn spend(&mut self, activity: Activity, cycles: u32) {
        self.cycles[activity as usize] = self.cycles[activity as usize].saturating_add(cycles);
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

/// One execution of an instruction, with the gap before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub struct Execution {
    /// Its wave's position in [`Strips::waves`].
    pub wave: usize,
    /// When the instruction before it ended.
    pub begin: Cycles,
    /// When it ended.
    pub end: Cycles,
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
    /// For each of those its longest execution, which stays exact when pieces are joined. It is empty if there was none.
    pub longest: Vec<Execution>,
    /// For each run of the trace's clock, by how much its waves are moved so that they follow those of the run before.
    pub delays: Vec<Cycles>,
    /// Pieces that start before this time are single instructions.
    pub exact_until: Cycles,
    /// Later pieces are joined until they are this long. 0 while all are exact.
    pub grain: Cycles,
    activities: Vec<Option<Activity>>,
    horizon: Horizon,
    earliest: Cycles,
    latest: Cycles,
    pieces: usize,
    most_pieces: usize,
}

/// A wave is of no use with fewer pieces than about this.
const PIECES_PER_WAVE: usize = 32;
/// Beyond any trace, and far from overflowing.
const LONGEST_DELAY: Cycles = 1 << 50;

impl Strips {
    /// Keeps about `most_pieces` at the most.
    pub fn new(most_pieces: usize) -> Self {
        Self {
            waves: Vec::new(),
            waves_left_out: 0,
            pcs: Vec::new(),
            longest: Vec::new(),
            delays: vec![0],
            exact_until: Cycles::MAX,
            grain: 0,
            activities: Vec::new(),
            horizon: Horizon::default(),
            earliest: Cycles::MAX,
            latest: Cycles::MIN,
            pieces: 0,
            most_pieces: most_pieces.max(PIECES_PER_WAVE),
        }
    }

    /// Adds a wave, and gives by how much it is moved, or `None` if there is no room for it. `class_of` is asked once
    /// for each instruction of the code.
    pub fn add(&mut self, wave: &Wave<'_>, class_of: impl Fn(Pc) -> Option<Class>) -> Option<Cycles> {
        if self.waves.len() >= self.most_pieces / PIECES_PER_WAVE {
            self.waves_left_out += 1;
            return None;
        }
        let new_pcs = &wave.pcs[self.pcs.len()..];
        self.activities.extend(new_pcs.iter().map(|pc| class_of(*pc).map(Activity::of)));
        self.pcs.extend_from_slice(new_pcs);
        self.longest.resize(self.pcs.len(), Execution::default());
        let delay = self.delay_of(wave);
        let header = WaveHeader { begin: wave.header.begin + delay, end: wave.header.end + delay, ..wave.header };
        self.earliest = self.earliest.min(header.begin);
        self.latest = self.latest.max(header.end);

        let mut pieces = Joiner::new(header.begin);
        for (record, line) in wave.records.iter().zip(wave.lines) {
            let activity = self.activities[line.index()].unwrap_or_else(|| Activity::reported(record.category()));
            let begin = pieces.now;
            let cycles = Phases::of(record, begin - delay);
            pieces.push_instruction(line.0, activity, cycles, self.exact_until, self.grain);
            let longest = &mut self.longest[line.index()];
            if pieces.now - begin > longest.end - longest.begin {
                *longest = Execution { wave: self.waves.len(), begin, end: pieces.now };
            }
            if self.pieces + pieces.pieces.len() > self.most_pieces {
                pieces = self.coarsen(header, pieces);
            }
        }
        self.pieces += pieces.pieces.len();
        pieces.pieces.shrink_to_fit();
        self.waves.push(Strip { header, pieces: pieces.pieces });
        Some(delay)
    }

    fn delay_of(&mut self, wave: &Wave<'_>) -> Cycles {
        if !wave.records.is_empty() && self.horizon.is_rewound_by(wave.header) {
            self.horizon.restart();
            self.delays.push(self.latest.saturating_sub(self.earliest).min(LONGEST_DELAY));
        }
        self.horizon.note_wave(wave.header);
        self.delays.last().copied().unwrap_or(0)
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

/// The cycles of one instruction, in their order.
#[derive(Clone, Copy)]
struct Phases {
    idle: u32,
    stalled: u32,
    issuing: u32,
}

impl Phases {
    /// For a wave that has been accounted for until `now`.
    #[inline]
    fn of(record: &Record, mut now: Cycles) -> Self {
        let issued = (record.time + record.stall()).min(record.end());
        let [idle, stalled, issuing] = [record.time, issued, record.end()].map(|until| {
            let cycles = until.saturating_sub(now).clamp(0, (u32::MAX / 4).into());
            now += cycles;
            cycles as u32
        });
        Self { idle, stalled, issuing }
    }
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

    /// The piece that takes what comes next: the last if that has room, and else a new one.
    #[inline]
    fn open_piece(&mut self, exact_until: Cycles, grain: Cycles) -> &mut Piece {
        let has_room = self.last_start >= exact_until && self.now - self.last_start < grain;
        if !has_room || self.pieces.is_empty() {
            self.pieces.push(Piece::default());
            self.last_start = self.now;
        }
        let last = self.pieces.len() - 1;
        &mut self.pieces[last]
    }

    fn push(&mut self, piece: &Piece, exact_until: Cycles, grain: Cycles) {
        let open = self.open_piece(exact_until, grain);
        open.count(piece.line, piece.instructions, piece.costliest);
        for (sum, cycles) in open.cycles.iter_mut().zip(piece.cycles) {
            *sum = sum.saturating_add(cycles);
        }
        self.now += piece.length();
    }

    #[inline]
    fn push_instruction(&mut self, line: u32, activity: Activity, phases: Phases, exact_until: Cycles, grain: Cycles) {
        let Phases { idle, stalled, issuing } = phases;
        let length = idle + stalled + issuing;
        let open = self.open_piece(exact_until, grain);
        open.count(line, 1, length);
        let blocks = matches!(activity, Activity::Waiting | Activity::Barrier);
        open.spend(Activity::Idle, idle);
        open.spend(if blocks { activity } else { Activity::Stalled }, stalled);
        open.spend(activity, issuing);
        self.now += Cycles::from(length);
    }
}
