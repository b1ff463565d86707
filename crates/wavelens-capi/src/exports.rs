//! The exported functions.
//!
//! Their names cannot clash, since this library stands in for the only other one that has them. Each checks its
//! pointers for null and otherwise relies on the contract in the header.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavelens_abi::{self as abi, DataFn, IsaFn, Status, TraceFn};
use wavelens_isa::CodeObject;
use wavelens_sqtt::{InstructionSource, Load};

use crate::callbacks::{Callback, IsaCallback};
use crate::handle::{self, HandleId, Settings};
use crate::parse::{self, Parse};

/// The size of a header, and of the longest register token. AMD's scanner refuses anything shorter.
const TOKEN_BYTES: usize = 8;

/// Kept in the file, where a loader looks for it.
#[used]
static STAMP: &str = abi::STAMP;

/// The client's bytes. Null stands for none.
///
/// # Safety
/// `data` must be null, or have `size` bytes that stay as they are for `'a`.
unsafe fn bytes<'a>(data: *const u8, size: u64) -> Result<&'a [u8], Status> {
    if data.is_null() {
        return Ok(&[]);
    }
    let size = isize::try_from(size).map_err(|_| Status::INVALID_ARGUMENT)?;
    // SAFETY: the caller's contract.
    Ok(unsafe { std::slice::from_raw_parts(data, size.unsigned_abs()) })
}

/// Runs the body of an exported function. A panic must not unwind into C.
fn guarded(body: impl FnOnce() -> Result<(), Status>) -> Status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => Status::SUCCESS,
        Ok(Err(status)) => status,
        Err(_) => Status::INVALID_SHADER_DATA,
    }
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
    guarded(|| {
        // SAFETY: the caller's contract.
        let traces = unsafe { Callback::new(next_trace, userdata) }.ok_or(Status::INVALID_ARGUMENT)?;
        // SAFETY: the caller's contract.
        let on_records = unsafe { Callback::new(on_records, userdata) }.ok_or(Status::INVALID_ARGUMENT)?;
        // SAFETY: the caller's contract.
        let isa = unsafe { Callback::new(isa, userdata) }.ok_or(Status::INVALID_ARGUMENT)?;
        Parse::new(on_records)?.decode_all(traces, &mut IsaCallback::new(isa))
    })
}

/// Makes a handle.
///
/// # Safety
/// `handle` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_create_handle(handle: Option<&mut MaybeUninit<HandleId>>) -> Status {
    guarded(|| {
        handle.ok_or(Status::INVALID_ARGUMENT)?.write(HandleId::create());
        Ok(())
    })
}

/// Frees a handle with its code objects.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_destroy_handle(handle: HandleId) -> Status {
    guarded(|| handle.destroy())
}

/// Copies a code object into a handle.
///
/// # Safety
/// `data` must be null or have `data_size` readable bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_codeobj_load(
    handle: HandleId,
    load_id: u64,
    load_addr: u64,
    load_size: u64,
    data: *const u8,
    data_size: u64,
) -> Status {
    guarded(|| {
        let handle = handle.get()?;
        // SAFETY: the caller's contract.
        let elf = unsafe { bytes(data, data_size) }?;
        let object = CodeObject::parse(elf.to_vec()).map_err(|_| Status::ERROR)?;
        let load = Load { code_object: load_id, base: load_addr, size: load_size };
        handle.change(|settings| settings.loaded.load(load, object));
        Ok(())
    })
}

/// Removes a code object from a handle.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_codeobj_unload(handle: HandleId, load_id: u64) -> Status {
    guarded(|| {
        let was_loaded = handle.get()?.change(|settings| settings.loaded.unload(load_id));
        if was_loaded { Ok(()) } else { Err(Status::ERROR) }
    })
}

/// Sets or clears the callback that answers in place of a handle's code objects.
///
/// # Safety
/// The callback must be null, or keep the contract of its type for as long as it is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_set_isa_callback(
    handle: HandleId,
    callback: Option<IsaFn>,
    userdata: *mut c_void,
) -> Status {
    // SAFETY: the caller's contract.
    let isa = unsafe { Callback::new(callback, userdata) };
    guarded(|| handle.get().map(|handle| handle.change(|settings| settings.isa = isa)))
}

/// Sets or clears the callback that supplies the traces of a handle's parses.
///
/// # Safety
/// The callback must be null, or keep the contract of its type for as long as it is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_set_se_data_callback(
    handle: HandleId,
    callback: Option<DataFn>,
    userdata: *mut c_void,
) -> Status {
    // SAFETY: the caller's contract.
    let traces = unsafe { Callback::new(callback, userdata) };
    guarded(|| handle.get().map(|handle| handle.change(|settings| settings.traces = traces)))
}

/// Decodes a trace, or those of the handle's data callback.
///
/// # Safety
/// `data` must be null or have `data_size` readable bytes. The callback must be null or keep the contract of its type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_parse(
    handle: HandleId,
    data: *const u8,
    data_size: u64,
    on_records: Option<TraceFn>,
    userdata: *mut c_void,
) -> Status {
    // SAFETY: the caller's contract.
    let Some(on_records) = (unsafe { Callback::new(on_records, userdata) }) else { return Status::INVALID_ARGUMENT };
    // SAFETY: the caller's contract.
    guarded(|| handle.get()?.parse(|settings| unsafe { parse_with(settings, data, data_size, on_records) }))
}

/// # Safety
/// Unless the settings have a data callback, `data` must be null or have `size` readable bytes.
unsafe fn parse_with(
    settings: &Settings,
    data: *const u8,
    size: u64,
    on_records: Callback<TraceFn>,
) -> Result<(), Status> {
    let mut parse = Parse::new(on_records)?;
    let code: &mut dyn InstructionSource = match settings.isa {
        Some(isa) => &mut IsaCallback::new(isa),
        None => &mut settings.loaded.lookup(),
    };
    if let Some(traces) = settings.traces {
        return parse.decode_all(traces, code);
    }
    // SAFETY: the caller's contract.
    match unsafe { bytes(data, size) }? {
        [] => Ok(()),
        trace => parse.decode(trace, code),
    }
}

/// Reports the launches and flushes in one chunk of a continuous capture.
///
/// # Safety
/// `data` must be null or have `data_size` readable bytes. The callback must be null or keep the contract of its type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_quick_scan(
    handle: HandleId,
    chunk_index: u64,
    data: *const u8,
    data_size: u64,
    on_records: Option<TraceFn>,
    userdata: *mut c_void,
) -> Status {
    guarded(|| {
        // SAFETY: the caller's contract.
        let chunk = unsafe { bytes(data, data_size) }?;
        if chunk.is_empty() {
            // Clients ask in this way whether scanning is supported.
            return Ok(());
        }
        // SAFETY: the caller's contract.
        let client = unsafe { Callback::new(on_records, userdata) }.ok_or(Status::INVALID_ARGUMENT)?;
        if chunk.len() < TOKEN_BYTES {
            return Err(Status::INVALID_ARGUMENT);
        }
        let landmarks = handle.get()?.chunks.scan(chunk_index, chunk)?;
        for (offset, landmark) in landmarks {
            client.deliver_landmark(landmark, offset)?;
        }
        Ok(())
    })
}

/// Writes a trace that decodes alone, from a part of one chunk.
///
/// # Safety
/// Each pointer must be null, or valid for its size. The input and the output must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_build_standalone(
    handle: HandleId,
    chunk_index: u64,
    data: *const u8,
    data_size: u64,
    offset_begin: u64,
    offset_end: u64,
    data_out: *mut u8,
    size_out: Option<&mut u64>,
) -> Status {
    guarded(|| {
        // SAFETY: the caller's contract.
        let chunk = unsafe { bytes(data, data_size) }?;
        let begin = usize::try_from(offset_begin).unwrap_or(usize::MAX);
        let end = usize::try_from(offset_end).unwrap_or(usize::MAX);
        let cut = chunk.get(begin..end).ok_or(Status::INVALID_ARGUMENT)?;
        let size_out = size_out.ok_or(Status::INVALID_ARGUMENT)?;
        if cut.len() <= TOKEN_BYTES || data_out.is_null() {
            return Err(Status::INVALID_ARGUMENT);
        }
        let preamble = handle.get()?.chunks.preamble(chunk_index, chunk, begin)?;
        let size = (preamble.len() + cut.len()) as u64;
        if std::mem::replace(size_out, size) < size {
            return Err(Status::OUT_OF_RESOURCES);
        }
        // SAFETY: the caller's contract. The room that it stated holds both parts.
        unsafe {
            data_out.copy_from_nonoverlapping(preamble.as_ptr(), preamble.len());
            data_out.add(preamble.len()).copy_from_nonoverlapping(cut.as_ptr(), cut.len());
        }
        Ok(())
    })
}

/// AMD's `version_t`.
#[repr(C)]
pub struct Version {
    size: u64,
    numbers: [u32; 3],
}

/// The release of AMD's interface that this library serves.
///
/// # Safety
/// `version` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_get_version(version: Option<&mut MaybeUninit<Version>>) -> Status {
    let Some(version) = version else { return Status::INVALID_ARGUMENT };
    version.write(Version { size: size_of::<Version>() as u64, numbers: abi::VERSION });
    Status::SUCCESS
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
        handle::destroy_all();
        parse::release_buffers();
    }
    on_unload
};
