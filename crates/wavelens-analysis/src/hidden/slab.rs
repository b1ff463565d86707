//! When the pipes of a SIMD are busy, over a short stretch of time.

use wavelens_sqtt::Cycles;

/// The length of a slab, which keeps its tables in the first-level cache.
pub const CYCLES: usize = 8192;
/// One more, so that the slab's end can be looked up.
const WORDS: usize = CYCLES / 64 + 1;

/// What an instruction is to the estimate. All but the last also name a pipe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Matrix,
    Vector,
    Data,
    Scalar,
    Other,
}

/// Sets of busy cycles are numbered: first the four pipes, then these.
const MATRIX_OR_VECTOR: usize = 4;
const NOT_SCALAR: usize = 5;
const ANY: usize = 6;
const NONE: usize = 7;

/// The sets from the pipes. `union` joins two.
#[inline]
fn sets<T: Copy + Default>([matrix, vector, data, scalar]: [T; 4], union: impl Fn(T, T) -> T) -> [T; 8] {
    let arithmetic = union(matrix, vector);
    let not_scalar = union(arithmetic, data);
    [matrix, vector, data, scalar, arithmetic, not_scalar, union(not_scalar, scalar), T::default()]
}

impl Kind {
    /// The one set that may hide its issue window.
    #[inline]
    pub fn outranked_by(self) -> usize {
        [NONE, Kind::Matrix as usize, MATRIX_OR_VECTOR, NOT_SCALAR, ANY][self as usize]
    }

    /// The two sets that may hide it, each with whether it may hide the issue window too.
    #[inline]
    pub fn candidates(self) -> [(usize, bool); 2] {
        const fn own(kind: Kind) -> (usize, bool) {
            (kind as usize, false)
        }
        const CANDIDATES: [[(usize, bool); 2]; 5] = [
            [own(Kind::Vector), own(Kind::Matrix)],
            [own(Kind::Vector), (Kind::Matrix as usize, true)],
            [(MATRIX_OR_VECTOR, true), own(Kind::Data)],
            [(NOT_SCALAR, true), own(Kind::Scalar)],
            [(NONE, true), (ANY, true)],
        ];
        CANDIDATES[self as usize]
    }
}

/// The pipes over [`CYCLES`] cycles, and the work that is left for later ones.
#[derive(Debug)]
pub struct Slab {
    /// A bit for each cycle of each pipe.
    pipes: [[u64; 4]; WORDS],
    backlog: [Cycles; 4],
    sets: [[u64; 8]; WORDS],
    /// The busy cycles of each set before each word.
    before: [[u16; 8]; WORDS],
}

impl Default for Slab {
    fn default() -> Self {
        Self { pipes: [[0; 4]; WORDS], backlog: [0; 4], sets: [[0; 8]; WORDS], before: [[0; 8]; WORDS] }
    }
}

impl Slab {
    /// Moves on to the next slab, which begins with the work that is left.
    pub fn begin(&mut self) {
        self.pipes.fill([0; 4]);
        for (pipe, length) in std::mem::take(&mut self.backlog).into_iter().enumerate() {
            self.queue(pipe, 0, length);
        }
    }

    /// Adds the work of an instruction that issues at `start`, which is within the slab.
    #[inline]
    pub fn issue(&mut self, kind: Kind, start: usize, length: Cycles) {
        if kind == Kind::Matrix {
            self.queue(Kind::Vector as usize, start, 3 * length / 4);
        }
        if kind != Kind::Other {
            self.queue(kind as usize, start, length);
        }
    }

    /// Takes the first `length` free cycles from `start` on.
    #[inline]
    fn queue(&mut self, pipe: usize, start: usize, length: Cycles) {
        let word = &mut self.pipes[start / 64][pipe % 4];
        let wanted = ((1_u64 << (length % 64)) - 1) << (start % 64);
        if start as Cycles % 64 + length < 64 && *word & wanted == 0 {
            *word |= wanted;
        } else {
            self.queue_in_gaps(pipe, start, length);
        }
    }

    fn queue_in_gaps(&mut self, pipe: usize, start: usize, mut length: Cycles) {
        let mut allowed = u64::MAX << (start % 64);
        for word in &mut self.pipes[start / 64..WORDS - 1] {
            let mut free = !word[pipe] & allowed;
            while free != 0 {
                let first = free.trailing_zeros();
                let gap = (free >> first).trailing_ones();
                if length <= gap.into() {
                    word[pipe] |= u64::MAX.unbounded_shr(64 - length as u32) << first;
                    return;
                }
                word[pipe] |= u64::MAX >> (64 - gap) << first;
                free &= !word[pipe];
                length -= Cycles::from(gap);
            }
            allowed = u64::MAX;
        }
        self.backlog[pipe] += length;
    }

    /// Prepares [`Self::busy_before`], once all work is added.
    #[inline(always)]
    pub fn count(&mut self) {
        let mut sums = [0; 8];
        for ((pipes, words), before) in self.pipes.iter().zip(&mut self.sets).zip(&mut self.before) {
            *words = sets(*pipes, |a, b| a | b);
            *before = sums;
            if words[ANY] != 0 {
                sums = std::array::from_fn(|set| sums[set] + words[set].count_ones() as u16);
            }
        }
    }

    /// The cycles of a set before `cycle`, which is at most [`CYCLES`].
    #[inline]
    pub fn busy_before(&self, set: usize, cycle: usize) -> Cycles {
        let within = self.sets[cycle / 64][set % 8] & !(u64::MAX << (cycle % 64));
        Cycles::from(self.before[cycle / 64][set % 8]) + Cycles::from(within.count_ones())
    }

    /// The cycles of a set from `start` to `end`, which is at most [`CYCLES`].
    #[inline]
    pub fn busy_between(&self, set: usize, start: usize, end: usize) -> Cycles {
        if start / 64 != end / 64 {
            return self.busy_before(set, end) - self.busy_before(set, start);
        }
        let window = (1 << (end % 64)) - (1 << (start % 64));
        (self.sets[start / 64][set % 8] & window).count_ones().into()
    }

    /// Passes `length` cycles in which nothing issues, and gives for how many of the first each set is busy.
    pub fn drain(&mut self, length: Cycles) -> [Cycles; 8] {
        let done = self.backlog.map(|left| left.min(length));
        self.backlog = self.backlog.map(|left| (left - length).max(0));
        sets(done, Cycles::max)
    }
}
