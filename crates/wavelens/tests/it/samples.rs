//! One generated run of tables, written in every format.
//!
//! `ADD` runs for 100 and 300 ns and `COPY` for 50, at times that a float cannot hold. SQ_WAVES is 64 times the
//! dispatch id. The host has two CPU nodes, and of its GPUs only nodes 6 and 7 are visible.

use serde_json::{Value, json};

pub const ADD: &str = "void add<float, 4>(float*, float const*, int)";
pub const COPY: &str = "copy_kernel";
pub const ORIGIN: u64 = 12_075_943_823_748_053;
pub const SECRET: &str = "API_KEY=do-not-print";

/// A header, then what `row` makes of each dispatch's id, kernel, start and end.
pub fn table(header: &str, row: impl Fn(u64, &str, u64, u64) -> String) -> String {
    let rows = [(1, ADD, 100), (2, COPY, 50), (3, ADD, 300)].map(|(id, kernel, duration)| {
        let start = ORIGIN + id * 1000;
        row(id, kernel, start, start + duration) + "\n"
    });
    format!("{header}\n{}", rows.concat())
}

pub const AGENTS: &str = "Node_Id,Logical_Node_Id,Agent_Type,Gpu_Id,Name,Product_Name
0,0,CPU,0,EPYC,EPYC\n1,1,CPU,0,EPYC,EPYC\n6,2,GPU,901,gfx90a,MI210\n7,3,GPU,902,gfx942,MI300X\n";

pub fn kernel_trace(agent: &str) -> String {
    let header = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,\
                  Grid_Size_X,Grid_Size_Y,Grid_Size_Z";
    table(header, |id, name, start, end| {
        format!("\"KERNEL_DISPATCH\",\"{agent}\",1,{id},\"{name}\",{id},{start},{end},8,4,2")
    })
}

pub fn counter_collection(process: u64, agent: &str, counters: &[(&str, f64)]) -> String {
    let header = "Correlation_Id,Dispatch_Id,Agent_Id,Process_Id,Kernel_Name,Counter_Name,Counter_Value,\
                  Start_Timestamp,End_Timestamp";
    table(header, |id, name, start, end| {
        let (start, end) = (start + process, end + process);
        let row = |(counter, step): &(&str, f64)| {
            format!("{id},{id},\"{agent}\",{process},\"{name}\",\"{counter}\",{:.6},{start},{end}", step * id as f64)
        };
        counters.iter().map(row).collect::<Vec<_>>().join("\n")
    })
}

pub fn copy_trace(source: &str, destination: &str) -> String {
    format!(
        "Kind,Direction,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp
\"MEMORY_COPY\",\"MEMORY_COPY_HOST_TO_DEVICE\",\"{source}\",\"{destination}\",4,10,30\n"
    )
}

pub fn allocation_trace(agent: &str) -> String {
    format!(
        "Kind,Operation,Agent_Id,Allocation_Size,Address,Correlation_Id,Start_Timestamp,End_Timestamp
\"MEMORY_ALLOCATION\",\"MEMORY_ALLOCATION_ALLOCATE\",\"{agent}\",4096,\"0x0000000000001000\",5,1,2
\"MEMORY_ALLOCATION\",\"MEMORY_ALLOCATION_FREE\",\"\",0,\"0x0000000000001000\",6,3,4\n"
    )
}

pub fn kernel_stats() -> String {
    format!(
        "Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev
\"{ADD}\",2,400,200.000000,88.89,100,300,141.421356\n\"{COPY}\",1,50,50.000000,11.11,50,50,0.00000000e+00\n"
    )
}

pub const SAMPLES: &str = "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id,\
Wave_Issued_Instruction,Stall_Reason
5,18446744073709551615,1,\"s_waitcnt vmcnt(0)\",\"/src/a.hip:7\",1,0,\"ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT\"
6,1,3,\"s_waitcnt vmcnt(0)\",\"/src/a.hip:7\",3,0,\"ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT\"
7,1,2,\"v_mov_b32 v0, v1\",\"/src/a.hip:9\",2,1,\"ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_OTHER_WAIT\"\n";

pub fn v1_csv() -> String {
    let header = "Index,KernelName,gpu-id,queue-index,pid,grd,sig,obj,SQ_WAVES,DispatchNs,BeginNs,EndNs,CompleteNs";
    table(header, |id, name, start, end| {
        format!("{},\"{name}\",2,0,9,64,0x0,0x7f00,{},1,{start},{end},2", id - 1, id * 64)
    })
}

pub fn v2_text() -> String {
    table("Enabling Counter Collection", |id, name, start, end| {
        format!(
            "rank 0 says (hello)\n[0] Dispatch_ID({id}), GPU_ID(4), Process_ID(9), Kernel_Name(\"{name}\"), \
             Begin_Timestamp({start}), End_Timestamp({end}), Correlation_ID(0), SQ_WAVES({}.000000)",
            id * 64
        )
    })
}

/// With a column for each instance, the leftovers of joining passes, and times that are means.
pub fn compute_wide() -> String {
    let header =
        "Dispatch_ID,GPU_ID,Kernel_Name,SQ_WAVES[0],SQ_WAVES[1],Wave_Size_1,obj_2,Start_Timestamp,End_Timestamp";
    table(header, |id, name, start, end| {
        format!("{id},2,\"{name}\",{}.0,{}.0,64,0x7f00,{start}.5,{end}.5", id * 16, id * 48)
    })
}

/// With three passes stacked, of which the last repeats a counter.
pub fn compute_long() -> String {
    let header = "GPU_ID,Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value";
    let pass = |shift: u64, counter| {
        table(header, |id, name, start, end| {
            format!("2,{id},\"{name}\",{},{},{counter},{}.0", start + shift, end + 2 * shift, id * 64)
        })
    };
    [pass(0, "SQ_WAVES"), pass(9000, "TCC_HIT"), pass(18_000, "SQ_WAVES")].concat()
}

/// One element of `rocprofiler-sdk-tool`. It is written with its keys sorted, so records come before their names.
pub fn json_process(pid: u64) -> Value {
    let agent = |(kind, node, logical, typed, name): (u64, u64, u64, u64, &str)| {
        json!({"id": {"handle": 500 + logical}, "type": kind, "node_id": node, "logical_node_id": logical,
               "logical_node_type_id": typed, "name": name})
    };
    let dispatches = [(1, 1, 100), (2, 2, 50), (3, 1, 300)].map(|(id, kernel, duration): (u64, u64, u64)| {
        json!({"start_timestamp": ORIGIN + id * 1000, "end_timestamp": ORIGIN + id * 1000 + duration,
               "correlation_id": {"internal": id, "external": 0},
               "dispatch_info": {"agent_id": {"handle": 503}, "kernel_id": kernel, "dispatch_id": id}})
    });
    let counted = dispatches.iter().zip(1..).map(|(dispatch, id)| {
        let instances = [16, 48].map(|step| json!({"counter_id": {"handle": 77}, "value": step * id}));
        json!({"dispatch_data": dispatch, "records": instances})
    });
    let sample = json!({"inst_index": 0, "record": {"timestamp": 5, "dispatch_id": 1, "wave_issued": 0,
        "snapshot": {"stall_reason": "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT"}}});
    let event = |kind: u64, operation: u64, id: u64, more: Value| {
        let mut event = json!({"kind": kind, "operation": operation, "start_timestamp": 10, "end_timestamp": 30,
                               "correlation_id": {"internal": id}});
        event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        [event]
    };
    json!({
        "metadata": {"pid": pid, "command": ["./app"]},
        "agents": ([(1, 0, 0, 0, "EPYC"), (1, 1, 1, 1, "EPYC"), (2, 6, 2, 0, "gfx90a"), (2, 7, 3, 1, "gfx942")].map(agent)),
        "counters": [{"id": {"handle": 77}, "name": "SQ_WAVES"}],
        "kernel_symbols": [{"kernel_id": 0}, {"kernel_id": 1, "formatted_kernel_name": ADD}, {"kernel_id": 2, "formatted_kernel_name": COPY}],
        "strings": {
            "buffer_records": [
                {"kind": "MEMORY_COPY", "operations": ["NONE", "MEMORY_COPY_HOST_TO_DEVICE"]},
                {"kind": "HIP_RUNTIME_API", "operations": ["hipMalloc"]},
                {"kind": "MARKER_CORE_RANGE_API", "operations": ["roctxThreadRangeA"]},
                {"kind": "MEMORY_ALLOCATION", "operations": ["MEMORY_ALLOCATION_ALLOCATE"]},
            ],
            "marker_api": [{"key": 8, "value": "step \"1\""}],
            "pc_sample_instructions": ["s_waitcnt vmcnt(0)"],
            "pc_sample_comments": ["/src/a.hip:7"],
        },
        "callback_records": {"counter_collection": counted.collect::<Value>()},
        "buffer_records": {
            "kernel_dispatch": dispatches,
            "memory_copy": event(0, 1, 4, json!({"src_agent_id": {"handle": 500}, "dst_agent_id": {"handle": 503}, "bytes": 4096})),
            "hip_api": event(1, 0, 5, json!({"args": [{"value": "UNREAD"}]})),
            "marker_api": event(2, 0, 8, json!({})),
            "memory_allocation": event(3, 0, 5, json!({"agent_id": {"handle": 503}, "address": "0x1000", "allocation_size": 4096})),
            "pc_sample_stochastic": [sample],
        },
    })
}

/// With the keys in the profiler's order.
pub fn results_json(process: &Value) -> String {
    let keys = ["metadata", "agents", "counters", "strings", "kernel_symbols", "callback_records", "buffer_records"];
    let fields = keys.map(|key| format!("\"{key}\":{}", process[key]));
    format!("{{\"rocprofiler-sdk-tool\":[{{{}}}]}}", fields.join(","))
}

pub fn database(script: &str) -> Vec<u8> {
    let mut connection = rusqlite::Connection::open_in_memory().unwrap();
    connection.execute_batch(&format!("PRAGMA page_size = 512; {script}")).unwrap();
    connection.serialize(rusqlite::MAIN_DB).unwrap().to_vec()
}

/// The tables of one process.
pub fn rocpd_script(pid: u64) -> String {
    let timed = "pid, tid, start, end, event_id";
    let tables = [
        ("info_process", "pid, environment", format!("(1, {pid}, '{SECRET}')")),
        ("info_thread", "tid", format!("(1, {pid})")),
        ("info_agent", "type, absolute_index, logical_index, name, product_name, extdata",
         "(0, 'CPU', 0, 0, 'EPYC', '', '{}'), (1, 'CPU', 1, 1, 'EPYC', '', ''), (6, 'GPU', 6, 2, 'gfx90a', '', '{}'),
          (7, 'GPU', 7, 3, 'gfx942', '', '{\"cu_count\": 304}')".into()),
        ("info_kernel_symbol", "kernel_name, display_name, arch_vgpr_count, accum_vgpr_count, sgpr_count",
         format!("(1, '_Z3add.kd', '{ADD}', 8, 0, 16), (2, '{COPY}.kd', '{COPY}', 4, 0, 16)")),
        ("info_pmc", "name", "(1, 'SQ_WAVES')".into()),
        ("string", "string", "(1, 'MEMORY_COPY_HOST_TO_DEVICE'), (2, 'HIP_RUNTIME_API'), (3, 'hipMalloc'),
                              (4, 'MARKER_CORE_RANGE_API'), (5, 'roctxThreadRangeA')".into()),
        ("event", "category_id, stack_id, correlation_id, extdata",
         "(1, 0, 1, 0, ''), (2, 0, 2, 0, ''), (3, 0, 3, 0, ''), (4, 0, 4, 0, ''), (5, 2, 5, 0, '{}'),
          (8, 4, 8, 0, '{\"message\": \"step \\\"1\\\"\"}'), (9, 4, 9, 0, '{\"message\": \"mark\"}')".into()),
        ("pmc_event", "event_id, pmc_id, value",
         "(1, 1, 1, 16.0), (2, 2, 1, 32.0), (3, 3, 1, 48.0), (4, 1, 1, 48.0), (5, 2, 1, 96.0), (6, 3, 1, 144.0)".into()),
        ("track", "pid, tid, name_id", "(1, 1, 1, 5)".into()),
        ("sample", "track_id, timestamp, event_id", "(1, 1, 40, 9)".into()),
        ("region", &format!("{timed}, name_id"), "(1, 1, 1, 10, 30, 5, 3), (2, 1, 1, 10, 30, 8, 5)".into()),
        ("memory_copy", &format!("{timed}, name_id, src_agent_id, dst_agent_id, size, stream_id"),
         "(1, 1, 1, 10, 30, 4, 1, 0, 7, 4096, NULL)".into()),
        ("memory_allocate", &format!("{timed}, type, level, agent_id, address, size"),
         "(1, 1, 1, 10, 30, 5, 'ALLOC', 'REAL', 7, 4096, 4096)".into()),
        ("kernel_dispatch", &format!("{timed}, dispatch_id, kernel_id, agent_id, queue_id, stream_id, grid_size_x,
            grid_size_y, grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z, group_segment_size,
            private_segment_size"),
         table("", |id, name, start, end| {
             format!("({id}, 1, 1, {start}, {end}, {id}, {id}, {}, 7, 1, 0, 8, 4, 2, 8, 1, 1, 0, 0),", 1 + u8::from(name == COPY))
         }).trim_end_matches([',', '\n']).into()),
    ];
    let script = |(name, columns, rows): (&str, &str, String)| {
        let name = format!("rocpd_{name}_0000_{pid}");
        format!("CREATE TABLE {name} (id INTEGER PRIMARY KEY, {columns}); INSERT INTO {name} VALUES {rows};")
    };
    tables.map(script).concat()
}

pub fn v1_database() -> Vec<u8> {
    let header = r#"CREATE TABLE KERN ("Index", KernelName, "gpu-id", SQ_WAVES, BeginNs, EndNs, __lane);"#;
    database(&table(header, |id, name, start, end| {
        format!("INSERT INTO KERN VALUES ({id}, '{name}', 2, {}, {start}, {end}, 0);", id * 64)
    }))
}

/// Every format that holds both the dispatches and their counter.
pub fn all() -> Vec<(&'static str, Vec<u8>)> {
    let json = results_json(&json_process(9));
    let mut counters_only = json_process(9);
    counters_only["buffer_records"] = json!({});
    vec![
        ("v3 CSV", counter_collection(0, "Agent 3", &[("SQ_WAVES", 64.0), ("Other", 1.5)]).into()),
        ("JSON", json.clone().into()),
        ("gzipped JSON", crate::harness::gzip(json.as_bytes())),
        ("sorted JSON", json!({"rocprofiler-sdk-tool": [json_process(9)]}).to_string().into()),
        ("JSON with only counters", results_json(&counters_only).into()),
        ("rocpd", database(&rocpd_script(9))),
        ("v1 CSV", v1_csv().into()),
        ("v1 database", v1_database()),
        ("v2 text", v2_text().into()),
        ("wide", compute_wide().into()),
        ("long", compute_long().into()),
    ]
}
