//! Generated captures with counters.

use std::fmt::Write;

use crate::harness::Folder;
use crate::samples::ORIGIN;

pub const AGENTS_HEADER: &str = "Node_Id,Logical_Node_Id,Agent_Type,Name,Product_Name,Device_Id,Cu_Count,Num_Xcc,\
    Num_Shader_Banks,Max_Waves_Per_Cu,Max_Engine_Clk_Ccompute,Max_Engine_Clk_Fcompute\n\
    0,0,CPU,host,,0,0,1,0,0,3700,0\n";

pub const MI100: &str = "gfx908,,29580,120,1,8,40,3700,1502";
pub const MI210: &str = "gfx90a,,29711,104,1,8,32,3700,1700";
pub const MI300X: &str = "gfx942,,29857,304,8,32,32,3700,2100";
pub const MI350X: &str = "gfx950,AMD Radeon Graphics,30112,256,8,32,32,3700,2200";
pub const GFX1100: &str = "gfx1100,,29772,96,1,6,32,3700,2500";
pub const GFX1151: &str = "gfx1151,,1,40,1,2,32,3700,2900";
pub const GFX1201: &str = "gfx1201,,30032,64,1,4,32,3700,2400";

pub fn agents(gpu: &str) -> String {
    format!("{AGENTS_HEADER}1,1,GPU,{gpu}\n")
}

/// One call of a kernel.
#[derive(Clone)]
pub struct Call {
    kernel: String,
    time_ns: u64,
    counters: Vec<(String, f64)>,
}

/// `counters` is written as `SQ_WAVES=4 TCC_HIT_sum=1e3`.
pub fn call(kernel: &str, time_ns: u64, counters: &str) -> Call {
    Call { kernel: kernel.into(), time_ns, counters: Vec::new() }.with(counters)
}

impl Call {
    /// Adds or replaces some counters.
    pub fn with(mut self, counters: &str) -> Self {
        for (name, value) in counters.split_whitespace().map(|counter| counter.split_once('=').unwrap()) {
            self.counters.retain(|(known, _)| known != name);
            self.counters.push((name.into(), value.parse().unwrap()));
        }
        self
    }

    /// Drops the counters whose names contain `part`.
    pub fn without(mut self, part: &str) -> Self {
        self.counters.retain(|(name, _)| !name.contains(part));
        self
    }
}

/// A counter collection of rocprofv3.
pub fn table(calls: &[Call]) -> String {
    let mut text =
        "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n".to_owned();
    let mut start = ORIGIN;
    for (id, call) in (1..).zip(calls) {
        let end = start + call.time_ns;
        let kernel = call.kernel.replace('"', "\"\"");
        for (name, value) in &call.counters {
            writeln!(text, "{id},\"Agent 1\",\"{kernel}\",\"{name}\",{value:.6},{start},{end}").unwrap();
        }
        start = end + 1000;
    }
    text
}

/// A folder with one run on `gpu`.
pub fn capture(gpu: &str, calls: &[Call]) -> Folder {
    let folder = Folder::new();
    write_run(&folder, ".", gpu, calls);
    folder
}

pub fn write_run(folder: &Folder, run: &str, gpu: &str, calls: &[Call]) {
    folder.write(&format!("{run}/7_agent_info.csv"), agents(gpu));
    folder.write(&format!("{run}/7_counter_collection.csv"), table(calls));
}

/// What a kernel asks of an MI300X. Each share is of the peak.
#[derive(Clone, Copy)]
pub struct Load {
    pub time_ns: u64,
    /// In BF16.
    pub matrix: f64,
    /// In fused multiply-adds of F32.
    pub vector: f64,
    pub lds: f64,
    /// Of the LDS's busy cycles.
    pub conflicts: f64,
    /// Three quarters of it are reads.
    pub memory: f64,
    pub l2: f64,
    /// Of the waves' cycles, those spent waiting for results.
    pub waiting: f64,
    pub waves: u64,
}

pub const LIGHT: Load = Load {
    time_ns: 100_000,
    matrix: 0.0,
    vector: 0.1,
    lds: 0.0,
    conflicts: 0.0,
    memory: 0.05,
    l2: 0.04,
    waiting: 0.3,
    waves: 16_384,
};

impl Load {
    /// A call with every counter that the plan for gfx942 collects.
    pub fn call(self, kernel: &str) -> Call {
        let time_ns = self.time_ns as f64;
        let cycles = 2.1 * time_ns;
        let unit_cycles = 304.0 * cycles;
        let wave_quads = 0.5 * 32.0 * unit_cycles / 4.0;
        let memory_bytes = self.memory * 5324.8 * time_ns;
        let l2_requests = self.l2 * 128.0 * cycles;
        let counters = [
            ("GRBM_GUI_ACTIVE", 8.0 * cycles),
            ("SQ_WAVES", self.waves as f64),
            ("SQ_WAVE_CYCLES", wave_quads),
            ("SQ_WAIT_ANY", self.waiting * wave_quads),
            ("SQ_WAIT_INST_ANY", 0.25 * (1.0 - self.waiting) * wave_quads),
            ("SQ_ACTIVE_INST_ANY", 0.75 * (1.0 - self.waiting) * wave_quads),
            ("SQ_BUSY_CU_CYCLES", unit_cycles),
            ("SQ_INSTS", unit_cycles),
            ("SQ_ACTIVE_INST_VALU", self.vector * unit_cycles),
            ("SQ_THREAD_CYCLES_VALU", 64.0 * self.vector * unit_cycles),
            ("SQ_INSTS_VALU_FMA_F32", self.vector * unit_cycles),
            ("SQ_ACTIVE_INST_SCA", 0.02 * unit_cycles),
            ("SQ_VALU_MFMA_BUSY_CYCLES", 4.0 * self.matrix * unit_cycles),
            ("SQ_INSTS_MFMA", 4.0 * self.matrix * unit_cycles / 32.0),
            ("SQ_INSTS_VALU_MFMA_MOPS_BF16", 2048.0 * self.matrix * unit_cycles / 512.0),
            ("SQ_LDS_IDX_ACTIVE", self.lds * unit_cycles),
            ("SQ_LDS_BANK_CONFLICT", self.conflicts * self.lds * unit_cycles),
            ("SQ_INSTS_LDS", (1.0 - self.conflicts) * self.lds * unit_cycles / 4.0),
            ("TA_TA_BUSY_sum", 0.2 * unit_cycles),
            ("TA_TOTAL_WAVEFRONTS_sum", l2_requests / 8.0),
            ("TCP_TOTAL_ACCESSES_sum", 2.0 * l2_requests),
            ("TCP_TOTAL_CACHE_ACCESSES_sum", 2.0 * l2_requests),
            ("TCP_TCC_READ_REQ_sum", l2_requests),
            ("TCC_REQ_sum", l2_requests),
            ("TCC_HIT_sum", l2_requests - memory_bytes / 128.0),
            ("TCC_MISS_sum", memory_bytes / 128.0),
            ("TCC_EA0_RDREQ_sum", 0.75 * memory_bytes / 128.0),
            ("TCC_BUBBLE_sum", 0.75 * memory_bytes / 128.0),
            ("TCC_EA0_WRREQ_sum", 0.25 * memory_bytes / 64.0),
            ("TCC_EA0_WRREQ_64B_sum", 0.25 * memory_bytes / 64.0),
        ];
        let mut call = call(kernel, self.time_ns, "");
        for pass in wavelens::metrics::plan("gfx942".parse().unwrap()).unwrap().value.passes {
            call = call.with(&(pass.counters.join("=0 ") + "=0"));
        }
        for (name, value) in counters {
            call = call.with(&format!("{name}={value}"));
        }
        call
    }
}

/// The run `before` has a matrix kernel with bank conflicts and three others. In `after`, the conflicts are gone.
pub fn demo() -> Folder {
    let gemm = Load { time_ns: 900_000, matrix: 0.36, lds: 0.72, conflicts: 0.5, l2: 0.15, memory: 0.12, ..LIGHT };
    let swizzled = Load { time_ns: 540_000, matrix: 0.6, lds: 0.6, conflicts: 0.0, l2: 0.25, memory: 0.2, ..gemm };
    let others = [
        Load { time_ns: 310_000, vector: 0.04, memory: 0.78, l2: 0.16, waiting: 0.9, ..LIGHT }.call("rms_norm"),
        Load { time_ns: 140_000, vector: 0.82, ..LIGHT }.call("rotary_embedding"),
        Load { time_ns: 45_000, vector: 0.005, memory: 0.15, waiting: 0.95, ..LIGHT }.call("gather_rows"),
    ];
    let folder = Folder::new();
    for (run, gemm) in [("before", gemm), ("after", Load { lds: 0.55, ..swizzled })] {
        let step = [&[gemm.call("gemm_bf16")], &others[..]].concat();
        write_run(&folder, run, MI300X, &vec![step; 10].concat());
    }
    folder
}
