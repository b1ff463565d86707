/* What a profiler writes into a thread trace for the decoder's sake. Part of wavelens; names and layouts are those of
 * rocprof-trace-decoder 0.2. The 32-bit words go to the USERDATA2 register unless a comment names another. */
#ifndef WAVELENS_TRACE_DECODER_INSTRUMENT_H
#define WAVELENS_TRACE_DECODER_INSTRUMENT_H

#include <stdint.h>

/* The hardware of gfx9 writes no header, so the profiler puts this one before the tokens. */
typedef union rocprof_trace_decoder_gfx9_header_t {
    __extension__ struct {
        uint64_t legacy_version : 13; /* 0 or 0x11 */
        uint64_t gfx9_version2 : 3;   /* 4 up to MI200, 5 for MI300, 6 for MI350 */
        uint64_t DSIMDM : 4;          /* a bit for each traced SIMD */
        uint64_t DCU : 5;             /* the traced compute unit */
        uint64_t DSA : 1;             /* 0 */
        uint64_t SEID : 6;            /* the shader engine */
        uint64_t double_buffer : 1;
        uint64_t reserved2 : 31;
    };
    uint64_t raw;
} rocprof_trace_decoder_gfx9_header_t;

/* The characters 0, 'R', 'O', 'C'. No word counts until this one has come. */
typedef union rocprof_trace_decoder_instrument_enable_t {
    __extension__ struct {
        unsigned int char1 : 8;
        unsigned int char2 : 8;
        unsigned int char3 : 8;
        unsigned int char4 : 8;
    };
    unsigned int u32All;
} rocprof_trace_decoder_instrument_enable_t;

/* The first word of a packet. */
typedef union rocprof_trace_decoder_packet_header_t {
    __extension__ struct {
        unsigned int opcode : 8;  /* a packet_opcode_t */
        unsigned int type : 4;    /* a codeobj_marker_type_t or an agent_info_type_t */
        unsigned int data20 : 20; /* the value of an AGENT_INFO; otherwise 0 */
    };
    unsigned int u32All;
} rocprof_trace_decoder_packet_header_t;

typedef enum rocprof_trace_decoder_packet_opcode_t {
    ROCPROF_TRACE_DECODER_PACKET_OPCODE_CODEOBJ = 4,  /* one word follows */
    ROCPROF_TRACE_DECODER_PACKET_OPCODE_RT_TIMESTAMP, /* gfx9, to USERDATA3; then low, high, and low again */
    ROCPROF_TRACE_DECODER_PACKET_OPCODE_AGENT_INFO    /* nothing follows */
} rocprof_trace_decoder_packet_opcode_t;

typedef enum rocprof_trace_decoder_agent_info_type_t {
    ROCPROF_TRACE_DECODER_AGENT_INFO_TYPE_RT_FREQUENCY_KHZ = 0,
    ROCPROF_TRACE_DECODER_AGENT_INFO_TYPE_COUNTER_INTERVAL, /* in cycles */
    ROCPROF_TRACE_DECODER_AGENT_INFO_TYPE_LAST
} rocprof_trace_decoder_agent_info_type_t;

/* What the word after a CODEOBJ header is. The TAIL comes last, and acts on the others. */
typedef enum rocprof_trace_decoder_codeobj_marker_type_t {
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_TAIL = 0,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_SIZE_LO,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_ADDR_LO,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_ADDR_HI,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_SIZE_HI,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_ID_LO,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_ID_HI,
    ROCPROF_TRACE_DECODER_CODEOBJ_MARKER_TYPE_LAST
} rocprof_trace_decoder_codeobj_marker_type_t;

typedef union rocprof_trace_decoder_codeobj_marker_tail_t {
    __extension__ struct {
        uint32_t isUnload : 1;
        uint32_t bFromStart : 1; /* it was loaded before the trace began */
        uint32_t legacy_id : 30; /* the id; 0 to use ID_LO and ID_HI */
    };
    uint32_t raw;
} rocprof_trace_decoder_codeobj_marker_tail_t;

#endif
