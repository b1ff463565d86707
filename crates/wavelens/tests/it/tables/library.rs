//! The public face in `wavelens::tables`.

use wavelens::tables::{CsvTable, Error, Kind, Tables, TracedRun, canonical_name, short_name};

use crate::harness::Folder;
use crate::samples::{self, ADD, COPY};

#[test]
fn cells_keep_their_columns() {
    let table = CsvTable::parse(b"My table\n\nId;Name;Note;Time\n1;\"a;b\";;12075943823748053\n2;c;x;1,5").unwrap();
    assert_eq!(table.header(), ["Id", "Name", "Note", "Time"]);
    assert_eq!(table.rows(), [["1", "a;b", "", "12075943823748053"], ["2", "c", "x", "1,5"]]);
    assert_eq!(
        [table.cell(0, 1), table.cell(1, 0), table.cell(3, 1), table.cell(1, 5), table.cell(1, "No")],
        [None; 5]
    );
    assert_eq!(table.integer(1, "time"), Ok(Some(12_075_943_823_748_053)));
    assert_eq!([table.number(2, 4), table.number(1, "Note")], [Ok(Some(1.5)), Ok(None)]);
    assert_eq!(table.integer(2, "Note").unwrap_err().message, "line 5: Note \"x\" is not a number");
}

#[test]
fn a_missing_file_and_a_damaged_row_are_errors() {
    assert_eq!(CsvTable::open("no/such.csv").unwrap_err().path.to_str(), Some("no/such.csv"));
    assert_eq!(CsvTable::parse(b"a,b\n1\n").unwrap_err().message, "line 2: the header has 2 cells and this row has 1");
}

#[test]
fn a_visitor_can_stop_the_stream() {
    let folder = Folder::with("t.csv", samples::kernel_trace("Agent 2"));
    let mut visited = 0;
    let result = Tables::open(&[folder.root()]).unwrap().runs()[0].for_each(&[Kind::Dispatch], |_| {
        visited += 1;
        Err::<(), Box<dyn std::error::Error>>("enough".into())
    });
    assert_eq!((visited, result.unwrap_err().to_string()), (1, "enough".into()));
}

#[test]
fn the_files_of_a_thread_trace_are_no_tables() {
    let folder =
        Folder::with("att_output.csv", "CodeObj, Vaddr, Instruction, Hitcount, Latency, Source\n1,0,s_nop,1,4,");
    folder.write("ui_output_agent_1_dispatch_2/a.csv", samples::v1_csv());
    folder.write("torch.json", "{\"traceEvents\": []}");
    assert!(Tables::find(&[folder.root()]).unwrap().runs().is_empty());
    assert!(Tables::open(&[folder.root()]).is_err_and(|error: Error| error.message.contains("thread trace")));
}

#[test]
fn a_traced_dispatch_has_its_kernel_and_gpu() {
    let folder = Folder::with("9_kernel_trace.csv", samples::kernel_trace("Agent 7"));
    folder.write("9_agent_info.csv", samples::AGENTS);
    folder.write("19_kernel_trace.csv", samples::kernel_trace("Agent 6").replace(COPY, "other"));
    let traced = TracedRun::beside(folder.root(), "9").unwrap();
    assert_eq!([1, 2, 4].map(|id| traced.kernel(id)), [Some(ADD), Some(COPY), None]);
    assert_eq!([1, 4].map(|id| traced.gpu(id).map(|gpu| &*gpu.product_name)), [Some("MI300X"), None]);
    assert_eq!(TracedRun::beside(folder.root(), "8").unwrap().kernel(1), None);
}

#[test]
fn names_match_across_generations_and_only_there() {
    let gnu = "void k<f()::{lambda(g()::{lambda()#1}, int)#3}, unsigned int>(char*)";
    let llvm = "void k<f()::'lambda1'(g()::'lambda'(), int), unsigned int>(char*) (.kd)";
    assert_eq!(canonical_name(gnu), canonical_name(llvm));
    assert_ne!(canonical_name(gnu), canonical_name(&llvm.replace("lambda1", "lambda0")));
    assert_eq!(
        ["gemm.kd", "step (warm-up)", "f(int)", ""].map(|name| short_name(name, 20)),
        ["gemm", "step (warm-up)", "f", ""]
    );
}
