//! The table of metrics.
//!
//! A counter goes by its plain name, without `_sum` and with `TCC_EA_` for `TCC_EA0_`, and stands for its value in the
//! mean call, over all its instances. A count over `time_ns` is in billions a second. Counters of different passes are
//! of different executions, so a difference of them is kept from falling below 0.

use wavelens_gpu::Family;

use super::row::Condition::{IsPositive, IsZero};
use super::row::{Families, Metric, Topic, metric, on, percentage};

/// Every metric, by topic.
pub const METRICS: &[(Topic, &[Metric])] = &[
    (Topic::Time, TIME),
    (Topic::Arithmetic, ARITHMETIC),
    (Topic::Units, UNITS),
    (Topic::Waves, WAVES),
    (Topic::Lds, LDS),
    (Topic::Caches, CACHES),
    (Topic::Memory, MEMORY),
    (Topic::Roofline, ROOFLINE),
];

const GFX908: Families = Families::of(Family::Gfx908);
const GFX90A: Families = Families::of(Family::Gfx90a);
const GFX942: Families = Families::of(Family::Gfx942);
const GFX950: Families = Families::of(Family::Gfx950);
const GFX1151: Families = Families::of(Family::Gfx1151);
const GFX11: Families = Families::of(Family::Gfx11).and(GFX1151);
const GFX12: Families = Families::of(Family::Gfx12);
const RDNA: Families = GFX11.and(GFX12);
const BEFORE_GFX950: Families = GFX908.and(GFX90A).and(GFX942);
const KNOWN_CDNA: Families = BEFORE_GFX950.and(GFX950);

// These hold for an unknown GPU too: one that has their counters is of those families.
const UNKNOWN: Families = Families::UNKNOWN;
const ANY: Families = Families::ANY;
const CDNA: Families = KNOWN_CDNA.and(UNKNOWN);
const FROM_GFX942: Families = GFX942.and(GFX950).and(UNKNOWN);
const FROM_GFX90A: Families = FROM_GFX942.and(GFX90A);
const SOUND_FETCH_SIZE: Families = BEFORE_GFX950.and(Families::of(Family::Gfx11)).and(GFX12).and(UNKNOWN);

/// Of instructions that are neither packed nor issued in pairs, which is how the counters count.
const VECTOR_PEAK: &str = "128 * compute_units * clock_ghz";
/// For the kernel's own mix of types, or for F16 if it has none.
const MIXED_MATRIX_PEAK: &str = "compute_units * clock_ghz * first_known(sum_known(matrix_f64_flops, \
    matrix_f32_flops, matrix_f16_flops, matrix_bf16_flops, matrix_f8_flops, matrix_f6f4_flops) / \
    sum_known(matrix_f64_flops / f64_rate, matrix_f32_flops / f32_rate, matrix_f16_flops / f16_rate, \
    matrix_bf16_flops / bf16_rate, matrix_f8_flops / f8_rate, matrix_f6f4_flops / f6f4_rate), f16_rate)";

const UNCHECKED_CYCLES: &str =
    "without a time and a clock, the cycles include those counted around the kernel, so shares of them may be too low";
const DERIVED_OVER_CYCLES: &str =
    "the profiler's own percentages include the cycles counted around the kernel, so they are too low for a short one";
const PACKED: &str = "a packed instruction counts once, so a kernel on float2 or half2 does twice its vector rate";
const WITHOUT_NARROW_TYPES: &str = "the matrix total leaves out the types of 8 bits or fewer that were not counted";
const LDS_BANKS: &str = "LDS traffic assumes 32 banks, and gfx950 may have 64";
const ESTIMATED_REQUESTS: &str = "a read request of gfx12 is taken as 256 bytes, as measured on gfx1201";
const UNSIZED_REQUESTS: &str = "a read request is of 64 or 128 bytes, and the counters by size are missing";
const HALVED_FETCH_SIZE: &str = "on this GPU, FETCH_SIZE is as little as half the truth in releases before early 2026";
const LATE_WRITES: &str = "writes that are still in L2 when the kernel ends are not counted";

const TIME: &[Metric] = &[
    metric("counted_cycles", "Cycles counted", "cycles", &[on(ANY, "GRBM_GUI_ACTIVE / dies")]),
    metric(
        "cycles",
        "Cycles of a call",
        "cycles",
        &[on(ANY, "min(counted_cycles, clock_ghz * time_ns)"), on(ANY, "counted_cycles").noting(UNCHECKED_CYCLES)],
    ),
];

const ARITHMETIC: &[Metric] = &[
    metric(
        "vector_f16_flops",
        "Vector F16 operations",
        "FLOP",
        &[on(
            FROM_GFX90A,
            "64 * (SQ_INSTS_VALU_ADD_F16 + SQ_INSTS_VALU_MUL_F16 + SQ_INSTS_VALU_TRANS_F16 + 2 * \
                 SQ_INSTS_VALU_FMA_F16)",
        )
        .noting(PACKED)],
    ),
    metric(
        "vector_f32_flops",
        "Vector F32 operations",
        "FLOP",
        &[on(
            FROM_GFX90A,
            "64 * (SQ_INSTS_VALU_ADD_F32 + SQ_INSTS_VALU_MUL_F32 + SQ_INSTS_VALU_TRANS_F32 + 2 * \
                 SQ_INSTS_VALU_FMA_F32)",
        )
        .noting(PACKED)],
    ),
    metric(
        "vector_f64_flops",
        "Vector F64 operations",
        "FLOP",
        &[on(
            FROM_GFX90A,
            "64 * (SQ_INSTS_VALU_ADD_F64 + SQ_INSTS_VALU_MUL_F64 + SQ_INSTS_VALU_TRANS_F64 + 2 * \
                 SQ_INSTS_VALU_FMA_F64)",
        )],
    ),
    metric(
        "vector_flops",
        "Vector operations",
        "FLOP",
        &[
            on(FROM_GFX90A, "vector_f16_flops + vector_f32_flops + vector_f64_flops"),
            on(FROM_GFX90A, "at_least(sum_known(vector_f16_flops, vector_f32_flops, vector_f64_flops))")
                .only_if(IsPositive),
        ],
    ),
    metric(
        "matrix_f64_flops",
        "Matrix F64 operations",
        "FLOP",
        &[on(FROM_GFX90A, "512 * SQ_INSTS_VALU_MFMA_MOPS_F64"), on(FROM_GFX90A, "MfmaFlopsF64")],
    ),
    metric(
        "matrix_f32_flops",
        "Matrix F32 operations",
        "FLOP",
        &[on(FROM_GFX90A, "512 * SQ_INSTS_VALU_MFMA_MOPS_F32"), on(FROM_GFX90A, "MfmaFlopsF32")],
    ),
    metric(
        "matrix_f16_flops",
        "Matrix F16 operations",
        "FLOP",
        &[on(FROM_GFX90A, "512 * SQ_INSTS_VALU_MFMA_MOPS_F16"), on(FROM_GFX90A, "MfmaFlopsF16")],
    ),
    metric(
        "matrix_bf16_flops",
        "Matrix BF16 operations",
        "FLOP",
        &[on(FROM_GFX90A, "512 * SQ_INSTS_VALU_MFMA_MOPS_BF16"), on(FROM_GFX90A, "MfmaFlopsBF16")],
    ),
    metric("matrix_f8_flops", "Matrix F8 operations", "FLOP", &[on(FROM_GFX942, "512 * SQ_INSTS_VALU_MFMA_MOPS_F8")]),
    metric(
        "matrix_f6f4_flops",
        "Matrix F6F4 operations",
        "FLOP",
        &[on(GFX950.and(UNKNOWN), "512 * SQ_INSTS_VALU_MFMA_MOPS_F6F4")],
    ),
    metric(
        "matrix_flops",
        "Matrix operations",
        "FLOP",
        &[
            on(
                GFX950.and(UNKNOWN),
                "matrix_f64_flops + matrix_f32_flops + matrix_f16_flops + matrix_bf16_flops + matrix_f8_flops \
                 + matrix_f6f4_flops",
            ),
            on(GFX942, "matrix_f64_flops + matrix_f32_flops + matrix_f16_flops + matrix_bf16_flops + matrix_f8_flops"),
            on(GFX90A, "matrix_f64_flops + matrix_f32_flops + matrix_f16_flops + matrix_bf16_flops"),
            on(GFX90A, "MfmaFlops"),
            on(FROM_GFX90A, "first_known(SQ_INSTS_MFMA, SQ_VALU_MFMA_BUSY_CYCLES, MfmaUtil)").only_if(IsZero),
            on(
                FROM_GFX942,
                "sum_known(matrix_f8_flops, matrix_f6f4_flops, 0) + first_known(matrix_f64_flops + \
                 matrix_f32_flops + matrix_f16_flops + matrix_bf16_flops, MfmaFlops)",
            )
            .only_if(IsPositive)
            .noting(WITHOUT_NARROW_TYPES),
            on(
                FROM_GFX90A,
                "at_least(sum_known(matrix_f64_flops, matrix_f32_flops, matrix_f16_flops, matrix_bf16_flops, \
                 matrix_f8_flops, matrix_f6f4_flops))",
            )
            .only_if(IsPositive),
        ],
    ),
    metric(
        "flops",
        "Floating-point operations",
        "FLOP",
        &[
            on(FROM_GFX90A, "vector_flops + matrix_flops"),
            on(FROM_GFX90A, "at_least(sum_known(vector_flops, matrix_flops))").only_if(IsPositive),
        ],
    ),
    metric("gflop_per_s", "All floating point", "GFLOP/s", &[on(FROM_GFX90A, "flops / time_ns")]),
    metric("vector_gflop_per_s", "Vector", "GFLOP/s", &[on(FROM_GFX90A, "vector_flops / time_ns")])
        .peak(VECTOR_PEAK)
        .with_dual_issue(),
    metric("vector_f16_gflop_per_s", "Vector F16", "GFLOP/s", &[on(FROM_GFX90A, "vector_f16_flops / time_ns")])
        .peak(VECTOR_PEAK)
        .with_dual_issue(),
    metric("vector_f32_gflop_per_s", "Vector F32", "GFLOP/s", &[on(FROM_GFX90A, "vector_f32_flops / time_ns")])
        .peak(VECTOR_PEAK)
        .with_dual_issue(),
    metric("vector_f64_gflop_per_s", "Vector F64", "GFLOP/s", &[on(FROM_GFX90A, "vector_f64_flops / time_ns")])
        .peak(VECTOR_PEAK)
        .with_dual_issue(),
    metric(
        "vector_integer_gop_per_s",
        "Vector integer",
        "GOP/s",
        &[on(FROM_GFX90A, "64 * (SQ_INSTS_VALU_INT32 + SQ_INSTS_VALU_INT64) / time_ns")],
    )
    .peak(VECTOR_PEAK)
    .with_dual_issue(),
    metric("matrix_gflop_per_s", "Matrix", "GFLOP/s", &[on(FROM_GFX90A, "matrix_flops / time_ns")])
        .peak(MIXED_MATRIX_PEAK),
    metric("matrix_f64_gflop_per_s", "Matrix F64", "GFLOP/s", &[on(FROM_GFX90A, "matrix_f64_flops / time_ns")])
        .peak("f64_rate * compute_units * clock_ghz"),
    metric("matrix_f32_gflop_per_s", "Matrix F32", "GFLOP/s", &[on(FROM_GFX90A, "matrix_f32_flops / time_ns")])
        .peak("f32_rate * compute_units * clock_ghz"),
    metric("matrix_f16_gflop_per_s", "Matrix F16", "GFLOP/s", &[on(FROM_GFX90A, "matrix_f16_flops / time_ns")])
        .peak("f16_rate * compute_units * clock_ghz"),
    metric("matrix_bf16_gflop_per_s", "Matrix BF16", "GFLOP/s", &[on(FROM_GFX90A, "matrix_bf16_flops / time_ns")])
        .peak("bf16_rate * compute_units * clock_ghz"),
    metric("matrix_f8_gflop_per_s", "Matrix F8", "GFLOP/s", &[on(FROM_GFX942, "matrix_f8_flops / time_ns")])
        .peak("f8_rate * compute_units * clock_ghz"),
    metric(
        "matrix_f6f4_gflop_per_s",
        "Matrix F6F4",
        "GFLOP/s",
        &[on(GFX950.and(UNKNOWN), "matrix_f6f4_flops / time_ns")],
    )
    .peak("f6f4_rate * compute_units * clock_ghz"),
    metric(
        "matrix_i8_gop_per_s",
        "Matrix I8",
        "GOP/s",
        &[on(FROM_GFX90A, "512 * SQ_INSTS_VALU_MFMA_MOPS_I8 / time_ns")],
    )
    .peak("i8_rate * compute_units * clock_ghz"),
];

const UNITS: &[Metric] = &[
    percentage(
        "vector_busy_percent",
        "Vector unit busy",
        &[
            on(CDNA, "100 * SQ_ACTIVE_INST_VALU / (cycles * compute_units)"),
            on(ANY, "VALUBusy").noting(DERIVED_OVER_CYCLES),
        ],
    )
    .with_dual_issue(),
    percentage(
        "matrix_busy_percent",
        "Matrix unit busy",
        &[
            on(FROM_GFX90A, "100 * SQ_VALU_MFMA_BUSY_CYCLES / (4 * cycles * compute_units)"),
            on(FROM_GFX90A, "MfmaUtil").noting(DERIVED_OVER_CYCLES),
        ],
    ),
    percentage(
        "scalar_busy_percent",
        "Scalar unit busy",
        &[on(CDNA, "100 * SQ_ACTIVE_INST_SCA / (cycles * compute_units)")],
    ),
    percentage(
        "vector_memory_issue_percent",
        "Vector memory issue",
        &[on(FROM_GFX90A, "100 * (SQ_ACTIVE_INST_VMEM + SQ_ACTIVE_INST_FLAT) / (cycles * compute_units)")],
    ),
    percentage(
        "branch_busy_percent",
        "Branch unit busy",
        &[on(FROM_GFX90A, "100 * SQ_ACTIVE_INST_MISC / (cycles * compute_units)")],
    ),
    percentage("address_busy_percent", "Address unit busy", &[on(CDNA, "100 * TA_TA_BUSY / (cycles * compute_units)")]),
    percentage(
        "cu_busy_percent",
        "Compute units busy",
        &[on(CDNA, "100 * SQ_BUSY_CU_CYCLES / (cycles * compute_units)")],
    ),
    metric("instructions_per_cycle", "Instructions a cycle", "", &[on(CDNA, "SQ_INSTS / SQ_BUSY_CU_CYCLES")]).peak("5"),
    metric(
        "active_lanes",
        "Active lanes",
        "lanes",
        &[on(CDNA, "SQ_THREAD_CYCLES_VALU / SQ_ACTIVE_INST_VALU"), on(CDNA, "64 * VALUUtilization / 100")],
    )
    .peak("64"),
    metric(
        "matrix_instruction_cycles",
        "Cycles of a matrix instruction",
        "cycles",
        &[on(FROM_GFX90A, "SQ_VALU_MFMA_BUSY_CYCLES / SQ_INSTS_MFMA")],
    ),
];

const WAVES: &[Metric] = &[
    metric("waves", "Waves launched", "waves", &[on(ANY, "SQ_WAVES"), on(ANY, "Wavefronts")]),
    metric("instructions_per_wave", "Instructions of a wave", "", &[on(CDNA, "SQ_INSTS / waves")]),
    metric(
        "wave_cycles",
        "Cycles of all waves",
        "cycles",
        &[on(KNOWN_CDNA, "4 * SQ_WAVE_CYCLES"), on(GFX11, "SQ_WAVE_CYCLES")],
    ),
    metric(
        "resident_waves",
        "Resident waves",
        "waves",
        &[
            on(BEFORE_GFX950, "SQ_LEVEL_WAVES_ACCUM / cycles"),
            on(KNOWN_CDNA.and(GFX11), "wave_cycles / cycles"),
            on(ANY, "compute_units * first_known(MeanOccupancyPerCU, 32 * OccupancyPercent / 100)")
                .noting(DERIVED_OVER_CYCLES),
        ],
    )
    .peak("wave_slots * compute_units"),
    percentage(
        "occupancy_percent",
        "Occupancy",
        &[
            on(ANY, "100 * resident_waves / (wave_slots * compute_units)"),
            on(ANY, "first_known(OccupancyPercent, 100 * MeanOccupancyPerCU / wave_slots)").noting(DERIVED_OVER_CYCLES),
        ],
    ),
    metric("result_wait_cycles", "Wave cycles waiting for a result", "cycles", &[on(KNOWN_CDNA, "4 * SQ_WAIT_ANY")]),
    metric("issue_wait_cycles", "Wave cycles waiting to issue", "cycles", &[on(KNOWN_CDNA, "4 * SQ_WAIT_INST_ANY")]),
    metric("executing_cycles", "Wave cycles executing", "cycles", &[on(KNOWN_CDNA, "4 * SQ_ACTIVE_INST_ANY")]),
    percentage(
        "result_wait_percent",
        "Waiting for a result",
        &[
            on(CDNA, "100 * SQ_WAIT_ANY / (SQ_WAIT_ANY + SQ_WAIT_INST_ANY + SQ_ACTIVE_INST_ANY)"),
            on(RDNA, "100 * SQ_WAIT_ANY / SQ_WAVE_CYCLES"),
            on(ANY, "first_known(WAVE_DEP_WAIT, WaveDepWait)"),
        ],
    ),
    percentage(
        "issue_wait_percent",
        "Waiting to issue",
        &[
            on(CDNA, "100 * SQ_WAIT_INST_ANY / (SQ_WAIT_ANY + SQ_WAIT_INST_ANY + SQ_ACTIVE_INST_ANY)"),
            on(RDNA, "100 * SQ_WAIT_INST_ANY / SQ_WAVE_CYCLES"),
            on(ANY, "first_known(WAVE_ISSUE_WAIT, WaveIssueWait)"),
        ],
    ),
    percentage(
        "executing_percent",
        "Executing",
        &[
            on(CDNA, "100 * SQ_ACTIVE_INST_ANY / (SQ_WAIT_ANY + SQ_WAIT_INST_ANY + SQ_ACTIVE_INST_ANY)"),
            on(CDNA, "WaveExec"),
        ],
    ),
    metric(
        "launch_held_by_slots_percent",
        "Launch held up by wave slots",
        "%",
        &[on(CDNA, "100 * SPI_RA_WAVE_SIMD_FULL_CSN / (cycles * compute_units)")],
    ),
    metric(
        "launch_held_by_vgprs_percent",
        "Launch held up by VGPRs",
        "%",
        &[on(CDNA, "100 * SPI_RA_VGPR_SIMD_FULL_CSN / (cycles * compute_units)")],
    ),
    metric(
        "launch_held_by_lds_percent",
        "Launch held up by LDS",
        "%",
        &[on(CDNA, "400 * SPI_RA_LDS_CU_FULL_CSN / (cycles * compute_units)")],
    ),
];

const LDS: &[Metric] = &[
    metric(
        "lds_bytes",
        "LDS traffic",
        "bytes",
        &[
            on(BEFORE_GFX950.and(UNKNOWN), "128 * max(0, SQ_LDS_IDX_ACTIVE - SQ_LDS_BANK_CONFLICT)"),
            on(GFX950, "128 * max(0, SQ_LDS_IDX_ACTIVE - SQ_LDS_BANK_CONFLICT)").noting(LDS_BANKS),
        ],
    ),
    metric("lds_gb_per_s", "LDS", "GB/s", &[on(CDNA, "lds_bytes / time_ns")]).peak("128 * compute_units * clock_ghz"),
    percentage(
        "lds_busy_percent",
        "LDS busy",
        &[
            on(CDNA, "100 * SQ_LDS_IDX_ACTIVE / (cycles * compute_units)"),
            on(CDNA, "LdsUtil").noting(DERIVED_OVER_CYCLES),
        ],
    ),
    metric(
        "lds_conflict_ratio",
        "Conflict cycles for each useful one",
        "",
        &[
            on(CDNA, "SQ_LDS_BANK_CONFLICT / max(0, SQ_LDS_IDX_ACTIVE - SQ_LDS_BANK_CONFLICT)"),
            on(CDNA, "LdsBankConflict"),
            on(RDNA.and(UNKNOWN), "SQC_LDS_BANK_CONFLICT / max(0, SQC_LDS_IDX_ACTIVE - SQC_LDS_BANK_CONFLICT)"),
            on(RDNA, "LDSBankConflict / max(0, 100 - LDSBankConflict)"),
        ],
    )
    .peak("32"),
    percentage(
        "lds_conflict_percent",
        "Conflicts, of the LDS's busy cycles",
        &[
            on(CDNA, "100 * SQ_LDS_BANK_CONFLICT / SQ_LDS_IDX_ACTIVE"),
            on(RDNA.and(UNKNOWN), "100 * SQC_LDS_BANK_CONFLICT / SQC_LDS_IDX_ACTIVE"),
            on(RDNA, "LDSBankConflict"),
            on(CDNA, "100 * LdsBankConflict / (1 + LdsBankConflict)"),
        ],
    ),
    percentage(
        "lds_conflict_time_percent",
        "Conflicts, of all cycles",
        &[
            on(CDNA, "100 * SQ_LDS_BANK_CONFLICT / (cycles * compute_units)"),
            on(KNOWN_CDNA, "LDSBankConflict").noting(DERIVED_OVER_CYCLES),
        ],
    ),
    metric(
        "lds_conflicts_per_instruction",
        "Conflict cycles of an LDS instruction",
        "cycles",
        &[on(CDNA, "SQ_LDS_BANK_CONFLICT / SQ_INSTS_LDS")],
    ),
    metric(
        "lds_latency_cycles",
        "LDS latency",
        "cycles",
        &[
            on(CDNA, "SQ_INST_LEVEL_LDS_ACCUM / first_known(SQ_INSTS_LDS_BESIDE_ACCUM, SQ_INSTS_LDS)"),
            on(ANY, "LdsLatency"),
        ],
    ),
];

const CACHES: &[Metric] = &[
    percentage(
        "coalescing_percent",
        "Coalescing (25% is none, or 16 bytes a lane)",
        &[on(CDNA, "1600 * TA_TOTAL_WAVEFRONTS / TCP_TOTAL_ACCESSES")],
    ),
    percentage(
        "l1_hit_percent",
        "L1 hits",
        &[on(
            CDNA,
            "100 * max(0, TCP_TOTAL_CACHE_ACCESSES - TCP_TCC_READ_REQ - (TCP_TCC_WRITE_REQ + \
                 TCP_TCC_ATOMIC_WITH_RET_REQ + TCP_TCC_ATOMIC_WITHOUT_RET_REQ)) / TCP_TOTAL_CACHE_ACCESSES",
        )],
    ),
    metric("l1_bytes", "L1 traffic, in whole lines", "bytes", &[on(CDNA, "l1_line_bytes * TCP_TOTAL_CACHE_ACCESSES")]),
    metric("l1_gb_per_s", "L1, in whole lines", "GB/s", &[on(CDNA, "l1_bytes / time_ns")])
        .peak("l1_line_bytes * compute_units * clock_ghz"),
    metric(
        "l1_to_l2_bytes",
        "Traffic between L1 and L2",
        "bytes",
        &[on(
            CDNA,
            "l1_line_bytes * TCP_TCC_READ_REQ + 64 * (TCP_TCC_WRITE_REQ + TCP_TCC_ATOMIC_WITH_RET_REQ + \
                 TCP_TCC_ATOMIC_WITHOUT_RET_REQ)",
        )],
    ),
    metric("l1_to_l2_gb_per_s", "Between L1 and L2", "GB/s", &[on(CDNA, "l1_to_l2_bytes / time_ns")]),
    percentage(
        "l2_hit_percent",
        "L2 hits",
        &[
            on(CDNA, "100 * TCC_HIT / (TCC_HIT + TCC_MISS)"),
            on(RDNA.and(UNKNOWN), "100 * GL2C_HIT / (GL2C_HIT + GL2C_MISS)"),
            on(ANY, "L2CacheHit"),
        ],
    ),
    metric("l2_gb_per_s", "L2", "GB/s", &[on(CDNA, "l2_line_bytes * TCC_REQ / time_ns")])
        .peak("l2_line_bytes * l2_channels * clock_ghz"),
    percentage(
        "scalar_cache_hit_percent",
        "Scalar cache hits",
        &[on(CDNA, "100 * SQC_DCACHE_HITS / (SQC_DCACHE_HITS + SQC_DCACHE_MISSES)")],
    ),
    metric("scalar_cache_gb_per_s", "Scalar cache", "GB/s", &[on(CDNA, "64 * SQC_DCACHE_REQ / time_ns")])
        .peak("64 * scalar_caches * clock_ghz"),
    percentage(
        "instruction_cache_hit_percent",
        "Instruction cache hits",
        &[on(CDNA, "100 * SQC_ICACHE_HITS / (SQC_ICACHE_HITS + SQC_ICACHE_MISSES)")],
    ),
    metric("instruction_cache_gb_per_s", "Instruction cache", "GB/s", &[on(CDNA, "64 * SQC_ICACHE_REQ / time_ns")])
        .peak("64 * scalar_caches * clock_ghz"),
    metric(
        "vector_memory_latency_cycles",
        "Vector memory latency",
        "cycles",
        &[
            on(FROM_GFX90A, "SQ_INST_LEVEL_VMEM_ACCUM / first_known(SQ_INSTS_VMEM_BESIDE_ACCUM, SQ_INSTS_VMEM)"),
            on(FROM_GFX90A, "VmemLatency"),
        ],
    ),
    metric(
        "scalar_memory_latency_cycles",
        "Scalar memory latency",
        "cycles",
        &[
            on(FROM_GFX90A, "SQ_INST_LEVEL_SMEM_ACCUM / first_known(SQ_INSTS_SMEM_BESIDE_ACCUM, SQ_INSTS_SMEM)"),
            on(FROM_GFX90A, "SmemLatency"),
        ],
    ),
    metric(
        "fetch_latency_cycles",
        "Instruction fetch latency",
        "cycles",
        &[
            on(CDNA, "SQ_IFETCH_LEVEL_ACCUM / first_known(SQ_IFETCH_BESIDE_ACCUM, SQ_IFETCH)"),
            on(CDNA, "InstrFetchLatency"),
        ],
    ),
];

const MEMORY: &[Metric] = &[
    metric(
        "memory_read_bytes",
        "Bytes read",
        "bytes",
        &[
            on(GFX908.and(GFX90A), "32 * TCC_EA_RDREQ_32B + 64 * max(0, TCC_EA_RDREQ - TCC_EA_RDREQ_32B)"),
            on(
                GFX942,
                "32 * TCC_EA_RDREQ_32B + 128 * TCC_BUBBLE + 64 * max(0, TCC_EA_RDREQ - TCC_EA_RDREQ_32B - \
                 TCC_BUBBLE)",
            ),
            on(GFX950, "32 * TCC_EA_RDREQ_32B + 64 * TCC_EA_RDREQ_64B + 128 * TCC_EA_RDREQ_128B"),
            on(
                GFX11,
                "32 * GL2C_EA_RDREQ_32B + 64 * GL2C_EA_RDREQ_64B + 96 * GL2C_EA_RDREQ_96B + 128 * \
                 GL2C_EA_RDREQ_128B",
            ),
            on(GFX12, "256 * GL2C_EA_RDREQ").noting(ESTIMATED_REQUESTS),
            on(SOUND_FETCH_SIZE, "1024 * first_known(FETCH_SIZE, FetchSize)"),
            on(GFX942.and(GFX950), "between(64, 128) * TCC_EA_RDREQ").only_if(IsPositive).noting(UNSIZED_REQUESTS),
            on(GFX950.and(GFX1151), "between(1, 2) * 1024 * first_known(FETCH_SIZE, FetchSize)")
                .noting(HALVED_FETCH_SIZE),
        ],
    ),
    metric(
        "memory_write_bytes",
        "Bytes written",
        "bytes",
        &[
            on(CDNA, "64 * TCC_EA_WRREQ_64B + 32 * max(0, TCC_EA_WRREQ - TCC_EA_WRREQ_64B)").noting(LATE_WRITES),
            on(GFX11.and(UNKNOWN), "64 * GL2C_EA_WRREQ_64B + 32 * max(0, GL2C_MC_WRREQ - GL2C_EA_WRREQ_64B)")
                .noting(LATE_WRITES),
            on(ANY, "1024 * first_known(WRITE_SIZE, WriteSize)").noting(LATE_WRITES),
        ],
    ),
    metric(
        "memory_bytes",
        "Bytes read and written",
        "bytes",
        &[
            on(ANY, "memory_read_bytes + memory_write_bytes"),
            on(ANY, "at_least(sum_known(memory_read_bytes, memory_write_bytes))").only_if(IsPositive),
        ],
    ),
    metric("memory_gb_per_s", "Memory", "GB/s", &[on(ANY, "memory_bytes / time_ns")]).peak("memory_peak"),
    metric("memory_read_gb_per_s", "Memory reads", "GB/s", &[on(ANY, "memory_read_bytes / time_ns")])
        .peak("memory_peak"),
    metric("memory_write_gb_per_s", "Memory writes", "GB/s", &[on(ANY, "memory_write_bytes / time_ns")])
        .peak("memory_peak"),
    metric("memory_read_latency_cycles", "Read latency", "cycles", &[on(CDNA, "TCC_EA_RDREQ_LEVEL / TCC_EA_RDREQ")]),
    metric("memory_write_latency_cycles", "Write latency", "cycles", &[on(CDNA, "TCC_EA_WRREQ_LEVEL / TCC_EA_WRREQ")]),
    percentage("local_read_percent", "Reads of local memory", &[on(CDNA, "100 * TCC_EA_RDREQ_DRAM / TCC_EA_RDREQ")]),
];

const ROOFLINE: &[Metric] = &[
    metric("memory_intensity", "Intensity at memory", "FLOP/byte", &[on(FROM_GFX90A, "flops / memory_bytes")]),
    metric("l2_intensity", "Intensity at L2", "FLOP/byte", &[on(FROM_GFX90A, "flops / l1_to_l2_bytes")]),
    metric("l1_intensity", "Intensity at L1", "FLOP/byte", &[on(FROM_GFX90A, "flops / l1_bytes")]),
    metric("lds_intensity", "Intensity at the LDS", "FLOP/byte", &[on(FROM_GFX90A, "flops / lds_bytes")]),
];
