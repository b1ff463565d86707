/* Null pointers, dead handles, failing callbacks and damaged input give AMD's statuses. */
#include "client.h"

#define REFUSED(call) GIVES(ERROR_INVALID_ARGUMENT, call)

static uint8_t out[4096];

static void null_pointers(Handle handle) {
    Client client = {0};
    uint64_t size = sizeof out;
    REFUSED(create_handle(NULL));
    REFUSED(get_version(NULL));
    REFUSED(parse_data(NULL, count_records, serve_isa, &client));
    REFUSED(parse_data(serve_trace, NULL, serve_isa, &client));
    REFUSED(parse_data(serve_trace, count_records, NULL, &client));
    REFUSED(parse(handle, trace.bytes, trace.size, NULL, NULL));
    REFUSED(quick_scan(handle, 0, trace.bytes, trace.size, NULL, NULL));
    REFUSED(build_standalone(handle, 0, NULL, trace.size, 8, 100, out, &size));
    REFUSED(build_standalone(handle, 0, trace.bytes, trace.size, 8, 100, NULL, &size));
    REFUSED(build_standalone(handle, 0, trace.bytes, trace.size, 8, 100, out, NULL));
    GIVES(ERROR, codeobj_load(handle, 1, 0, 0, NULL, 100));
    GIVES(SUCCESS, parse(handle, NULL, 100, count_records, &client));
    GIVES(SUCCESS, parse(handle, trace.bytes, 0, count_records, &client));
    GIVES(SUCCESS, quick_scan((Handle){0}, 0, NULL, 0, NULL, NULL));
    CHECK(client.gfxip == 0);
}

static void dead_handle(Handle handle) {
    uint64_t size = sizeof out;
    REFUSED(destroy_handle(handle));
    REFUSED(codeobj_load(handle, ID, 0, 0, code_object.bytes, code_object.size));
    REFUSED(codeobj_unload(handle, ID));
    REFUSED(set_isa_callback(handle, serve_isa, NULL));
    REFUSED(set_se_data_callback(handle, serve_trace, NULL));
    REFUSED(parse(handle, trace.bytes, trace.size, count_records, NULL));
    REFUSED(quick_scan(handle, 0, trace.bytes, trace.size, count_records, NULL));
    REFUSED(build_standalone(handle, 0, trace.bytes, trace.size, 8, 100, out, &size));
}

static Status count_and_fail(RecordType type, void* records, uint64_t count, void* client) {
    count_records(type, records, count, client);
    return STATUS(ERROR);
}

static Status ask_for_everything(char* text, uint64_t* memory_size, uint64_t* size, Pc pc, void* userdata) {
    (void)text, (void)memory_size, (void)pc, (void)userdata;
    *size = UINT64_MAX;
    return STATUS(ERROR_OUT_OF_RESOURCES);
}

static void failing_callbacks(Handle handle) {
    Client parsed = {0}, scanned = {0}, unmatched = {.trace = trace, .traces = 1};
    GIVES(SUCCESS, parse(handle, trace.bytes, trace.size, count_and_fail, &parsed));
    check_launches(&parsed, 2);
    GIVES(ERROR, quick_scan(handle, 0, trace.bytes, trace.size, count_and_fail, &scanned));
    CHECK(scanned.mark_count == 1);
    GIVES(SUCCESS, parse_data(serve_trace, count_records, ask_for_everything, &unmatched));
    CHECK(unmatched.instructions == 16 && unmatched.matched == 0);
}

static void bad_chunks_and_cuts(Handle handle) {
    static const uint8_t gfx11[24] = {0x91, 0x01};
    Client client = {0};
    uint64_t size = sizeof out;
    REFUSED(quick_scan(handle, 0, trace.bytes, 7, count_records, &client));
    GIVES(ERROR_OUT_OF_RESOURCES, quick_scan(handle, 5, trace.bytes, trace.size, count_records, &client));
    REFUSED(build_standalone(handle, 5, trace.bytes, trace.size, 8, 100, out, &size));
    REFUSED(build_standalone(handle, 0, trace.bytes, trace.size, 8, 16, out, &size));
    REFUSED(build_standalone(handle, 0, trace.bytes, trace.size, UINT64_MAX - 4, 100, out, &size));
    REFUSED(build_standalone(handle, 0, trace.bytes, trace.size, 8, trace.size + 1, out, &size));
    GIVES(SUCCESS, quick_scan(handle, 0, gfx11, sizeof gfx11, count_records, &client));
    GIVES(ERROR_NOT_IMPLEMENTED, build_standalone(handle, 0, gfx11, sizeof gfx11, 0, 20, out, &size));
    CHECK(client.mark_count == 0);
}

static Status ignore_records(RecordType type, void* records, uint64_t count, void* userdata) {
    (void)type, (void)records, (void)count, (void)userdata;
    return STATUS(SUCCESS);
}

static void damaged_input(Handle handle) {
    Client client = {.trace = code_object, .traces = 1};
    uint8_t* copy = malloc(trace.size);
    GIVES(ERROR, codeobj_load(handle, 1, 0, 0, trace.bytes, trace.size));
    GIVES(ERROR, codeobj_load(handle, 1, 0, 0, code_object.bytes, code_object.size - 1));
    GIVES(ERROR, codeobj_unload(handle, 1));
    GIVES(ERROR_INVALID_SHADER_DATA, parse_data(serve_trace, count_records, serve_isa, &client));
    for (uint64_t at = 0; at < trace.size; at++) {
        memcpy(copy, trace.bytes, trace.size);
        copy[at] ^= 0xa7;
        Status status = rocprof_trace_decoder_parse(handle, copy, trace.size, ignore_records, NULL);
        CHECK(status == STATUS(SUCCESS) || status == STATUS(ERROR_INVALID_SHADER_DATA));
        GIVES(SUCCESS, quick_scan(handle, 0, copy, trace.size, ignore_records, NULL));
    }
    free(copy);
}

static Handle doomed;

static Status change_and_destroy(RecordType type, void* records, uint64_t count, void* client) {
    if (type == RECORD(GFXIP)) {
        GIVES(SUCCESS, codeobj_unload(doomed, ID));
        GIVES(SUCCESS, destroy_handle(doomed));
    }
    return count_records(type, records, count, client);
}

void check_bad_input(void) {
    Client client = {0};
    doomed = loaded_handle();
    null_pointers(doomed);
    failing_callbacks(doomed);
    bad_chunks_and_cuts(doomed);
    damaged_input(doomed);
    GIVES(SUCCESS, parse(doomed, trace.bytes, trace.size, change_and_destroy, &client));
    check_launches(&client, 2);
    dead_handle(doomed);
    dead_handle((Handle){0});
}
