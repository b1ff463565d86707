/* Decodes through every entry point, from several threads. Usage: client TRACE CODE_OBJECT */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "client.h"

#define SIZED(name, size) _Static_assert(sizeof(rocprofiler_thread_trace_decoder_##name##_t) == size, #name)
SIZED(pc, 16);
SIZED(perfevent, 24);
SIZED(occupancy, 32);
SIZED(wave_state, 8);
SIZED(inst, 32);
SIZED(wave, 64);
SIZED(realtime, 24);
SIZED(shaderdata, 24);
SIZED(inst_other_simd, 24);
SIZED(event, 40);
SIZED(dispatch, 80);

enum { THREADS = 4, ROUNDS = 5 };

Bytes trace, code_object;
static Handle shared;

static Bytes read_file(const char* path) {
    FILE* file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    /* Not a byte more, so that valgrind sees a read past the end. */
    Bytes read = {.size = ftell(file)};
    read.bytes = malloc(read.size);
    rewind(file);
    CHECK(fread(read.bytes, 1, read.size, file) == read.size && fclose(file) == 0);
    return read;
}

static void check_parse(Handle handle, Bytes data, int launches) {
    Client client = {0};
    GIVES(SUCCESS, parse(handle, data.bytes, data.size, count_records, &client));
    check_launches(&client, launches);
}

static void parse_without_a_handle(void) {
    Client client = {.trace = trace, .traces = 3};
    GIVES(SUCCESS, parse_data(serve_trace, count_records, serve_isa, &client));
    check_launches(&client, 6);
}

static void parse_with_callbacks(void) {
    Handle handle;
    Client client = {.trace = trace, .traces = 2}, unmatched = {0};
    GIVES(SUCCESS, create_handle(&handle));
    GIVES(SUCCESS, set_isa_callback(handle, serve_isa, NULL));
    GIVES(SUCCESS, set_se_data_callback(handle, serve_trace, &client));
    GIVES(SUCCESS, parse(handle, "ignored", 7, count_records, &client));
    check_launches(&client, 4);
    GIVES(SUCCESS, set_se_data_callback(handle, NULL, NULL));
    check_parse(handle, trace, 2);
    GIVES(SUCCESS, set_isa_callback(handle, NULL, NULL));
    GIVES(SUCCESS, parse(handle, trace.bytes, trace.size, count_records, &unmatched));
    CHECK(unmatched.waves == 4 && unmatched.matched == 0 && unmatched.infos == 1);
    GIVES(SUCCESS, destroy_handle(handle));
}

typedef struct {
    Handle handle;
    Bytes data;
    Client client;
} SecondChunk;

static void* scan_second_chunk(void* argument) {
    SecondChunk* chunk = argument;
    Status status;
    do status = rocprof_trace_decoder_quick_scan(chunk->handle, 1, chunk->data.bytes, chunk->data.size, count_records,
                                                 &chunk->client);
    while (status == STATUS(ERROR_OUT_OF_RESOURCES));
    CHECK(status == STATUS(SUCCESS));
    return NULL;
}

/* The second launch, whose registers and code object are all in the chunk before it, becomes a trace of its own. */
static void scan_and_cut(void) {
    Client whole = {0}, first = {0};
    GIVES(SUCCESS, quick_scan(shared, 0, trace.bytes, trace.size, count_records, &whole));
    CHECK(whole.dispatches == 2 && whole.mark_count == 4 && whole.marks[3] == trace.size - 6);
    uint64_t split = whole.marks[2];

    SecondChunk second = {.handle = loaded_handle(), .data = {trace.bytes + split, trace.size - split}};
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, scan_second_chunk, &second) == 0);
    GIVES(SUCCESS, quick_scan(second.handle, 0, trace.bytes, split, count_records, &first));
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(first.mark_count == 2 && second.client.mark_count == 2 && second.client.marks[0] == 0);

    uint64_t end = second.client.marks[1];
    Bytes cut = {malloc(1), 1};
    GIVES(ERROR_OUT_OF_RESOURCES,
          build_standalone(second.handle, 1, second.data.bytes, second.data.size, 0, end, cut.bytes, &cut.size));
    cut.bytes = realloc(cut.bytes, cut.size);
    GIVES(SUCCESS, build_standalone(second.handle, 1, second.data.bytes, second.data.size, 0, end, cut.bytes, &cut.size));
    check_parse(second.handle, cut, 1);
    GIVES(SUCCESS, build_standalone(shared, 0, trace.bytes, trace.size, whole.marks[0], whole.marks[1], cut.bytes, &cut.size));
    check_parse(shared, cut, 1);
    free(cut.bytes);
    GIVES(SUCCESS, destroy_handle(second.handle));
}

static void* use_every_entry_point(void* number) {
    uint64_t own_id = 100 + (uintptr_t)number;
    for (int round = 0; round < ROUNDS; round++) {
        parse_without_a_handle();
        parse_with_callbacks();
        GIVES(SUCCESS, codeobj_load(shared, own_id, 0, 0, code_object.bytes, code_object.size));
        check_parse(shared, trace, 2);
        GIVES(SUCCESS, codeobj_unload(shared, own_id));
        scan_and_cut();
    }
    return NULL;
}

static atomic_int slow_calls;

static Status slow_isa(char* text, uint64_t* memory_size, uint64_t* size, Pc pc, void* userdata) {
    slow_calls++;
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    return serve_isa(text, memory_size, size, pc, userdata);
}

static void* parse_shared(void* unused) {
    check_parse(shared, trace, 2);
    return unused;
}

static void a_setter_waits_for_a_running_parse(void) {
    pthread_t thread;
    GIVES(SUCCESS, set_isa_callback(shared, slow_isa, NULL));
    CHECK(pthread_create(&thread, NULL, parse_shared, NULL) == 0);
    while (slow_calls == 0) nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    GIVES(SUCCESS, set_isa_callback(shared, NULL, NULL));
    int calls = slow_calls;
    CHECK(pthread_join(thread, NULL) == 0 && slow_calls == calls);
}

static void check_version_and_strings(void) {
    rocprof_trace_decoder_version_t version;
    rocprof_trace_decoder_gfx9_header_t header;
    GIVES(SUCCESS, get_version(&version));
    CHECK(version.size == sizeof version && version.major == ROCPROF_TRACE_DECODER_VERSION_MAJOR);
    CHECK(version.minor == ROCPROF_TRACE_DECODER_VERSION_MINOR && version.patch == ROCPROF_TRACE_DECODER_VERSION_PATCH);
    CHECK(!strcmp(rocprof_trace_decoder_get_status_string(0), "ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS"));
    CHECK(!strcmp(rocprof_trace_decoder_get_status_string(7), "STATUS_UNKNOWN"));
    CHECK(!strncmp(rocprof_trace_decoder_get_info_string(1), "Data Lost: ", 11));
    CHECK(!strcmp(rocprof_trace_decoder_get_info_string(-1), "Unknown info parameter."));
    memcpy(&header.raw, trace.bytes, sizeof header);
    CHECK(header.legacy_version == 0x11 && header.gfx9_version2 == 5 && header.DSIMDM == 0xf);
}

int main(int argc, char** argv) {
    pthread_t threads[THREADS];
    CHECK(argc == 3);
    trace = read_file(argv[1]);
    code_object = read_file(argv[2]);
    shared = loaded_handle();
    CHECK(shared.handle == 1);
    check_version_and_strings();
    for (uintptr_t n = 0; n < THREADS; n++) CHECK(pthread_create(&threads[n], NULL, use_every_entry_point, (void*)n) == 0);
    for (int n = 0; n < THREADS; n++) CHECK(pthread_join(threads[n], NULL) == 0);
    a_setter_waits_for_a_running_parse();
    check_bad_input();
    /* The shared handle is left for the library to free as it is unloaded. */
    free(trace.bytes);
    free(code_object.bytes);
    puts("passed");
    return 0;
}
