/* The records of a decoded thread trace. Part of wavelens; names and layouts are those of rocprof-trace-decoder 0.2.
 * Times are in shader clock cycles, from the start of their own trace. */
#ifndef WAVELENS_TRACE_DECODER_TYPES_H
#define WAVELENS_TRACE_DECODER_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* On gfx9 a `cu` field is the compute unit. From gfx10 it joins the shader array and the WGP. */
#define ROCPROFILER_TRACE_DECODER_CU_SA_SHIFT 0x7
#define ROCPROFILER_TRACE_DECODER_CU_SA_MASK 0x80
#define ROCPROFILER_TRACE_DECODER_CU_WGP_SHIFT 0x0
#define ROCPROFILER_TRACE_DECODER_CU_WGP_MASK 0x7F

/* What the trace callback is given. A count is 1 unless the comment says "array". */
typedef enum rocprofiler_thread_trace_decoder_record_type_t {
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_GFXIP = 0,       /* the pointer itself is 9 to 12; count 0 */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY,       /* array of occupancy_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_PERFEVENT,       /* array of perfevent_t, a trace's last */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE,            /* wave_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO,            /* info_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_EVENT,           /* event_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_SHADERDATA,      /* array of shaderdata_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REALTIME,        /* array of realtime_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_RT_FREQUENCY,    /* uint64_t, in Hz */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INST_OTHER_SIMD, /* array of inst_other_simd_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DISPATCH,        /* dispatch_t */
    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_LAST
} rocprofiler_thread_trace_decoder_record_type_t;

/* A warning. */
typedef enum rocprofiler_thread_trace_decoder_info_t {
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_NONE = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST,         /* the hardware dropped tokens */
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_STITCH_INCOMPLETE, /* some instructions have no pc */
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_WAVE_INCOMPLETE,   /* a wave outlasted the trace */
    ROCPROFILER_THREAD_TRACE_DECODER_INFO_LAST
} rocprofiler_thread_trace_decoder_info_t;

/* A place in the code. Two zeros stand for an unknown place. */
typedef struct rocprofiler_thread_trace_decoder_pc_t {
    uint64_t address; /* in the code object's ELF file; with id 0, in GPU memory */
    uint64_t code_object_id;
} rocprofiler_thread_trace_decoder_pc_t;

/* Four hardware counters of one compute unit, over one interval. */
typedef struct rocprofiler_thread_trace_decoder_perfevent_t {
    int64_t time;
    uint16_t events0;
    uint16_t events1;
    uint16_t events2;
    uint16_t events3;
    uint8_t CU;
    uint8_t bank; /* 0 for counters 0 to 3, 1 for 4 to 7 */
} rocprofiler_thread_trace_decoder_perfevent_t;

/* The start or the end of a wave, on any compute unit. */
typedef struct rocprofiler_thread_trace_decoder_occupancy_t {
    rocprofiler_thread_trace_decoder_pc_t pc; /* of its kernel */
    uint64_t time;
    uint8_t reserved;
    uint8_t cu;
    uint8_t simd;
    uint8_t wave_id;                          /* the slot */
    uint32_t start : 1;                       /* 0 for an end */
    uint32_t me_id : 3;
    uint32_t pipe_id : 4;
    uint32_t is_ext : 1;                      /* set if workgroup_id is known */
    uint32_t workgroup_id : 7;
    uint32_t cluster_id : 5;                  /* 0 for none, and for every end */
    uint32_t _rsvd : 11;
} rocprofiler_thread_trace_decoder_occupancy_t;

typedef enum rocprofiler_thread_trace_decoder_wstate_type_t {
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EMPTY = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_IDLE,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EXEC,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_WAIT,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_STALL,
    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_LAST
} rocprofiler_thread_trace_decoder_wstate_type_t;

/* A stretch of a wave's life. Each begins where the one before it ends. */
typedef struct rocprofiler_thread_trace_decoder_wave_state_t {
    int32_t type; /* a wstate_type_t */
    int32_t duration;
} rocprofiler_thread_trace_decoder_wave_state_t;

typedef enum rocprofiler_thread_trace_decoder_inst_category_t {
    ROCPROFILER_THREAD_TRACE_DECODER_INST_NONE = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_SMEM,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_SALU,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_VMEM,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_FLAT,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_LDS,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_VALU,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_JUMP,  /* a branch that was taken */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_NEXT,  /* one that was not */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_IMMED, /* reaches no pipe, as a wait does */
    ROCPROFILER_THREAD_TRACE_DECODER_INST_CONTEXT,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_MESSAGE,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_BVH,
    ROCPROFILER_THREAD_TRACE_DECODER_INST_LAST
} rocprofiler_thread_trace_decoder_inst_category_t;

/* One executed instruction. It first tried to issue at `time`, and did at `time + stall`. */
typedef struct rocprofiler_thread_trace_decoder_inst_t {
    uint32_t category : 8; /* an inst_category_t */
    uint32_t stall : 24;
    int32_t duration;      /* from `time` to the end of issue (gfx9) or of execution */
    int64_t time;
    rocprofiler_thread_trace_decoder_pc_t pc;
} rocprofiler_thread_trace_decoder_inst_t;

/* A wave of the traced compute unit. */
typedef struct rocprofiler_thread_trace_decoder_wave_t {
    uint8_t cu;
    uint8_t simd;
    uint8_t wave_id;        /* the slot */
    uint8_t contexts;       /* saves and restores of its context */
    uint8_t dispatcher;     /* 16 times the micro engine, plus the pipe */
    uint8_t workgroup_id;
    uint8_t cluster_id;
    uint8_t reserved;
    uint64_t size;          /* of this struct */
    int64_t begin_time;
    int64_t end_time;
    uint64_t timeline_size; /* in elements */
    uint64_t instructions_size;
    rocprofiler_thread_trace_decoder_wave_state_t* timeline_array;
    rocprofiler_thread_trace_decoder_inst_t* instructions_array;
} rocprofiler_thread_trace_decoder_wave_t;

/* The two clocks, read together. Seconds are `realtime_clock` divided by the RT_FREQUENCY record. */
typedef struct rocprofiler_thread_trace_decoder_realtime_t {
    int64_t shader_clock;
    uint64_t realtime_clock;
    uint64_t reserved;
} rocprofiler_thread_trace_decoder_realtime_t;

/* These are numbers of bits, not masks. */
typedef enum rocprofiler_thread_trace_decoder_shaderdata_flags_t {
    ROCPROFILER_THREAD_TRACE_DECODER_SHADERDATA_FLAGS_IMM = 0, /* from s_ttracedata_imm */
    ROCPROFILER_THREAD_TRACE_DECODER_SHADERDATA_FLAGS_PRIV     /* from the trap handler */
} rocprofiler_thread_trace_decoder_shaderdata_flags_t;

/* A value that a wave wrote with s_ttracedata. */
typedef struct rocprofiler_thread_trace_decoder_shaderdata_t {
    int64_t time;
    uint64_t value;
    uint8_t cu;
    uint8_t simd;
    uint8_t wave_id;
    uint8_t flags;
    uint32_t reserved;
} rocprofiler_thread_trace_decoder_shaderdata_t;

/* From gfx11: a memory instruction of the SIMD that shares a pipe with the traced one. */
typedef struct rocprofiler_thread_trace_decoder_inst_other_simd_t {
    uint64_t size;   /* of this struct */
    int64_t time;    /* of its issue */
    uint16_t cycles; /* without any stall */
    uint8_t wgp;
    uint8_t category;
} rocprofiler_thread_trace_decoder_inst_other_simd_t;

typedef enum rocprofiler_thread_trace_decoder_event_type_t {
    ROCPROF_TRACE_DECODER_EVENT_NONE = 0,
    ROCPROF_TRACE_DECODER_EVENT_CS_PARTIAL_FLUSH,
    ROCPROF_TRACE_DECODER_EVENT_BOTTOM_OF_PIPE_TS,
    ROCPROF_TRACE_DECODER_EVENT_SAVE_CONTEXT,
    ROCPROF_TRACE_DECODER_EVENT_DISPATCH_END,
    ROCPROF_TRACE_DECODER_EVENT_CACHE_FLUSH,
    ROCPROF_TRACE_DECODER_EVENT_PACKET_LOSS,
    ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_LOAD,
    ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_UNLOAD,
    ROCPROF_TRACE_DECODER_EVENT_TT_STALL_BEGIN,
    ROCPROF_TRACE_DECODER_EVENT_TT_STALL_END,
    ROCPROF_TRACE_DECODER_EVENT_TT_FLUSH,
    ROCPROF_TRACE_DECODER_EVENT_DIDT_STALL_BEGIN,
    ROCPROF_TRACE_DECODER_EVENT_DIDT_STALL_END,
    ROCPROF_TRACE_DECODER_EVENT_CLUSTER_BARRIER,
    ROCPROF_TRACE_DECODER_EVENT_RESERVED,
    ROCPROF_TRACE_DECODER_EVENT_GC_RINSE,
    ROCPROF_TRACE_DECODER_EVENT_SPM_SAMPLE,
    ROCPROF_TRACE_DECODER_EVENT_LAST
} rocprofiler_thread_trace_decoder_event_type_t;

typedef enum rocprofiler_thread_trace_decoder_event_flags_t {
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_NONE = 0,
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_PER_PIPE = 1, /* me_id and pipe_id are meaningful */
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_BOP = 2,      /* signalled once earlier work had drained */
    ROCPROF_TRACE_DECODER_EVENT_FLAGS_LAST = 2
} rocprofiler_thread_trace_decoder_event_flags_t;

typedef union rocprofiler_thread_trace_decoder_event_payload_t {
    uint64_t raw;
    uint64_t code_object_id; /* of a load or an unload */
    struct {
        int32_t cluster_id;
        int32_t barrier_id;
    } cluster_barrier;
} rocprofiler_thread_trace_decoder_event_payload_t;

/* Something that happened to the engine or to one of its queues. */
typedef struct rocprofiler_thread_trace_decoder_event_t {
    uint64_t size;        /* of this struct */
    int64_t time;         /* 0 in a quick scan */
    rocprofiler_thread_trace_decoder_event_type_t type;
    uint8_t me_id;
    uint8_t pipe_id;
    uint16_t flags;
    rocprofiler_thread_trace_decoder_event_payload_t payload;
    uint64_t byte_offset; /* in the chunk of a quick scan; otherwise 0 */
} rocprofiler_thread_trace_decoder_event_t;

typedef enum rocprofiler_thread_trace_decoder_dispatch_flags_t {
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_NONE = 0,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_SCALAR_CACHE_INVALIDATE = 0x1,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_VECTOR_CACHE_INVALIDATE = 0x2,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_IS_CTX_RESTORE = 0x4,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_SCRATCH_ENABLED = 0x8,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_REALTIME_TS = 0x10,
    ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_LAST = 0x10
} rocprofiler_thread_trace_decoder_dispatch_flags_t;

/* A kernel launch, with the resources that its registers ask for. */
typedef struct rocprofiler_thread_trace_decoder_dispatch_t {
    uint64_t size;              /* of this struct */
    int64_t time;               /* 0 in a quick scan */
    uint8_t me_id;
    uint8_t pipe_id;
    uint16_t user_sgprs;
    int32_t flags;
    uint32_t vgprs;             /* with the accumulation registers */
    uint32_t sgprs;
    uint32_t lds_size;          /* in bytes */
    uint32_t thread_dim_x;
    uint32_t thread_dim_y;
    uint32_t thread_dim_z;
    uint64_t dispatch_pkt_addr; /* always 0 */
    uint64_t byte_offset;       /* in the chunk of a quick scan; otherwise 0 */
    rocprofiler_thread_trace_decoder_pc_t entry_point;
} rocprofiler_thread_trace_decoder_dispatch_t;

#endif
