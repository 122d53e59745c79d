//! `--group`: handing partitions over, input that is not partitioned by the key, and refusals.

use std::fs;
use std::process::Command;

use rdkafka::producer::BaseRecord;
use serde_json::{Value, json};

use crate::cluster::{Cluster, Reader};
use crate::harness::{Deployment, Process, share, succeeds, without_repeats};

const PARTITIONS: usize = 2;

/// Rules that count each device's messages.
struct Counter {
    cluster: Cluster,
    deployment: Deployment,
    out: Reader,
}

impl Counter {
    fn new() -> Self {
        let cluster = Cluster::start(1, &["in", "other", "out"], PARTITIONS as i32);
        let deployment = Deployment::new("group_counts").with("BROKERS", cluster.address());
        Self { out: cluster.reader("out"), deployment, cluster }
    }

    fn put(&self, topic: &str, partition: i32, key: Option<&str>, payload: Value) {
        let payload = payload.to_string();
        let record = BaseRecord::to(topic).partition(partition).payload(&*payload);
        self.cluster.send(BaseRecord { key, ..record });
        self.cluster.flush();
    }

    /// Sends a message of `a` to partition 0, and one of `b` to partition 1.
    fn report(&self) {
        for (partition, device) in [(0, "a"), (1, "b")] {
            self.put("in", partition, Some(device), json!({ "device": device }));
        }
    }

    /// Checks all the output so far, such as `a1 a2 b1`.
    #[track_caller]
    fn has_counted(&mut self, node: &Process, expected: &str) {
        let mut rows = Vec::new();
        node.expect(expected, || {
            rows = without_repeats(self.out.rows());
            rows.len() >= expected.split(' ').count()
        });
        let show = |row: &Value| format!("{}{}", row["device"].as_str().unwrap(), row["seen"]);
        let mut found: Vec<_> = rows.iter().map(show).collect();
        found.sort();
        assert_eq!(found.join(" "), expected);
    }
}

/// The exit status and standard error of a node that does not last.
fn refusal(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[track_caller]
fn assert_refused(command: &mut Command, status: i32, reason: &str) {
    let (found, log) = refusal(command.args(["--group", "fleet"]));
    assert!(found == Some(status) && log.contains(reason), "{found:?}: {log}");
}

/// Gives a deployment the folder of a node that was killed after one [`Counter::report`].
fn restore_stored_folder(deployment: &Deployment) {
    let state = deployment.folder.path().join("state");
    fs::create_dir(&state).unwrap();
    let stored = "tests/connectors/group-version-1";
    succeeds(Command::new("cp").args(["-R", stored]).arg(state.join("fleet")));
}

/// How many threads and sockets a process has. Both are 0 where there is no `/proc`.
fn resources(node: &Process) -> [usize; 2] {
    let list = |folder| {
        fs::read_dir(format!("/proc/{}/{folder}", node.child.id())).into_iter().flatten().flatten()
    };
    let targets = list("fd").flat_map(|entry| fs::read_link(entry.path()));
    let sockets = targets.filter(|target| target.to_string_lossy().starts_with("socket:"));
    [list("task").count(), sockets.count()]
}

#[test]
fn a_partition_moves_with_its_state_and_leaves_nothing_running() {
    let mut counter = Counter::new();
    let first = counter.deployment.start_node();
    counter.report();
    counter.has_counted(&first, "a1 b1");

    let mut second = counter.deployment.start_node();
    second.expect("its share", || share(&[&first, &second], PARTITIONS));
    counter.report();
    counter.has_counted(&second, "a1 a2 b1 b2");
    // The second has never had more than the one partition.
    first.expect("the threads and connections to end", || {
        resources(&first).iter().zip(resources(&second)).all(|(own, other)| *own <= other)
    });

    assert!(second.terminate().success());
    assert!(second.log().contains("has been given up"), "{}", second.log());
    counter.report();
    counter.has_counted(&first, "a1 a2 a3 b1 b2 b3");
}

#[test]
fn messages_that_are_not_partitioned_by_the_key_are_rejects() {
    let mut counter = Counter::new();
    let node = counter.deployment.start_node();
    counter.report();
    counter.has_counted(&node, "a1 b1");
    counter.put("in", 0, None, json!({ "device": "a" }));
    counter.put("in", 0, Some("gateway"), json!({ "device": "a" }));
    counter.put("in", 0, Some("b"), json!({ "device": "b" }));
    counter.put("other", 1, Some("a"), json!({ "unit": "a" }));
    counter.put("other", 1, Some(r#"{"unit":"b"}"#), json!({ "unit": "b" }));
    counter.report();
    counter.has_counted(&node, "a1 a2 b1 b2 b3");

    let rejects = |partition: usize| {
        let path = format!("state/fleet/partition-{partition}/rejects.jsonl");
        let text = fs::read_to_string(counter.deployment.folder.path().join(path)).unwrap();
        let describe = |line| {
            let reject: Value = serde_json::from_str(line).unwrap();
            ["reason", "event", "message"].map(|name| reject[name].as_str().unwrap()).join(" ")
        };
        text.lines().map(describe).collect::<Vec<_>>().join("\n")
    };
    insta::assert_snapshot!([0, 1].map(rejects).join("\n"), @r#"
    partition {"device":"a"} the message has no key, and under `--group` it must be its `device`
    partition {"device":"a"} the message's key is `gateway`, and under `--group` it must be its `device`
    partition {"device":"b"} the key `b` belongs in another partition than 0; give all producers the same partitioner and form of key
    partition {"unit":"a"} the key `a` belongs in another partition than 1; give all producers the same partitioner and form of key
    "#);
}

#[test]
fn what_a_group_cannot_run_is_refused_with_the_fix() {
    let deploy = |name| Deployment::new(name).with("BROKERS", "127.0.0.1:1");
    let total = deploy("group_total");
    assert_refused(&mut total.command(), 2, "make it a second pipeline");
    let counts = deploy("group_counts");
    assert_refused(&mut counts.binary(), 2, "give every node the same `--state DIR`");
    fs::write(counts.folder.path().join("day.jsonl"), "").unwrap();
    let from_file = ["--input", "readings=day.jsonl", "--input", "others=day.jsonl"];
    assert_refused(counts.command().args(from_file), 2, "`readings` must come from Kafka");
    assert_refused(counts.command().args(["--output", "counts=day.csv"]), 2, "only as JSON Lines");
    assert_refused(&mut Deployment::new("mqtt_relay").command(), 2, "must come from Kafka");
    assert_refused(&mut deploy("group_one_client").command(), 2, "use `client_prefix`");
    assert!(refusal(counts.command().args(["--group", "../up"])).1.contains("the name starts"));
    assert!(!counts.folder.path().join("state").exists());
}

#[test]
fn a_topic_that_has_gained_partitions_is_refused() {
    let cluster = Cluster::start(1, &["in", "other"], 3);
    let deployment = Deployment::new("group_counts").with("BROKERS", cluster.address());
    restore_stored_folder(&deployment);
    assert_refused(&mut deployment.command(), 1, "`in` had 2 partitions and now has 3");
}

#[test]
fn streams_with_unequal_numbers_of_partitions_are_refused() {
    let cluster = Cluster::start(1, &["in"], 2);
    cluster.mock.create_topic("other", 3, 1).unwrap();
    let deployment = Deployment::new("group_counts").with("BROKERS", cluster.address());
    assert_refused(&mut deployment.command(), 1, "`in` has 2 and `other` 3");
}

#[test]
fn a_node_with_another_folder_is_refused() {
    let mut counter = Counter::new();
    let first = counter.deployment.start_node();
    counter.report();
    first.expect("its offsets", || counter.cluster.committed("fleet", "in") == [1, 1]);
    let mut stray = counter.deployment.binary();
    assert_refused(stray.args(["--state", "elsewhere"]), 1, "keeps its state in another folder");
    counter.report();
    counter.has_counted(&first, "a1 a2 b1 b2");
}

#[test]
fn a_group_folder_of_format_version_1_is_resumed() {
    let mut counter = Counter::new();
    restore_stored_folder(&counter.deployment);
    counter.report();
    counter.put("in", 1, Some("a"), json!({ "device": "a" }));
    let node = counter.deployment.start_node();
    node.logs("the key `a` belongs in another partition than 1");
    counter.report();
    counter.has_counted(&node, "a2 b2");
}
