//! What `--serve` shows of a node's partitions.

use std::fs;
use std::process::Command;

use rdkafka::producer::BaseRecord;
use rdkafka::types::RDKafkaRespErr;
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::harness::{Deployment, Process, free_port, succeeds};

#[path = "../serve/curl.rs"]
mod curl;

const GROUP: &[&str] = &["--group", "fleet"];
const DEVICES: u64 = 8;

struct Served {
    process: Process,
    port: u16,
}

impl Served {
    fn start(deployment: &Deployment, flags: &[&str]) -> Self {
        let (port, mut command) = (free_port(), deployment.command());
        command.args(flags).args(["--serve", &port.to_string()]).env_remove("RULEC_TOKEN");
        let process = Process::start(&mut command);
        process.logs("serving on");
        Self { process, port }
    }

    fn get(&self, path: &str) -> (u16, String) {
        curl::curl(self.port, path, &[])
    }

    #[track_caller]
    fn json(&self, path: &str) -> Value {
        let (status, body) = self.get(path);
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }

    /// The lines of `/metrics` that start so, without that start.
    fn metric(&self, start: &str) -> Vec<String> {
        let (status, text) = self.get("/metrics");
        assert_eq!(status, 200, "{text}");
        text.lines().filter_map(|line| Some(line.strip_prefix(start)?.to_owned())).collect()
    }

    fn sum(&self, start: &str) -> u64 {
        let value = |line: &String| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap();
        self.metric(start).iter().map(value).sum()
    }

    #[track_caller]
    fn reaches(&self, start: &str, sum: u64) {
        self.process.expect(&format!("{start} to be {sum}"), || self.sum(start) == sum);
    }

    /// The status of `/health`, and the kind and partition of each failing component.
    fn health(&self) -> (u16, Value) {
        let (status, body) = self.get("/health");
        let body: Value = serde_json::from_str(&body).expect(&body);
        let parts = body["components"].as_array().unwrap().iter();
        let failing = parts.filter(|part| part["ok"] == false && part["kind"] != "rejects");
        (status, failing.map(|part| json!([part["kind"], part["partition"]])).collect())
    }

    #[track_caller]
    fn becomes_healthy(&self) {
        self.process.expect("health", || self.health() == (200, json!([])));
    }
}

fn deploy(partitions: i32) -> (Cluster, Deployment) {
    let cluster = Cluster::start(1, &["in", "limits"], partitions);
    let deployment = Deployment::new("group_serve").with("BROKERS", cluster.address());
    (cluster, deployment)
}

/// One reading of each device. Those of the last three are high.
fn publish_readings(cluster: &Cluster) {
    for number in 0..DEVICES {
        let device = format!("d{number}");
        let reading = json!({"device": device, "value": 66 + number});
        cluster.publish("in", &device, [reading.to_string()]);
    }
}

#[test]
fn a_node_merges_its_partitions_and_outlasts_a_busy_one() {
    let (cluster, deployment) = deploy(2);
    cluster.publish("limits", "oven", [json!({"name": "oven", "high": 9}).to_string()]);
    publish_readings(&cluster);
    let node = Served::start(&deployment, GROUP);
    node.reaches(r#"rulec_events_total{input="readings",partition="#, DEVICES);
    node.reaches("rulec_partition_lag_messages", 0);
    node.becomes_healthy();
    assert_eq!(node.metric("rulec_partition_up"), [r#"{partition="0"} 1"#, r#"{partition="1"} 1"#]);
    assert_eq!(node.metric("# TYPE rulec_alerts_active"), [" gauge"]);
    assert_eq!(node.sum("rulec_alerts_active{partition="), 3);
    let sizes = node.metric(r#"rulec_view_rows{view="peaks""#);
    assert!(sizes.iter().all(|line| !line.ends_with(" 0")), "both must have keys: {sizes:?}");

    let top = json!([{"device": "d7", "peak": 73}, {"device": "d6", "peak": 72}]);
    assert_eq!(node.json("/views/peaks?order=-peak&limit=2"), top);
    for number in 0..DEVICES {
        assert_eq!(node.json(&format!("/views/peaks?device=d{number}"))[0]["peak"], 66 + number);
    }
    assert_eq!(node.json("/alerts").as_array().unwrap().len(), 3);
    assert_eq!(node.json("/tables/limits"), json!([{"name": "oven", "high": 9}]));
    assert_eq!(node.json("/views/highest"), json!([{"high": 9}]));
    let (status, why) = curl::curl(node.port, "/tables/limits", &["--data-raw", "{}"]);
    assert!(status == 409 && why.ends_with("write to the table's topic"), "{status} {why}");
    let status = node.json("/status");
    assert_eq!(status["partitions"], json!([[0, "running", 0], [1, "running", 0]]));
    assert_eq!(status["active"], 3);
    assert_eq!(status["views"], json!([["peaks", DEVICES], ["highest", 1]]));

    // The partition's first reject blocks it, until somebody reads the pipe.
    let rejects = deployment.folder.path().join("state/fleet/partition-1/rejects.jsonl");
    succeeds(Command::new("mkfifo").arg(&rejects));
    cluster.send(BaseRecord::to("in").partition(1).key("d0").payload("{nonsense"));
    node.reaches(r#"rulec_partition_up{partition="1"}"#, 0);
    node.reaches(r#"rulec_partition_up{partition="0"}"#, 1);
    assert_eq!(node.json("/status")["partitions"][1], json!([1, "busy", null]));
    let alerts = std::thread::scope(|scope| {
        let alerts = scope.spawn(|| node.get("/alerts"));
        assert_eq!(node.health(), (503, json!([["run", 1]])));
        alerts.join().unwrap()
    });
    assert_eq!(alerts, (503, "partition 1 is busy, or its output is blocked".into()));
    let _reader = fs::File::open(&rejects).unwrap();
    node.becomes_healthy();
    assert_eq!(node.json("/status")["rejected"], 1);
}

#[test]
fn a_spare_node_is_healthy_while_it_can_reach_its_group() {
    let (mut cluster, deployment) = deploy(1);
    let nodes = [(); 2].map(|()| Served::start(&deployment, GROUP));
    let has_run = |node: &Served| node.sum("rulec_partition_up") == 1;
    nodes[0].process.expect("an owner", || nodes.iter().any(has_run));
    let spare = nodes.iter().find(|node| !has_run(node)).unwrap();
    spare.becomes_healthy();
    assert_eq!(spare.metric("rulec_partitions "), ["0"]);
    assert_eq!(spare.json("/status")["partitions"], json!([]));
    assert_eq!(spare.json("/views/peaks"), json!([]));
    assert_eq!(spare.get("/tables/limits").0, 503);

    cluster.mock.broker_down(-1).unwrap();
    spare.reaches(r#"rulec_group_ok{group="fleet"}"#, 0);
    assert_eq!(spare.health(), (503, json!([["group", null]])));
    cluster.resume();
    spare.becomes_healthy();
}

#[test]
fn lag_grows_while_streams_wait_for_a_table() {
    let (cluster, deployment) = deploy(2);
    let refuse = |error| cluster.mock.topic_error("limits", error).unwrap();
    refuse(RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
    let (run, node) = (Served::start(&deployment, &[]), Served::start(&deployment, GROUP));
    for round in 1..=2 {
        publish_readings(&cluster);
        run.reaches(r#"rulec_source_lag_messages{source="readings"}"#, round * DEVICES);
        node.reaches("rulec_partition_lag_messages", round * DEVICES);
    }
    assert_eq!(node.health(), (503, json!([["source", 0], ["source", 1]])));
    refuse(RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR);
    run.reaches(r#"rulec_events_total{input="readings"}"#, 2 * DEVICES);
    run.reaches("rulec_source_lag_messages", 0);
    node.reaches("rulec_partition_lag_messages", 0);
    let lags = run.metric("rulec_source_lag_messages");
    assert_eq!(lags, [r#"{source="readings"} 0"#, r#"{source="limits"} 0"#]);
    assert_eq!(run.metric("rulec_partition"), [""; 0]);
}
