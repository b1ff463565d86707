//! A position in a JSON text of any size, of which one value at a time is in memory.

use std::io::Read;

use memchr::memmem;
use serde::Deserialize;

use crate::halt::Halt;

/// Small enough to stay in a core's cache between being read and being parsed.
const CHUNK: usize = 256 << 10;

/// Why the text cannot be followed further.
#[derive(Debug)]
pub(super) enum Break {
    /// It ends too soon.
    Cut,
    /// A value is not what it should be.
    Syntax(String),
    /// A value is longer than so many bytes.
    TooLong(usize),
}

impl Break {
    pub fn cause(&self) -> String {
        match self {
            Self::Cut => "it is cut short".into(),
            Self::Syntax(cause) => format!("it is not valid JSON ({cause})"),
            Self::TooLong(limit) => format!("a value is longer than the limit of {} MiB", limit >> 20),
        }
    }
}

/// Why a walk through the text ended early.
pub(super) enum Stop {
    Break(Break),
    Halt(Halt),
}

impl From<Break> for Stop {
    fn from(cause: Break) -> Self {
        Self::Break(cause)
    }
}

/// The value at the start of `text`, and its length.
pub(super) fn parse<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<(T, usize), Break> {
    // A number that ends so would be taken for a wrong one, and may only be unfinished.
    let unfinished = text.iter().rev().take(2).take_while(|byte| b".eE+-".contains(byte)).count();
    let text = &text[..text.len() - unfinished];
    let mut values = serde_json::Deserializer::from_slice(text).into_iter();
    match values.next() {
        // Something must follow, or a number might go on.
        Some(Ok(_)) if values.byte_offset() == text.len() && text.last() != Some(&b'}') => Err(Break::Cut),
        Some(Ok(value)) => Ok((value, values.byte_offset())),
        Some(Err(error)) if !error.is_eof() => {
            // Its line and column count from the value.
            let cause = error.to_string();
            Err(Break::Syntax(cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause).to_owned()))
        }
        _ => Err(Break::Cut),
    }
}

pub(super) struct Cursor<R> {
    source: R,
    /// The longest value, in bytes.
    limit: usize,
    buffer: Vec<u8>,
    position: usize,
    /// How many bytes came before the buffer.
    dropped: u64,
    /// Why the source ended, if that was not its end. What came before is still good.
    pub failure: Option<std::io::Error>,
}

impl<R: Read> Cursor<R> {
    pub fn new(source: R, limit: usize) -> Self {
        Self { source, limit, buffer: Vec::new(), position: 0, dropped: 0, failure: None }
    }

    /// How many bytes it has passed.
    pub fn offset(&self) -> u64 {
        self.dropped + self.position as u64
    }

    /// What is in memory after the position.
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.position..]
    }

    pub fn advance(&mut self, length: usize) {
        self.position += length;
    }

    /// Brings more into memory: at least as much again, so that a long value is not parsed many times.
    pub fn fill(&mut self) -> Result<(), Break> {
        self.dropped = self.offset();
        self.buffer.drain(..std::mem::take(&mut self.position));
        let known = self.buffer.len();
        if known > self.limit {
            return Err(Break::TooLong(self.limit));
        }
        if self.failure.is_none() {
            self.failure = (&mut self.source).take(CHUNK.max(known) as u64).read_to_end(&mut self.buffer).err();
        }
        if self.buffer.len() == known { Err(Break::Cut) } else { Ok(()) }
    }

    /// The next byte that is not white space, which stays to be read.
    pub fn peek(&mut self) -> Result<u8, Break> {
        loop {
            match self.rest().iter().position(|byte| !byte.is_ascii_whitespace()) {
                Some(skipped) => {
                    self.advance(skipped);
                    return Ok(self.buffer[self.position]);
                }
                None => {
                    self.position = self.buffer.len();
                    self.fill()?;
                }
            }
        }
    }

    /// Passes `byte` if it comes next.
    pub fn accept(&mut self, byte: u8) -> Result<bool, Break> {
        let is_next = self.peek()? == byte;
        self.advance(usize::from(is_next));
        Ok(is_next)
    }

    pub fn expect(&mut self, byte: u8) -> Result<(), Break> {
        if self.accept(byte)? { Ok(()) } else { Err(Break::Syntax(format!("expected `{}`", char::from(byte)))) }
    }

    /// After a member of a list or an object: passes the comma before another, or else the bracket that is its `end`.
    pub fn is_last(&mut self, end: u8) -> Result<bool, Break> {
        if self.accept(b',')? {
            return Ok(false);
        }
        if self.accept(end)? { Ok(true) } else { Err(Break::Syntax(format!("expected `,` or `{}`", char::from(end)))) }
    }

    /// Fails unless the text ends here.
    pub fn expect_end(&mut self) -> Result<(), Break> {
        match self.peek() {
            Err(Break::Cut) if self.failure.is_none() => Ok(()),
            Err(cause) => Err(cause),
            Ok(_) => Err(Break::Syntax("more follows its end, as when files are joined".into())),
        }
    }

    /// Passes the next value, and returns it.
    pub fn value<T: for<'a> Deserialize<'a>>(&mut self) -> Result<T, Break> {
        loop {
            match parse(self.rest()) {
                Ok((value, length)) => {
                    self.advance(length);
                    return Ok(value);
                }
                Err(Break::Cut) => self.fill()?,
                Err(other) => return Err(other),
            }
        }
    }

    /// How far it is to the next object whose first key is `first_key`, which is given with its quotes.
    pub fn distance_to_object(&mut self, first_key: &[u8]) -> Result<usize, Break> {
        loop {
            let rest = self.rest();
            let mut befores = memmem::find_iter(rest, first_key).map(|at| rest[..at].trim_ascii_end());
            if let Some(before) = befores.find(|before| before.len() > 1 && before.ends_with(b"{")) {
                return Ok(before.len() - 1);
            }
            self.fill()?;
        }
    }
}
