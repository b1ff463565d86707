//! Statuses and warnings, with their fixed texts.

use std::ffi::CStr;

/// What a function or a callback returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub u32);

#[allow(missing_docs, reason = "AMD's names")]
impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const ERROR: Self = Self(1);
    pub const OUT_OF_RESOURCES: Self = Self(2);
    pub const INVALID_ARGUMENT: Self = Self(3);
    pub const INVALID_SHADER_DATA: Self = Self(4);
    pub const NOT_IMPLEMENTED: Self = Self(5);

    pub fn name(self) -> &'static CStr {
        match self.0 {
            0 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS",
            1 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR",
            2 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES",
            3 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT",
            4 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA",
            5 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED",
            6 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_LAST",
            _ => c"STATUS_UNKNOWN",
        }
    }
}

/// What an info record means.
pub fn info_text(info: u32) -> &'static CStr {
    match info {
        0 => c"NONE",
        1 => c"Data Lost: The profiler dropped part of the trace due to bandwidth limitations.",
        2 => c"Stitch Incomplete: The parser could not fully match a trace token to the underlying disassembly.",
        3 => c"Wave incomplete: The trace was cutoff before all waves ended.",
        4 => c"INFO_LAST",
        _ => c"Unknown info parameter.",
    }
}
