//! The exported functions.
//!
//! Their names cannot clash, since this library stands in for the only other one that has them. Each checks its
//! pointers for null and otherwise relies on the contract in the header.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavelens_abi::{self as abi, DataFn, IsaFn, Status, TraceFn};

use crate::callbacks::{Callback, IsaCallback};
use crate::parse::{self, Parse};

/// Runs the body of an exported function. A panic must not unwind into C.
fn guarded(body: impl FnOnce() -> Result<(), Status>) -> Status {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Status::INVALID_SHADER_DATA)).err().unwrap_or(Status::SUCCESS)
}

/// Decodes every trace that `next_trace` supplies.
///
/// # Safety
/// Each callback must be null or keep the contract of its type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_parse_data(
    next_trace: Option<DataFn>,
    on_records: Option<TraceFn>,
    isa: Option<IsaFn>,
    userdata: *mut c_void,
) -> Status {
    // SAFETY: the caller's contract.
    let callbacks = unsafe {
        (Callback::new(next_trace, userdata), Callback::new(on_records, userdata), Callback::new(isa, userdata))
    };
    let (Some(mut traces), Some(on_records), Some(isa)) = callbacks else { return Status::INVALID_ARGUMENT };
    guarded(|| {
        let (mut parse, mut code) = (Parse::new(on_records)?, IsaCallback::new(isa));
        while let Some(trace) = traces.next_trace() {
            parse.decode(trace, &mut code)?;
        }
        Ok(())
    })
}

/// Static text that describes an info record.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_get_info_string(info: u32) -> *const c_char {
    abi::info_text(info).as_ptr()
}

/// The static name of a status.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_get_status_string(status: Status) -> *const c_char {
    status.name().as_ptr()
}

/// Runs when the library is unloaded.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = {
    extern "C" fn on_unload() {
        parse::release_buffers();
    }
    on_unload
};
