//! The client's three callbacks, behind safe interfaces.
//!
//! Calling them is sound by the promise that the client made in passing them: each has the declared signature, accepts
//! its `userdata`, and keeps to the sizes that it is given. Only the `unsafe` constructors take that promise.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use wavelens_abi::{DataFn, Dispatch, Event, IsaFn, RecordType, Status, TraceFn};
use wavelens_sqtt::{InstructionSource, Landmark, Pc};

/// A function of the client, with its `userdata`.
#[derive(Debug, Clone, Copy)]
pub struct Callback<F> {
    function: F,
    userdata: *mut c_void,
}

// SAFETY: a handle's callbacks are called from whichever thread parses with it, as the header tells the client.
unsafe impl<F: Send> Send for Callback<F> {}
// SAFETY: likewise.
unsafe impl<F: Sync> Sync for Callback<F> {}

impl<F> Callback<F> {
    /// # Safety
    /// `function` must keep the contract of its type in AMD's header when it is given `userdata`.
    pub unsafe fn new(function: Option<F>, userdata: *mut c_void) -> Option<Self> {
        function.map(|function| Self { function, userdata })
    }
}

impl Callback<DataFn> {
    /// The next trace, which is valid until the one after it is asked for.
    pub fn next_trace(&mut self) -> Option<&[u8]> {
        let mut bytes = ptr::null_mut();
        let mut size = 0;
        // SAFETY: the client's promise. Both outputs are valid for writing.
        let more = unsafe { (self.function)(&mut bytes, &mut size, self.userdata) };
        if more == 0 || size == 0 || bytes.is_null() {
            return None;
        }
        let size = isize::try_from(size).ok()?;
        // SAFETY: the client keeps `size` bytes readable until the next call, which the borrow of `self` rules out.
        Some(unsafe { std::slice::from_raw_parts(bytes, size.unsigned_abs()) })
    }
}

impl Callback<TraceFn> {
    /// Delivers records. `T` must be AMD's layout for `kind`.
    pub fn deliver<T>(&self, kind: RecordType, records: &[T]) -> Status {
        // SAFETY: the client's promise. It only reads the records, and only during the call.
        unsafe { (self.function)(kind, records.as_ptr().cast_mut().cast(), records.len() as u64, self.userdata) }
    }

    /// Delivers what a quick scan found at `offset`. Unlike a parse, a scan heeds the client's status.
    pub fn deliver_landmark(&self, landmark: Landmark, offset: usize) -> Result<(), Status> {
        let status = match &landmark {
            Landmark::Dispatch(dispatch) => {
                self.deliver(RecordType::DISPATCH, &[Dispatch::at(dispatch, offset as u64)])
            }
            Landmark::Event(event) => self.deliver(RecordType::EVENT, &[Event::at(event, offset as u64)]),
        };
        if status == Status::SUCCESS { Ok(()) } else { Err(status) }
    }

    /// Delivers the generation's major version, which travels in place of the pointer.
    pub fn deliver_gfxip(&self, major: u8) -> Status {
        // SAFETY: the client's promise. With a count of 0 it does not read through the pointer.
        unsafe { (self.function)(RecordType::GFXIP, ptr::without_provenance_mut(major.into()), 0, self.userdata) }
    }
}

/// Instruction text from the client.
pub struct IsaCallback {
    callback: Callback<IsaFn>,
    text: Vec<u8>,
}

/// What the client says of an instruction, besides its text.
struct Answer {
    status: Status,
    /// The length of the text or, with `OUT_OF_RESOURCES`, the room that it needs.
    length: u64,
    /// The size of the instruction in bytes.
    size: u64,
}

impl IsaCallback {
    const FIRST_CAPACITY: usize = 64;
    const LONGEST_TEXT: u64 = 1 << 20;

    pub fn new(callback: Callback<IsaFn>) -> Self {
        Self { callback, text: vec![0; Self::FIRST_CAPACITY] }
    }

    fn ask(&mut self, pc: Pc) -> Answer {
        let mut length = self.text.len() as u64;
        let mut size = 0;
        let Callback { function, userdata } = self.callback;
        // SAFETY: the client's promise. `text` has the `length` bytes that it is told of.
        let status = unsafe { function(self.text.as_mut_ptr(), &mut size, &mut length, pc.into(), userdata) };
        Answer { status, length, size }
    }
}

impl InstructionSource for IsaCallback {
    fn instruction(&mut self, pc: Pc) -> Option<(&[u8], u64)> {
        let mut answer = self.ask(pc);
        if answer.status == Status::OUT_OF_RESOURCES && answer.length <= Self::LONGEST_TEXT {
            self.text.resize(self.text.len().max(answer.length as usize), 0);
            answer = self.ask(pc);
        }
        if answer.status != Status::SUCCESS {
            return None;
        }
        let length = answer.length.min(self.text.len() as u64) as usize;
        Some((&self.text[..length], answer.size))
    }
}
