//! Every kind of table, saved again as spreadsheets and editors do, holds what the clean file holds.

use wavelens::tables::{Record, read_bytes, split_line};
use wavelens::trace::Generation;
use wavelens_synth::{Launch, tiled_matmul};

use crate::harness::{Folder, gzip, stats_path};
use crate::samples;

/// A table of each shape and generation.
fn tables() -> Vec<String> {
    let calls = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp";
    let operations = "Domain,Operation,Kernel_Name,Start_Timestamp,Stop_Timestamp,Correlation_ID";
    let v2_kernels = "Dispatch_ID,GPU_ID,Queue_ID,PID,Kernel_Name,Start_Timestamp,End_Timestamp,SQ_WAVES";
    let plugin_1 = "Index,KernelName,gpu-id,sig,obj,DispatchNs,BeginNs,EndNs,CompleteNs";
    vec![
        samples::AGENTS.into(),
        samples::kernel_trace("Agent 2"),
        samples::counter_collection(9, "Agent 2", &[("Busy", 12.25), ("SQ_WAVES", 64.0)]),
        samples::copy_trace("Agent 0", "Agent 2"),
        samples::allocation_trace("Agent 2"),
        samples::kernel_stats(),
        samples::SAMPLES.into(),
        samples::v1_csv(),
        samples::compute_wide(),
        samples::compute_long(),
        samples::table(calls, |id, _, start, end| format!("HIP_RUNTIME_API,hipMalloc,9,9,{id},{start},{end}")),
        samples::table(calls, |id, name, start, end| format!("MARKER_CORE_API,\"{name}\",9,9,{id},{start},{end}")),
        samples::table(operations, |id, name, start, end| {
            format!("HIP_OPS_DOMAIN,Kernel,\"{name}\",{start},{end},{id}")
        }),
        samples::table(v2_kernels, |id, name, start, end| format!("{id},2,1,9,\"{name}\",{start},{end},64.000000")),
        samples::table(plugin_1, |id, name, start, end| format!("{id},\"{name}\",2,0,{start},{end},0")),
        "Domain,ROCTX_ID,Message,Timestamp\nROCTX_DOMAIN,1,\"load, then run\",10\nROCTX_DOMAIN,1,,30\n".into(),
        "Kind,Operation,Agent_Id,Alloc_Flags,Start_Timestamp,End_Timestamp\nSCRATCH_MEMORY,ALLOC,Agent 2,0,1,2\n"
            .into(),
    ]
}

/// With `separator` between cells, quotes only where they are needed, and `decimal` as the numbers' mark.
fn with_separator(clean: &str, separator: &str, decimal: &str) -> String {
    let mut text = String::new();
    for line in clean.lines() {
        let mut cells = split_line(line, b',');
        for cell in &mut cells {
            if cell.parse::<f64>().is_ok() {
                *cell = cell.replace('.', decimal);
            }
            if cell.contains(separator) {
                *cell = format!("\"{cell}\"");
            }
        }
        text += &(cells.join(separator) + "\n");
    }
    text
}

/// Each way of saving a table, with its name.
fn variants(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (header, rows) = clean.split_once('\n').unwrap();
    let tabs = format!("\u{feff}{}", with_separator(clean, "\t", "."));
    vec![
        ("semicolons", with_separator(clean, ";", ",").into()),
        ("decimal commas", with_separator(clean, ",", ",").into()),
        ("bars", with_separator(clean, "|", ".").into()),
        ("sep=", format!("sep=;\n{}", with_separator(clean, ";", ".")).into()),
        ("UTF-16LE", tabs.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", tabs.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("Windows", format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n")).into()),
        ("CR", clean.replace('\n', "\r").into()),
        ("upper case", format!("{}\n{rows}", header.to_uppercase().replace('_', " ")).into()),
        ("lower case", format!("{}\n{rows}", header.to_lowercase()).into()),
        ("empty rows", clean.replace('\n', "\n\n,,,\n").into()),
        ("empty columns", clean.replace('\n', ",,\n").into()),
        ("title", format!("The \"second try, 5 runs\n\n{clean}").into()),
        ("gzip", gzip(clean.as_bytes())),
    ]
}

#[track_caller]
fn records(bytes: &[u8]) -> Vec<Record> {
    let mut records = Vec::new();
    let findings = read_bytes(bytes, |record| records.push(record)).unwrap();
    assert!(findings.is_empty(), "{findings:?} in {}", String::from_utf8_lossy(bytes));
    records
}

#[test]
fn every_kind_of_table_gives_the_clean_files_records() {
    for clean in tables() {
        let expected = records(clean.as_bytes());
        assert!(!expected.is_empty(), "{clean}");
        for (name, bytes) in variants(&clean) {
            assert_eq!(records(&bytes), expected, "{name}: {clean}");
        }
    }
}

#[test]
fn a_stats_csv_gives_the_clean_files_listing() {
    let folder = Folder::new();
    let listing = folder.write_dispatch("run", 1, &tiled_matmul(Generation::Gfx9, 2), &Launch::default());
    let clean = folder.write_listing(&stats_path("run", 1), &listing).read_text(&stats_path("run", 1));
    for (name, bytes) in variants(&clean).into_iter().filter(|(name, _)| *name != "gzip") {
        assert_eq!(folder.write("saved.csv", bytes).listing("saved.csv").rows(), listing.rows(), "{name}");
    }
}

#[test]
fn an_ambiguous_number_costs_only_its_own_value() {
    let table = "Dispatch_Id;Kernel_Name;Counter_Name;Counter_Value\n1;k;Busy;1.250\n1;k;Other;0,5\n";
    let folder = Folder::with("c.csv", table);
    let outcome = folder.run("counters . --cell 1,Other").exits(0).says("c.csv:2").says("thousands separator");
    assert_eq!(outcome.out, "0.5\n");
}
