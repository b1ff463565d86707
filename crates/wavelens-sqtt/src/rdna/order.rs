//! The order in which tokens act.
//!
//! On gfx10 and gfx11 a READY token is one cycle earlier than the clock, so it overtakes the other tokens of its
//! cycle. Those are held until a later token is read. From gfx12 nothing is held.

use super::token::{Kind, PackedToken, Token};

/// No GPU writes this many tokens in one cycle. More are not held, so that sorting stays linear.
const MOST_HELD: usize = 1024;

/// The tokens of one window, in acting order.
#[derive(Debug, Default)]
pub struct Tokens {
    /// The window's offset in bytes.
    pub offset: u64,
    /// How many entries of `room` are in use.
    pub count: usize,
    pub room: Vec<PackedToken>,
    /// How many have their final place.
    settled: usize,
}

/// Whether the second of two tokens is earlier than the first.
#[inline]
fn is_early([first, second]: &[PackedToken; 2]) -> bool {
    // The low byte of a stamp is the kind and not time, so it must not decide.
    first.stamp > second.stamp | i64::from(u8::MAX)
}

/// The position of the first token that the next one is earlier than.
fn first_early(tokens: &[PackedToken]) -> Option<usize> {
    let mut at = 0;
    while tokens[at..].first_chunk::<5>().is_some_and(|five| !five.array_windows().any(is_early)) {
        at += 4;
    }
    Some(at + tokens[at..].array_windows().position(is_early)?)
}

impl Tokens {
    pub fn acting(&self) -> &[PackedToken] {
        &self.room[..self.count]
    }

    /// Starts a window with the tokens that the last one held.
    pub fn restart(&mut self, offset: u64, held: &[PackedToken]) {
        self.offset = offset;
        self.count = 0;
        self.settled = 0;
        for token in held {
            self.push(*token);
        }
    }

    #[inline]
    pub fn make_room(&mut self, more: usize) {
        if self.room.len() < self.count + more {
            self.room.resize((self.count + more).next_multiple_of(512), PackedToken::default());
        }
    }

    pub fn push(&mut self, token: PackedToken) {
        self.make_room(1);
        self.room[self.count] = token;
        self.count += 1;
    }

    /// The first token that has no final place yet.
    pub fn first_held(&self) -> Option<&PackedToken> {
        self.acting().get(self.settled)
    }

    /// Adds something that happens while scanning, and so before the held tokens act.
    pub fn push_before_held(&mut self, token: Token) {
        self.push(token.into());
        self.room[self.settled..self.count].rotate_right(1);
        self.settled += 1;
    }

    /// Sorts the unsettled tokens by time, keeping the order of equal ones.
    pub fn sort(&mut self) {
        let tokens = &mut self.room[self.settled..self.count];
        let mut next = 1;
        while let Some(found) = tokens.get(next - 1..).and_then(first_early) {
            let token = tokens[next + found];
            let mut at = next + found;
            next += found + 1;
            while at > 0 && tokens[at - 1].time() > token.time() && next - at <= MOST_HELD {
                tokens[at] = tokens[at - 1];
                at -= 1;
            }
            tokens[at] = token;
        }
    }

    /// Settles every token.
    pub fn release_all(&mut self) {
        self.settled = self.count;
    }

    /// Settles the sorted tokens but those of the last cycle.
    pub fn release_earlier_cycles(&mut self) {
        let tokens = &self.room[self.settled..self.count];
        let last = tokens.last().map(|token| token.time());
        let held = tokens.iter().rev().take(MOST_HELD).take_while(|token| Some(token.time()) == last).count();
        self.settled = self.count - held % MOST_HELD;
    }

    /// Ends the window, moving the held tokens out. Inert tokens cost the model time, and seldom have an effect.
    pub fn finish(&mut self, held: &mut Vec<PackedToken>, drop_inert: bool) {
        held.clear();
        held.extend_from_slice(&self.room[self.settled..self.count]);
        self.count = self.settled;
        if drop_inert {
            let tokens = &mut self.room[..self.count];
            let mut kept = 0;
            for at in 0..tokens.len() {
                let token = tokens[at];
                tokens[kept] = token;
                kept += usize::from(token.kind_number() > Kind::Undefined as u8);
            }
            self.count = kept;
        }
    }
}
