//! Running `diff`, and listings to edit.

use serde_json::Value;
use wavelens::trace::{Counts, Generation, Listing, Pc, Row};
use wavelens_synth::{Launch, Program};

use crate::harness::{Folder, Outcome};

impl Folder {
    /// Runs `wavelens diff`, which must exit with `status`.
    #[track_caller]
    pub(super) fn diff(&self, arguments: &str, status: i32) -> Outcome {
        self.run(&format!("diff {arguments}")).exits(status)
    }

    #[track_caller]
    pub(super) fn diff_json(&self, arguments: &str) -> Value {
        self.diff(&format!("{arguments} --json"), 0).without_warnings().json()
    }

    /// Runs `a` and `b`, each with a dispatch for every name and latency. The code of `b` differs in a register.
    pub(super) fn with_runs(runs: [&[(&str, u32)]; 2]) -> Self {
        let folder = Self::new();
        for (edits, run) in ["a", "b"].into_iter().enumerate() {
            for (dispatch, (name, latency)) in (1..).zip(runs[edits]) {
                folder.write_dispatch(run, dispatch, &waiting(name, *latency, edits), &launch());
            }
        }
        folder
    }

    /// Writes the kernel trace of the process whose thread traces [`Self::write_dispatch`] writes.
    pub(super) fn write_calls(&self, run: &str, calls: &[Calls]) -> &Self {
        self.write(&format!("{run}/host/7_kernel_trace.csv"), kernel_trace(calls))
    }

    pub(super) fn write_gpu(&self, run: &str, processor: &str) -> &Self {
        let header = "Node_Id,Logical_Node_Id,Agent_Type,Cpu_Cores_Count,Simd_Count,Name,Product_Name";
        self.write(&format!("{run}/host/7_agent_info.csv"), format!("{header}\n1,1,GPU,0,64,{processor},Card\n"))
    }

    /// Drops the second half of a file.
    pub(super) fn cut(&self, name: &str) -> &Self {
        let bytes = self.read(name);
        self.write(name, &bytes[..bytes.len() / 2])
    }
}

pub fn launch() -> Launch {
    Launch { workgroups: 2, waves_per_workgroup: 4, ..Launch::default() }
}

/// Waits for a load of this latency in each of 10 iterations. Each `edit` gives other code of the same cost.
pub fn waiting(name: &str, latency: u32, edit: usize) -> Program {
    let mut program = Program::new(Generation::Gfx9, name);
    program.push(&format!("s_mov_b32 s{edit}, 0"));
    program.repeat(10, |body| {
        body.source("k.hip:7").push("global_load_dword v1, v0, s[0:1]").latency(latency);
        body.push("s_waitcnt vmcnt(0)");
        body.source("k.hip:8").push("s_barrier");
        body.push("v_add_f32_e32 v2, v1, v2");
    });
    program.push("s_endpgm");
    program
}

/// Calls of one kernel, whose times are spread evenly around `ns`.
#[derive(Clone, Copy)]
pub struct Calls {
    pub name: &'static str,
    pub count: u64,
    pub ns: u64,
    pub jitter_ns: u64,
    pub grid: u64,
}

impl Calls {
    pub fn new(name: &'static str, count: u64, ns: u64) -> Self {
        Self { name, count, ns, jitter_ns: ns / 200, grid: 1024 }
    }
}

pub fn kernel_trace(calls: &[Calls]) -> String {
    let mut text = "Kind,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp,Workgroup_Size,Grid_Size\n".to_owned();
    let mut id = 0;
    for Calls { name, count, ns, jitter_ns, grid } in calls {
        for call in 0..*count {
            id += 1;
            let start = id * 1_000_000;
            let step = if *count == 1 { *jitter_ns as f64 } else { (2 * jitter_ns * call) as f64 / (count - 1) as f64 };
            let end = start + ns - jitter_ns + step.round() as u64;
            text += &format!("KERNEL_DISPATCH,{id},\"{name}\",{start},{end},64,{grid}\n");
        }
    }
    text
}

/// One field of each item of a list.
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[field]).collect()
}

/// Matched, moved, added and removed, counted from the rows.
pub fn statuses(result: &Value) -> [usize; 4] {
    let all = column(&result["rows"], "status");
    ["matched", "moved", "added", "removed"].map(|status| all.iter().filter(|other| **other == status).count())
}

pub fn row(text: &str, hits: i64, latency: i64) -> Row {
    Row { text: text.to_owned(), counts: Counts { hits, latency, stall: 0, idle: 0 }, ..Row::default() }
}

/// A function with these rows, laid out from `address`.
pub fn function(name: &str, address: u64, rows: impl IntoIterator<Item = Row>) -> Listing {
    let label = Row { pc: Pc::new(1, address), text: format!("; {name}"), ..Row::default() };
    let placed = (0..).zip(rows).map(|(at, row)| Row { pc: Pc::new(1, address + 8 * at), ..row });
    Listing::new([label].into_iter().chain(placed).collect())
}

/// The same row from a build with other register numbers, traced for twice the waves.
pub fn rebuilt(row: &Row) -> Row {
    let text = row.text.split(' ').map(renamed).collect::<Vec<String>>().join(" ");
    Row { text, counts: [row.counts; 2].into_iter().sum(), ..row.clone() }
}

fn renamed(word: &str) -> String {
    match word.split_at_checked(1) {
        Some((file @ ("v" | "s" | "a"), rest)) if rest.starts_with(|c: char| c.is_ascii_digit() || c == '[') => {
            file.chars().chain(rest.chars().map(next_digit)).collect()
        }
        _ => word.to_owned(),
    }
}

fn next_digit(c: char) -> char {
    c.to_digit(10).and_then(|digit| char::from_digit((digit + 1) % 10, 10)).unwrap_or(c)
}
