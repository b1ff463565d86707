//! `--exact`.

use super::support::column;
use crate::harness::Folder;

const HEADER: &str = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n";
const ROWS: &str =
    "1,16,; k,0,0,0,0,k\n1,16,s_nop -1,2,8,0,4,a.hip:1\n1,20,s_sleep 0x10,2,8,4,0,\n2,4,s_getreg 26,1,4,0,0,\n";

fn with(after: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.csv", [HEADER, ROWS].concat()).write("b.csv", [HEADER, after].concat());
    folder
}

#[test]
fn other_spellings_order_sources_and_padding_are_equal() {
    let after = "2,0x4,s_getreg HW_REG_SCHED_MODE,1,4,0,0,\n1,24,s_code_end,0,0,0,9,\n\
                 0x1,20,s_sleep lit64(0x10),2,8,4,0,b.hip:2\n1,16,s_nop lit(0xffffffff),2,8,0,4,\n";
    assert_eq!(with(after).diff("a.csv b.csv --exact", 0).printed(), "");
}

#[test]
fn rows_are_keyed_by_address() {
    let folder = with("1,12,s_nop 0,2,8,0,0,\n1,16,s_nop -1,2,8,0,4,\n1,20,s_sleep 0x10,2,8,4,1,\n");
    let result = folder.diff("a.csv b.csv --exact --json", 1).json();
    assert_eq!(column(&result["rows"], "status"), ["extra", "changed", "missing"]);
    assert_eq!(column(&result["rows"], "address"), [12, 20, 4]);
    folder.diff("a.csv b.csv --exact", 1).says("1 row changed, 1 missing, 1 extra").says("0 -> 1");
    with(&[ROWS, "2,4,s_getreg 26,1,4,0,0,\n"].concat()).diff("a.csv b.csv --exact", 1).says("1 extra");
}

#[test]
fn columns_count_too() {
    let (folder, row) = (Folder::new(), "\n1,0,s_endpgm,1,4");
    let early = "CodeObj,Vaddr,Instruction,Hitcount,Latency";
    folder.write("early.csv", format!("{early}{row}\n")).write("all.csv", format!("{early},Stall,Idle{row},0,0\n"));
    folder.diff("early.csv all.csv --exact", 1).says("The before side has no Stall and Idle");
    folder.write("a.csv", format!("{early},Hidden{row},1\n")).write("b.csv", format!("{early},Hidden{row},2\n"));
    folder.diff("a.csv b.csv --exact", 1).says("[Hidden: 2]");
    folder.diff("a.csv a.csv --exact", 0);
}

#[test]
fn folders_pair_stats_with_stats_or_compare() {
    let (folder, same, other) =
        (Folder::new(), [HEADER, ROWS].concat(), [HEADER, &ROWS.replace(",8,", ",9,")].concat());
    folder.write("a/stats_x.csv", &same).write("a/stats_y.csv", &other);
    folder.write("b/compare_x.csv", &same).write("b/stats_y.csv", &other);
    assert_eq!(folder.diff("a b --exact", 0).printed(), "");
    folder.diff("a/stats_y.csv b --exact", 0);
    folder.write("b/stats_z.csv", &same).diff("a b --exact", 1).says("Only after: b/stats_z.csv");
    folder.write("b/compare_x.csv", &other).diff("a b --exact", 1).says("a/stats_x.csv -> b/compare_x.csv: 2 rows");
    folder.write("b/stats_x.csv", &same).diff("b b --exact", 1).says("compare_x.csv");
    folder.diff("a b --exact", 1).says("a/stats_x.csv -> b/compare_x.csv");
    folder.write("c/stats_w.csv", &same).diff("a c --exact", 2).says("nothing to compare");
    folder.write("a/stats_x.csv", "CodeObj,Vaddr,Instruction,Hitcount,Latency\n1,0,s_nop,many,4\n");
    folder.diff("a b --exact", 2).says("stats_x.csv").says("line 2");
}
