/* A decoder with only the functions of release 0.1, which is not wavelens: it forwards to the library at REAL, but
 * adds a cycle to each wave's first instruction and fills the fields that 0.1 reserved. */
#include <dlfcn.h>
#include <rocprof_trace_decoder/rocprof_trace_decoder.h>

#define FORWARD(name) ((__typeof__(name)*)dlsym(dlopen(REAL, RTLD_NOW | RTLD_LOCAL), #name))

static rocprof_trace_decoder_trace_callback_t client;

static rocprofiler_thread_trace_decoder_status_t alter(
    rocprofiler_thread_trace_decoder_record_type_t type, void* records, uint64_t count, void* userdata) {
    rocprofiler_thread_trace_decoder_wave_t* wave = records;
    rocprofiler_thread_trace_decoder_occupancy_t* occupancy = records;
    if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE) {
        wave->instructions_array[0].duration++;
        wave->dispatcher = wave->cluster_id = 0xff;
    }
    if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY) occupancy->pipe_id = 0xf;
    client(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_LAST, NULL, 1, userdata);
    return client(type, records, count, userdata);
}

rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_parse_data(
    rocprof_trace_decoder_se_data_callback_t traces, rocprof_trace_decoder_trace_callback_t records,
    rocprof_trace_decoder_isa_callback_t isa, void* userdata) {
    client = records;
    return FORWARD(rocprof_trace_decoder_parse_data)(traces, alter, isa, userdata);
}

const char* rocprof_trace_decoder_get_info_string(rocprofiler_thread_trace_decoder_info_t info) {
    return FORWARD(rocprof_trace_decoder_get_info_string)(info);
}

const char* rocprof_trace_decoder_get_status_string(rocprofiler_thread_trace_decoder_status_t status) {
    return status == ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS ? NULL : "the other decoder gave up";
}
