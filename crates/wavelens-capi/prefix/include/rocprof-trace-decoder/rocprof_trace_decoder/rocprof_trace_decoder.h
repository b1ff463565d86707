/* Decoding AMD GPU thread traces. Part of wavelens; the interface is that of rocprof-trace-decoder 0.2.2.
 *
 * Callbacks run on the calling thread before the call returns, and must not throw. The library starts no thread.
 * Every function is safe to call from several threads, on one handle too. An unknown or destroyed handle, or a null
 * pointer that is not said to be allowed, gives INVALID_ARGUMENT. */
#ifndef WAVELENS_ROCPROF_TRACE_DECODER_H
#define WAVELENS_ROCPROF_TRACE_DECODER_H

#include "trace_decoder_types.h"

#define ROCPROF_TRACE_DECODER_VERSION_MAJOR 0
#define ROCPROF_TRACE_DECODER_VERSION_MINOR 2
#define ROCPROF_TRACE_DECODER_VERSION_PATCH 2

#ifdef __cplusplus
extern "C" {
#endif

typedef enum rocprofiler_thread_trace_decoder_status_t {
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED,
    ROCPROFILER_THREAD_TRACE_DECODER_STATUS_LAST
} rocprofiler_thread_trace_decoder_status_t;

/* 0 is never a handle, and no value is used twice. */
typedef struct rocprof_trace_decoder_handle_t {
    uint64_t handle;
} rocprof_trace_decoder_handle_t;

typedef struct rocprof_trace_decoder_version_t {
    uint64_t size; /* of this struct */
    uint32_t major;
    uint32_t minor;
    uint32_t patch;
} rocprof_trace_decoder_version_t;

/* Receives records, which are valid until it returns. A parse ignores its status; a quick scan stops at a failure. */
typedef rocprofiler_thread_trace_decoder_status_t (*rocprof_trace_decoder_trace_callback_t)(
    rocprofiler_thread_trace_decoder_record_type_t type, void* records, uint64_t count, void* userdata);

/* Supplies the instruction at `address`: its text in LLVM's syntax, and in `*memory_size` its length in bytes.
 * `*size` comes in as the room at `instruction` and goes out as the length of the text, which needs no NUL.
 * With too little room, store the need and return OUT_OF_RESOURCES. Any other failure means "no instruction here". */
typedef rocprofiler_thread_trace_decoder_status_t (*rocprof_trace_decoder_isa_callback_t)(
    char* instruction, uint64_t* memory_size, uint64_t* size, rocprofiler_thread_trace_decoder_pc_t address,
    void* userdata);

/* Supplies the next whole trace, which must stay readable until the next call. Returning 0 ends the parse. */
typedef uint64_t (*rocprof_trace_decoder_se_data_callback_t)(uint8_t** buffer, uint64_t* buffer_size, void* userdata);

/* Decodes every trace that `se_data_callback` supplies, without a handle. One that is no trace, or is damaged beyond
 * decoding, gives INVALID_SHADER_DATA; the records delivered before it stand. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_parse_data(
    rocprof_trace_decoder_se_data_callback_t se_data_callback, rocprof_trace_decoder_trace_callback_t trace_callback,
    rocprof_trace_decoder_isa_callback_t isa_callback, void* userdata);

/* Static text for any number. */
const char* rocprof_trace_decoder_get_info_string(rocprofiler_thread_trace_decoder_info_t info);
const char* rocprof_trace_decoder_get_status_string(rocprofiler_thread_trace_decoder_status_t status);

/* The release of the interface, not of wavelens. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_get_version(rocprof_trace_decoder_version_t* version);

rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_create_handle(rocprof_trace_decoder_handle_t* handle);

/* Parses that are running on the handle go on to their end. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_destroy_handle(rocprof_trace_decoder_handle_t handle);

/* The next four functions return once the parses that were running on the handle have ended, except when a callback
 * of such a parse calls them. The change applies to later parses. */

/* Copies an ELF code object, in place of any with the same id. `load_addr` and `load_size` say where it lay in GPU
 * memory, which matters only for traces that give GPU addresses. ERROR if it is not a code object of a known GPU. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_codeobj_load(
    rocprof_trace_decoder_handle_t handle, uint64_t load_id, uint64_t load_addr, uint64_t load_size, const void* data,
    uint64_t data_size);

/* ERROR if the id is not loaded. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_codeobj_unload(
    rocprof_trace_decoder_handle_t handle, uint64_t load_id);

/* While a callback is set, it answers in place of the loaded code objects. Null clears it. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_set_isa_callback(
    rocprof_trace_decoder_handle_t handle, rocprof_trace_decoder_isa_callback_t callback, void* userdata);

/* While a callback is set, it supplies the traces in place of the arguments of `parse`. Null clears it. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_set_se_data_callback(
    rocprof_trace_decoder_handle_t handle, rocprof_trace_decoder_se_data_callback_t callback, void* userdata);

/* Decodes one trace as `parse_data` does. Null or empty data gives SUCCESS and no records. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_parse(
    rocprof_trace_decoder_handle_t handle, const void* data, uint64_t data_size,
    rocprof_trace_decoder_trace_callback_t trace_callback, void* userdata);

/* Reports the launches and flushes in one chunk of a continuous capture, with their offsets and without their times.
 * Chunks count from 0, begin on a token and have at least 8 bytes. Each waits 0.1 s for another thread to finish the
 * one before it, then gives OUT_OF_RESOURCES. Captures of gfx10 and gfx11 give no records. Null or empty data gives
 * SUCCESS whatever the other arguments are. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_quick_scan(
    rocprof_trace_decoder_handle_t handle, uint64_t chunk_index, const void* data, uint64_t data_size,
    rocprof_trace_decoder_trace_callback_t trace_callback, void* userdata);

/* Writes a trace that decodes alone: a header, the registers and code objects as they were at `offset_begin`, and the
 * bytes from there to `offset_end`, which must be more than 8. Unless the chunk is 0, the one before it must be among
 * the last 1,024 scanned. `*size_out` comes in as the room at `data_out` and goes out as the size of the trace, with
 * OUT_OF_RESOURCES if that is more. Captures of gfx10 and gfx11 give NOT_IMPLEMENTED. */
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_build_standalone(
    rocprof_trace_decoder_handle_t handle, uint64_t chunk_index, const void* data, uint64_t data_size,
    uint64_t offset_begin, uint64_t offset_end, void* data_out, uint64_t* size_out);

#ifdef __cplusplus
}
#endif

#endif
