//! Wait, skew and true time of collectives, and the straggler.

use serde_json::{Value, json};

use super::scene::{Scene, rank};
use super::{fields, rows};
use crate::harness::Folder;

/// A trace for each rank, with more keys for each.
fn job(ranks: &[Scene], keys: &str) -> Folder {
    let folder = Folder::new();
    for (number, scene) in ranks.iter().enumerate() {
        let keys = format!(r#"{keys} "distributedInfo": {{"rank": {number}, "world_size": 3}},"#);
        folder.write(&format!("rank{number}.json"), scene.pytorch_text(&keys));
    }
    folder
}

fn three_ranks() -> [Scene; 3] {
    [rank([0, 0, 50]), rank([400, 300, 0]), rank([100, 0, 0])]
}

#[test]
fn the_straggler_waits_least_and_arrives_last_most_often() {
    for (keys, source) in [("", "durations"), (r#""host_name": "node1","#, "starts")] {
        let ranks = &job(&three_ranks(), keys).json("timeline .")["ranks"];
        let totals = fields(ranks, "waits_from collectives true_ns skew_ns straggler");
        assert_eq!(totals, json!([source, 3, 1_950_000, 750_000, "rank 1"]));
        let expected = json!([[0, 2_650_000, 700_000, 1], [1, 2_000_000, 50_000, 2], [2, 2_600_000, 650_000, 0]]);
        assert_eq!(rows(&ranks["ranks"], "rank total_ns wait_ns arrived_last"), expected);
        assert_eq!(
            fields(&ranks["most_skewed"][0], "number true_ns skew_ns last"),
            json!([1, 500_000, 400_000, "rank 1"])
        );
    }
}

#[test]
fn clocks_that_differ_change_no_wait() {
    let folder = Folder::new();
    rank([0, 0, 0]).write_csv(&folder, "node1/1");
    let shifted = rank([300, 300, 300]).kernel_trace().replace(",17000", ",17777");
    folder.write("node2/2_kernel_trace.csv", shifted);
    let ranks = &folder.json("timeline .")["ranks"];
    assert_eq!(rows(&ranks["ranks"], "name wait_ns"), json!([["run node1/1", 900_000], ["run node2/2", 0]]));
}

#[test]
fn gpus_of_one_process_share_a_clock() {
    let mut scene = Scene::new();
    scene.kernel("nccl", 0..100).on_gpu(3).kernel("nccl", 30..110);
    let ranks = &scene.timeline("")["ranks"];
    assert_eq!(
        fields(ranks, "waits_from skew_ns true_ns straggler"),
        json!(["starts", 30_000, 80_000, "run 70, Agent 3"])
    );
}

#[test]
fn no_straggler_is_named_when_the_signs_disagree_and_absent_ranks_are_told_of() {
    let folder = job(&[rank([500, 0, 0]), rank([0, 50, 50])], "");
    assert_eq!(folder.json("timeline .")["ranks"]["straggler"], Value::Null);
    folder.run("timeline .").says("There is no straggler").says("2 of the job's 3 ranks are here");
}

#[test]
fn collectives_are_paired_only_where_they_can_be_the_same() {
    let mut longer = rank([0, 0, 0]);
    longer.kernel("ncclDevKernel_Generic_1", 4000..4100);
    let folder = job(&[rank([0, 0, 0]), longer], "");
    assert_eq!(folder.json("timeline .")["ranks"], Value::Null);
    folder.run("timeline .").says("different numbers of them (3, 4)");

    let folder = job(&[rank([0, 0, 0])], "");
    folder.write("again.json", folder.read_text("rank0.json").replace("gemm", "gemv"));
    folder.run("timeline .").says("several traces are of rank 0");

    let apart = [0, 500].map(|start| Scene::new().kernel("nccl", start..start + 100).clone());
    job(&apart, r#""host_name": "node1","#).run("timeline .").says("did not run at the same time");
}

#[test]
fn process_groups_are_paired_apart_and_sizes_give_bus_bandwidth() {
    fn all_reduce(group: &str) -> Value {
        json!({"Collective name": "allreduce", "Process Group Name": group, "Group size": 2, "dtype": "Float",
               "In msg nelems": 250_000, "Out msg nelems": 250_000})
    }
    let mut first = Scene::new();
    first.kernel("nccl", 0..100).with(all_reduce("a")).kernel("nccl", 200..240).with(all_reduce("b"));
    let mut second = Scene::new();
    second.kernel("nccl", 90..100).with(all_reduce("a"));
    let mut third = Scene::new();
    third.kernel("nccl", 0..240).with(all_reduce("b"));
    let ranks = &job(&[first, second, third], "").json("timeline .")["ranks"];
    assert_eq!(
        rows(&ranks["most_skewed"], "group true_ns skew_ns"),
        json!([["b", 40_000, 200_000], ["a", 10_000, 90_000]])
    );
    assert_eq!(rows(&ranks["bandwidths"], "kind bytes bus_bytes_per_second"), json!([["allreduce", 2_000_000, 4e10]]));
}
