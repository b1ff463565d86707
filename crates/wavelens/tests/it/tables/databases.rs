//! What only rocpd's databases and packages have.

use serde_json::json;

use crate::harness::{Folder, each};
use crate::samples::{self, ADD, COPY};

/// The sample database after these statements, in which `{}` ends a table's name.
fn edited(statements: &str) -> Folder {
    Folder::with("9_results.db", samples::database(&(samples::rocpd_script(9) + &statements.replace("{}", "_0000_9"))))
}

/// The counters of a first dispatch that has these counter ids and values, in this order.
fn counters_of(rows: &str) -> serde_json::Value {
    let folder = edited(&format!(
        "DELETE FROM rocpd_pmc_event{{}}; INSERT INTO rocpd_info_pmc{{}} VALUES (2, 'A'), (3, 'B');
         INSERT INTO rocpd_pmc_event{{}} (event_id, pmc_id, value) SELECT 1, * FROM (VALUES {rows});"
    ));
    folder.first_run("counters --per-dispatch")["dispatches"][0]["values"].clone()
}

#[test]
fn a_counter_of_several_replayed_passes_is_taken_from_the_first() {
    let replayed = counters_of("(1, 3), (1, 4), (2, 10), (2, 20), (1, 5), (1, 6), (3, 1)");
    assert_eq!(replayed, json!({"SQ_WAVES": 7.0, "A": 30.0, "B": 1.0}));
    assert_eq!(counters_of("(1, 3), (2, 10), (1, 4), (2, 20)"), json!({"SQ_WAVES": 7.0, "A": 30.0}));
}

#[test]
fn a_renamed_kernel_has_its_new_name() {
    let folder = edited(
        "ALTER TABLE rocpd_kernel_dispatch{} ADD region_name_id;
         INSERT INTO rocpd_string{} VALUES (6, ''), (7, 'forward');
         UPDATE rocpd_kernel_dispatch{} SET region_name_id = iif(id = 3, 7, 6);",
    );
    assert_eq!(each(&folder.first_run("kernels")["kernels"], "/name"), json!(["forward", ADD, COPY]));
}

#[test]
fn events_of_the_driver_are_no_api_calls() {
    let folder = edited("UPDATE rocpd_string{} SET string = 'KFD_PAGE_FAULT' WHERE id IN (2, 3);");
    let run = &folder.json("summary .")["tables"]["runs"][0];
    assert_eq!([&run["api_call_count"], &run["driver_event_count"], &run["driver_events"][0]["total_ns"]], [0, 1, 20]);
    folder.run("summary .").says("Driver events:");
    assert!(!folder.run("check .").out.contains("no-matching-call"));
}

#[test]
fn another_major_version_of_the_schema_is_refused_by_name() {
    const METADATA: &str = "CREATE TABLE rocpd_metadata{} (tag, value); INSERT INTO rocpd_metadata{} VALUES";
    for version in ["3", "3.0.5"] {
        assert_eq!(
            edited(&format!("{METADATA} ('schema_version', '{version}');")).first_run("kernels")["total_ns"],
            450
        );
    }
    for version in ["4.1", "30"] {
        let refusal = edited(&format!("{METADATA} ('schema_version', '{version}');")).refusal("kernels .");
        assert!(refusal.contains(&format!("has version {version}, and only version 3")), "{refusal}");
    }
}

#[test]
fn pc_samples_are_said_to_be_unread() {
    const TABLE: &str = "CREATE TABLE rocpd_gpu_pc_sample{} (id);";
    edited(TABLE).run("summary .").without_warnings();
    edited(&format!("{TABLE} INSERT INTO rocpd_gpu_pc_sample{{}} VALUES (1);")).run("summary .").says("are not read");
}

fn package(files: &str) -> Folder {
    let folder =
        Folder::with("job.rpdb/index.yaml", format!("rocprofiler-sdk:\n  rocpd:\n    path: .\n    files: {files}\n"));
    for pid in [8, 9] {
        folder.write(&format!("ranks/{pid}_results.db"), samples::database(&samples::rocpd_script(pid)));
    }
    folder
}

#[test]
fn a_package_gives_the_databases_that_its_index_lists() {
    let cases = [
        ("../ranks/9_results.db", json!(["9"])),
        ("\n    - ../ranks/8_results.db\n    - ../ranks/9_results.db", json!(["8", "9"])),
        ("['../ranks/*.db']", json!(["8", "9"])),
    ];
    for (files, runs) in cases {
        let folder = package(files);
        assert_eq!(each(&folder.json("kernels job.rpdb")["runs"], "/run"), runs);
        assert_eq!(each(&folder.json("kernels job.rpdb/index.yaml")["runs"], "/run"), runs);
        assert_eq!(each(&folder.json("kernels .")["runs"], "/run"), json!(["8", "9"]));
    }
}

#[test]
fn what_an_index_gets_wrong_is_reported() {
    let folder = package("[../ranks/9_results.db, gone.db, ../table.csv]");
    folder.write("table.csv", samples::kernel_trace("Agent 2"));
    folder.write("job.rpdb/7_results.db", samples::database(&samples::rocpd_script(7)));
    assert_eq!(each(&folder.json("kernels job.rpdb")["runs"], "/run"), json!(["9"]));
    folder.run("kernels job.rpdb").says("no such file").says("no rocpd database").says("does not list this database");
    assert!(package("[").refusal("kernels job.rpdb").contains("rocprofiler-sdk.rocpd.files"));
}
