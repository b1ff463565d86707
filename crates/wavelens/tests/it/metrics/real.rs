//! Real captures, beside the figures of rocprofiler-compute 3.3.

use serde_json::Value;

use crate::harness::{Folder, corpus};

/// Each of its metrics as `TABLE|NAME|OURS`.
const COUNTERPARTS: &str = "
    2.1|VALU FLOPs|vector_gflop_per_s
    2.1|VALU IOPs|vector_integer_gop_per_s
    2.1|MFMA FLOPs (F8)|matrix_f8_gflop_per_s
    2.1|MFMA FLOPs (BF16)|matrix_bf16_gflop_per_s
    2.1|MFMA FLOPs (F16)|matrix_f16_gflop_per_s
    2.1|MFMA FLOPs (F32)|matrix_f32_gflop_per_s
    2.1|MFMA FLOPs (F64)|matrix_f64_gflop_per_s
    2.1|MFMA IOPs (Int8)|matrix_i8_gop_per_s
    2.1|SALU Utilization|scalar_busy_percent
    2.1|VALU Utilization|vector_busy_percent
    2.1|MFMA Utilization|matrix_busy_percent
    2.1|VMEM Utilization|vector_memory_issue_percent
    2.1|Branch Utilization|branch_busy_percent
    2.1|VALU Active Threads|active_lanes
    2.1|IPC|instructions_per_cycle
    2.1|Wavefront Occupancy|resident_waves
    2.1|Theoretical LDS Bandwidth|lds_gb_per_s
    2.1|LDS Bank Conflicts/Access|lds_conflict_ratio
    2.1|vL1D Cache Hit Rate|l1_hit_percent
    2.1|vL1D Cache BW|l1_gb_per_s
    2.1|L2 Cache Hit Rate|l2_hit_percent
    2.1|L2 Cache BW|l2_gb_per_s
    2.1|L2-Fabric Read BW|memory_read_gb_per_s
    2.1|L2-Fabric Write BW|memory_write_gb_per_s
    2.1|L2-Fabric Read Latency|memory_read_latency_cycles
    2.1|L2-Fabric Write Latency|memory_write_latency_cycles
    2.1|sL1D Cache Hit Rate|scalar_cache_hit_percent
    2.1|sL1D Cache BW|scalar_cache_gb_per_s
    2.1|L1I Hit Rate|instruction_cache_hit_percent
    2.1|L1I BW|instruction_cache_gb_per_s
    2.1|L1I Fetch Latency|fetch_latency_cycles
    6.2|Insufficient SIMD Waveslots|launch_held_by_slots_percent
    6.2|Insufficient SIMD VGPRs|launch_held_by_vgprs_percent
    6.2|Insufficient CU LDS|launch_held_by_lds_percent
    7.2|Instructions per wavefront|instructions_per_wave
    7.2|Wave Cycles|wave_cycles
    7.2|Dependency Wait Cycles|result_wait_cycles
    7.2|Issue Wait Cycles|issue_wait_cycles
    7.2|Active Cycles|executing_cycles
    11.2|MFMA Instruction Cycles|matrix_instruction_cycles
    11.2|VMEM Latency|vector_memory_latency_cycles
    11.2|SMEM Latency|scalar_memory_latency_cycles
    11.3|FLOPs (Total)|flops
    12.1|Utilization|lds_busy_percent
    12.2|LDS Latency|lds_latency_cycles
    15.1|Address Processing Unit Busy|address_busy_percent
    16.1|Coalescing|coalescing_percent
    16.3|L1-L2 BW|l1_to_l2_gb_per_s
    17.2|HBM Read Traffic|local_read_percent";

fn counterpart(row_id: &str, name: &str) -> Option<&'static str> {
    let key = format!("{}|{name}|", row_id.rsplit_once('.')?.0);
    COUNTERPARTS.lines().find_map(|line| line.trim().strip_prefix(&key))
}

/// A copy of a workload whose clock is far higher, so that the counted cycles are never cut to the time.
fn with_uncut_cycles(case: &str) -> Folder {
    let folder = Folder::new();
    for file in std::fs::read_dir(corpus(&format!("tables/{case}"))).unwrap().map(Result::unwrap) {
        folder.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    let sysinfo = wavelens::tables::CsvTable::open(folder.path("sysinfo.csv")).unwrap();
    let clock = sysinfo.cell(1, "max_sclk").or(sysinfo.cell(1, "sclk")).unwrap();
    folder
        .write("sysinfo.csv", folder.read_text("sysinfo.csv").replace(&format!(",{clock},"), &format!(",{clock}000,")));
    folder
}

/// That release's rule: the plain mean over the dispatches that have a value.
fn old_average(dispatches: &Value, id: &str) -> f64 {
    let values = dispatches.as_array().unwrap().iter().filter_map(|call| call["metrics"][id]["value"].as_f64());
    values.clone().sum::<f64>() / values.count() as f64
}

fn is_within_a_thousandth(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= 1e-3 * expected.abs()
}

#[test]
#[ignore = "needs ../shared"]
fn the_figures_and_peaks_of_rocprofiler_compute_are_met() {
    let mut misses = Vec::new();
    let mut compared = [0; 2];
    for case in ["compute_2022_mi100", "compute_v1_mi200", "compute_v2_mi300a", "compute_long_rocpd"] {
        let dispatches = &with_uncut_cycles(case).json("metrics . --per-dispatch")["runs"][0]["dispatches"];
        let run = &Folder::with_corpus().json(&format!("metrics tables/{case} --top 1"))["runs"][0];
        let expected = std::fs::read_to_string(corpus(&format!("expected/{case}.metrics.tsv"))).unwrap();
        for line in expected.lines().skip(1) {
            let cells: Vec<&str> = line.split('\t').collect();
            let Some(id) = counterpart(cells[1], cells[2]) else { continue };
            let found = old_average(dispatches, id);
            compared[0] += 1;
            if !is_within_a_thousandth(found, cells[4].parse().unwrap()) {
                misses.push(format!("{case} {id}: {found}, not {}", cells[4]));
            }
            let Ok(mut peak) = cells[8].parse::<f64>() else { continue };
            if id == "l2_gb_per_s" && run["gpu"]["family"] == "gfx90a" {
                // Its table 17.1 has this peak, and the ceiling that was measured is above the other.
                peak *= 2.0;
            }
            let found = run["kernels"][0]["metrics"][id]["peak"].as_f64().unwrap_or(f64::NAN);
            compared[1] += 1;
            if !is_within_a_thousandth(found, peak) {
                misses.push(format!("{case} peak of {id}: {found}, not {peak}"));
            }
        }
    }
    // The corpus lacks that workload's SQ_IFETCH_LEVEL.csv, the only file with this counter.
    assert_eq!(misses, ["compute_2022_mi100 fetch_latency_cycles: NaN, not 18.62319808"]);
    assert_eq!(compared, [162, 91]);
}

#[test]
#[ignore = "needs ../shared"]
fn a_kernel_with_bank_conflicts_is_told_from_its_twin() {
    let [with, without] = ["lds_conflict", "lds_no_conflict"]
        .map(|case| Folder::new().run(&format!("metrics '{}'", corpus(&format!("metrics/{case}")).display())).exits(0));
    with.says("bank conflicts take 94% of the LDS's busy cycles").says("15.5 for each useful cycle");
    assert!(!without.says("0 for each useful cycle").out.contains("bank conflicts take"));
}

#[test]
#[ignore = "needs ../shared"]
fn the_lds_figures_of_rocprofiler_compute_are_met() {
    let workload = corpus("metrics/lds_conflict");
    let kernel = &Folder::new().json(&format!("metrics '{}'", workload.display()))["runs"][0]["kernels"][0];
    let expected = wavelens::tables::CsvTable::open(workload.join("analyze/2.1_Speed-of-Light.csv")).unwrap();
    let mut compared = 0;
    for row in expected.rows().iter().filter(|row| row[0].contains("LDS")) {
        let found = kernel["metrics"][counterpart("2.1.0", &row[0]).unwrap()]["value"].as_f64().unwrap();
        assert!((found - row[1].parse::<f64>().unwrap()).abs() <= 0.005, "{found} {row:?}");
        compared += 1;
    }
    assert_eq!(compared, 2);
}

#[test]
#[ignore = "needs ../shared"]
fn a_read_of_256_mib_on_gfx1201_is_found_though_fetch_size_is_zero() {
    let runs = &Folder::with_corpus().json("metrics tables/v3_pmc_rdna4_pair/gl2c_714_profstd --join")["runs"];
    let bytes = runs[0]["kernels"][0]["metrics"]["memory_read_bytes"]["value"].as_f64().unwrap();
    assert!(is_within_a_thousandth(bytes, f64::from(256 << 20)), "{bytes}");
}
