//! Every format gives the same answers.

use serde_json::{Value, json};
use wavelens::tables::{Kind, Record, read_bytes};

use crate::harness::{Folder, each};
use crate::samples::{self, ADD, COPY, ORIGIN, SECRET};

#[test]
fn times_and_counters_are_the_same_whatever_the_format_and_file_name() {
    for (format, bytes) in samples::all() {
        let folder = Folder::with("renamed", bytes);
        let run = &folder.json("kernels .")["runs"][0];
        assert_eq!([&run["dispatches"], &run["total_ns"]], [3, 450], "{format}");
        let expected = json!({"name": ADD, "calls": 2, "total_ns": 400, "mean_ns": 200.0, "min_ns": 100, "max_ns": 300,
                              "median_ns": 200.0, "outliers": null,
                              "stddev_ns": 20_000_f64.sqrt(), "percent": 100.0 * (400.0 / 450.0)});
        assert_eq!(run["kernels"][0], expected, "{format}");
        let kernels = &folder.json("counters .")["runs"][0]["kernels"];
        let expected = json!([
            {"sum": 256.0, "mean": 128.0, "median": 128.0, "min": 64.0, "max": 192.0, "outliers": null, "unit": null, "dispatches": 2},
            {"sum": 128.0, "mean": 128.0, "median": 128.0, "min": 128.0, "max": 128.0, "outliers": null, "unit": null, "dispatches": 1},
        ]);
        assert_eq!(each(kernels, "/values/SQ_WAVES"), expected, "{format}");
        let dispatches = &folder.json("counters . --per-dispatch")["runs"][0]["dispatches"];
        assert_eq!(each(dispatches, "/values/SQ_WAVES"), json!([64.0, 128.0, 192.0]), "{format}");
        assert_eq!(folder.errors("."), [""; 0], "{format}");
    }
}

fn records(bytes: impl AsRef<[u8]>, kind: Kind) -> Value {
    let mut records = Vec::new();
    let findings = read_bytes(bytes.as_ref(), |record| records.push(record)).unwrap();
    assert_eq!(findings, []);
    json!(records.into_iter().filter(|record| record.kind() == kind).collect::<Vec<Record>>())
}

fn first(bytes: &[u8], kind: Kind) -> Value {
    records(bytes, kind)[0].clone()
}

#[test]
fn json_and_rocpd_give_every_kind_of_record_with_exact_times() {
    let json = samples::results_json(&samples::json_process(9)).into_bytes();
    for bytes in [json, samples::database(&samples::rocpd_script(9))] {
        assert_eq!(first(&bytes, Kind::Dispatch)["time"], json!({"start_ns": ORIGIN + 1000, "end_ns": ORIGIN + 1100}));
        assert_eq!(each(&records(&bytes, Kind::Dispatch), "/correlation"), json!([1, 2, 3]));
        assert_eq!(each(&records(&bytes, Kind::Agent), "/type_index"), json!([0, 1, 0, 1]));
        let copy = json!({"record": "copy", "direction": "HOST_TO_DEVICE", "source": "Agent 0", "destination": "Agent 3",
            "bytes": 4096, "time": {"start_ns": 10, "end_ns": 30}, "process": 9, "section": 0, "stream": null,
            "correlation": 4});
        assert_eq!(first(&bytes, Kind::Copy), copy);
        let allocation = first(&bytes, Kind::Allocation);
        assert_eq!(json!([allocation["operation"], allocation["address"]]), json!(["ALLOCATE", 4096]));
        assert_eq!(
            [&first(&bytes, Kind::Call)["name"], &first(&bytes, Kind::Marker)["name"]],
            ["hipMalloc", "step \"1\""]
        );
    }
}

#[test]
fn a_mark_in_rocpd_is_a_marker_that_takes_no_time() {
    let mark = &records(samples::database(&samples::rocpd_script(9)), Kind::Marker)[1];
    assert_eq!(json!([mark["name"], mark["time"]]), json!(["mark", {"start_ns": 40, "end_ns": 40}]));
}

#[test]
fn json_may_hold_invalid_utf8_in_a_string_that_is_not_needed() {
    let mut bytes = samples::results_json(&samples::json_process(9)).into_bytes();
    for unread in [&b"UNREAD"[..], b"./app"] {
        let at = bytes.windows(unread.len()).position(|window| window == unread).unwrap();
        bytes[at] = 0xff;
    }
    assert_eq!(records(bytes, Kind::Call)[0]["name"], "hipMalloc");
}

#[test]
fn an_undefined_counter_in_json_costs_only_its_value() {
    let json = samples::results_json(&samples::json_process(9)).replace("\"value\":144", "\"value\":NaN");
    let run = &Folder::with("r.json", json).json("counters .")["runs"][0];
    assert_eq!(each(&run["kernels"], "/values/SQ_WAVES/sum"), json!([64.0, 128.0]));
    assert_eq!(each(&run["findings"], "/code"), json!(["no-counter-value"]));
}

#[test]
fn a_renamed_kernel_in_json_has_its_new_name() {
    let mut process = samples::json_process(9);
    process["strings"]["correlation_id"] = json!({"external": [{"key": 5, "value": "forward"}]});
    process["buffer_records"]["kernel_dispatch"][0]["correlation_id"]["external"] = json!(5);
    assert_eq!(
        each(&records(samples::results_json(&process), Kind::Dispatch), "/kernel"),
        json!(["forward", COPY, ADD])
    );
}

#[test]
fn processes_in_one_file_are_kept_apart() {
    let json = json!({"rocprofiler-sdk-tool": [samples::json_process(8), samples::json_process(9)]});
    for bytes in [json.to_string().into(), samples::database(&[8, 9].map(samples::rocpd_script).concat())] {
        let gpus = &Folder::with("merged", bytes).json("kernels .")["runs"][0]["gpus"];
        assert_eq!([each(gpus, "/process"), each(gpus, "/total_ns")], [json!([8, 9]), json!([450, 450])]);
    }
}

#[test]
fn rocprofv2_traces_give_kernels_copies_and_ranges() {
    let operations = "Domain,Operation,Kernel_Name,Start_Timestamp,Stop_Timestamp,Correlation_ID\n
HIP_OPS_DOMAIN,KernelExecution,\"f(int, int)\",10,25,1\nHIP_OPS_DOMAIN,CopyDeviceToHost,,30,34,2\n";
    assert_eq!(each(&records(operations, Kind::Dispatch), "/kernel"), json!(["f(int, int)"]));
    assert_eq!(each(&records(operations, Kind::Copy), "/direction"), json!(["DEVICE_TO_HOST"]));
    let log = "Domain(ROCTX_DOMAIN), Timestamp(5), ROCTX_ID(1), ROCTX_Message(step(1), again)
Domain(HIP_OPS_DOMAIN), Operation_Name(KernelExecution), Kernel_Name(f(int, int)), Start_Timestamp(6), End_Timestamp(7)
Domain(ROCTX_DOMAIN), Timestamp(9), ROCTX_ID(1),\n";
    assert_eq!(each(&records(log, Kind::Dispatch), "/kernel"), json!(["f(int, int)"]));
    let range = &records(log, Kind::Marker)[0];
    assert_eq!(json!([range["name"], range["time"]]), json!(["step(1), again", {"start_ns": 5, "end_ns": 9}]));
}

#[test]
fn a_database_is_left_alone_and_its_environment_is_never_shown() {
    let bytes = samples::database(&samples::rocpd_script(9));
    let folder = Folder::with("in ?#%/9_results.db", &bytes);
    for command in ["kernels", "counters", "check", "export --format csv -o out"] {
        let ran = folder.run(&format!("{command} . --json"));
        assert!(ran.status == 0 && !(ran.out + &ran.err).contains(SECRET));
    }
    for file in folder.path("out").read_dir().unwrap() {
        assert!(!std::fs::read_to_string(file.unwrap().path()).unwrap().contains(SECRET));
    }
    let left: Vec<_> = folder.path("in ?#%").read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(left.iter().map(|path| std::fs::read(path).unwrap()).collect::<Vec<_>>(), [bytes]);
}
