/* What the test programs share. Each takes TRACE CODE_OBJECT, as tests/python/handmade.py writes them. */
#include <rocprof_trace_decoder/rocprof_trace_decoder.h>
#include <rocprof_trace_decoder/trace_decoder_instrument.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define STATUS(name) ROCPROFILER_THREAD_TRACE_DECODER_STATUS_##name
#define RECORD(name) ROCPROFILER_THREAD_TRACE_DECODER_RECORD_##name
#define GIVES(name, call) CHECK(rocprof_trace_decoder_##call == STATUS(name))

typedef rocprofiler_thread_trace_decoder_status_t Status;
typedef rocprofiler_thread_trace_decoder_record_type_t RecordType;
typedef rocprofiler_thread_trace_decoder_pc_t Pc;
typedef rocprof_trace_decoder_handle_t Handle;

enum { ID = 7, ENTRY = 0x1000, LOAD_SIZE = 0x2000, MOST_MARKS = 8 };
#define LOAD_ADDRESS UINT64_C(0x7f0000000000)

typedef struct {
    uint8_t* bytes;
    uint64_t size;
} Bytes;

/* The userdata of all three callbacks. */
typedef struct {
    Bytes trace;
    int traces;
    /* Whether a trace was asked for before the waves of the one before it had come. */
    int served, served_early;
    int64_t gfxip, waves, instructions, matched, latency, stall, occupancy, shaderdata, infos, dispatches;
    /* The offsets of the dispatches and flushes. */
    uint64_t marks[MOST_MARKS];
    int mark_count;
} Client;

extern Bytes trace, code_object;

uint64_t serve_trace(uint8_t** buffer, uint64_t* size, void* client);
Status serve_isa(char* text, uint64_t* memory_size, uint64_t* size, Pc pc, void* client);
Status count_records(RecordType type, void* records, uint64_t count, void* client);
/* Checks that the client got this many launches' records, all matched to the code. */
void check_launches(const Client* client, int launches);
Handle loaded_handle(void);

void check_bad_input(void);
