/* A client's three callbacks. */
#include "client.h"

uint64_t serve_trace(uint8_t** buffer, uint64_t* size, void* userdata) {
    Client* client = userdata;
    client->served_early |= client->waves != 4 * client->served;
    if (client->served == client->traces) return 0;
    client->served++;
    *buffer = client->trace.bytes;
    return *size = client->trace.size;
}

Status serve_isa(char* text, uint64_t* memory_size, uint64_t* size, Pc pc, void* userdata) {
    static const char* const lines[] = {
        "s_load_dword s0, s[0:1], 0x0", NULL, "s_waitcnt lgkmcnt(0)",
        "v_mov_b32_e32 v0, 0 ; with enough after it that the first buffer, of 64 bytes, is too small", "s_endpgm"};
    uint64_t word = (pc.address - ENTRY) / 4, room = *size;
    (void)userdata;
    if (pc.code_object_id != ID || word > 4 || !lines[word]) return STATUS(ERROR_INVALID_ARGUMENT);
    *size = strlen(lines[word]);
    if (*size > room) return STATUS(ERROR_OUT_OF_RESOURCES);
    memcpy(text, lines[word], *size);
    *memory_size = word == 0 ? 8 : 4;
    return STATUS(SUCCESS);
}

static void count_wave(const rocprofiler_thread_trace_decoder_wave_t* wave, Client* client) {
    int64_t states = 0;
    CHECK(client->gfxip == 9 && wave->size == sizeof *wave && wave->wave_id == client->waves++ % 2);
    for (uint64_t n = 0; n < wave->timeline_size; n++) states += wave->timeline_array[n].duration;
    CHECK(states == wave->end_time - wave->begin_time);
    CHECK(wave->instructions_array[0].category == ROCPROFILER_THREAD_TRACE_DECODER_INST_SMEM);
    for (uint64_t n = 0; n < wave->instructions_size; n++) {
        const rocprofiler_thread_trace_decoder_inst_t* instruction = &wave->instructions_array[n];
        client->instructions++;
        client->matched += instruction->pc.code_object_id == ID;
        client->latency += instruction->duration;
        client->stall += instruction->stall;
    }
}

static void mark(Client* client, uint64_t offset) {
    if (client->mark_count < MOST_MARKS) client->marks[client->mark_count++] = offset;
}

Status count_records(RecordType type, void* records, uint64_t count, void* userdata) {
    Client* client = userdata;
    if (type == RECORD(GFXIP)) {
        CHECK(count == 0 && client->gfxip == 0);
        client->gfxip = (int64_t)(uintptr_t)records;
    } else if (type == RECORD(WAVE)) {
        CHECK(count == 1);
        count_wave(records, client);
    } else if (type == RECORD(OCCUPANCY)) {
        const rocprofiler_thread_trace_decoder_occupancy_t* all = records;
        for (uint64_t n = 0; n < count; n++) CHECK(all[n].start == (n + 1) % 2 && all[n].pc.address == ENTRY);
        client->occupancy += count;
    } else if (type == RECORD(SHADERDATA)) {
        const rocprofiler_thread_trace_decoder_shaderdata_t* all = records;
        for (uint64_t n = 0; n < count; n++) CHECK(all[n].value == 42u + all[n].wave_id);
        client->shaderdata += count;
    } else if (type == RECORD(DISPATCH)) {
        const rocprofiler_thread_trace_decoder_dispatch_t* dispatch = records;
        CHECK(count == 1 && dispatch->size == sizeof *dispatch && dispatch->thread_dim_x == 128);
        CHECK(dispatch->vgprs == 32 && dispatch->entry_point.code_object_id == ID);
        client->dispatches++;
        mark(client, dispatch->byte_offset);
    } else if (type == RECORD(EVENT)) {
        const rocprofiler_thread_trace_decoder_event_t* event = records;
        CHECK(count == 1 && event->size == sizeof *event);
        if (event->type == ROCPROF_TRACE_DECODER_EVENT_CS_PARTIAL_FLUSH) mark(client, event->byte_offset);
        else CHECK(event->type == ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_LOAD && event->payload.code_object_id == ID);
    } else {
        CHECK(type == RECORD(INFO));
        client->infos += count;
    }
    return STATUS(SUCCESS);
}

void check_launches(const Client* client, int launches) {
    CHECK(client->dispatches == launches && client->waves == 2 * launches && client->infos == 0);
    CHECK(client->instructions == 8 * launches && client->matched == client->instructions);
    CHECK(client->latency == 248 * launches && client->stall == 224 * launches);
    CHECK(client->occupancy == 4 * launches && client->shaderdata == 2 * launches && !client->served_early);
}

Handle loaded_handle(void) {
    Handle handle;
    GIVES(SUCCESS, create_handle(&handle));
    GIVES(SUCCESS, codeobj_load(handle, ID, LOAD_ADDRESS, LOAD_SIZE, code_object.bytes, code_object.size));
    return handle;
}
