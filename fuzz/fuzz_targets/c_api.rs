//! Any bytes, as a trace and as a code object, through each entry point of the C library.
#![no_main]
#![allow(dead_code)]

// Nothing may depend on the C library's crate, so its source is compiled in.
#[path = "../../crates/wavelens-capi/src/callbacks.rs"]
mod callbacks;
#[path = "../../crates/wavelens-capi/src/chunks.rs"]
mod chunks;
#[path = "../../crates/wavelens-capi/src/exports.rs"]
mod exports;
#[path = "../../crates/wavelens-capi/src/handle.rs"]
mod handle;
#[path = "../../crates/wavelens-capi/src/parse.rs"]
mod parse;

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard};

use exports::*;
use wavelens_abi::{Pc, RecordType, Status};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap()
}

unsafe extern "C" fn next_trace(bytes: *mut *mut u8, size: *mut u64, pieces: *mut c_void) -> u64 {
    // SAFETY: `pieces` is the vector below, and the library's two pointers are valid.
    unsafe {
        let piece = (*pieces.cast::<Vec<&[u8]>>()).pop().unwrap_or_default();
        *bytes = piece.as_ptr().cast_mut();
        *size = piece.len() as u64;
        *size
    }
}

unsafe extern "C" fn on_records(_: RecordType, _: *mut c_void, _: u64, _: *mut c_void) -> Status {
    Status::SUCCESS
}

/// Answers that a careless client could give: no size, a length past the buffer, a demand for any amount of room.
unsafe extern "C" fn isa(text: *mut u8, size: *mut u64, length: *mut u64, pc: Pc, _: *mut c_void) -> Status {
    // SAFETY: the library offers at least 64 bytes, and its other two pointers are valid.
    unsafe {
        text.copy_from(b"v_nop".as_ptr(), 5);
        *size = pc.address % 3 * 4;
        *length = [5, 5, 5, 0, 70, u64::MAX, 5][pc.address as usize % 7];
        if pc.address % 5 == 0 { Status::OUT_OF_RESOURCES } else { Status::SUCCESS }
    }
}

/// An offset into `data`, from 0 for its start to 255 for its end.
fn part(data: &[u8], share: u8) -> usize {
    data.len() * usize::from(share) / 255
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((data, &[split, begin, end, room])) = input.split_last_chunk::<4>() else { return };
    let (first, second) = data.split_at(part(data, split));
    let begin = part(data, begin) as u64;
    let end = part(data, end) as u64;
    let mut handle = MaybeUninit::uninit();
    let mut out = vec![0; 32 * usize::from(room)];
    // SAFETY: every pointer comes with its own length, and the callbacks keep their contracts.
    unsafe {
        let mut pieces = vec![second, first];
        rocprof_trace_decoder_parse_data(Some(next_trace), Some(on_records), Some(isa), (&raw mut pieces).cast());
        assert_eq!(rocprof_trace_decoder_create_handle(Some(&mut handle)), Status::SUCCESS);
        let handle = handle.assume_init();
        rocprof_trace_decoder_codeobj_load(handle, 1, 0, u64::MAX, second.as_ptr(), second.len() as u64);
        rocprof_trace_decoder_parse(handle, first.as_ptr(), first.len() as u64, Some(on_records), null_mut());
        for (index, chunk) in (0..).zip([first, second]) {
            let bytes = chunk.as_ptr();
            let size = chunk.len() as u64;
            let mut written = out.len() as u64;
            if rocprof_trace_decoder_quick_scan(handle, index, bytes, size, Some(on_records), null_mut())
                != Status::SUCCESS
                || size == 0
            {
                break;
            }
            let to = out.as_mut_ptr();
            let status =
                rocprof_trace_decoder_build_standalone(handle, index, bytes, size, begin, end, to, Some(&mut written));
            assert!(status != Status::SUCCESS || written <= out.len() as u64);
        }
        assert_eq!(rocprof_trace_decoder_destroy_handle(handle), Status::SUCCESS);
    }
});
