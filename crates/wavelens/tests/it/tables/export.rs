//! `wavelens export` as CSV. `tests/tables` at the root reads both formats back with DuckDB.

use wavelens::tables::CsvTable;

use crate::harness::Folder;
use crate::samples::{self, ADD, COPY, ORIGIN, kernel_trace};

#[test]
fn every_generation_gives_the_same_rows() {
    for (format, bytes) in samples::all() {
        let folder = Folder::with("in/run", bytes);
        folder.json("export in --format csv -o out");
        let table = CsvTable::open(folder.path("out/dispatches.csv")).unwrap();
        let row = ["run", "kernel", "start_ns", "duration_ns"].map(|column| table.cell(3, column).unwrap());
        assert_eq!((table.rows().len(), row), (3, ["run", ADD, &(ORIGIN + 3000).to_string(), "300"]), "{format}");
        let table = CsvTable::open(folder.path("out/counters.csv")).unwrap();
        let waves = (1..=table.rows().len()).filter(|&row| table.cell(row, "counter") == Some("SQ_WAVES"));
        assert_eq!(waves.map(|row| table.number(row, "value").unwrap().unwrap()).sum::<f64>(), 384.0, "{format}");
    }
}

#[test]
fn a_formula_stays_text() {
    let folder = Folder::with("@in.csv", kernel_trace("Agent 2").replace(COPY, "=HYPERLINK(\"x\")"));
    folder.json("export . --format csv -o out");
    assert!(folder.read_text("out/dispatches.csv").contains("\n\"'@in\",2,\"'=HYPERLINK(\"\"x\"\")\",\"Agent 2\","));
}

#[test]
fn an_export_is_not_taken_for_a_run() {
    let folder = Folder::with("r.json", samples::results_json(&samples::json_process(9)));
    let before = folder.json("kernels .");
    folder.json("export . --format csv -o .");
    assert_eq!(folder.json("kernels ."), before);
}

#[test]
fn a_failed_export_changes_nothing() {
    let folder = Folder::with("counters.csv", samples::v1_csv());
    assert!(folder.refusal("export . --format csv -o .").contains("is an input"));
    assert_eq!((folder.read_text("counters.csv"), folder.root().read_dir().unwrap().count()), (samples::v1_csv(), 1));

    folder.json("export counters.csv --format csv -o out");
    let earlier = folder.read_text("out/dispatches.csv");
    folder.write("cut.json", &samples::results_json(&samples::json_process(9))[..1500]);
    assert!(folder.refusal("export cut.json --format csv -o out").contains("cut short"));
    assert_eq!(folder.read_text("out/dispatches.csv"), earlier);
}

#[test]
fn kernels_and_calls_of_one_process_share_its_track_in_perfetto() {
    let folder = Folder::with("r_kernel_trace.csv", crate::samples::kernel_trace("Agent 2"));
    let calls = "Domain,Function,Process_Id,Start_Timestamp,End_Timestamp\nHSA_CORE_API,hsa_init,77,1,2\n";
    folder.write("r_rccl_api_trace.csv", calls);
    folder.run("export . --format perfetto -o out.pftrace").exits(0);
    let trace = String::from_utf8_lossy(&folder.read("out.pftrace")).into_owned();
    assert_eq!([trace.matches("Run r").count(), trace.matches("Run r, process 77").count()], [1, 1]);
}
