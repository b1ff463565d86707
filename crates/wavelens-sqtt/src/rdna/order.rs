//! The order in which tokens act.
//!
//! On gfx10 and gfx11 a READY token is one cycle earlier than the clock, so it overtakes the other tokens of its
//! cycle. Those are held until a later token is read. From gfx12 nothing is held.

use super::token::{Kind, Token};

/// No GPU writes this many tokens in one cycle. More are not held, so that sorting stays linear.
const MOST_HELD: usize = 1024;

/// The tokens of one window, in acting order.
#[derive(Debug, Default)]
pub struct Tokens {
    /// Of the window, in bytes.
    pub offset: u64,
    /// How many entries of `room` are in use.
    pub count: usize,
    pub room: Vec<Token>,
    /// How many have their final place.
    settled: usize,
}

impl Tokens {
    pub fn acting(&self) -> &[Token] {
        &self.room[..self.count]
    }

    /// Starts a window of at most `most` new tokens after those that the last one held.
    pub fn restart(&mut self, offset: u64, held: &[Token], most: usize) {
        self.room.resize(self.room.len().max(held.len() + most), Token::default());
        self.room[..held.len()].copy_from_slice(held);
        (self.offset, self.count, self.settled) = (offset, held.len(), 0);
    }

    pub fn push(&mut self, token: Token) {
        self.room[self.count] = token;
        self.count += 1;
    }

    /// The first token that has no final place yet.
    pub fn first_held(&self) -> Option<&Token> {
        self.acting().get(self.settled)
    }

    /// Adds something that happens while scanning, and so before the held tokens act.
    pub fn push_before_held(&mut self, token: Token) {
        self.push(token);
        self.room[self.settled..self.count].rotate_right(1);
        self.settled += 1;
    }

    /// Sorts the unsettled tokens by time, keeping the order of equal ones.
    pub fn sort(&mut self) {
        let tokens = &mut self.room[self.settled..self.count];
        for next in 1..tokens.len() {
            let token = tokens[next];
            let mut at = next;
            while at > 0 && tokens[at - 1].time > token.time && next - at < MOST_HELD {
                tokens[at] = tokens[at - 1];
                at -= 1;
            }
            if at != next {
                tokens[at] = token;
            }
        }
    }

    /// Settles every token.
    pub fn release_all(&mut self) {
        self.settled = self.count;
    }

    /// Settles the sorted tokens but those of the last cycle.
    pub fn release_earlier_cycles(&mut self) {
        let tokens = &self.room[self.settled..self.count];
        let last = tokens.last().map(|token| token.time);
        let held = tokens.iter().rev().take(MOST_HELD).take_while(|token| Some(token.time) == last).count();
        self.settled = self.count - held % MOST_HELD;
    }

    /// Ends the window, moving the held tokens out.
    pub fn finish(&mut self, held: &mut Vec<Token>, keep_inert: bool) {
        held.clear();
        held.extend_from_slice(&self.room[self.settled..self.count]);
        self.count = self.settled;
        if !keep_inert {
            let tokens = &mut self.room[..self.count];
            let mut kept = 0;
            for at in 0..tokens.len() {
                let token = tokens[at];
                tokens[kept] = token;
                kept += usize::from(token.kind > Kind::Undefined);
            }
            self.count = kept;
        }
    }
}
